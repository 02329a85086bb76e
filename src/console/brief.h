/* The parts of a brief that are the same in every dialect. */
#pragma once

#include "base/text.h"
#include "console/console.h"

/* `hosts` has the node of each rank. */
void brief_list_ranks(Arena *arena, const Watching *watching, Strings hosts);
/* `kind` is "pmi2", "pmix" or "none"; NULL offers all. The ranks must be known. */
void brief_offer_mpi(Arena *arena, const Watching *watching, const char *kind);
