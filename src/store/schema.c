#include "store/schema.h"

#include <inttypes.h>

#include "store/statements.h"

/* Each `record` is a message from proto/. Names are bytes in PostgreSQL, since they need not be UTF-8. */
#define FIRST_TABLES(NUMBER, NAME, BYTES, RANDOM, CLUSTERED)                                                 \
    "CREATE TABLE cluster (format " NUMBER " NOT NULL, epoch " NUMBER " NOT NULL UNIQUE, lease_end " NUMBER  \
    " NOT NULL,"                                                                                             \
    " incarnation " NUMBER " NOT NULL, skipped_job " NUMBER " NOT NULL, config " BYTES ");"                  \
    "INSERT INTO cluster VALUES (0, 0, 0, " RANDOM ", 0, NULL);"                                             \
    "CREATE TABLE controllers (name " NAME " PRIMARY KEY, record " BYTES " NOT NULL, seen " NUMBER           \
    " NOT NULL);"                                                                                            \
    "CREATE TABLE nodes (name " NAME " PRIMARY KEY, record " BYTES " NOT NULL);"                             \
    "CREATE TABLE blobs (id " NUMBER " PRIMARY KEY, record " BYTES " NOT NULL);"                             \
    "CREATE TABLE jobs (id " NUMBER " PRIMARY KEY, token " NAME " NOT NULL, live " NUMBER " NOT NULL,"       \
    " array_id " NUMBER " NOT NULL, end_time " NUMBER " NOT NULL, record " BYTES " NOT NULL);"               \
    "CREATE INDEX jobs_by_token ON jobs (token) WHERE token != '';"                                          \
    "CREATE INDEX jobs_by_array ON jobs (array_id, id) WHERE array_id != 0;"                                 \
    "CREATE INDEX history_by_end ON jobs (end_time) WHERE live = 0;"                                         \
    "CREATE INDEX live_jobs ON jobs (id) WHERE live = 1;"                                                    \
    "CREATE TABLE earlier_runs (job " NUMBER " NOT NULL, attempt " NUMBER " NOT NULL, record " BYTES         \
    " NOT NULL,"                                                                                             \
    " PRIMARY KEY (job, attempt));"                                                                          \
    "CREATE TABLE charges (name " NAME " PRIMARY KEY, record " BYTES " NOT NULL);"                           \
    "CREATE TABLE steps (job " NUMBER " NOT NULL, name " NAME " NOT NULL, live " NUMBER " NOT NULL,"         \
    " record " BYTES " NOT NULL, PRIMARY KEY (job, name))" CLUSTERED ";"                                     \
    "CREATE INDEX live_steps ON steps (job) WHERE live = 1;"

/* Add steps; never change one that has been released. */
static const char *const steps[][DATABASES] = {
    {[SQLITE] = FIRST_TABLES("INTEGER", "TEXT", "BLOB", "random() & 0xFFFFFFFF", " WITHOUT ROWID"),
     [POSTGRES] = FIRST_TABLES("BIGINT", "BYTEA", "BYTEA", "floor(random() * 4294967296)", "")},
};

bool schema_upgrade(Store *store, bool may_create, Error *error)
{
    SCRATCH(scratch);
    Values tables, stored = {0};
    if (!query_numbers(store, HAS_TABLES, (Values){0}, &tables, error) ||
        (tables.number && !query_numbers(store, GET_FORMAT, (Values){0}, &stored, error)))
        return false;
    if (!stored.number && !may_create)
        return fail(error, "it is empty");
    if (stored.number > LENGTH(steps))
        return refuse(error, REFUSAL__OUTDATED,
                      "it has format %" PRIu64 ", from a newer Roster; this one, " ROSTER_VERSION
                      ", reads up to %zu",
                      stored.number, LENGTH(steps));
    for (size_t step = stored.number; step < LENGTH(steps); step++) {
        const char *script = format(&scratch, "%s UPDATE cluster SET format = %zu",
                                    steps[step][store->driver->kind], step + 1);
        if (!end_transaction(store,
                             run(store, BEGIN, (Values){0}, error) &&
                                 store->driver->script(store->connection, script, error),
                             error))
            return false;
    }
    return true;
}
