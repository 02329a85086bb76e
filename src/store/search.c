/* Finding jobs in the store, whether or not they are still in memory. */
#include "base/protocol.h"
#include "store/statements.h"

#define PAGE_JOBS 500
#define PAGE_BYTES (4 * MIB)
#define PAGE_IDS 20000

typedef struct {
    Store *store;
    Arena *arena;
    const Search *search;
    Rows *rows;
    size_t bytes;
    uint64_t left_out; /* the first job that the page had no room for */
} Finding;

static void *take(Finding *finding, sqlite3_stmt *statement, const ProtobufCMessageDescriptor *type,
                  Error *error)
{
    finding->bytes += (size_t)sqlite3_column_bytes(statement, 0);
    return read_row_record(finding->arena, statement, type, error);
}

static bool add_step(sqlite3_stmt *statement, void *context, Error *error)
{
    Finding *finding = context;
    Step *step = take(finding, statement, &step__descriptor, error);
    if (step)
        ADD(finding->arena, finding->rows, steps, step);
    return step != NULL;
}

static bool add_earlier_run(sqlite3_stmt *statement, void *context, Error *error)
{
    Finding *finding = context;
    Job *job = take(finding, statement, &job__descriptor, error);
    if (job)
        ADD(finding->arena, finding->rows, jobs, job);
    return job != NULL;
}

static bool add_job(sqlite3_stmt *statement, void *context, Error *error)
{
    Finding *finding = context;
    const Search *search = finding->search;
    bool is_full = search->history && (finding->rows->n_jobs >= PAGE_JOBS || finding->bytes >= PAGE_BYTES);
    Job *job = take(finding, statement, &job__descriptor, error);
    if (!job)
        return false;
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
    uint64_t last;
    if ((!values.number && !query(finding->store, FIRST_SINCE, values, read_number, &values.number, error)) ||
        !query(finding->store, LAST_JOB, values, read_number, &last, error))
        return false;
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
