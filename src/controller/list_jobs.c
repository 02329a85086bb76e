/* Lists jobs a page at a time, from memory or from the store. */
#include "base/request.h"
#include "controller/selection.h"
#include "controller/views.h"
#include "core/explain.h"

#define PAGE_JOBS 500
#define PAGE_VISITS 20000
#define PAGE_BYTES (4 * MIB)

/* Jobs behind the first of a line all wait for the same reason. */
typedef struct {
    const Line *line;
    WaitReason reason;
} KnownReason;

typedef struct {
    Visit *visit;
    const JobQuery *query;
    Selection selection;
    KnownReason known[61];
    size_t bytes, visits;
} Page;

static void explain(Page *page, const LiveJob *job, JobView *view)
{
    const Controller *controller = page->visit->controller;
    const Line *line =
        job->ticket_count == 1 && line_first(job->tickets->line) != job->tickets ? job->tickets->line : NULL;
    KnownReason *known = &page->known[(uintptr_t)line % LENGTH(page->known)];
    view_rank(page->visit, view, job);
    if (page->query->forecast || page->query->explain)
        view_forecast(page->visit, view, job);
    if (page->query->explain) {
        view_explain(page->visit, view, job);
    } else if (!line) {
        view->reason = explain_wait(&controller->workload, job, controller->now, NULL);
    } else {
        if (known->line != line)
            *known = (KnownReason){line, explain_wait(&controller->workload, job, controller->now, NULL)};
        view->reason = known->reason;
    }
}

static JobView *offer(Page *page, const Job *record)
{
    page->visits++;
    const Indexes *tasks = selection_meant(page->visit->arena, &page->selection, record);
    if (!tasks)
        return NULL;
    const LiveJob *live = workload_job(&page->visit->controller->workload, record->id);
    /* What a running job has used is stored only now and then. */
    bool is_running = live && record->state == JOB_STATE__RUNNING &&
                      live->record->state == JOB_STATE__RUNNING && same_run(live->record->run, record->run);
    JobView *view = view_add(page->visit, is_running ? live->record : record, tasks);
    if (live && record->state == JOB_STATE__PENDING && live->record->state == JOB_STATE__PENDING)
        explain(page, live, view);
    if (live && page->query->steps && !page->query->history)
        view_add_live_steps(page->visit, view, live);
    page->bytes += job_view__get_packed_size(view);
    return view;
}

static bool is_full(const Page *page)
{
    return page->visit->reply->n_jobs >= PAGE_JOBS || page->bytes >= PAGE_BYTES ||
           page->visits >= PAGE_VISITS;
}

static void list_in_memory(Page *page)
{
    const Workload *workload = &page->visit->controller->workload;
    uint64_t cursor = page->visit->call->cursor;
    const LiveJob *job = workload_job(workload, cursor) ?: workload->by_id;
    while (job && job->record->id < cursor)
        job = job->hh.next;
    for (; job && !is_full(page); job = job->hh.next)
        offer(page, job->record);
    page->visit->reply->cursor = job ? job->record->id : 0;
}

/* Returns the id of the first that the page has no room for, or 0. */
static uint64_t list_family(Page *page, const Family *family, uint64_t from)
{
    const LiveJob *job = workload_job(&page->visit->controller->workload, from);
    for (job = job && job->kin.family == family ? job : family->members; job; job = job->kin.next_member) {
        if (is_full(page))
            return job->record->id;
        bool has_own_turn = job != family->first && selection_name(&page->selection, job->record->id);
        if (job->record->id >= from && !has_own_turn)
            offer(page, job->record);
    }
    return 0;
}

static void list_named(Page *page)
{
    Visit *visit = page->visit;
    const Workload *workload = &visit->controller->workload;
    const Selection *selection = &page->selection;
    size_t first = MIN(CURSOR_POSITION(visit->call->cursor), selection->name_count),
           end = MIN(first + PAGE_JOBS, selection->name_count);
    Search search = SEARCH__INIT;
    for (size_t i = first; !visit->recalled && i < end; i++)
        if (!workload_job(workload, selection->names[i]->id))
            ADD(visit->arena, &search, ids, selection->names[i]->id);
    if (search.n_ids) {
        visit_recall(visit, &search);
        return;
    }
    size_t at = first;
    uint64_t left_out = 0;
    for (; at < end && !is_full(page); at += !left_out) {
        uint64_t id = selection->names[at]->id;
        const Family *family = kin_family(&workload->kin, id);
        const Job *record = visit_known_job(visit, id);
        if (family)
            left_out = list_family(page, family, at == first ? CURSOR_ID(visit->call->cursor) : 0);
        else if (record)
            offer(page, record);
    }
    visit->reply->cursor = at < selection->name_count ? CURSOR(at, left_out) : 0;
}

/* A job's steps and runs come together, and in the same order of jobs. */
static void list_history(Page *page)
{
    Visit *visit = page->visit;
    const Rows *rows = visit->recalled;
    if (!rows) {
        Search search = SEARCH__INIT;
        search.history = true;
        search.cursor = visit->call->cursor;
        search.since = page->query->since;
        search.steps = page->query->steps;
        search.earlier_runs = page->query->earlier_runs;
        for (size_t i = 0; i < page->selection.name_count; i++)
            ADD(visit->arena, &search, ids, page->selection.names[i]->id);
        visit_recall(visit, &search);
        return;
    }
    for (size_t i = 0, first_step = 0; i < rows->n_jobs; i++) {
        const Job *job = rows->jobs[i];
        JobView *view = offer(page, job);
        size_t step = first_step;
        for (; step < rows->n_steps && rows->steps[step]->run->job == job->id; step++)
            if (view && job->run && same_run(job->run, rows->steps[step]->run))
                view_add_step(visit, view, rows->steps[step]);
        first_step = i + 1 < rows->n_jobs && rows->jobs[i + 1]->id == job->id ? first_step : step;
    }
    visit->reply->cursor = rows->cursor;
}

bool serve_list_jobs(Visit *visit, Error *error)
{
    Page page = {.visit = visit, .query = visit->call->list_jobs};
    const Selection *selection = &page.selection;
    if (!selection_init(visit, page.query->filter, &page.selection, error))
        return false;
    if (!page.query->history && selection->name_count == 1 &&
        (!selection->names[0]->id || selection->names[0]->id > visit->controller->workload.last_job))
        return refuse(error, REFUSAL__NO_SUCH_JOB, "there is no job %" PRIu64, selection->names[0]->id);
    (page.query->history ? list_history : selection->name_count ? list_named : list_in_memory)(&page);
    return true;
}
