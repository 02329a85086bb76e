/* The driver for SQLite. */
#include <sqlite3.h>
#include <stdlib.h>

#include "store/driver.h"

/* store_tidy should leave little for the writer's own checkpoints, which only keep the log bounded. A large
 * commit outgrows the cache, and would otherwise push out the pages that every search needs. */
#define SETTINGS                                                                                             \
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;"                      \
    "PRAGMA wal_autocheckpoint = 65536; PRAGMA journal_size_limit = 134217728;"                              \
    "PRAGMA cache_spill = 8192"

typedef struct {
    sqlite3 *database;
    sqlite3_stmt *statements[MAX_STATEMENTS];
} Connection;

static bool failed(const Connection *connection, Error *error)
{
    return fail(error, "%s", sqlite3_errmsg(connection->database));
}

static bool run_script(void *context, const char *sql, Error *error)
{
    const Connection *connection = context;
    return sqlite3_exec(connection->database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           failed(connection, error);
}

static void close_connection(void *context)
{
    Connection *connection = context;
    for (size_t i = 0; i < MAX_STATEMENTS; i++)
        sqlite3_finalize(connection->statements[i]);
    sqlite3_close(connection->database);
    free(connection);
}

static void *open_connection(const char *path, bool may_create, Error *error)
{
    Connection *connection = allocate(sizeof *connection);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (may_create ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(path, &connection->database, flags, NULL) == SQLITE_OK &&
                sqlite3_busy_timeout(connection->database, 5000) == SQLITE_OK
            ? run_script(connection, SETTINGS, error)
            : failed(connection, error))
        return connection;
    close_connection(connection);
    return NULL;
}

static bool bind_values(sqlite3_stmt *statement, const Values *values)
{
    int count = sqlite3_bind_parameter_count(statement);
    const int64_t numbers[VALUE_COUNT] = {(int64_t)values->number, [3] = values->second, values->third,
                                          values->fourth};
    int problem = SQLITE_OK;
    for (int i = 0; !problem && i < count; i++)
        problem = i == 1   ? sqlite3_bind_text(statement, 2, values->name, -1, SQLITE_STATIC)
                  : i == 2 ? sqlite3_bind_blob64(statement, 3, values->record.data ?: (const void *)"",
                                                 values->record.len, SQLITE_STATIC)
                           : sqlite3_bind_int64(statement, i + 1, numbers[i]);
    return !problem;
}

static Values row_of(sqlite3_stmt *statement)
{
    int count = sqlite3_column_count(statement);
    Values row = {(uint64_t)sqlite3_column_int64(statement, 0),
                  count > 1 ? (const char *)sqlite3_column_text(statement, 1) : NULL};
    if (count > 2) {
        row.record.data = (uint8_t *)sqlite3_column_blob(statement, 2);
        row.record.len = (size_t)sqlite3_column_bytes(statement, 2);
    }
    int64_t *numbers[VALUE_COUNT] = {[3] = &row.second, &row.third, &row.fourth};
    for (int i = 3; i < count && i < VALUE_COUNT; i++)
        *numbers[i] = sqlite3_column_int64(statement, i);
    return row;
}

static bool run_query(void *context, const Query *query, Error *error)
{
    Connection *connection = context;
    sqlite3_stmt **statement = &connection->statements[query->number];
    bool ok = ((*statement || sqlite3_prepare_v3(connection->database, query->sql, -1,
                                                 SQLITE_PREPARE_PERSISTENT, statement, NULL) == SQLITE_OK) &&
               bind_values(*statement, &query->values)) ||
              failed(connection, error);
    for (int result; ok && (result = sqlite3_step(*statement)) != SQLITE_DONE;) {
        Values row = result == SQLITE_ROW ? row_of(*statement) : (Values){0};
        ok = result == SQLITE_ROW ? !query->read || query->read(&row, query->context, error)
                                  : failed(connection, error);
    }
    sqlite3_reset(*statement);
    return ok;
}

static void abandon(void *connection)
{
    Error already_rolled_back;
    run_script(connection, "ROLLBACK", &already_rolled_back);
}

/* Only the checkpoint that reaches the end of the log syncs, and that one holds up the commits. */
static bool flush(void *context, Error *error)
{
    const Connection *connection = context;
    sqlite3_file *file;
    return (sqlite3_file_control(connection->database, NULL, SQLITE_FCNTL_FILE_POINTER, &file) == SQLITE_OK &&
            file->pMethods->xSync(file, SQLITE_SYNC_NORMAL) == SQLITE_OK) ||
           fail(error, "cannot sync the store");
}

const Driver sqlite_driver = {SQLITE, open_connection, close_connection, run_script, run_query, abandon,
                              flush};
