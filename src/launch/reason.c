#include "launch/reason.h"

#include "base/file.h"
#include "base/layout.h"
#include "base/system.h"

const char *reason_for(Outcome outcome)
{
    static const char *const words[] = {
        [OUTCOME__CANCELLED] = "cancelled",        [OUTCOME__TIMED_OUT] = "time-limit",
        [OUTCOME__NODE_FAILED] = "node-failure",   [OUTCOME__SHEPHERD_LOST] = "node-failure",
        [OUTCOME__REQUEUED] = "requeued",          [OUTCOME__PREEMPTED] = "preempted",
        [OUTCOME__OVER_GPU_MEMORY] = "gpu-memory", [OUTCOME__LEFT_GPUS_IDLE] = "idle-gpus",
    };
    return or_else(outcome < LENGTH(words) ? words[outcome] : NULL, "ended");
}

void reason_leave(const Assignment *assignment, const char *reason)
{
    SCRATCH(scratch);
    Error error;
    if (!write_file(format(&scratch, RUN_REASON_PATH, assignment->spool),
                    bytes_of(format(&scratch, "%s\n", reason)), 0644, SURVIVE_CRASH, &error))
        log_line("%s", error.message);
}
