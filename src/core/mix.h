/* The kinds of GPU request that have been seen lately, and how much of a node's free GPUs they could not use.
 * Placement goes where that grows least. The measure is that of Weng et al., "Beware of Fragmentation"
 * (USENIX ATC 2023), learnt as jobs come, with a second term for the GPUs that too few cores or too little
 * memory strand. */
#pragma once

#include "core/fit.h"

#define MIX_KINDS 32

/* What one node is asked for. CPUs and `each` are in thousandths. */
typedef struct {
    uint32_t cpus, memory_mib, gpus, each;
} Bite;

typedef struct {
    Bite kinds[MIX_KINDS];
    float weights[MIX_KINDS];
    size_t count;
} Mix;

/* The job has been admitted with that demand. */
void mix_note(Mix *mix, const Demand *demand, const Job *job);

/* How the waste changes, in thousandths of a GPU, if the load is put in the room. If it needs a part of a
 * GPU, `card` gets the best. */
int64_t mix_loss(const Mix *mix, const Demand *demand, const Hardware *hardware, const Capacity *room,
                 Load load, uint32_t *card);
