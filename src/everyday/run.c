/* roster run: gets a job, with progress while it waits, and has srun start the command in it. */
#include <unistd.h>

#include "base/request.h"
#include "cli/commands.h"
#include "cli/jobs.h"
#include "client/attendance.h"
#include "client/submission.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/profile.h"
#include "dialects/slurm/proposal.h"
#include "everyday/asking.h"
#include "everyday/progress.h"

#define PROGRESS_PAUSE SECONDS(1)

static const Job *await_start(Arena *arena, uint64_t id, bool quiet, Error *error)
{
    const Errand *ready = wait_in_background(id, MILESTONE__JOB_READY, false);
    Progress progress = progress_start(quiet);
    while (!errand_await(ready, quiet ? NEVER : PROGRESS_PAUSE)) {
        SCRATCH(scratch);
        JobName name = JOB_NAME__INIT;
        name.id = id;
        Error problem;
        const JobView *view = find_job(&scratch, &name, &problem);
        progress_show(&progress, view ? job_progress(&scratch, view) : problem.message);
    }
    progress_clear(&progress);
    const Reply *reply = errand_reply(ready, error);
    if (!reply || !reply->n_jobs)
        return reply ? fail_null(error, "the controller's reply has no job") : NULL;
    const Job *job = reply->jobs[0]->job;
    return !job->ending
               ? job
               : fail_null(error, "job %" PRIu64 " %s before it started; see `roster why %" PRIu64 "`", id,
                           ending_words(arena, job->ending), id);
}

static bool is_at_terminal(void)
{
    return tcgetpgrp(STDIN_FILENO) == getpgrp() && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
}

static int run_in(Arena *arena, const Job *job, const Asked *asking, Error *error)
{
    Strings words = split(arena, "--quit-on-interrupt --kill-on-bad-exit --quiet", " ");
    strings_add(arena, &words, format(arena, "--jobid=%" PRIu64, job->id));
    if (job_tasks(job) == 1)
        strings_add(arena, &words, is_at_terminal() ? "--pty" : "--unbuffered");
    strings_add(arena, &words, "--");
    for (size_t i = 0; i < asking->command.count; i++)
        strings_add(arena, &words, asking->command.items[i]);
    return srun_main(arena, words, error);
}

static const Reply *submit(Arena *arena, const Asked *asking, Strings words, Error *error)
{
    Request *request = proposal_make(arena, &asking->wishes, words, (Strings){0}, error);
    if (!request)
        return NULL;
    request->rerunnable = false;
    request->program->lifetime = LIFETIME__ATTENDED;
    const Reply *reply = submit_job(arena, &slurm_profile, request, (Bytes){0}, &(Environment){arena}, error);
    if (!reply && advice_on_refusal(error->kind))
        error_set(error, error->kind, "%s; %s", error->message, advice_on_refusal(error->kind));
    return reply;
}

int run_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] =
        "roster run [OPTION]... COMMAND [ARGUMENT]...\nRuns the command on the cluster, "
        "with this terminal, directory and environment, and exits as it does.";
    Asked asking;
    int status;
    if (!asking_read(arena, FOR_RUN, usage, words, &asking, &status, error))
        return status;
    const Reply *reply = open_standard_streams(error) && asking_take_command(arena, &asking, error)
                             ? submit(arena, &asking, words, error)
                             : NULL;
    if (!reply)
        return 1;
    wait_in_background(reply->job_id, MILESTONE__JOB_STOPPED, true);
    say_warnings(STRINGS_OF(reply, warnings));
    const Job *job = await_start(arena, reply->job_id, asking.wishes.quiet, error);
    status = job ? run_in(arena, job, &asking, error) : 1;
    Ending ending = ENDING__INIT;
    ending.exit_code = (uint32_t)status;
    give_job_back(reply->job_id, &ending);
    return status;
}
