/* The driver for PostgreSQL. It is a module, so that only a controller that uses it loads libpq.
 * After any failure the connection is dropped, which ends its transaction, and the next statement dials
 * again. */
#include <endian.h>
#include <libpq-fe.h>
#include <stdlib.h>

#include "base/text.h"
#include "store/driver.h"

#define MAX_DEFERRED 4096

enum {
    BYTES_TYPE = 17,
    NUMBER_TYPE = 20
};

typedef struct {
    Arena arena;
    const char *url;
    PGconn *server; /* or NULL */
    bool is_prepared[MAX_STATEMENTS];
    size_t deferred;
} Connection;

static void hang_up(void *context)
{
    Connection *connection = context;
    PQfinish(connection->server);
    *connection = (Connection){connection->arena, connection->url};
}

static bool failed(Connection *connection, const PGresult *result, Error *error)
{
    const char *message = result ? PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY) : NULL;
    message = message ?: PQerrorMessage(connection->server);
    error_set(error, REFUSAL__INVALID, "%.*s", (int)strcspn(message, "\n"), message);
    hang_up(connection);
    return false;
}

static bool went_well(const PGresult *result)
{
    ExecStatusType status = PQresultStatus(result);
    return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_SINGLE_TUPLE ||
           status == PGRES_PIPELINE_SYNC;
}

/* Takes the result over. */
static bool check(Connection *connection, PGresult *result, Error *error)
{
    bool ok = went_well(result) || failed(connection, result, error);
    PQclear(result);
    return ok;
}

/* The URL comes last, so it can override these. They bound the wait for a server that has vanished. */
static bool dial(Connection *connection, Error *error)
{
    static const char *const keys[] = {"connect_timeout",
                                       "tcp_user_timeout",
                                       "keepalives_idle",
                                       "keepalives_interval",
                                       "application_name",
                                       "dbname",
                                       NULL};
    if (connection->server)
        return true;
    connection->server = PQconnectdbParams(
        keys, (const char *[]){"3", "10000", "5", "2", "roster", connection->url, NULL}, true);
    return PQstatus(connection->server) == CONNECTION_OK
               ? check(connection,
                       PQexec(connection->server, "SELECT set_config('synchronous_commit', 'on', false)"
                                                  " WHERE current_setting('synchronous_commit') = 'off'; SET "
                                                  "client_min_messages = error"),
                       error)
               : failed(connection, NULL, error);
}

/* Waits for what has been deferred. */
static bool catch_up(Connection *connection, Error *error)
{
    if (!connection->deferred)
        return true;
    connection->deferred = 0;
    if (!PQpipelineSync(connection->server))
        return failed(connection, NULL, error);
    for (bool is_last = false; !is_last;) {
        PGresult *result =
            PQgetResult(connection->server) ?: PQgetResult(connection->server); /* a NULL follows each */
        is_last = PQresultStatus(result) == PGRES_PIPELINE_SYNC;
        if (!check(connection, result, error))
            return false;
    }
    return PQexitPipelineMode(connection->server) || failed(connection, NULL, error);
}

static bool prepare(Connection *connection, const Query *query, const char *name, Error *error)
{
    static const Oid types[VALUE_COUNT] = {NUMBER_TYPE, BYTES_TYPE,  BYTES_TYPE,
                                           NUMBER_TYPE, NUMBER_TYPE, NUMBER_TYPE};
    SCRATCH(scratch);
    char *sql = copy_text(&scratch, query->sql);
    for (char *mark = sql; (mark = strchr(mark, '?'));)
        *mark = '$';
    if (!catch_up(connection, error) ||
        !check(connection, PQprepare(connection->server, name, sql, VALUE_COUNT, types), error))
        return false;
    return connection->is_prepared[query->number] = true;
}

static bool send_query(PGconn *server, const char *name, const Values *values)
{
    static const int binary[VALUE_COUNT] = {1, 1, 1, 1, 1, 1};
    const uint64_t numbers[] = {htobe64(values->number), htobe64((uint64_t)values->second),
                                htobe64((uint64_t)values->third), htobe64((uint64_t)values->fourth)};
    const char *text = values->name ?: "";
    const char *const data[VALUE_COUNT] = {(char *)&numbers[0],
                                           text,
                                           (char *)values->record.data ?: "",
                                           (char *)&numbers[1],
                                           (char *)&numbers[2],
                                           (char *)&numbers[3]};
    const int lengths[VALUE_COUNT] = {8, (int)strlen(text), (int)values->record.len, 8, 8, 8};
    return PQsendQueryPrepared(server, name, VALUE_COUNT, data, lengths, binary, true);
}

static int64_t number_at(const PGresult *result, int row, int column)
{
    uint64_t number = 0;
    for (int i = 0; column < PQnfields(result) && i < PQgetlength(result, row, column); i++)
        number = number << 8 | (uint8_t)PQgetvalue(result, row, column)[i];
    return (int64_t)number;
}

static bool read_rows(const PGresult *result, const Query *query, Error *error)
{
    for (int i = 0; query->read && i < PQntuples(result); i++) {
        Values row = {(uint64_t)number_at(result, i, 0),
                      PQnfields(result) > 1 ? PQgetvalue(result, i, 1) : NULL,
                      .second = number_at(result, i, 3), number_at(result, i, 4), number_at(result, i, 5)};
        if (PQnfields(result) > 2)
            row.record = (Bytes){(size_t)PQgetlength(result, i, 2), (uint8_t *)PQgetvalue(result, i, 2)};
        if (!query->read(&row, query->context, error))
            return false;
    }
    return true;
}

static bool receive(Connection *connection, const Query *query, Error *error)
{
    if (query->manner == STREAMED && !PQsetSingleRowMode(connection->server))
        return failed(connection, NULL, error);
    bool ok = true;
    for (bool more = true; ok && more;) {
        PGresult *result = PQgetResult(connection->server);
        more = PQresultStatus(result) == PGRES_SINGLE_TUPLE;
        if (!more && went_well(result))
            PQclear(PQgetResult(connection->server)); /* the NULL that frees the connection for the reader */
        ok = went_well(result) ? read_rows(result, query, error) : failed(connection, result, error);
        PQclear(result);
        if (!ok && more)
            hang_up(connection);
    }
    return ok;
}

static bool run_query(void *context, const Query *query, Error *error)
{
    SCRATCH(scratch);
    Connection *connection = context;
    const char *name = format(&scratch, "s%zu", query->number);
    if (!dial(connection, error) ||
        (!connection->is_prepared[query->number] && !prepare(connection, query, name, error)))
        return false;
    if (query->manner == DEFERRED || (connection->deferred && !query->read)) {
        if (!PQenterPipelineMode(connection->server) || !send_query(connection->server, name, &query->values))
            return failed(connection, NULL, error);
        return (++connection->deferred < MAX_DEFERRED && query->manner == DEFERRED) ||
               catch_up(connection, error);
    }
    return catch_up(connection, error) &&
           (send_query(connection->server, name, &query->values) ? receive(connection, query, error)
                                                                 : failed(connection, NULL, error));
}

static bool run_script(void *context, const char *sql, Error *error)
{
    Connection *connection = context;
    return dial(connection, error) && catch_up(connection, error) &&
           check(connection, PQexec(connection->server, sql), error);
}

static void close_connection(void *context)
{
    Connection *connection = context;
    hang_up(connection);
    arena_clear(&connection->arena);
    free(connection);
}

static void *open_connection(const char *url, bool may_create, Error *error)
{
    Connection *connection = allocate(sizeof *connection);
    connection->url = copy_text(&connection->arena, url);
    if (dial(connection, error))
        return connection;
    close_connection(connection);
    return NULL;
}

const Driver postgres_driver = {POSTGRES, open_connection, close_connection, run_script, run_query, hang_up};
