#include "dialects/slurm/usage_terms.h"

#include "base/system.h"
#include "base/usage.h"

#define OUT_OF_MEMORY_SIGNAL 125

const char *recorded_state(const Job *job)
{
    if (job->state != JOB_STATE__ENDING)
        return job_state_name(job).name;
    return outcome_name(job->run_again && job->ending->outcome != OUTCOME__PREEMPTED ? OUTCOME__REQUEUED
                                                                                     : job->ending->outcome)
        .name;
}

Millis row_start_time(const StepRow *row)
{
    return row->step ? row->step->start_time : row->view->job->start_time;
}

Millis row_end_time(const StepRow *row)
{
    const Ending *ending = row->step ? row->step->ending : row->view->job->ending;
    return ending ? ending->time : 0;
}

uint64_t row_elapsed_s(const StepRow *row)
{
    return row->step ? step_elapsed_s(row->step) : job_elapsed_s(row->view->job, wall_clock());
}

Ending row_exit(const StepRow *row)
{
    Ending ending = ENDING__INIT;
    if (row_end_time(row))
        ending = *(row->step ? row->step->ending : row->view->job->ending);
    /* That a stopped job's script then died of it says nothing about the job. */
    if (!row->step && (ending.outcome == OUTCOME__CANCELLED || ending.outcome == OUTCOME__TIMED_OUT ||
                       ending.outcome == OUTCOME__REQUEUED || ending.outcome == OUTCOME__NODE_FAILED ||
                       ending.outcome == OUTCOME__PREEMPTED || ending.outcome == OUTCOME__LEFT_GPUS_IDLE))
        ending.exit_code = ending.signal = 0;
    if (ending.outcome == OUTCOME__OUT_OF_MEMORY || ending.outcome == OUTCOME__OVER_GPU_MEMORY) {
        ending.exit_code = 0;
        ending.signal = OUT_OF_MEMORY_SIGNAL;
    }
    return ending;
}

Usage row_usage(const StepRow *row)
{
    if (!row->step)
        return job_usage(row->view->job);
    Usage sum = USAGE__INIT;
    for (size_t i = 0; i < row->step->n_shares; i++)
        usage_add(&sum, row->step->shares[i]->usage);
    return sum;
}
