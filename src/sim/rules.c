#include "base/indexes.h"
#include "core/check.h"
#include "sim/state.h"

static void check_no_sharing(World *world, const SimNode *node)
{
    Bitset cores = {0};
    uint32_t gpus[NODE_GPUS] = {0};
    for (size_t i = 0; i < node->run_count; i++) {
        if (!node->runs[i]->has_processes)
            continue;
        const Launch *launch = node->runs[i]->launch;
        const Share *share = launch->job->shares[launch->share];
        Bitset its_cores = bitset_of(share->cores);
        bool is_shared = bitset_overlap(&cores, &its_cores);
        uint32_t asked =
            (uint32_t)MIN(part_amount(launch->job->request->parts[0], RESOURCE_GPU)->value, WHOLE);
        for (size_t g = 0; g < launch->n_granted; g++)
            is_shared |= (gpus[launch->granted[g]] += asked) > WHOLE;
        if (is_shared)
            breach(world, "job %" PRIu64 " runs on another's core or GPU", launch->job->id);
        cores = bitset_union(&cores, &its_cores);
    }
}

void check_rules(World *world)
{
    if (!world->broken && world->controller)
        world->broken = !workload_check(controller_workload(world->controller), &world->breach);
    for (size_t i = 0; i < world->node_count; i++)
        check_no_sharing(world, &world->nodes[i]);
}

static Rows *stored(World *world, Arena *arena, Search search)
{
    search.token = search.token ?: "";
    Rows *rows = store_search(world->store, arena, &search, &world->breach);
    world->broken |= !rows;
    return rows ?: NEW(arena, rows);
}

static uint32_t task_of(const Job *job)
{
    return job->array ? indexes_first(job->request->array) : 0;
}

/* Whichever ids the controller has given them. */
static bool is_same_work(const Job *a, const Job *b)
{
    return equal(a->request->name, b->request->name) && task_of(a) == task_of(b);
}

void check_start(World *world, const SimRun *run)
{
    SCRATCH(scratch);
    const Job *job = run->launch->job;
    const Rows *rows = stored(world, &scratch, (Search){.ids = &(uint64_t){job->id}, .n_ids = 1});
    if (rows->n_jobs != 1 || !rows->jobs[0]->run || !same_run(rows->jobs[0]->run, job->run))
        breach(world, "job %" PRIu64 " started, but the store does not say so", job->id);
    for (const SimNode *node = world->nodes; node < world->nodes + world->node_count; node++) {
        for (size_t i = 0; i < node->run_count; i++) {
            const SimRun *other = node->runs[i];
            bool same_attempt = same_run(other->launch->job->run, job->run);
            if (same_attempt && other->has_started && other->launch->share == run->launch->share)
                breach(world, "an attempt of job %" PRIu64 " started twice", job->id);
            if (!same_attempt && other->has_processes && is_same_work(other->launch->job, job))
                breach(world, "job %" PRIu64 " runs again while its last attempt lives", job->id);
        }
    }
    for (size_t i = 0; i < world->user_count; i++)
        world->users[i].scripts_started[task_of(job)] +=
            run->launch->share == 0 && equal(world->users[i].submission->token, job->request->name);
}

void check_acknowledged(World *world, const User *user)
{
    SCRATCH(scratch);
    const Rows *rows = stored(world, &scratch, (Search){.token = user->submission->token});
    if (rows->n_jobs != 1 || rows->jobs[0]->id != user->job)
        breach(world, "job %" PRIu64 " was acknowledged, and the store has %zu like it", user->job,
               rows->n_jobs);
}

static void check_result(World *world, const User *user, const Job *job, uint32_t starts)
{
    if (job->state != JOB_STATE__ENDED) {
        breach(world, "job %" PRIu64 " was said to have ended, and has not", job->id);
        return;
    }
    Outcome outcome = job->ending->outcome;
    bool harmed = world->struck[KILL_SHEPHERD] &&
                  (outcome == OUTCOME__SHEPHERD_LOST || outcome == OUTCOME__LAUNCH_FAILED);
    bool was_silent = world->struck[PARTITION] || world->struck[DELAY_LINK] || world->struck[STOP_LEADER];
    harmed |= was_silent && !world->has_leases && outcome == OUTCOME__NODE_FAILED;
    if (outcome != OUTCOME__COMPLETED && !(user->wish.cancels && outcome == OUTCOME__CANCELLED) && !harmed)
        breach(world, "job %" PRIu64 " ended with outcome %d: %s", job->id, outcome, job->ending->detail);
    if ((outcome == OUTCOME__COMPLETED && !starts) ||
        (starts > 1 && !world->struck[REBOOT_NODE] && !(was_silent && world->has_leases)))
        breach(world, "the script of job %" PRIu64 " ran %u times", job->id, starts);
}

static void check_results(World *world, const User *user)
{
    SCRATCH(scratch);
    check_acknowledged(world, user);
    const Rows *rows =
        stored(world, &scratch, (Search){.ids = &(uint64_t){user->job}, .n_ids = 1, .history = true});
    for (uint32_t task = 0; task < MAX(user->wish.tasks, 1); task++) {
        size_t records = 0;
        for (size_t i = 0; i < rows->n_jobs; i++) {
            if (rows->jobs[i]->array && !indexes_has(rows->jobs[i]->request->array, task))
                continue;
            check_result(world, user, rows->jobs[i], user->scripts_started[task]);
            records++;
        }
        if (records != 1)
            breach(world, "task %u of job %" PRIu64 " has %zu records", task, user->job, records);
    }
}

void check_told(World *world, const User *user, const Job *job)
{
    check_result(world, user, job, user->scripts_started[task_of(job)]);
    check_results(world, user);
}

bool is_finished(const World *world)
{
    bool finished = world->controller && !controller_workload(world->controller)->active &&
                    !world->old_leader.epoch && !world->disk_mends_at;
    for (size_t i = 0; i < world->user_count; i++)
        finished &= world->users[i].stage == DONE;
    for (const SimNode *node = world->nodes; node < world->nodes + world->node_count; node++) {
        finished &= node->agent && agent_is_welcome(node->agent);
        for (size_t i = 0; i < node->run_count; i++)
            finished &= !node->runs[i]->in_spool;
    }
    return finished;
}

void check_finished(World *world)
{
    for (size_t i = 0; i < world->user_count; i++)
        if (world->users[i].stage == DONE)
            check_results(world, &world->users[i]);
        else
            breach(world, "job %" PRIu64 " never ended", world->users[i].job);
    if (!world->controller || controller_workload(world->controller)->active)
        breach(world, "something is still booked");
    for (const SimNode *node = world->nodes; node < world->nodes + world->node_count; node++)
        for (size_t i = 0; i < node->run_count; i++)
            if (node->runs[i]->in_spool || node->runs[i]->has_processes)
                breach(world, "job %" PRIu64 " has left something on %s", node->runs[i]->launch->job->id,
                       node->credentials.node);
}
