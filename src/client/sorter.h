/* Sorting any number of records in bounded memory. What does not fit goes to a temporary file. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/message.h"

typedef struct {
    int (*compare)(Bytes a, Bytes b, const void *context);
    const void *context;
    Arena arena; /* of the records that are in memory */
    Bytes *records;
    size_t count, bytes;
    FILE *spill;
    off_t *run_ends;
    size_t run_count;
    Arena lasting;
} Sorter;

/* Copies the record. */
MUST_CHECK bool sorter_add(Sorter *sorter, Bytes record, Error *error);
/* Passes the records in order, equal ones as they came, and leaves the sorter empty. */
typedef void RecordTaker(Bytes record, void *context);
MUST_CHECK bool sorter_drain(Sorter *sorter, RecordTaker *take, void *context, Error *error);
void sorter_clear(Sorter *sorter);
