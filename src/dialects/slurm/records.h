/* The records that `scontrol show` prints, each as its lines. */
#pragma once

#include "base/text.h"
#include "call.pb-c.h"

Strings job_record(Arena *arena, const JobView *view, bool details);
Strings node_record(Arena *arena, const NodeView *node, bool details);
Strings queue_record(Arena *arena, const QueueSettings *queue, const Reply *cluster, const Config *config);
Strings config_record(Arena *arena, const Config *config);
