#include "controller/views.h"

#include "base/fold.h"
#include "core/explain.h"

static Job *in_brief(Arena *arena, const Job *job)
{
    Job *brief = arena_copy(arena, job, sizeof *job);
    brief->request = arena_copy(arena, job->request, sizeof(Request));
    brief->request->name = (char *)job_name(job);
    brief->folded_name = "";
    brief->folded = (Bytes){0};
    return brief;
}

JobView *view_add(Visit *visit, const Job *job, const Indexes *tasks)
{
    Arena *arena = visit->arena;
    bool is_brief = visit->call->body_case == CALL__BODY_LIST_JOBS && visit->call->list_jobs->brief;
    JobView *view = NEW(arena, job_view);
    view->job = is_brief || !job->folded.len ? in_brief(arena, job) : job_unfold(arena, job);
    view->job->token = "";
    if (!is_brief && !visit_may(visit, READ_JOB, job,
                                &(Error){0})) { /* --wrap, --export and -v put secrets on the command line */
        Program *program = view->job->request->program =
            arena_copy(arena, view->job->request->program, sizeof(Program));
        program->submit_line = "";
        program->n_variables = 0;
    }
    if (job->tally) {
        view->job->tally = NEW(arena, tally);
        view->job->tally->worst_exit = job->tally->worst_exit;
    }
    if (job->array && tasks)
        view->job->request->array = (Indexes *)tasks;
    ADD(arena, visit->reply, jobs, view);
    visit->reply->cluster = (char *)visit->controller->workload.cluster.site->name;
    return view;
}

void view_add_step(Visit *visit, JobView *view, const Step *step)
{
    Step *shown = arena_copy(visit->arena, step, sizeof *step);
    shown->rendezvous = NULL;
    shown->token = "";
    ADD(visit->arena, view, steps, shown);
}

void view_add_live_steps(Visit *visit, JobView *view, const LiveJob *job)
{
    for (const LiveStep *step = job->steps; step; step = step->next)
        view_add_step(visit, view, step->record);
}

void view_explain(Visit *visit, JobView *view, const LiveJob *job)
{
    Error why;
    view->reason = explain_wait(&visit->controller->workload, job, visit->controller->now, &why);
    view->explanation = copy_text(visit->arena, (visit->controller->frozen ?: &why)->message);
}

void view_rank(Visit *visit, JobView *view, const LiveJob *job)
{
    if (!job->tickets)
        return;
    view->priority = NEW(visit->arena, priority);
    *view->priority = explain_priority(&visit->controller->workload, job, visit->controller->now);
}

void view_forecast(Visit *visit, JobView *view, const LiveJob *job)
{
    Estimate estimate = plan_estimate(&visit->controller->workload, job, visit->controller->now);
    view->expected_start = estimate.start == NEVER ? 0 : estimate.start;
    view->expected_nodes = copy_text(visit->arena, estimate.nodes);
}
