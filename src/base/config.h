/* What a configuration means where it is silent, and finding its sections. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "cluster.pb-c.h"

#define DEFAULT_KILL_WAIT_S 30
#define DEFAULT_PROLOG_TIMEOUT_S 300
#define DEFAULT_NODE_TIMEOUT_S 300
#define DEFAULT_TMP_DIRECTORY "/tmp"
#define DEFAULT_FIRST_JOB_GROUP 58000

/* How long finished jobs stay in memory and in listings. */
#define KEEP_FINISHED_S 300

/* NULL if there is none of that name. */
QueueSettings *config_queue(const Config *config, const char *name);
AccountSettings *config_account(const Config *config, const char *name);
ResourceSettings *config_resource(const Config *config, const char *name);
PeSettings *config_pe(const Config *config, const char *name);

void config_remove_queue(Config *config, const char *name);
/* The queue of a job that names none; NULL if there are no queues. */
QueueSettings *config_default_queue(const Config *config);
/* The map that a name stands for: "gpu" for an alias of it, and otherwise the same. */
const char *config_map_name(const Config *config, const char *name);

/* "gpu", "gpu:a100", "feature" and so on. The result points into the text. */
MUST_CHECK bool meaning_parse(const char *text, ResourceSettings *resource, Error *error);
char *meaning_format(Arena *arena, const ResourceSettings *resource);

/* A script prolog or epilog: "[USER@]PATH [ARGUMENT]...". */
typedef struct {
    const char *user; /* NULL for the job's owner */
    Strings words;
} HookCommand;

MUST_CHECK bool hook_parse(Arena *arena, const char *text, HookCommand *hook, Error *error);
