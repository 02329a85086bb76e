/* A node as jobs see it: what was discovered, with the site's settings on top. */
#pragma once

#include "base/bitset.h"
#include "base/request.h"
#include "base/text.h"
#include "cluster.pb-c.h"
#include "core/capacity.h"

typedef struct {
    Inventory *inventory;
    Bitset *near;         /* for each item, the cores next to it */
    uint32_t *bandwidths; /* from each item to each; NULL if none has a link */
    Bitset gpus, masked;  /* items */
    Bitset withheld;      /* the cards that are in trouble, and so not in `total` */
    Strings features;
    Capacity total;
    uint32_t threads; /* of each core; 0 if they differ */
    bool all_near;    /* no core is nearer than another to any item */
} Hardware;

/* Either source may be NULL. The result points into both. */
Hardware hardware_describe(Arena *arena, const Inventory *discovered, const NodeSettings *settings);

/* Whether an agent's or a file's inventory is one that the core can work with. */
MUST_CHECK bool inventory_check(const Inventory *inventory, Error *error);

uint32_t hardware_cpus(const Hardware *hardware, const Bitset *cores);

/* What a share holds. Items are matched by UUID where they have one, since numbers can change at
 * boot. `complete` is false if the node no longer has all of it. */
Capacity hardware_find_share(const Hardware *hardware, const Share *share, bool *complete);

/* Whether a request for `map` and `type` (empty for any) can be given this item. */
bool item_matches(const Item *item, const char *map, const char *type);
