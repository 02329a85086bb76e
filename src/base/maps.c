#include "base/maps.h"

#include "base/bitset.h"
#include "base/bounds.h"
#include "base/units.h"

static bool add_id(Arena *arena, MapIds *ids, const char *id, const char *cores, Error *error)
{
    MapId next = {id, cores, 0};
    if (ids->count == BITSET_SIZE)
        return fail(error, "a map can have at most %u ids", BITSET_SIZE);
    for (size_t i = 0; i < ids->count; i++)
        next.copy += equal(ids->items[i].id, id);
    APPEND(arena, ids->items, ids->count, next);
    return is_name(id) || fail(error, "\"%s\" cannot be an id: use up to %d letters, digits, and . _ - +", id,
                               MAX_NAME_LENGTH);
}

bool map_expand(Arena *arena, Strings entries, MapIds *ids, Error *error)
{
    *ids = (MapIds){0};
    for (size_t i = 0; i < entries.count; i++) {
        char *cores = copy_text(arena, entries.items[i]), *id = strsep(&cores, ":");
        uint32_t first = 0, last = 0;
        bool is_range = strchr(id, '-') && !id[strspn(id, "0123456789-")];
        if ((cores && !bitset_parse(cores, &(Bitset){0}, error)) ||
            (is_range && !parse_range(id, 0, INT32_MAX, &first, &last, error)))
            return false;
        for (uint32_t number = first; number <= last; number++)
            if (!add_id(arena, ids, is_range ? format(arena, "%u", number) : id, cores ?: "", error))
                return false;
    }
    return true;
}
