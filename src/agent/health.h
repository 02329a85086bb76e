/* What the readings of a node's cards say of their health. */
#pragma once

#include "base/message.h"
#include "link.pb-c.h"

/* `readings` is NULL if the driver has stopped answering. A process outside any job counts once it is in
 * `before` too, or at once if that is NULL, since one that is just ending seems to be outside. In a container
 * the driver's process ids mean nothing, so those that cannot be found count only without `has_runs`. */
Health *health_of(Arena *arena, const Inventory *inventory, const GpuReadings *readings,
                  const GpuReadings *before, bool has_runs);
/* Whether they show other cards than the inventory has, as against fewer because some do not answer. */
bool shows_other_cards(const Inventory *inventory, const GpuReadings *readings);
