/* Finding a job's processes in /proc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Every process of a job has its run's label in this variable, unless it has dropped it. */
#define LABEL_VARIABLE "ROSTER_RUN"

/* In a subreaper these include the ones that daemonised. */
void signal_descendants(int number);

/* The last resort, for a job with neither shepherd nor cgroup. Returns how many there were. */
size_t kill_labelled(const char *label);
