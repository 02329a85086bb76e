/* A sorted listing of any length. Of each row it keeps only what is to be printed, and that in bounded
 * memory. */
#pragma once

#include "client/columns.h"
#include "client/sorter.h"

/* Where a row goes among those that the user's keys leave equal. */
typedef struct {
    const char *text;
    int64_t numbers[6];
} Place;

typedef struct {
    Layout layout;
    SortKeys keys;
    const ReportStyle *style; /* NULL unless it is a report */
    bool with_titles;
    Sorter sorter;
    Arena arena;
    Text record;
} LongListing;

MUST_CHECK bool long_listing_add(LongListing *listing, const void *row, Place place, Error *error);
/* Prints the rows that have been added since the last time. */
MUST_CHECK bool long_listing_flush(LongListing *listing, Error *error);
void long_listing_clear(LongListing *listing);
