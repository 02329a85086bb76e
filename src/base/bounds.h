/* The limits that docs/configuration.md states. Input past one is refused. */
#pragma once

#define MIB (1024UL * 1024UL)

#define MAX_SCRIPT_BYTES (4 * MIB)
#define MAX_ENVIRONMENT_BYTES (2 * MIB)
#define MAX_REQUEST_BYTES (MIB / 4)
#define MAX_CONFIG_BYTES (4 * MIB)
#define MAX_CALL_BYTES (8 * MIB)
#define MAX_FRAME_BYTES (64 * MIB)

#define MAX_HOSTS 131072
#define MAX_NAME_LENGTH 64
#define MAX_REASON_BYTES 1024
#define MAX_STEP_NAME_BYTES 4096
#define MAX_TASKS 16777216
#define MAX_STEP_TASKS 1048576
#define MAX_NODE_TASKS 4096     /* of one step */
#define MAX_STEPS_AT_ONCE 16384 /* in one job */
#define MAX_THREADS_PER_CORE 16
#define MAX_MEMORY_MIB (1ULL << 36)
#define MAX_SECONDS (3650U * 86400U)
#define MAX_CONSTRAINT_LENGTH 1024
#define MAX_CONSTRAINT_DEPTH 16
#define MAX_ARRAY_INDEX 4000000
#define MAX_DEPENDENCIES 16384
#define MAX_LICENCES 256
#define MAX_ACCOUNTS 4096
#define MAX_RESOURCES 1024 /* that a site declares; and as many parallel environments */
#define MAX_PARTS 64

/* CPUs and items are asked for in thousandths. */
#define WHOLE 1000U
