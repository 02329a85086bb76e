/* Small sets of numbers, passed by value, and their notation as ranges: "0-3,8". */
#pragma once

#include "base/error.h"

/* Also the most cores and items a node can have, and the most queues a cluster can. */
#define BITSET_SIZE 1024U

typedef struct {
    uint64_t words[BITSET_SIZE / 64];
} Bitset;

void bitset_add(Bitset *set, size_t number);
void bitset_remove(Bitset *set, size_t number);
bool bitset_has(const Bitset *set, size_t number);
uint32_t bitset_count(const Bitset *set);

/* The first member at or after `from`, or BITSET_SIZE. */
uint32_t bitset_next(const Bitset *set, uint32_t from);

Bitset bitset_below(size_t count);
Bitset bitset_union(const Bitset *a, const Bitset *b);
Bitset bitset_common(const Bitset *a, const Bitset *b);
Bitset bitset_without(const Bitset *a, const Bitset *b);
bool bitset_overlap(const Bitset *a, const Bitset *b);
bool bitset_within(const Bitset *part, const Bitset *whole);

#define BITSET_FOREACH(number, set)                                                                          \
    for (uint32_t number = bitset_next(set, 0); (number) < BITSET_SIZE;                                      \
         (number) = bitset_next(set, (number) + 1))

MUST_CHECK bool bitset_parse(const char *ranges, Bitset *set, Error *error);

/* For ranges that were checked when they came in; anything else reads as empty. */
Bitset bitset_of(const char *ranges);

char *bitset_format(Arena *arena, const Bitset *set);

/* Ranges for ascending numbers of any size. */
char *ranges_format(Arena *arena, const uint32_t *numbers, size_t count);
