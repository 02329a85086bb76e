/* Lists jobs a page at a time, from memory or from the store. */
#include "base/fold.h"
#include "base/request.h"
#include "controller/selection.h"
#include "controller/views.h"
#include "core/explain.h"

#define PAGE_JOBS 250
#define PAGE_VISITS 5000
#define PAGE_BYTES (4 * MIB)

/* Jobs behind the first of a line all wait for the same reason. */
typedef struct {
    const Line *line;
    WaitReason reason;
    const LiveJob *leader; /* in a brief listing, the last that had a view */
    JobView *view;
    Text names;
} KnownReason;

typedef struct {
    Visit *visit;
    const JobQuery *query;
    Selection selection;
    KnownReason known[61];
    size_t bytes, visits;
} Page;

static const Line *line_behind_first(const LiveJob *job)
{
    return job->ticket_count == 1 && line_first(job->tickets->line) != job->tickets ? job->tickets->line
                                                                                    : NULL;
}

static KnownReason *known_of(Page *page, const Line *line)
{
    return &page->known[(uintptr_t)line % LENGTH(page->known)];
}

static bool looks_alike(const LiveJob *a, const LiveJob *b)
{
    const Job *ours = a->record, *theirs = b->record;
    return ours->request == theirs->request && ours->owner == theirs->owner && a->has_led == b->has_led &&
           ours->restarts == theirs->restarts && ours->expected_nodes == theirs->expected_nodes &&
           ours->expected_cpus == theirs->expected_cpus;
}

/* Returns whether it could be added to the view of an earlier job. */
static bool follow(Page *page, const LiveJob *job)
{
    const Line *line = page->query->brief ? line_behind_first(job) : NULL;
    KnownReason *known = known_of(page, line);
    if (!line || known->line != line || !looks_alike(known->leader, job))
        return false;
    Arena *arena = page->visit->arena;
    ADD(arena, known->view, follower_ids, job->record->id);
    ADD(arena, known->view, follower_lags, ticket_since(job->tickets) - ticket_since(known->leader->tickets));
    size_t size = strlen(job_name(job->record)) + 1;
    text_add_bytes(&known->names, job_name(job->record), size);
    known->view->follower_names = (Bytes){known->names.length, (uint8_t *)known->names.data};
    page->bytes += size;
    return true;
}

static void explain(Page *page, const LiveJob *job, JobView *view)
{
    const Controller *controller = page->visit->controller;
    const Line *line = line_behind_first(job);
    KnownReason *known = known_of(page, line);
    view_rank(page->visit, view, job);
    if (page->query->forecast || page->query->explain)
        view_forecast(page->visit, view, job);
    if (page->query->explain) {
        view_explain(page->visit, view, job);
    } else if (!line) {
        view->reason = explain_wait(&controller->workload, job, controller->now, NULL);
    } else {
        view->reason = known->line == line ? known->reason
                                           : explain_wait(&controller->workload, job, controller->now, NULL);
        *known = (KnownReason){line, view->reason, job, view, text_new(page->visit->arena)};
    }
}

static JobView *offer(Page *page, const Job *record)
{
    page->visits++;
    const Indexes *tasks = selection_meant(page->visit->arena, &page->selection, record);
    if (!tasks)
        return NULL;
    const LiveJob *live = workload_job(&page->visit->controller->workload, record->id);
    if (live && live->record == record && follow(page, live))
        return NULL;
    /* What a running job has used is stored only now and then. */
    bool is_running = live && record->state == JOB_STATE__RUNNING &&
                      live->record->state == JOB_STATE__RUNNING && same_run(live->record->run, record->run);
    JobView *view = view_add(page->visit, is_running ? live->record : record, tasks);
    if (live && record->state == JOB_STATE__PENDING && live->record->state == JOB_STATE__PENDING)
        explain(page, live, view);
    if (live && page->query->steps && !page->query->history)
        view_add_live_steps(page->visit, view, live);
    /* Measuring takes as long as packing. */
    bool is_plain =
        live && live->record == record && record->request == live->shared_request && !record->n_shares;
    page->bytes += is_plain
                       ? pool_packed(live->shared_request).len + record->folded.len + strlen(job_name(record))
                       : job_view__get_packed_size(view);
    return view;
}

static bool is_full(const Page *page)
{
    return page->visit->reply->n_jobs >= PAGE_JOBS || page->bytes >= PAGE_BYTES ||
           page->visits >= PAGE_VISITS;
}

static void list_in_memory(Page *page)
{
    JOBS_FOREACH (job, &page->visit->controller->workload, page->visit->call->cursor) {
        if (is_full(page)) {
            page->visit->reply->cursor = job->record->id;
            return;
        }
        offer(page, job->record);
    }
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
