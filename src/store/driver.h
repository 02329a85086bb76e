/* What the store needs of a database. */
#pragma once

#include "base/error.h"
#include "base/message.h"

/* The parameters ?1 to ?6 of a statement, and likewise the columns of a row. */
typedef struct {
    uint64_t number;
    const char *name;
    Bytes record;
    int64_t second, third, fourth;
} Values;

#define VALUE_COUNT 6
#define MAX_STATEMENTS 64

/* The row lasts only for the call. To stop early, it fails with the kind ACCEPTED. */
typedef bool RowReader(const Values *row, void *context, Error *error);

typedef struct {
    size_t number; /* the same for the same text, which is prepared once */
    const char *sql;
    Values values;
    enum {
        AT_ONCE,
        SCRIPTED, /* it has no parameters, and cannot be prepared */
        DEFERRED, /* its failure may show only in the next that is not */
        STREAMED, /* it may have more rows than fit in memory, and its reader runs no other statement */
    } manner;
    RowReader *read;
    void *context;
} Query;

/* One thread at a time may use a connection. */
typedef struct {
    enum {
        SQLITE,
        POSTGRES,
        DATABASES
    } kind;
    void *(*open)(const char *place, bool may_create, Error *error);
    void (*close)(void *connection);
    /* Several statements, without parameters. */
    bool (*script)(void *connection, const char *sql, Error *error);
    bool (*query)(void *connection, const Query *query, Error *error);
    /* Leaves no transaction open, whatever has failed. */
    void (*abandon)(void *connection);
    /* Syncs what TIDY has copied, if the database leaves that for later; otherwise NULL. */
    bool (*flush)(void *connection, Error *error);
} Driver;

extern const Driver sqlite_driver;
