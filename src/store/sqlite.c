#include "store/store.h"

#include <stdlib.h>

#include "base/message.h"
#include "base/text.h"
#include "store/schema.h"

typedef enum {
    BEGIN,
    COMMIT,
    ROLLBACK,
    NEXT_EPOCH,
    GET_EPOCH,
    GET_TENURE,
    PUT_CONFIG,
    PUT_NODE,
    DROP_NODE,
    PUT_BLOB,
    DROP_BLOB,
    PUT_JOB,
    RETIRE_JOB,
    PUT_LIVE_STEP,
    PUT_ENDED_STEP,
    LOAD_CONFIG,
    LOAD_NODES,
    LOAD_BLOBS,
    LOAD_JOBS,
    LOAD_STEPS,
    JOB_BY_ID,
    JOB_BY_TOKEN,
    STATEMENTS,
} Statement;

/* In every statement ?1 is a number, ?2 a name and ?3 a record. */
static const char *const sql[STATEMENTS] = {
    [BEGIN] = "BEGIN IMMEDIATE",
    [COMMIT] = "COMMIT",
    [ROLLBACK] = "ROLLBACK",
    [NEXT_EPOCH] = "UPDATE cluster SET epoch = epoch + 1",
    [GET_EPOCH] = "SELECT epoch FROM cluster",
    [GET_TENURE] = "SELECT epoch, incarnation, (SELECT max(id) FROM jobs) FROM cluster",
    [PUT_CONFIG] = "UPDATE cluster SET config = ?3",
    [PUT_NODE] = "REPLACE INTO nodes VALUES (?2, ?3)",
    [DROP_NODE] = "DELETE FROM nodes WHERE name = ?2",
    [PUT_BLOB] = "INSERT INTO blobs VALUES (?1, ?3)",
    [DROP_BLOB] = "DELETE FROM blobs WHERE id = ?1",
    [PUT_JOB] = "INSERT INTO jobs VALUES (?1, ?2, 1, ?3) ON CONFLICT (id) DO UPDATE SET record = ?3",
    [RETIRE_JOB] = "UPDATE jobs SET live = 0 WHERE id = ?1",
    [PUT_LIVE_STEP] = "REPLACE INTO steps VALUES (?1, ?2, 1, ?3)",
    [PUT_ENDED_STEP] = "REPLACE INTO steps VALUES (?1, ?2, 0, ?3)",
    [LOAD_CONFIG] = "SELECT config FROM cluster WHERE config NOT NULL",
    [LOAD_NODES] = "SELECT record FROM nodes",
    [LOAD_BLOBS] = "SELECT record FROM blobs",
    [LOAD_JOBS] = "SELECT record FROM jobs INDEXED BY live_jobs WHERE live ORDER BY id",
    [LOAD_STEPS] = "SELECT record FROM steps INDEXED BY live_steps WHERE live",
    [JOB_BY_ID] = "SELECT record FROM jobs WHERE id = ?1",
    [JOB_BY_TOKEN] = "SELECT record FROM jobs WHERE token = ?2",
};

struct Store {
    sqlite3 *database;
    sqlite3_stmt *statements[STATEMENTS];
    uint64_t epoch;
};

typedef struct {
    uint64_t number;
    const char *name;
    const ProtobufCMessage *record;
} Values;

static bool database_failed(const Store *store, Error *error)
{
    return fail(error, "%s", sqlite3_errmsg(store->database));
}

/* Reads the row that `statement` is on. */
typedef bool RowReader(sqlite3_stmt *statement, void *context, Error *error);

static bool query(Store *store, Statement which, Values values, RowReader *read, void *context, Error *error)
{
    SCRATCH(scratch);
    sqlite3_stmt *statement = store->statements[which];
    Bytes record = values.record ? message_pack(&scratch, values.record) : (Bytes){0};
    int parameters = sqlite3_bind_parameter_count(statement);
    bool ok =
        (parameters < 1 || sqlite3_bind_int64(statement, 1, (sqlite3_int64)values.number) == SQLITE_OK) &&
        (parameters < 2 || sqlite3_bind_text(statement, 2, values.name, -1, SQLITE_STATIC) == SQLITE_OK) &&
        (parameters < 3 ||
         sqlite3_bind_blob64(statement, 3, record.data, record.len, SQLITE_STATIC) == SQLITE_OK);
    ok = ok || database_failed(store, error);
    for (int result; ok && (result = sqlite3_step(statement)) != SQLITE_DONE;)
        ok = result == SQLITE_ROW && read ? read(statement, context, error) : database_failed(store, error);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return ok;
}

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
    if (!schema_upgrade(store->database, error))
        return false;
    for (size_t i = 0; i < STATEMENTS; i++)
        if (sqlite3_prepare_v3(store->database, sql[i], -1, SQLITE_PREPARE_PERSISTENT, &store->statements[i],
                               NULL) != SQLITE_OK)
            return database_failed(store, error);
    return true;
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

static bool read_epoch(sqlite3_stmt *statement, void *epoch, Error *error)
{
    *(uint64_t *)epoch = (uint64_t)sqlite3_column_int64(statement, 0);
    return true;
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
              query(store, GET_EPOCH, (Values){0}, read_epoch, &store->epoch, error);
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
               (Values){step->run->job, name, &step->base}, error);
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
        ok = run(store, PUT_JOB, (Values){rows->jobs[i]->id, rows->jobs[i]->token, &rows->jobs[i]->base},
                 error);
    for (size_t i = 0; ok && i < rows->n_steps; i++)
        ok = write_step(store, rows->steps[i], error);
    for (size_t i = 0; ok && i < rows->n_retired_jobs; i++)
        ok = run(store, RETIRE_JOB, (Values){.number = rows->retired_jobs[i]}, error);
    return ok;
}

bool store_commit(Store *store, const Rows *rows, Error *error)
{
    uint64_t epoch = 0;
    bool ok = run(store, BEGIN, (Values){0}, error) &&
              query(store, GET_EPOCH, (Values){0}, read_epoch, &epoch, error) &&
              check_epoch(store, epoch, error) && write_rows(store, rows, error);
    return end_transaction(store, ok, error);
}

static void *read_record(Arena *arena, sqlite3_stmt *statement, const ProtobufCMessageDescriptor *type,
                         Error *error)
{
    Bytes bytes = {.data = (uint8_t *)sqlite3_column_blob(statement, 0)};
    bytes.len = (size_t)sqlite3_column_bytes(statement, 0);
    return message_unpack(arena, type, bytes) ?: fail_null(error, "a %s record is damaged", type->short_name);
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
    void *record = read_record(&scratch, statement, loading->type, error);
    Rows rows = ROWS__INIT;
    if (!record)
        return false;
    if (loading->type == &config__descriptor)
        rows.config = record;
    else if (loading->type == &node_record__descriptor)
        ADD(&scratch, &rows, nodes, record);
    else if (loading->type == &blob__descriptor)
        ADD(&scratch, &rows, blobs, record);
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
    } tables[] = {{LOAD_CONFIG, &config__descriptor},
                  {LOAD_NODES, &node_record__descriptor},
                  {LOAD_BLOBS, &blob__descriptor},
                  {LOAD_JOBS, &job__descriptor},
                  {LOAD_STEPS, &step__descriptor}};
    for (size_t i = 0; i < LENGTH(tables); i++)
        if (!query(store, tables[i].statement, (Values){0}, load_row,
                   &(Loading){tables[i].type, visit, context}, error))
            return fail(error, "cannot load the store: %s", error->message);
    return true;
}

typedef struct {
    Arena *arena;
    Rows *rows;
} Finding;

static bool add_found(sqlite3_stmt *statement, void *context, Error *error)
{
    const Finding *finding = context;
    Job *job = read_record(finding->arena, statement, &job__descriptor, error);
    if (job)
        ADD(finding->arena, finding->rows, jobs, job);
    return job != NULL;
}

Rows *store_find_jobs(Store *store, Arena *arena, const uint64_t *ids, size_t id_count, const char *token,
                      Error *error)
{
    Finding finding = {arena, NEW(arena, rows)};
    bool ok = !token || query(store, JOB_BY_TOKEN, (Values){.name = token}, add_found, &finding, error);
    for (size_t i = 0; ok && i < id_count; i++)
        ok = query(store, JOB_BY_ID, (Values){.number = ids[i]}, add_found, &finding, error);
    return ok ? finding.rows : fail_null(error, "cannot read the store: %s", error->message);
}
