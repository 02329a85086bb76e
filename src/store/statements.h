/* The store's prepared statements, and running one. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"
#include "base/message.h"
#include "store/store.h"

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
    PUT_EARLIER_RUN,
    PUT_CHARGE,
    LOAD_CONFIG,
    LOAD_CHARGES,
    LOAD_NODES,
    LOAD_BLOBS,
    LOAD_JOBS,
    LOAD_STEPS,
    JOB_BY_ID,
    JOB_BY_TOKEN,
    JOB_OR_TASKS,
    JOBS_SINCE,
    FIRST_SINCE,
    LAST_JOB,
    STEPS_OF_JOB,
    EARLIER_RUNS_OF_JOB,
    STATEMENTS,
} Statement;

struct Store {
    sqlite3 *database;
    sqlite3_stmt *statements[STATEMENTS];
    uint64_t epoch;
};

typedef struct {
    uint64_t number;
    const char *name;
    const ProtobufCMessage *record;
    int64_t second, third;
} Values;

/* Reads the row that `statement` is on. To stop early, it fails with the kind ACCEPTED. */
typedef bool RowReader(sqlite3_stmt *statement, void *context, Error *error);

MUST_CHECK bool statements_prepare(Store *store, Error *error);
MUST_CHECK bool query(Store *store, Statement which, Values values, RowReader *read, void *context,
                      Error *error);

/* From the first column: a uint64_t, and a record. */
RowReader read_number;
MUST_CHECK void *read_row_record(Arena *arena, sqlite3_stmt *statement,
                                 const ProtobufCMessageDescriptor *type, Error *error);

bool database_failed(const Store *store, Error *error);
