#include "store/store.h"

#include <stdlib.h>

#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "store/schema.h"
#include "store/statements.h"

static bool run(Store *store, Statement which, Values values, Error *error)
{
    return query(store, which, values, NULL, NULL, error);
}

static bool prepare(Store *store, const char *path, Error *error)
{
    if (sqlite3_open_v2(path, &store->database,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK ||
        sqlite3_busy_timeout(store->database, 5000) != SQLITE_OK ||
        sqlite3_exec(store->database,
                     "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY", NULL,
                     NULL, NULL) != SQLITE_OK)
        return database_failed(store, error);
    return schema_upgrade(store->database, error) && statements_prepare(store, error);
}

Store *store_open(const char *path, Error *error)
{
    Store *store = allocate(sizeof *store);
    if (prepare(store, path, error))
        return store;
    store_close(store);
    return fail_null(error, "cannot open the store %s: %s", path, error->message);
}

void store_close(Store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < STATEMENTS; i++)
        sqlite3_finalize(store->statements[i]);
    sqlite3_close(store->database);
    free(store);
}

/* Commits if `ok`, and otherwise or on failure leaves nothing changed. */
static bool end_transaction(Store *store, bool ok, Error *error)
{
    if (ok && run(store, COMMIT, (Values){0}, error))
        return true;
    Error already_rolled_back;
    run(store, ROLLBACK, (Values){0}, &already_rolled_back);
    return fail(error, "cannot write to the store: %s", error->message);
}

bool store_take_over(Store *store, Error *error)
{
    bool ok = run(store, BEGIN, (Values){0}, error) && run(store, NEXT_EPOCH, (Values){0}, error) &&
              query(store, GET_EPOCH, (Values){0}, read_number, &store->epoch, error);
    return end_transaction(store, ok, error);
}

static bool read_tenure(sqlite3_stmt *statement, void *context, Error *error)
{
    Tenure *tenure = context;
    tenure->epoch = (uint64_t)sqlite3_column_int64(statement, 0);
    tenure->incarnation = (uint32_t)sqlite3_column_int64(statement, 1);
    tenure->last_job = (uint64_t)sqlite3_column_int64(statement, 2);
    return true;
}

static bool check_epoch(const Store *store, uint64_t stored, Error *error)
{
    return stored == store->epoch || fail(error, "another controller has taken it over");
}

bool store_tenure(Store *store, Tenure *tenure, Error *error)
{
    tenure__init(tenure);
    return query(store, GET_TENURE, (Values){0}, read_tenure, tenure, error) &&
           check_epoch(store, tenure->epoch, error);
}

static bool write_step(Store *store, const Step *step, Error *error)
{
    SCRATCH(scratch);
    const char *name = format(&scratch, "%u.%u", step->run->attempt, step->id);
    return run(store, step->ending->time ? PUT_ENDED_STEP : PUT_LIVE_STEP,
               (Values){.number = step->run->job, .name = name, .record = &step->base}, error);
}

static bool write_job(Store *store, const Job *job, Error *error)
{
    return run(store, PUT_JOB,
               (Values){job->id, job->token, &job->base, job->array ? (int64_t)job->array->id : 0,
                        job->state == JOB_STATE__ENDED ? job->ending->time : NEVER},
               error);
}

static bool write_history(Store *store, const Rows *rows, Error *error)
{
    SCRATCH(scratch);
    bool ok = true;
    for (size_t i = 0; ok && i < rows->n_earlier_runs; i++) {
        const Job *job = rows->earlier_runs[i];
        ok = run(store, PUT_EARLIER_RUN,
                 (Values){.number = job->id, .record = &job->base, .second = job->run->attempt}, error);
    }
    for (size_t i = 0; ok && i < rows->n_charges; i++) {
        const Charge *charge = rows->charges[i];
        const char *name = format(&scratch, "%s %s", charge->user, charge->account);
        ok = run(store, PUT_CHARGE, (Values){.name = name, .record = &charge->base}, error);
    }
    for (size_t i = 0; ok && i < rows->n_retired_jobs; i++)
        ok = run(store, RETIRE_JOB, (Values){.number = rows->retired_jobs[i]}, error);
    return ok;
}

static bool write_rows(Store *store, const Rows *rows, Error *error)
{
    bool ok = !rows->config || run(store, PUT_CONFIG, (Values){.record = &rows->config->base}, error);
    for (size_t i = 0; ok && i < rows->n_dropped_nodes; i++)
        ok = run(store, DROP_NODE, (Values){.name = rows->dropped_nodes[i]}, error);
    for (size_t i = 0; ok && i < rows->n_nodes; i++)
        ok = run(store, PUT_NODE, (Values){.name = rows->nodes[i]->name, .record = &rows->nodes[i]->base},
                 error);
    for (size_t i = 0; ok && i < rows->n_blobs; i++)
        ok = run(store, PUT_BLOB, (Values){.number = rows->blobs[i]->id, .record = &rows->blobs[i]->base},
                 error);
    for (size_t i = 0; ok && i < rows->n_dropped_blobs; i++)
        ok = run(store, DROP_BLOB, (Values){.number = rows->dropped_blobs[i]}, error);
    for (size_t i = 0; ok && i < rows->n_jobs; i++)
        ok = write_job(store, rows->jobs[i], error);
    for (size_t i = 0; ok && i < rows->n_steps; i++)
        ok = write_step(store, rows->steps[i], error);
    return ok && write_history(store, rows, error);
}

bool store_commit(Store *store, const Rows *rows, Error *error)
{
    uint64_t epoch = 0;
    bool ok = run(store, BEGIN, (Values){0}, error) &&
              query(store, GET_EPOCH, (Values){0}, read_number, &epoch, error) &&
              check_epoch(store, epoch, error) && write_rows(store, rows, error);
    return end_transaction(store, ok, error);
}

typedef struct {
    const ProtobufCMessageDescriptor *type;
    RowVisitor *visit;
    void *context;
} Loading;

static bool load_row(sqlite3_stmt *statement, void *context, Error *error)
{
    SCRATCH(scratch);
    const Loading *loading = context;
    void *record = read_row_record(&scratch, statement, loading->type, error);
    Rows rows = ROWS__INIT;
    if (!record)
        return false;
    if (loading->type == &config__descriptor)
        rows.config = record;
    else if (loading->type == &node_record__descriptor)
        ADD(&scratch, &rows, nodes, record);
    else if (loading->type == &blob__descriptor)
        ADD(&scratch, &rows, blobs, record);
    else if (loading->type == &charge__descriptor)
        ADD(&scratch, &rows, charges, record);
    else if (loading->type == &step__descriptor)
        ADD(&scratch, &rows, steps, record);
    else
        ADD(&scratch, &rows, jobs, record);
    return loading->visit(loading->context, &rows, error);
}

bool store_load(Store *store, RowVisitor *visit, void *context, Error *error)
{
    static const struct {
        Statement statement;
        const ProtobufCMessageDescriptor *type;
    } tables[] = {{LOAD_CONFIG, &config__descriptor}, {LOAD_NODES, &node_record__descriptor},
                  {LOAD_BLOBS, &blob__descriptor},    {LOAD_CHARGES, &charge__descriptor},
                  {LOAD_JOBS, &job__descriptor},      {LOAD_STEPS, &step__descriptor}};
    for (size_t i = 0; i < LENGTH(tables); i++)
        if (!query(store, tables[i].statement, (Values){0}, load_row,
                   &(Loading){tables[i].type, visit, context}, error))
            return fail(error, "cannot load the store: %s", error->message);
    return true;
}
