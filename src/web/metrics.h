/* The overview in Prometheus's text format. */
#pragma once

#include "everyday/overview.h"

/* With NULL, it says only that the cluster is not up. */
char *metrics_text(Arena *arena, const Overview *overview);
