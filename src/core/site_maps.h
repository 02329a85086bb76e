/* A site's resource maps on one node. The ids of the map "gpu" choose cards by number, or name them in order.
 */
#pragma once

#include "base/error.h"

/* The settings have been checked by the site. */
void inventory_apply_map(Arena *arena, Inventory *inventory, const MapSettings *map);
/* Whether the node has the cards, and if they are known the cores, that the map speaks of. */
MUST_CHECK bool inventory_check_map(const Inventory *inventory, bool cores_known, const MapSettings *map,
                                    Error *error);
