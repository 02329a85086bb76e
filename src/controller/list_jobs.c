/* Lists jobs a page at a time, and waits for one. Scripts and environments are never shown. */
#include "controller/selection.h"
#include "controller/waiters.h"
#include "core/scheduler.h"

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
    Selection selection;
    KnownReason known[61];
    size_t bytes;
} Page;

static JobView *add_view(Visit *visit, Job *job)
{
    JobView *view = NEW(visit->arena, job_view);
    view->job = job;
    ADD(visit->arena, visit->reply, jobs, view);
    return view;
}

static void explain(Page *page, const LiveJob *job, JobView *view)
{
    Visit *visit = page->visit;
    const Workload *workload = &visit->controller->workload;
    KnownReason *known = &page->known[(uintptr_t)job->line % LENGTH(page->known)];
    if (visit->call->list_jobs->explain) {
        Error why;
        view->reason = explain_wait(workload, job, &why);
        view->explanation = copy_text(visit->arena, why.message);
    } else if (job == job->line->jobs) {
        view->reason = explain_wait(workload, job, NULL);
    } else {
        if (known->line != job->line)
            *known = (KnownReason){job->line, explain_wait(workload, job, NULL)};
        view->reason = known->reason;
    }
}

static void offer(Page *page, Job *record, const LiveJob *live)
{
    if (!selection_matches(&page->selection, record))
        return;
    JobView *view = add_view(page->visit, record);
    page->bytes += job__get_packed_size(record);
    if (live && live->line)
        explain(page, live, view);
}

static bool is_full(const Page *page)
{
    return page->visit->reply->n_jobs == PAGE_JOBS || page->bytes >= PAGE_BYTES;
}

static void list_in_memory(Page *page)
{
    const Workload *workload = &page->visit->controller->workload;
    uint64_t cursor = page->visit->call->cursor;
    LiveJob *job = workload_job(workload, cursor) ?: workload->by_id;
    while (job && job->record->id < cursor)
        job = job->hh.next;
    for (size_t visits = 0; job && visits < PAGE_VISITS && !is_full(page); visits++, job = job->hh.next)
        offer(page, job->record, job);
    page->visit->reply->cursor = job ? job->record->id : 0;
}

static Job *find_recalled(const Visit *visit, uint64_t id)
{
    for (size_t i = 0; visit->recalled && i < visit->recalled->n_jobs; i++)
        if (visit->recalled->jobs[i]->id == id)
            return visit->recalled->jobs[i];
    return NULL;
}

/* Here the cursor is a position in the list of ids. */
static void list_named(Page *page)
{
    Visit *visit = page->visit;
    const Workload *workload = &visit->controller->workload;
    const Selection *selection = &page->selection;
    size_t first = MIN(visit->call->cursor, selection->id_count),
           end = MIN(first + PAGE_JOBS, selection->id_count);
    for (size_t i = first; !visit->recalled && i < end; i++) {
        if (!workload_job(workload, selection->ids[i])) {
            visit_recall(visit, selection->ids + first, end - first, NULL);
            return;
        }
    }
    for (; first < end && !is_full(page); first++) {
        const LiveJob *live = workload_job(workload, selection->ids[first]);
        Job *record = live ? live->record : find_recalled(visit, selection->ids[first]);
        if (record)
            offer(page, record, live);
    }
    visit->reply->cursor = first < selection->id_count ? first : 0;
}

static bool no_such_job(uint64_t id, Error *error)
{
    return refuse(error, REFUSAL__NO_SUCH_JOB, "there is no job %" PRIu64, id);
}

bool serve_list_jobs(Visit *visit, Error *error)
{
    Page page = {.visit = visit};
    const Selection *selection = &page.selection;
    if (!selection_init(visit, visit->call->list_jobs->filter, &page.selection, error))
        return false;
    if (selection->id_count == 1 && (!selection->ids[0] || selection->ids[0] > visit->controller->last_job))
        return no_such_job(selection->ids[0], error);
    (selection->id_count ? list_named : list_in_memory)(&page);
    return true;
}

static bool has_reached(const Job *job, Milestone milestone)
{
    bool stopped = job->state >= JOB_STATE__ENDING && !job->run_again;
    const bool reached[] = {
        [MILESTONE__JOB_ENDED] = job->state == JOB_STATE__ENDED,
        [MILESTONE__JOB_STOPPED] = stopped,
        [MILESTONE__JOB_READY] = stopped || (job->state == JOB_STATE__RUNNING && !job_is_preparing(job)),
    };
    return milestone >= LENGTH(reached) || reached[milestone];
}

bool serve_wait(Visit *visit, Error *error)
{
    const JobWait *wait = visit->call->wait;
    const Workload *workload = &visit->controller->workload;
    const LiveJob *live = workload_job(workload, wait->id);
    Job *record = live ? live->record : find_recalled(visit, wait->id);
    if (!record && visit->recalled)
        return no_such_job(wait->id, error);
    if (!record) {
        visit_recall(visit, &wait->id, 1, NULL);
        return true;
    }
    if (wait->attend && !visit_check_owner(visit, record, error))
        return false;
    if (!has_reached(record, wait->until)) {
        waiters_add(visit, wait->id);
        return true;
    }
    JobView *view = add_view(visit, record);
    visit->reply->host = visit->call->host;
    visit->reply->cluster = (char *)workload->cluster.site->name;
    if (live && live->line) {
        view->reason = explain_wait(workload, live, error);
        view->explanation = copy_text(visit->arena, error->message);
    }
    return true;
}
