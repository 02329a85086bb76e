#include "store/statements.h"

#define PAGE "LIMIT 251"
_Static_assert(PAGE_JOBS == 250 && STATEMENTS <= MAX_STATEMENTS, "see PAGE");

#define SQLITE_NOW "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)"
#define POSTGRES_NOW "(extract(epoch FROM clock_timestamp()) * 1000)::bigint"
#define SQLITE_USING(index) " INDEXED BY " index
#define POSTGRES_USING(index) ""
#define SAME(sql)                                                                                            \
    {                                                                                                        \
        sql, sql                                                                                             \
    }
#define EACH(make)                                                                                           \
    {                                                                                                        \
        make(SQLITE_NOW, SQLITE_USING), make(POSTGRES_NOW, POSTGRES_USING)                                   \
    }

#define RECORDS "SELECT NULL, NULL, record FROM "
#define UPSERT(key) " ON CONFLICT (" key ") DO UPDATE SET record = ?3"
#define LEASE_END(now) "lease_end = CASE WHEN ?4 > 0 THEN " now " + ?4 ELSE 0 END"
/* Ends the sessions that hold the cluster's row, such as that of a leader who was stopped in a transaction.
 */
#define EVICT(modes, condition)                                                                              \
    "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE relation = 'cluster'::regclass AND pid <> "        \
    "pg_backend_pid()"                                                                                       \
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"                       \
    " AND mode IN (" modes ") AND (SELECT " condition " FROM cluster)"

#define CLAIMING(now, using)                                                                                 \
    "UPDATE cluster SET epoch = epoch + 1, " LEASE_END(now) " WHERE lease_end < " now " RETURNING epoch"
#define RENEWING(now, using) "UPDATE cluster SET " LEASE_END(now) " WHERE epoch = ?1 RETURNING epoch"
#define ENLISTING(now, using)                                                                                \
    "INSERT INTO controllers VALUES (?2, ?3, " now ")" UPSERT("name") ", seen = " now
#define ENLISTED(now, using) RECORDS "controllers WHERE seen > " now " - ?4 ORDER BY name LIMIT 16"
#define LIVE_JOBS(now, using) RECORDS "jobs" using("live_jobs") " WHERE live = 1 ORDER BY id"
#define LIVE_STEPS(now, using) RECORDS "steps" using("live_steps") " WHERE live = 1"
#define FAMILY(now, using)                                                                                   \
    RECORDS "jobs WHERE id = ?1 AND array_id != ?1 UNION ALL SELECT * FROM (" RECORDS "jobs" using(          \
        "jobs_by_array") " WHERE array_id = ?1 AND array_id != 0 AND id >= ?4 ORDER BY id " PAGE             \
                         ") AS tasks"
/* Among very many that have ended since, it is quicker to start from the first job there is. */
#define EARLIEST(now, using)                                                                                 \
    "SELECT min(id) FROM (SELECT min(id) AS id FROM jobs" using(                                             \
        "live_jobs") " WHERE live = 1 UNION ALL"                                                             \
                     " SELECT CASE WHEN count(*) < 2000000 THEN min(id) ELSE 1 END FROM (SELECT id FROM "    \
                     "jobs" using("history_by_end") " WHERE live = 0 AND end_time >= ?5 LIMIT 2000000) AS "  \
                                                    "ended) AS both_kinds"

/* Parameters and columns are in the order of Values. One that a database has no text for does nothing there.
 */
static const struct {
    const char *sql[DATABASES];
    unsigned manner;
} statements[STATEMENTS] = {
    [BEGIN] = {{"BEGIN IMMEDIATE", "BEGIN"}},
    [BEGIN_READING] = {{"BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ"}, SCRIPTED},
    [COMMIT] = {SAME("COMMIT")},
    [TIDY] = {{"PRAGMA wal_checkpoint(PASSIVE)", NULL}},
    [HAS_TABLES] = {{"SELECT count(*) FROM sqlite_master", "SELECT count(to_regclass('cluster'))"}},
    [GET_FORMAT] = {SAME("SELECT format FROM cluster")},
    /* The epoch is a key, so this lock keeps out a new epoch but not the renewal of a lease. */
    [FENCE] = {{"SELECT epoch FROM cluster", "SELECT epoch FROM cluster FOR KEY SHARE"}},
    [EVICT_EXPIRED] = {{NULL, EVICT("'RowShareLock'", "lease_end < " POSTGRES_NOW)}},
    [EVICT_OWN] = {{NULL, EVICT("'RowShareLock'", "epoch = ?1")}},
    [SETTLE] = {{NULL, "SELECT epoch FROM cluster WHERE epoch = ?1 FOR UPDATE"}},
    [CLAIM] = {EACH(CLAIMING)},
    [RENEW] = {EACH(RENEWING)},
    [GET_TENURE] = {SAME(
        "SELECT epoch, NULL, NULL, incarnation, skipped_job, (SELECT max(id) FROM jobs) FROM cluster")},
    [REINCARNATE] = {SAME("UPDATE cluster SET incarnation = ?1, skipped_job = ?4")},
    [PUT_CONTROLLER] = {EACH(ENLISTING)},
    [LIST_CONTROLLERS] = {EACH(ENLISTED)},

    [PUT_CONFIG] = {SAME("UPDATE cluster SET config = ?3"), DEFERRED},
    [PUT_NODE] = {SAME("INSERT INTO nodes VALUES (?2, ?3)" UPSERT("name")), DEFERRED},
    [DROP_NODE] = {SAME("DELETE FROM nodes WHERE name = ?2"), DEFERRED},
    [PUT_BLOB] = {SAME("INSERT INTO blobs VALUES (?1, ?3)" UPSERT("id")), DEFERRED},
    [DROP_BLOB] = {SAME("DELETE FROM blobs WHERE id = ?1"), DEFERRED},
    [PUT_JOB] = {SAME("INSERT INTO jobs VALUES (?1, ?2, ?6, ?4, ?5, ?3)" UPSERT("id") ", end_time = ?5"),
                 DEFERRED},
    [RETIRE_JOB] = {SAME("UPDATE jobs SET live = 0 WHERE id = ?1"), DEFERRED},
    [PUT_STEP] = {SAME("INSERT INTO steps VALUES (?1, ?2, ?4, ?3)" UPSERT("job, name") ", live = ?4"),
                  DEFERRED},
    [PUT_EARLIER_RUN] = {SAME("INSERT INTO earlier_runs VALUES (?1, ?4, ?3)" UPSERT("job, attempt")),
                         DEFERRED},
    [PUT_CHARGE] = {SAME("INSERT INTO charges VALUES (?2, ?3)" UPSERT("name")), DEFERRED},
    [PUT_CLUSTER] = {SAME("UPDATE cluster SET epoch = ?1, config = ?3, incarnation = ?4, skipped_job = ?5"),
                     DEFERRED},

    [LOAD_CONFIG] = {SAME("SELECT NULL, NULL, config FROM cluster WHERE length(config) > 0")},
    [LOAD_NODES] = {SAME("SELECT NULL, name, record FROM nodes ORDER BY length(name), name"), STREAMED},
    [LOAD_BLOBS] = {SAME("SELECT id, NULL, record FROM blobs"), STREAMED},
    [LOAD_CHARGES] = {SAME("SELECT NULL, name, record FROM charges"), STREAMED},
    [LOAD_JOBS] = {EACH(LIVE_JOBS), STREAMED},
    [LOAD_STEPS] = {EACH(LIVE_STEPS), STREAMED},
    [ALL_JOBS] = {SAME("SELECT id, token, record, array_id, end_time, live FROM jobs"), STREAMED},
    [ALL_STEPS] = {SAME("SELECT job, name, record, live FROM steps"), STREAMED},
    [ALL_EARLIER_RUNS] = {SAME("SELECT job, NULL, record, attempt FROM earlier_runs"), STREAMED},
    [ALL_OF_CLUSTER] = {SAME("SELECT epoch, NULL, config, incarnation, skipped_job FROM cluster")},

    [JOB_BY_ID] = {SAME(RECORDS "jobs WHERE id = ?1")},
    [JOB_BY_TOKEN] = {SAME(RECORDS "jobs WHERE token = ?2 AND token != ''")},
    [JOB_OR_TASKS] = {EACH(FAMILY)},
    [JOBS_SINCE] = {SAME(RECORDS "jobs WHERE id >= ?1 AND id < ?4 AND end_time >= ?5 ORDER BY id " PAGE)},
    [FIRST_SINCE] = {EACH(EARLIEST)},
    [LAST_JOB] = {SAME("SELECT max(id) FROM jobs")},
    [STEPS_OF_JOB] = {SAME(RECORDS "steps WHERE job = ?1")},
    [EARLIER_RUNS_OF_JOB] = {SAME(RECORDS "earlier_runs WHERE job = ?1 ORDER BY attempt")},
};

bool query(Store *store, Statement which, Values values, RowReader *read, void *context, Error *error)
{
    Query asked = {which,  statements[which].sql[store->driver->kind], values, statements[which].manner, read,
                   context};
    if (asked.manner == SCRIPTED)
        return store->driver->script(store->connection, asked.sql, error);
    return !asked.sql || store->driver->query(store->connection, &asked, error) ||
           error->kind == REFUSAL__ACCEPTED;
}

static bool keep_numbers(const Values *row, void *numbers, Error *error)
{
    *(Values *)numbers = (Values){row->number, .second = row->second, row->third, row->fourth};
    return true;
}

bool query_numbers(Store *store, Statement which, Values values, Values *numbers, Error *error)
{
    *numbers = (Values){0};
    return query(store, which, values, keep_numbers, numbers, error);
}

bool run(Store *store, Statement which, Values values, Error *error)
{
    return query(store, which, values, NULL, NULL, error);
}

bool end_transaction(Store *store, bool ok, Error *error)
{
    if (ok && run(store, COMMIT, (Values){0}, error))
        return true;
    store->driver->abandon(store->connection);
    return false;
}

void *row_record(Arena *arena, const Values *row, const ProtobufCMessageDescriptor *type, Error *error)
{
    return message_unpack(arena, type, row->record)
               ?: fail_null(error, "a %s record is damaged", type->short_name);
}
