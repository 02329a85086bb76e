/* Host lists: "n[08-11],g[1-2]x[1,3]". */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Keeps the order and any repeats. Refuses more than MAX_HOSTS names before making them. */
MUST_CHECK bool hostlist_expand(Arena *arena, const char *list, Strings *names, Error *error);

/* Keeps the order: node3, node1, node2 is "node[3,1-2]". */
char *hostlist_format(Arena *arena, Strings names);

/* Sorts so that node2 comes before node10, and drops repeats. */
void hostlist_sort(Strings *names);

/* `sorted` has been through hostlist_sort. */
bool hostlist_has(Strings sorted, const char *name);

/* Where it is in such a list; the count if it is not there. */
size_t hostlist_position(Strings sorted, const char *name);

/* hostlist_expand, then hostlist_sort. */
MUST_CHECK bool hostlist_set(Arena *arena, const char *list, Strings *names, Error *error);

int host_compare(const char *a, const char *b);
