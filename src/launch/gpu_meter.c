#include "launch/gpu_meter.h"

#include "base/bounds.h"
#include "base/file.h"
#include "base/system.h"
#include "base/usage.h"

/* A longer gap between readings is time in which nothing is known. */
#define LONGEST_GAP SECONDS(10)

static const Share *own_share(const Assignment *assignment)
{
    return assignment->launch->job->shares[assignment->launch->share];
}

GpuMeter gpu_meter_new(Arena *arena, const Assignment *assignment)
{
    const Launch *launch = assignment->launch;
    const Share *share = own_share(assignment);
    GpuMeter meter = {assignment, .last_reading = steady_clock(), .use = GPU_USE__INIT};
    for (size_t i = 0; *assignment->gpu_readings && i < launch->n_granted; i++) {
        const Item *item = launch->items[launch->granted[i]];
        for (size_t g = 0; *item->uuid && g < share->n_items; g++)
            if (equal(share->items[g]->uuid, item->uuid) && share->items[g]->copy == item->copy)
                APPEND(arena, meter.gpus, meter.count, (MeteredGpu){item, share->items[g]->thousandths});
    }
    return meter;
}

typedef struct {
    uint64_t memory_mib;
    bool may_be_its; /* it has a process there, or there is one that cannot be told */
} Tenants;

static Tenants tenants_of(const GpuMeter *meter, const CardReading *card)
{
    Tenants tenants = {0};
    for (size_t i = 0; i < card->n_processes; i++) {
        bool is_own = equal(card->processes[i]->run, meter->assignment->spool);
        tenants.memory_mib += is_own ? card->processes[i]->memory_mib : 0;
        tenants.may_be_its |= is_own || !*card->processes[i]->name;
    }
    return tenants;
}

/* The driver tells only how busy a whole card is, so a job with a part of one is credited with that part of
 * it. */
static void count_use(GpuMeter *meter, MeteredGpu *gpu, const CardReading *card, Tenants tenants, Millis span)
{
    bool may_be_its = gpu->thousandths == WHOLE || tenants.may_be_its;
    uint64_t held_ms = (uint64_t)span * gpu->thousandths / WHOLE;
    meter->use.watched_ms += card->tells_use ? held_ms : 0;
    meter->use.busy_ms += may_be_its ? held_ms * card->busy_per_cent / 100 : 0;
    meter->use.energy_mj +=
        gpu->energy_mj ? minus_or_zero(card->energy_mj, gpu->energy_mj) * gpu->thousandths / WHOLE : 0;
    gpu->energy_mj = card->energy_mj;
    bool is_busy = card->tells_use ? card->busy_per_cent && may_be_its : card->n_processes > 0;
    gpu->idle_ms = is_busy ? 0 : gpu->idle_ms + span;
}

static bool check_memory(const GpuMeter *meter, const MeteredGpu *gpu, uint64_t used_mib, Error *why)
{
    SCRATCH(scratch);
    uint64_t allowed_mib = gpu->item->memory_mib * gpu->thousandths / WHOLE;
    return gpu->thousandths == WHOLE || !allowed_mib || used_mib <= allowed_mib ||
           fail(why,
                "it used %s of the memory of GPU %s on %s, where its part, %s, comes to %s; ask for more "
                "with --gpu-memory",
                format_size(&scratch, used_mib), gpu->item->id, own_share(meter->assignment)->node,
                format_thousandths(&scratch, gpu->thousandths), format_size(&scratch, allowed_mib));
}

Outcome gpu_meter_read(GpuMeter *meter, Error *why)
{
    SCRATCH(scratch);
    const GpuReadings *readings =
        meter->count ? read_record(&scratch, meter->assignment->gpu_readings, &gpu_readings__descriptor, why)
                     : NULL;
    if (!readings || readings->time <= meter->last_reading || readings->time > steady_clock())
        return OUTCOME__UNDECIDED;
    Millis span = MIN(readings->time - meter->last_reading, LONGEST_GAP), least_idle = NEVER;
    meter->last_reading = readings->time;
    const NodeChores *chores = meter->assignment->launch->chores;
    uint64_t memory_mib = 0;
    bool is_within = true;
    meter->use.idle_gpus = 0;
    for (MeteredGpu *gpu = meter->gpus; gpu < meter->gpus + meter->count; gpu++) {
        const CardReading *card = reading_of(readings, gpu->item->uuid);
        if (card) {
            Tenants tenants = tenants_of(meter, card);
            count_use(meter, gpu, card, tenants, span);
            memory_mib += tenants.memory_mib;
            is_within &= check_memory(meter, gpu, tenants.memory_mib, why);
        }
        meter->use.idle_gpus += gpu->idle_ms >= SECONDS(chores->idle_gpu_warning_s);
        least_idle = MIN(least_idle, gpu->idle_ms);
    }
    meter->use.memory_mib = MAX(meter->use.memory_mib, memory_mib);
    if (!is_within)
        return OUTCOME__OVER_GPU_MEMORY;
    if (!chores->idle_gpu_limit_s || least_idle < SECONDS(chores->idle_gpu_limit_s))
        return OUTCOME__UNDECIDED;
    error_set(why, REFUSAL__ACCEPTED,
              "it left its GPUs on %s idle for %s, which is all that this cluster allows",
              own_share(meter->assignment)->node, format_duration(&scratch, chores->idle_gpu_limit_s));
    return OUTCOME__LEFT_GPUS_IDLE;
}

char *gpu_meter_warning(Arena *arena, const GpuMeter *meter)
{
    const NodeChores *chores = meter->assignment->launch->chores;
    const char *threat = chores->idle_gpu_limit_s ? format(arena, "; it is stopped if all of them are for %s",
                                                           format_duration(arena, chores->idle_gpu_limit_s))
                                                  : "";
    return format(arena, "%u of this job's %zu GPU%s on %s ha%s been idle for %s%s", meter->use.idle_gpus,
                  meter->count, plural(meter->count), own_share(meter->assignment)->node,
                  meter->use.idle_gpus == 1 ? "s" : "ve", format_duration(arena, chores->idle_gpu_warning_s),
                  threat);
}
