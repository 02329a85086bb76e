/* Simulated users. */
#include "base/indexes.h"
#include "sim/state.h"

#define RETRY_PAUSE 2000

void world_add_user(World *world, Wish wish)
{
    Arena *arena = &world->arena;
    Submission *submission = NEW(arena, submission);
    submission->token = format(arena, "token%zu", world->user_count);
    submission->request = NEW(arena, request);
    submission->request->program = NEW(arena, program);
    submission->request->name = submission->token;
    submission->request->array = wish.tasks ? NEW(arena, indexes) : NULL;
    for (uint32_t task = 0; task < wish.tasks; task++)
        indexes_append(arena, submission->request->array, task);
    submission->request->rerunnable = true;
    submission->request->comment = format(arena, "%u", wish.run_ms); /* for its script */
    Part *part = NEW(arena, part);
    part->min_nodes = part->max_nodes = wish.nodes;
    part_add_amount(arena, part, RESOURCE_GPU, SCOPE__PER_NODE, wish.gpu_thousandths);
    ADD(arena, submission->request, parts, part);
    APPEND(arena, world->users, world->user_count, (User){.submission = submission, .wish = wish});
}

bool user_step(World *world, User *user)
{
    Agent *agent = world->nodes[0].agent;
    if (user->stage == DONE || user->is_calling || !agent || !has_come(world, user->calls_at))
        return false;
    JobName name = JOB_NAME__INIT;
    name.id = user->job;
    JobFilter filter = JOB_FILTER__INIT;
    filter.jobs = (JobName *[]){&name};
    filter.n_jobs = 1;
    Cancellation cancellation = CANCELLATION__INIT;
    cancellation.filter = &filter;
    JobWait wait = JOB_WAIT__INIT;
    wait.id = user->job;
    const Call calls[] = {
        [SUBMITTING] = {.body_case = CALL__BODY_SUBMIT, .submit = user->submission},
        [CANCELLING] = {.body_case = CALL__BODY_CANCEL, .cancel = &cancellation},
        [WAITING] = {.body_case = CALL__BODY_WAIT, .wait = &wait},
    };
    Call call = calls[user->stage];
    call.base.descriptor = &call__descriptor;
    call.repeated = user->has_called;
    user->is_calling = user->has_called = true;
    agent_called(agent, (ClientId)(user - world->users) + 1, &(Identity)IDENTITY__INIT, &call);
    return true;
}

void user_answered(World *world, ClientId client, Bytes packed)
{
    User *user = &world->users[client - 1];
    const Reply *reply = UNPACK(&world->arena, reply, packed);
    user->is_calling = false;
    if (reply->refusal) {
        user->calls_at = world->now + RETRY_PAUSE;
        if (reply->refusal != REFUSAL__TRY_AGAIN && reply->refusal != REFUSAL__STORE_FAILING)
            breach(world, "a user was refused: %s", reply->message);
        return;
    }
    if (user->stage == SUBMITTING) {
        user->job = reply->job_id;
        check_acknowledged(world, user);
    }
    if (user->stage == WAITING)
        check_told(world, user, reply->jobs[0]->job);
    user->stage += user->stage == SUBMITTING && !user->wish.cancels ? 2 : 1;
    user->has_called = false;
}
