/* What the options of a job ask for, before it is put as a request. */
#pragma once

#include "dialects/slurm/commands.h"

typedef struct {
    uint32_t least, most;
} Span;

typedef struct {
    bool given;
    uint64_t mib;
} Size;

/* A list such as "gpu:a100:2,nic". */
typedef struct {
    const char *text;
    Amount **amounts;
    size_t n_amounts;
} Counts;

typedef struct {
    const char *name, *queue, *account, *qos, *comment;
    uint32_t time_limit_s;
    bool no_requeue;

    Span nodes;
    uint32_t tasks, tasks_per_node, tasks_per_gpu, cpus_per_task, cpus_per_gpu;
    Size memory_per_node, memory_per_cpu, memory_per_gpu;
    Counts gres, gpus, gpus_per_node, gpus_per_task;
    const char *constraint, *preference, *required_nodes, *excluded_nodes;
    bool exclusive, spread;

    const char *directory, *input, *output, *error, *export, *wrap;
    bool append;

    bool wait, parsable, quiet, ignore_foreign;
    About about;
} Wishes;

OptionTable sbatch_options(Arena *arena);

/* Applies each layer of choices over the ones before it. */
MUST_CHECK bool wishes_gather(Arena *arena, const Choices *layers, size_t layer_count, Wishes *wishes,
                              Strings *warnings, Error *error);

/* Of the request's program, this fills in what the options say. */
MUST_CHECK Request *wishes_to_request(Arena *arena, const Wishes *wishes, Strings *warnings, Error *error);
