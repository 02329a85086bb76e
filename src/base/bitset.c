#include "base/bitset.h"

#include "base/text.h"
#include "base/units.h"

Bitset bitset_below(size_t count)
{
    Bitset set = {0};
    for (size_t i = 0; i < count; i++)
        bitset_add(&set, i);
    return set;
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
