/* A host's complex_values: its maps and features. With a NULL node, those of the pseudo-host "global": the
 * licences. */
#pragma once

#include "base/bitset.h"
#include "base/text.h"

char *complex_values_format(Arena *arena, const Config *config, const NodeView *node);
/* NAME=value entries, which commas or blanks keep apart. */
Strings complex_values_split(Arena *arena, const char *text);
/* Changes what differs from how it is now. */
MUST_CHECK bool complex_values_load(Arena *arena, Config *config, const NodeView *node, const char *text,
                                    Error *error);
/* "SCCCCScccc", with those cores in upper case. */
char *topology_mask(Arena *arena, const Inventory *inventory, const Bitset *cores);
