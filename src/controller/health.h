/* Cards that are withheld and given back, and hardware that has changed. */
#pragma once

#include "controller/state.h"

void health_hear(Controller *controller, Node *node, const Health *health);
/* Gives back the cards that have been quiet for long enough. */
void health_check(Controller *controller);
/* In words; "" if they are the same to a job. */
char *inventory_difference(Arena *arena, const Inventory *before, const Inventory *after);
