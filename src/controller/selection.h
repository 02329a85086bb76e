/* Finding the jobs that a filter means. */
#pragma once

#include "controller/calls.h"

typedef struct {
    const JobFilter *filter;
    Strings nodes;
    uint64_t *ids; /* the filter's, ascending and each once */
    size_t id_count;
} Selection;

MUST_CHECK bool selection_init(Visit *visit, const JobFilter *filter, Selection *selection, Error *error);

/* Tests everything but the ids. */
bool selection_matches(const Selection *selection, const Job *job);
