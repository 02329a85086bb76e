#include "base/bitset.h"

#include <assert.h>

#include "base/text.h"
#include "base/units.h"

#define WORDS (BITSET_SIZE / 64)

void bitset_add(Bitset *set, size_t number)
{
    assert(number < BITSET_SIZE);
    set->words[number / 64] |= 1ULL << (number % 64);
}

void bitset_remove(Bitset *set, size_t number)
{
    assert(number < BITSET_SIZE);
    set->words[number / 64] &= ~(1ULL << (number % 64));
}

bool bitset_has(const Bitset *set, size_t number)
{
    return number < BITSET_SIZE && (set->words[number / 64] >> (number % 64) & 1);
}

uint32_t bitset_count(const Bitset *set)
{
    uint32_t count = 0;
    for (size_t i = 0; i < WORDS; i++)
        count += set->words[i] ? (uint32_t)__builtin_popcountll(set->words[i]) : 0;
    return count;
}

uint32_t bitset_next(const Bitset *set, uint32_t from)
{
    for (; from < BITSET_SIZE; from = (from / 64 + 1) * 64) {
        uint64_t rest = set->words[from / 64] >> (from % 64);
        if (rest)
            return from + (uint32_t)__builtin_ctzll(rest);
    }
    return BITSET_SIZE;
}

Bitset bitset_below(size_t count)
{
    Bitset set = {0};
    for (size_t i = 0; i < count; i++)
        bitset_add(&set, i);
    return set;
}

Bitset bitset_union(const Bitset *a, const Bitset *b)
{
    Bitset set;
    for (size_t i = 0; i < WORDS; i++)
        set.words[i] = a->words[i] | b->words[i];
    return set;
}

Bitset bitset_without(const Bitset *a, const Bitset *b)
{
    Bitset set;
    for (size_t i = 0; i < WORDS; i++)
        set.words[i] = a->words[i] & ~b->words[i];
    return set;
}

Bitset bitset_common(const Bitset *a, const Bitset *b)
{
    Bitset only_a = bitset_without(a, b);
    return bitset_without(a, &only_a);
}

bool bitset_overlap(const Bitset *a, const Bitset *b)
{
    Bitset common = bitset_common(a, b);
    return bitset_next(&common, 0) < BITSET_SIZE;
}

bool bitset_within(const Bitset *part, const Bitset *whole)
{
    Bitset outside = bitset_without(part, whole);
    return bitset_next(&outside, 0) == BITSET_SIZE;
}

bool bitset_parse(const char *ranges, Bitset *set, Error *error)
{
    SCRATCH(scratch);
    Strings pieces = split(&scratch, ranges, ",");
    *set = (Bitset){0};
    for (size_t i = 0; i < pieces.count; i++) {
        uint32_t first, last;
        if (!parse_range(pieces.items[i], 0, BITSET_SIZE - 1, &first, &last, error))
            return false;
        for (uint32_t number = first; number <= last; number++)
            bitset_add(set, number);
    }
    return true;
}

Bitset bitset_of(const char *ranges)
{
    Bitset set;
    Error ignored;
    return bitset_parse(ranges, &set, &ignored) ? set : (Bitset){0};
}

char *ranges_format(Arena *arena, const uint32_t *numbers, size_t count)
{
    Text text = text_new(arena);
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && numbers[last + 1] == numbers[last] + 1)
            last++;
        text_separate(&text, ",");
        text_format(&text, "%u", numbers[first]);
        if (last > first)
            text_format(&text, "-%u", numbers[last]);
    }
    return text.data;
}

char *bitset_format(Arena *arena, const Bitset *set)
{
    uint32_t numbers[BITSET_SIZE] = {0};
    size_t count = 0;
    BITSET_FOREACH (number, set)
        numbers[count++] = number;
    return ranges_format(arena, numbers, count);
}
