/* Small sets of numbers, passed by value, and their notation as ranges: "0-3,8". */
#pragma once

#include "base/error.h"

#include <assert.h>

/* Also the most cores and items a node can have, and the most queues a cluster can. */
#define BITSET_SIZE 1024U
#define BITSET_WORDS (BITSET_SIZE / 64)

typedef struct {
    uint64_t words[BITSET_WORDS];
} Bitset;

static inline void bitset_add(Bitset *set, size_t number)
{
    assert(number < BITSET_SIZE);
    set->words[number / 64] |= 1ULL << (number % 64);
}

static inline void bitset_remove(Bitset *set, size_t number)
{
    assert(number < BITSET_SIZE);
    set->words[number / 64] &= ~(1ULL << (number % 64));
}

static inline bool bitset_has(const Bitset *set, size_t number)
{
    return number < BITSET_SIZE && (set->words[number / 64] >> (number % 64) & 1);
}

static inline uint32_t bitset_count(const Bitset *set)
{
    uint32_t count = 0;
    for (size_t i = 0; i < BITSET_WORDS; i++)
        count += set->words[i] ? (uint32_t)__builtin_popcountll(set->words[i]) : 0;
    return count;
}

/* The first member at or after `from`, or BITSET_SIZE. */
static inline uint32_t bitset_next(const Bitset *set, uint32_t from)
{
    for (; from < BITSET_SIZE; from = (from / 64 + 1) * 64) {
        uint64_t rest = set->words[from / 64] >> (from % 64);
        if (rest)
            return from + (uint32_t)__builtin_ctzll(rest);
    }
    return BITSET_SIZE;
}

static inline Bitset bitset_union(const Bitset *a, const Bitset *b)
{
    Bitset set;
    for (size_t i = 0; i < BITSET_WORDS; i++)
        set.words[i] = a->words[i] | b->words[i];
    return set;
}

static inline Bitset bitset_without(const Bitset *a, const Bitset *b)
{
    Bitset set;
    for (size_t i = 0; i < BITSET_WORDS; i++)
        set.words[i] = a->words[i] & ~b->words[i];
    return set;
}

static inline Bitset bitset_common(const Bitset *a, const Bitset *b)
{
    Bitset set;
    for (size_t i = 0; i < BITSET_WORDS; i++)
        set.words[i] = a->words[i] & b->words[i];
    return set;
}

static inline bool bitset_overlap(const Bitset *a, const Bitset *b)
{
    uint64_t common = 0;
    for (size_t i = 0; i < BITSET_WORDS; i++)
        common |= a->words[i] & b->words[i];
    return common != 0;
}

static inline bool bitset_within(const Bitset *part, const Bitset *whole)
{
    uint64_t outside = 0;
    for (size_t i = 0; i < BITSET_WORDS; i++)
        outside |= part->words[i] & ~whole->words[i];
    return !outside;
}

Bitset bitset_below(size_t count);

#define BITSET_FOREACH(number, set)                                                                          \
    for (uint32_t number = bitset_next(set, 0); (number) < BITSET_SIZE;                                      \
         (number) = bitset_next(set, (number) + 1))

MUST_CHECK bool bitset_parse(const char *ranges, Bitset *set, Error *error);

/* For ranges that were checked when they came in; anything else reads as empty. */
Bitset bitset_of(const char *ranges);

char *bitset_format(Arena *arena, const Bitset *set);

/* Ranges for ascending numbers of any size. */
char *ranges_format(Arena *arena, const uint32_t *numbers, size_t count);
