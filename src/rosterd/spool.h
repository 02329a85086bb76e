/* A node's spool: one directory for each run, from its launch until the controller has stored its end. */
#pragma once

#include "agent/agent.h"
#include "base/text.h"

typedef struct {
    const char *path;
    char *id; /* new whenever the spool is */
} Spool;

MUST_CHECK bool spool_open(Arena *arena, const char *directory, const char *node, Spool *spool, Error *error);

/* The file that puts the commands back on a job's PATH. Returns its path. */
MUST_CHECK char *spool_write_bash_startup(Arena *arena, const Spool *spool, const char *commands,
                                          Error *error);

char *spool_run_path(Arena *arena, const Spool *spool, const RunId *run);
char *spool_run_label(Arena *arena, const Spool *spool, const RunId *run);

MUST_CHECK bool spool_list(Arena *arena, const Spool *spool, RunId **runs, size_t *count, Error *error);
Remains spool_remains(Arena *arena, const Spool *spool, const RunId *run);
void spool_erase(const Spool *spool, const RunId *run);
