/* What the commands that handle a controller's own files have in common. */
#pragma once

#include "cli/commands.h"
#include "cluster.pb-c.h"

typedef struct {
    const char *directory;
    const Setup *setup;
    const char *store; /* its place */
} Custody;

/* Returns a descriptor that keeps other such commands out, or -1. It must be a controller's directory. */
MUST_CHECK int custody_take(Arena *arena, const Common *settings, Custody *custody, Error *error);
/* Has the directory use the database at that URL from its controller's next start. */
MUST_CHECK bool custody_set_store(Arena *arena, const char *directory, const char *url, Error *error);
MUST_CHECK bool check_store_url(const char *url, Error *error);
/* Whether a directory can start using that database without losing its own store or taking over another's. */
MUST_CHECK bool check_store_choice(const char *directory, const char *url, bool has_key, Error *error);
