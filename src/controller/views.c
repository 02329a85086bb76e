#include "controller/views.h"

#include "core/scheduler.h"

JobView *view_add(Visit *visit, const Job *job, const Indexes *tasks)
{
    Arena *arena = visit->arena;
    JobView *view = NEW(arena, job_view);
    view->job = job->array ? arena_copy(arena, job, sizeof *job) : (Job *)job;
    if (job->tally) {
        view->job->tally = NEW(arena, tally);
        view->job->tally->worst_exit = job->tally->worst_exit;
    }
    if (job->array && tasks) {
        view->job->request = arena_copy(arena, job->request, sizeof(Request));
        view->job->request->array = (Indexes *)tasks;
    }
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
    view->explanation = copy_text(visit->arena, why.message);
}
