/* Making a configuration from another workload manager's. It works on bytes in memory, and touches nothing
 * else. */
#pragma once

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"

typedef struct {
    const char *name;
    Bytes contents;
} Source;

/* Gives the file that another names. It fails with NO_SUCH_RESOURCE if there is none. */
typedef bool SourceFetcher(Arena *arena, const char *path, Source *source, Error *error);

typedef struct {
    const char *system; /* "slurm", "pbs" or "gridengine"; NULL to tell by the text */
    const Source *sources;
    size_t count;
    SourceFetcher *fetch; /* for Include and gres.conf; NULL if no other file can be had */
} ImportOrder;

typedef struct {
    Config *config;
    Strings omissions; /* what is not carried over, each with its file and line */
    Strings remarks;   /* what is carried over, but should be looked at */
    Strings needless;  /* the names of settings for machinery that Roster does not have */
} Imported;

/* Errors name the file and line. How the settings fit together is for the core to check. */
MUST_CHECK bool import_configuration(Arena *arena, ImportOrder order, Imported *imported, Error *error);
