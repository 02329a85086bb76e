/* Adding up what processes have used. */
#pragma once

#include <sys/resource.h>

#include "base/memory.h"
#include "job.pb-c.h"
#include "link.pb-c.h"

Usage usage_from(const struct rusage *used);

/* Times and bytes add up; memory is the larger. `more` may be NULL. */
void usage_add(Usage *sum, const Usage *more);

/* Two readings of the same processes, neither of which can be too high: each figure is the larger. */
void usage_merge(Usage *known, const Usage *reading);

/* Of its script and its steps together. */
Usage job_usage(const Job *job);
/* On all of its nodes. */
GpuUse job_gpu_use(const Job *job);
/* NULL if that card is not among them. */
const CardReading *reading_of(const GpuReadings *readings, const char *uuid);
