/* The ids of a resource map as a site writes them: "A B", "0-3", "0 0 1 1", "GPU1:0-3 GPU2:4-7". */
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct {
    const char *id;
    const char *cores; /* its mask, as ranges; or "" */
    uint32_t copy;     /* how often the id has come before */
} MapId;

typedef struct {
    MapId *items;
    size_t count;
} MapIds;

MUST_CHECK bool map_expand(Arena *arena, Strings entries, MapIds *ids, Error *error);

/* What the site calls it. */
static inline const char *item_name(const Item *item)
{
    return or_else(item->label, item->id);
}
