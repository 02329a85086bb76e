/* Sets of array indexes. One is kept as ascending runs of three numbers: first, last and step. */
#pragma once

#include "base/error.h"

typedef struct {
    const Indexes *set;
    size_t run;
    uint32_t index;
    bool started;
} IndexWalk;

bool index_next(IndexWalk *walk);

#define INDEXES_FOREACH(walk, indexes) for (IndexWalk walk = {.set = (indexes)}; index_next(&(walk));)

/* "1-9:2,20", in any order and with any repeats. */
MUST_CHECK Indexes *indexes_parse(Arena *arena, const char *text, Error *error);
char *indexes_format(Arena *arena, const Indexes *set);

/* Whether a set that came from elsewhere is well formed, and not empty. */
bool indexes_are_valid(const Indexes *set);

/* `index` must be above all that it has. */
void indexes_append(Arena *arena, Indexes *set, uint32_t index);
Indexes *indexes_of_one(Arena *arena, uint32_t index);

bool indexes_has(const Indexes *set, uint32_t index);
uint32_t indexes_count(const Indexes *set);

static inline bool indexes_is_one(const Indexes *set)
{
    return set->n_runs == 3 && set->runs[0] == set->runs[1];
}

/* These three are for a set that is not empty. */
static inline uint32_t indexes_first(const Indexes *set)
{
    return set->runs[0];
}

static inline uint32_t indexes_last(const Indexes *set)
{
    return set->runs[set->n_runs - 2];
}

/* In place, after which the set cannot be appended to. */
void indexes_drop_first(Indexes *set);

Indexes *indexes_common(Arena *arena, const Indexes *a, const Indexes *b);
Indexes *indexes_without(Arena *arena, const Indexes *a, const Indexes *b);
