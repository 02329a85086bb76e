/* The two spellings of PMI. Version 1 is a line of "key=value" words. Version 2 is six characters of
 * length, then "key=value;" fields. Either way a connection begins with a line of version 1. */
#pragma once

#include <event2/buffer.h>

#include "base/environment.h"

/* A message's fields are NAME=value strings too. */
typedef Environment Fields;

typedef enum {
    PMI_INCOMPLETE,
    PMI_READ,
    PMI_GARBLED
} PmiReading;

PmiReading pmi_read(struct evbuffer *input, int version, Fields *fields);
void pmi_write(struct evbuffer *output, int version, const Fields *fields);

/* Which node each rank is on, as PMI_process_mapping says it. */
char *pmi_process_mapping(Arena *arena, const uint32_t *rank_nodes, size_t count);
