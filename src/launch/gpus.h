/* Telling a job which GPUs are its own, in numbers that are right inside its fence. */
#pragma once

#include "base/bitset.h"
#include "base/environment.h"
#include "dialects/profile.h"
#include "link.pb-c.h"

/* The device files of the node's items that the job has no claim to; none if there can be no fence. */
Strings gpus_files_to_fence(Arena *arena, const Assignment *assignment);

/* `chosen` are positions among the job's items; NULL for all. */
void gpus_set_variables(Environment *environment, const Assignment *assignment, const Bitset *chosen);
/* Fills in what the job calls its items. */
void gpus_describe(Arena *arena, const Assignment *assignment, JobOnNode *place);
/* For a job that has only a part of its GPU. */
void gpus_set_part_variables(Environment *environment, const Launch *launch);
