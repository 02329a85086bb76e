/* Reading a listing's nodes. */
#pragma once

#include "call.pb-c.h"

typedef struct {
    uint32_t all, used;
} ItemCount;

ItemCount node_items(const NodeView *node, const char *map);
uint32_t node_cpus(const NodeView *node);
