/* Nodes in Grid Engine's words: hosts, and the instances of queues on them. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Why qmod took a node out. Any other reason shows as that too, unless it was a prolog's or an epilog's. */
#define GE_DISABLED "Disabled with qmod"

bool ge_node_has_error(const NodeView *node);
/* Letters such as "d", "E" and "u"; "" if it takes jobs. */
char *ge_instance_state(Arena *arena, const NodeView *node, const QueueSettings *queue);
/* "0/4/8": reserved, used and all slots. */
char *ge_slot_counts(Arena *arena, const NodeView *node);
uint32_t ge_sockets(const NodeView *node);

/* The names of its maps, with each of the site's aliases for all of its GPUs. */
Strings ge_map_names(Arena *arena, const Config *config, const NodeView *node);

typedef struct {
    const char *kind; /* "hc" for what is left of a consumable, and so on */
    const char *name, *value;
} HostValue;

/* Those that are named, or with no names all. Returns how many. */
size_t ge_host_values(Arena *arena, const Config *config, const NodeView *node, Strings names,
                      HostValue **values);
