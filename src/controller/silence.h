/* Nodes that stop answering, and what may then be concluded of their jobs. */
#pragma once

#include "controller/state.h"

/* Sets how often a newly welcomed agent must be heard from. */
void silence_expect(Controller *controller, Peer *peer);
/* Drops the links that have gone quiet or whose pulse the configuration has made too slow, and
 * deals with the jobs of nodes that have been away for too long. */
void silence_check(Controller *controller);
/* For a node that has just left. */
void silence_watch(Controller *controller, const Node *node);
