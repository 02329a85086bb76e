/* The production core under a virtual clock. It is told of a job only when that is submitted, and of its run
 * time only when it ends. */
#pragma once

#include "replay/trace.h"

/* A cluster to try, with every node up. */
typedef struct {
    Config *config;
    NodeRecord **nodes; /* what has been discovered on them, if anything */
    size_t node_count;
    /* It is told how much is done, from 0 to 1. */
    void (*progress)(double done, void *context);
    void *context;
} Bench;

typedef struct {
    size_t refused;
    Error first_refusal;
    uint64_t capacity; /* in the unit of the jobs' widths */
    bool has_gpus;
} Replayed;

/* Fills in each job's start and width. */
MUST_CHECK bool replay_trace(const Bench *bench, Trace trace, Replayed *result, Error *error);

/* The part of the cluster's GPUs that is given out, in per cent, once the pods that have been offered ask for
 * each of those loads. Pods come in a random order and then at random, until the last load. None leaves, and
 * none waits. */
MUST_CHECK bool replay_pods(const Bench *bench, Part *const *pods, size_t count, uint32_t seed,
                            const uint32_t *loads, double *allocated, size_t load_count, Error *error);
