/* The books must balance: used after every event in tests and simulation. */
#pragma once

#include "core/workload.h"

/* No core, item or byte has two holders, each node's `free` is what its holders leave, and each job
 * holds what its state says. */
MUST_CHECK bool workload_check(const Workload *workload, Error *error);
