#include "client/attendance.h"

#include "client/command.h"

Errand *wait_in_background(uint64_t id, Milestone milestone, bool attend)
{
    JobWait wait = JOB_WAIT__INIT;
    wait.id = id;
    wait.until = milestone;
    wait.attend = attend;
    return errand_start(CALL(WAIT, .wait = &wait));
}

void give_job_back(uint64_t id, const Ending *ending)
{
    SCRATCH(scratch);
    Farewell farewell = FAREWELL__INIT;
    farewell.job = id;
    farewell.exit_code = ending->exit_code;
    farewell.signal = ending->signal;
    Error error;
    if (!call_cluster(&scratch, CALL(FAREWELL, .farewell = &farewell), &error) &&
        error.kind != REFUSAL__ALREADY_ENDED)
        say("warning: cannot give back job %" PRIu64 ": %s", id, error.message);
}
