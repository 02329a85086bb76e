/* What a job makes of its GPUs on this node, from the readings that the node's watcher leaves in the spool.
 */
#pragma once

#include "base/units.h"
#include "link.pb-c.h"

#define GPU_METER_INTERVAL SECONDS(1)

typedef struct {
    const Item *item;
    uint32_t thousandths;
    uint64_t energy_mj; /* as the card last counted it */
    Millis idle_ms;
} MeteredGpu;

typedef struct {
    const Assignment *assignment;
    MeteredGpu *gpus; /* none where there is nothing to read */
    size_t count;
    Millis last_reading;
    GpuUse use;
} GpuMeter;

GpuMeter gpu_meter_new(Arena *arena, const Assignment *assignment);
/* Takes in the latest readings, if there are new ones. Returns UNDECIDED, or how the job must end, with the
 * reason in `why`. */
Outcome gpu_meter_read(GpuMeter *meter, Error *why);
/* For its owner, while `use.idle_gpus` is not 0. */
char *gpu_meter_warning(Arena *arena, const GpuMeter *meter);
