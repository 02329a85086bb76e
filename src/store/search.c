/* Finding jobs in the store, whether or not they are still in memory. */
#include <stdlib.h>

#include "base/fold.h"
#include "base/protocol.h"
#include "store/statements.h"

#define PAGE_BYTES (4 * MIB)
#define PAGE_IDS 20000

typedef struct {
    Store *store;
    Arena *arena;
    const Search *search;
    Rows *rows;
    size_t bytes;
    uint64_t named;    /* the id that is being looked for */
    uint64_t left_out; /* the first job that the page had no room for */
} Finding;

static void *take(Finding *finding, const Values *row, const ProtobufCMessageDescriptor *type, Error *error)
{
    finding->bytes += row->record.len;
    return row_record(finding->arena, row, type, error);
}

static bool add_step(const Values *row, void *context, Error *error)
{
    Finding *finding = context;
    Step *step = take(finding, row, &step__descriptor, error);
    if (step)
        ADD(finding->arena, finding->rows, steps, step);
    return step != NULL;
}

static bool add_earlier_run(const Values *row, void *context, Error *error)
{
    Finding *finding = context;
    Job *job = take(finding, row, &job__descriptor, error);
    if (job)
        ADD(finding->arena, finding->rows, jobs, job);
    return job != NULL;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool comes_with_its_array(const Finding *finding, const Job *job)
{
    const Search *search = finding->search;
    return search->history && finding->named && job->array && job->array->id != finding->named &&
           bsearch(&job->array->id, search->ids, search->n_ids, sizeof *search->ids, ascending);
}

static bool add_job(const Values *row, void *context, Error *error)
{
    Finding *finding = context;
    const Search *search = finding->search;
    bool is_full = search->history && (finding->rows->n_jobs >= PAGE_JOBS || finding->bytes >= PAGE_BYTES);
    Job *job = take(finding, row, &job__descriptor, error);
    if (!job || !(job_unpack_shared(finding->arena, job) || fail(error, "a Job record is damaged")))
        return false;
    if (comes_with_its_array(finding, job))
        return true;
    if (is_full) {
        finding->left_out = job->id;
        return refuse(error, REFUSAL__ACCEPTED, "the page is full");
    }
    Values its = {.number = job->id};
    if (search->earlier_runs && job->restarts &&
        !query(finding->store, EARLIER_RUNS_OF_JOB, its, add_earlier_run, finding, error))
        return false;
    ADD(finding->arena, finding->rows, jobs, job);
    return !search->steps || !(job->steps_started || job->restarts) ||
           query(finding->store, STEPS_OF_JOB, its, add_step, finding, error);
}

static bool find_named(Finding *finding, Error *error)
{
    const Search *search = finding->search;
    size_t first = CURSOR_POSITION(search->cursor);
    for (size_t i = first; i < search->n_ids; i++) {
        Values values = {.number = search->ids[i],
                         .second = i == first ? (int64_t)CURSOR_ID(search->cursor) : 0};
        finding->named = values.number;
        if (!query(finding->store, search->history ? JOB_OR_TASKS : JOB_BY_ID, values, add_job, finding,
                   error))
            return false;
        if (finding->left_out) {
            finding->rows->cursor = CURSOR(i, finding->left_out);
            break;
        }
    }
    return true;
}

static bool find_all(Finding *finding, Error *error)
{
    Values values = {.number = finding->search->cursor, .third = finding->search->since};
    Values first = values, found_last;
    if ((!values.number && !query_numbers(finding->store, FIRST_SINCE, values, &first, error)) ||
        !query_numbers(finding->store, LAST_JOB, values, &found_last, error))
        return false;
    uint64_t last = found_last.number;
    values.number = first.number;
    if (!values.number || values.number > last)
        return true;
    uint64_t end = values.number + PAGE_IDS;
    values.second = (int64_t)end;
    bool found = query(finding->store, JOBS_SINCE, values, add_job, finding, error);
    finding->rows->cursor = finding->left_out ?: end <= last ? end : 0;
    return found;
}

Rows *store_search(Store *store, Arena *arena, const Search *search, Error *error)
{
    Finding finding = {.store = store, .arena = arena, .search = search, .rows = NEW(arena, rows)};
    bool ok = (!*search->token ||
               query(store, JOB_BY_TOKEN, (Values){.name = search->token}, add_job, &finding, error)) &&
              (search->history && !search->n_ids ? find_all : find_named)(&finding, error);
    return ok ? finding.rows : fail_null(error, "cannot read the store: %s", error->message);
}
