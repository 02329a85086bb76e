#include "store/schema.h"

#include "base/text.h"

/* Add steps; never change one that has been released. Each `record` is a message from proto/. */
static const char *const steps[] = {
    "CREATE TABLE cluster (epoch INTEGER NOT NULL, incarnation INTEGER NOT NULL, config BLOB);"
    "INSERT INTO cluster VALUES (0, random() & 0xFFFFFFFF, NULL);"
    "CREATE TABLE nodes (name TEXT PRIMARY KEY, record BLOB NOT NULL);"
    "CREATE TABLE blobs (id INTEGER PRIMARY KEY, record BLOB NOT NULL);"
    "CREATE TABLE jobs (id INTEGER PRIMARY KEY, token TEXT NOT NULL, live INTEGER NOT NULL,"
    " array_id INTEGER NOT NULL, end_time INTEGER NOT NULL, record BLOB NOT NULL);"
    "CREATE INDEX jobs_by_token ON jobs (token) WHERE token != '';"
    "CREATE INDEX jobs_by_array ON jobs (array_id) WHERE array_id;"
    "CREATE INDEX history_by_end ON jobs (end_time) WHERE NOT live;"
    "CREATE INDEX live_jobs ON jobs (id) WHERE live;"
    "CREATE TABLE earlier_runs (job INTEGER NOT NULL, attempt INTEGER NOT NULL, record BLOB NOT NULL,"
    " PRIMARY KEY (job, attempt));"
    "CREATE TABLE charges (name TEXT PRIMARY KEY, record BLOB NOT NULL);"
    "CREATE TABLE steps (job INTEGER NOT NULL, name TEXT NOT NULL, live INTEGER NOT NULL, record BLOB NOT "
    "NULL,"
    " PRIMARY KEY (job, name)) WITHOUT ROWID;"
    "CREATE INDEX live_steps ON steps (job) WHERE live;",
};

static bool read_version(sqlite3 *database, size_t *version)
{
    sqlite3_stmt *query = NULL;
    bool read = sqlite3_prepare_v2(database, "PRAGMA user_version", -1, &query, NULL) == SQLITE_OK &&
                sqlite3_step(query) == SQLITE_ROW;
    *version = read ? (size_t)sqlite3_column_int(query, 0) : 0;
    sqlite3_finalize(query);
    return read;
}

bool schema_upgrade(sqlite3 *database, Error *error)
{
    SCRATCH(scratch);
    size_t version;
    if (!read_version(database, &version))
        return fail(error, "%s", sqlite3_errmsg(database));
    if (version > LENGTH(steps))
        return fail(error, "it has format %zu, from a newer Roster; this one reads up to %zu", version,
                    LENGTH(steps));
    for (; version < LENGTH(steps); version++) {
        const char *script = format(&scratch, "BEGIN IMMEDIATE; %s PRAGMA user_version = %zu; COMMIT",
                                    steps[version], version + 1);
        if (sqlite3_exec(database, script, NULL, NULL, NULL) != SQLITE_OK)
            return fail(error, "%s", sqlite3_errmsg(database));
    }
    return true;
}
