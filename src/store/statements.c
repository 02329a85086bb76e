#include "store/statements.h"

/* In every statement ?1 is a number, ?2 a name, ?3 a record, and ?4 and ?5 more numbers. */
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
    [PUT_JOB] = ("INSERT INTO jobs VALUES (?1, ?2, 1, ?4, ?5, ?3)"
                 " ON CONFLICT (id) DO UPDATE SET end_time = ?5, record = ?3"),
    [PUT_EARLIER_RUN] = "REPLACE INTO earlier_runs VALUES (?1, ?4, ?3)",
    [PUT_CHARGE] = "REPLACE INTO charges VALUES (?2, ?3)",
    [LOAD_CHARGES] = "SELECT record FROM charges",
    [RETIRE_JOB] = "UPDATE jobs SET live = 0 WHERE id = ?1",
    [PUT_LIVE_STEP] = "REPLACE INTO steps VALUES (?1, ?2, 1, ?3)",
    [PUT_ENDED_STEP] = "REPLACE INTO steps VALUES (?1, ?2, 0, ?3)",
    [LOAD_CONFIG] = "SELECT config FROM cluster WHERE config NOT NULL",
    [LOAD_NODES] = "SELECT record FROM nodes",
    [LOAD_BLOBS] = "SELECT record FROM blobs",
    [LOAD_JOBS] = "SELECT record FROM jobs INDEXED BY live_jobs WHERE live ORDER BY id",
    [LOAD_STEPS] = "SELECT record FROM steps INDEXED BY live_steps WHERE live",
    [JOB_BY_ID] = "SELECT record FROM jobs WHERE id = ?1",
    [JOB_BY_TOKEN] = "SELECT record FROM jobs WHERE token = ?2 AND token != ''",
    [JOB_OR_TASKS] =
        ("SELECT record FROM jobs WHERE id = ?1 AND array_id != ?1 UNION ALL"
         " SELECT record FROM jobs INDEXED BY jobs_by_array WHERE array_id = ?1 AND array_id AND id >= ?4"),
    [JOBS_SINCE] = "SELECT record FROM jobs WHERE id >= ?1 AND id < ?4 AND end_time >= ?5 ORDER BY id",
    [FIRST_SINCE] =
        ("SELECT min(id) FROM (SELECT min(id) AS id FROM jobs INDEXED BY live_jobs WHERE live UNION ALL"
         " SELECT min(+id) FROM jobs INDEXED BY history_by_end WHERE NOT live AND end_time >= ?5)"),
    [LAST_JOB] = "SELECT max(id) FROM jobs",
    [STEPS_OF_JOB] = "SELECT record FROM steps WHERE job = ?1",
    [EARLIER_RUNS_OF_JOB] = "SELECT record FROM earlier_runs WHERE job = ?1 ORDER BY attempt",
};

bool database_failed(const Store *store, Error *error)
{
    return fail(error, "%s", sqlite3_errmsg(store->database));
}

bool query(Store *store, Statement which, Values values, RowReader *read, void *context, Error *error)
{
    SCRATCH(scratch);
    sqlite3_stmt *statement = store->statements[which];
    Bytes record = values.record ? message_pack(&scratch, values.record) : (Bytes){0};
    int parameters = sqlite3_bind_parameter_count(statement);
    bool ok =
        (parameters < 1 || sqlite3_bind_int64(statement, 1, (sqlite3_int64)values.number) == SQLITE_OK) &&
        (parameters < 2 || sqlite3_bind_text(statement, 2, values.name, -1, SQLITE_STATIC) == SQLITE_OK) &&
        (parameters < 3 ||
         sqlite3_bind_blob64(statement, 3, record.data, record.len, SQLITE_STATIC) == SQLITE_OK) &&
        (parameters < 4 || sqlite3_bind_int64(statement, 4, values.second) == SQLITE_OK) &&
        (parameters < 5 || sqlite3_bind_int64(statement, 5, values.third) == SQLITE_OK);
    ok = ok || database_failed(store, error);
    for (int result; ok && (result = sqlite3_step(statement)) != SQLITE_DONE;)
        ok = result == SQLITE_ROW && read ? read(statement, context, error) : database_failed(store, error);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return ok || error->kind == REFUSAL__ACCEPTED;
}

bool statements_prepare(Store *store, Error *error)
{
    for (size_t i = 0; i < STATEMENTS; i++)
        if (sqlite3_prepare_v3(store->database, sql[i], -1, SQLITE_PREPARE_PERSISTENT, &store->statements[i],
                               NULL) != SQLITE_OK)
            return database_failed(store, error);
    return true;
}

bool read_number(sqlite3_stmt *statement, void *number, Error *error)
{
    *(uint64_t *)number = (uint64_t)sqlite3_column_int64(statement, 0);
    return true;
}

void *read_row_record(Arena *arena, sqlite3_stmt *statement, const ProtobufCMessageDescriptor *type,
                      Error *error)
{
    Bytes bytes = {.data = (uint8_t *)sqlite3_column_blob(statement, 0)};
    bytes.len = (size_t)sqlite3_column_bytes(statement, 0);
    return message_unpack(arena, type, bytes) ?: fail_null(error, "a %s record is damaged", type->short_name);
}
