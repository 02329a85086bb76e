/* What running jobs use up besides their nodes: turns and GPUs in a queue, and licences. */
#pragma once

#include <uthash.h>

#include "base/bounds.h"
#include "base/memory.h"
#include "job.pb-c.h"

typedef struct {
    struct {
        uint64_t owner;
        char name[MAX_NAME_LENGTH + 8];
    } key;
    uint32_t used;
    uint32_t gpus;
    uint64_t saved_for, saved_in_round; /* the job that waits for a licence, while the lines' round lasts */
    UT_hash_handle hh;
} Counter;

/* `change` is 1 when the job starts, and -1 when it has ended. */
void counters_count(Counter **counters, const Job *job, int change);

/* How many of that user's jobs in that queue are running or ending. */
uint32_t counters_running(Counter *counters, uint32_t uid, const char *queue);

uint32_t counters_gpus(Counter *counters, uint32_t uid, const char *queue);
/* The same for all users. */
uint32_t counters_running_in(Counter *counters, const char *queue);
/* NULL if no job has ever had it. */
Counter *counters_licence(Counter *counters, const char *name);

void counters_destroy(Counter **counters);
