/* A machine's cores, and the links between its GPUs, are most of its record and the same in all of one model.
 * They are kept once. */
#pragma once

#include "core/cluster.h"

/* Replaces the node's record with a copy of this one. */
void node_keep_record(Node *node, const NodeRecord *record);
void node_drop_record(Node *node);
