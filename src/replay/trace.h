/* Workloads to replay, and the files that they are read from. An error names the file and line. */
#pragma once

#include "base/bounds.h"
#include "base/request.h"

#define MAX_TRACE_BYTES (1024 * MIB)

typedef struct {
    const char *name; /* its id in the trace */
    const char *user;
    Millis submit, run;
    uint32_t limit_s;     /* 0 for none */
    uint32_t cores, gpus; /* on any nodes */
    const Job *record;    /* if it is from a cluster's history, and asks for more than those */
    Millis start;         /* of its last run, once it has been replayed; NEVER if it did not run */
    uint32_t width;       /* likewise: its GPUs, or on a cluster without any its CPUs */
} TraceJob;

typedef struct {
    TraceJob *jobs;
    size_t count;
    size_t skipped; /* rows of jobs that never ran */
} Trace;

/* The Standard Workload Format. */
MUST_CHECK bool trace_read_swf(Arena *arena, const char *path, Trace *trace, Error *error);
/* Columns timestamp, duration, num_gpus, and perhaps cluster, which stands for the user. */
MUST_CHECK bool trace_read_philly(Arena *arena, const char *path, Trace *trace, Error *error);

/* Alibaba's lists of pods and of nodes. Each pod is a request, and the nodes are added to the configuration.
 */
MUST_CHECK bool pods_read(Arena *arena, const char *path, Part ***pods, size_t *count, Error *error);
MUST_CHECK bool pod_nodes_read(Arena *arena, const char *path, Config *config, Error *error);

/* Adds that many alike. */
NodeSettings *config_add_nodes(Arena *arena, Config *config, const char *names, uint32_t cores,
                               uint32_t gpus);
