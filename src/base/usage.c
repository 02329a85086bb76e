#include "base/usage.h"

#include "base/text.h"

#define BLOCK_BYTES 512

static uint64_t microseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

Usage usage_from(const struct rusage *used)
{
    Usage usage = USAGE__INIT;
    usage.user_us = microseconds(used->ru_utime);
    usage.system_us = microseconds(used->ru_stime);
    usage.task_memory_kib = usage.memory_kib = (uint64_t)used->ru_maxrss;
    usage.read_bytes = (uint64_t)used->ru_inblock * BLOCK_BYTES;
    usage.written_bytes = (uint64_t)used->ru_oublock * BLOCK_BYTES;
    return usage;
}

static void combine(Usage *into, const Usage *other, bool add)
{
    uint64_t *const ours[] = {&into->user_us, &into->system_us, &into->read_bytes, &into->written_bytes};
    const uint64_t theirs[] = {other->user_us, other->system_us, other->read_bytes, other->written_bytes};
    for (size_t i = 0; i < LENGTH(ours); i++)
        *ours[i] = add ? *ours[i] + theirs[i] : MAX(*ours[i], theirs[i]);
    into->task_memory_kib = MAX(into->task_memory_kib, other->task_memory_kib);
    into->memory_kib = MAX(into->memory_kib, other->memory_kib);
}

void usage_add(Usage *sum, const Usage *more)
{
    if (more)
        combine(sum, more, true);
}

void usage_merge(Usage *known, const Usage *reading)
{
    combine(known, reading, false);
}

Usage job_usage(const Job *job)
{
    Usage used = USAGE__INIT;
    usage_add(&used, job->script_usage);
    usage_add(&used, job->steps_usage);
    return used;
}

GpuUse job_gpu_use(const Job *job)
{
    GpuUse sum = GPU_USE__INIT;
    for (size_t i = 0; i < job->n_shares; i++) {
        const GpuUse *use = job->shares[i]->gpu_use ?: &(GpuUse){0};
        sum.watched_ms += use->watched_ms;
        sum.busy_ms += use->busy_ms;
        sum.memory_mib += use->memory_mib;
        sum.energy_mj += use->energy_mj;
        sum.idle_gpus += use->idle_gpus;
    }
    return sum;
}

const CardReading *reading_of(const GpuReadings *readings, const char *uuid)
{
    for (size_t i = 0; i < readings->n_cards; i++)
        if (equal(readings->cards[i]->uuid, uuid))
            return readings->cards[i];
    return NULL;
}
