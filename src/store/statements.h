/* The store's statements, and running one. */
#pragma once

#include "store/driver.h"
#include "store/store.h"

/* One more than this is asked for, to see where the next page starts. */
#define PAGE_JOBS 250

typedef enum {
    BEGIN,
    BEGIN_READING,
    COMMIT,
    TIDY,
    HAS_TABLES,
    GET_FORMAT,
    FENCE,
    EVICT_EXPIRED,
    EVICT_OWN,
    SETTLE,
    CLAIM,
    RENEW,
    GET_TENURE,
    REINCARNATE,
    PUT_CONTROLLER,
    LIST_CONTROLLERS,
    PUT_CONFIG,
    PUT_NODE,
    DROP_NODE,
    PUT_BLOB,
    DROP_BLOB,
    PUT_JOB,
    RETIRE_JOB,
    PUT_STEP,
    PUT_EARLIER_RUN,
    PUT_CHARGE,
    PUT_CLUSTER,
    LOAD_CONFIG,
    LOAD_CHARGES,
    LOAD_NODES,
    LOAD_BLOBS,
    LOAD_JOBS,
    LOAD_STEPS,
    ALL_JOBS,
    ALL_STEPS,
    ALL_EARLIER_RUNS,
    ALL_OF_CLUSTER,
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
    const Driver *driver;
    void *connection;
    uint64_t epoch;
};

struct Change {
    Statement statement;
    Values values;
};

MUST_CHECK bool query(Store *store, Statement which, Values values, RowReader *read, void *context,
                      Error *error);
/* The numbers of its last row; all 0 if it has none. */
MUST_CHECK bool query_numbers(Store *store, Statement which, Values values, Values *numbers, Error *error);
MUST_CHECK bool run(Store *store, Statement which, Values values, Error *error);
/* Commits if `ok`, and otherwise or on failure leaves nothing changed. */
MUST_CHECK bool end_transaction(Store *store, bool ok, Error *error);
MUST_CHECK void *row_record(Arena *arena, const Values *row, const ProtobufCMessageDescriptor *type,
                            Error *error);
