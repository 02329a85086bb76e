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
#define DEFAULT_SHARDS 4
#define DEFAULT_HALF_LIFE_S (7 * 86400)
#define DEFAULT_IDLE_GPU_WARNING_S 1800
#define DEFAULT_GPU_RECOVERY_S 600
#define DEFAULT_UNKILLABLE_TIMEOUT_S 120
#define DEFAULT_MAX_JOBS 5000000
#define DEFAULT_MAX_SUBMIT_RATE 10000

/* How long finished jobs stay in memory and in listings. */
#define KEEP_FINISHED_S 300

/* The settings of every kind of named section start alike. */
typedef struct __attribute__((may_alias)) {
    ProtobufCMessage base;
    uint32_t line;
    char *name;
} Section;

/* These work on an array of such settings. The first gives NULL, and the second false, if none has that name.
 */
void *config_section(const void *sections, size_t count, const char *name);
bool config_remove_section(void *sections, size_t *count, const char *name);

#define CONFIG_FIND(config, field, name)                                                                     \
    ((__typeof__(*(config)->field))config_section((config)->field, (config)->n_##field, name))
#define CONFIG_REMOVE(config, field, name) config_remove_section((config)->field, &(config)->n_##field, name)
#define config_queue(config, name) CONFIG_FIND(config, queues, name)
#define config_account(config, name) CONFIG_FIND(config, accounts, name)
#define config_resource(config, name) CONFIG_FIND(config, resources, name)
#define config_pe(config, name) CONFIG_FIND(config, pes, name)
#define config_qos(config, name) CONFIG_FIND(config, qos, name)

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

MUST_CHECK bool policy_parse(const char *text, Policy *policy, Error *error);
const char *policy_name(Policy policy);
