/* The columns of a listing of nodes. */
#pragma once

#include "client/columns.h"

/* One row: nodes that look alike in every column but the totals. It may have none. */
typedef struct {
    const QueueSettings *queue;
    const NodeView **nodes;
    size_t count;
} NodeGroup;

ColumnTable node_columns(void);
