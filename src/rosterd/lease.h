/* Claiming the lead among the controllers that share a store, and keeping it. It has a thread and a
 * connection of its own, so that neither a long commit nor a long load loses it. */
#pragma once

#include "base/text.h"
#include "store/store.h"

typedef struct Lease Lease;

/* It takes the store over. `name` is this controller's among the others, and `address` where agents reach it.
 */
Lease *lease_start(Store *store, const char *name, const char *address);
/* Lets a standby take over at once. It accepts NULL. */
void lease_end(Lease *lease);

/* 0 unless this controller leads now. */
uint64_t lease_epoch(Lease *lease);
/* Why it does not. */
Error lease_obstacle(Lease *lease);
Strings lease_controllers(Arena *arena, Lease *lease);
