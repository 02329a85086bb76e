#include "dialects/slurm/profile.h"

#include "base/file.h"
#include "base/system.h"
#include "dialects/slurm/patterns.h"
#include "dialects/slurm/terms.h"
#include "dialects/slurm/variables.h"

static const char *stream_path(Arena *arena, const char *pattern, const Job *job)
{
    return path_from(
        arena, job->request->program->directory,
        pattern_expand(arena, equal(pattern, "none") ? "/dev/null" : pattern, &(TaskView){.job = job}));
}

static Streams streams(Arena *arena, const Job *job)
{
    const Program *program = job->request->program;
    const char *output = or_else(program->output, job->request->array ? "slurm-%A_%a.out" : "slurm-%j.out");
    return (Streams){
        .input = stream_path(arena, or_else(program->input, "none"), job),
        .output = stream_path(arena, output, job),
        .error = stream_path(arena, or_else(program->error, output), job),
    };
}

/* Tools search a job's output for these words. */
static char *farewell(Arena *arena, const Casualty *casualty)
{
    const char *node = casualty->share->node;
    const char *id = format(arena, "%" PRIu64 "%s", casualty->job->id,
                            casualty->step ? format(arena, ".%u", casualty->step->id) : "");
    if (casualty->outcome == OUTCOME__OUT_OF_MEMORY)
        return format(arena,
                      "slurmstepd-%s: error: Detected oom-kill event(s) in StepId=%s%s. The job ran out of "
                      "memory: it may use %s on this node",
                      node, id, casualty->step ? "" : ".batch",
                      format_size(arena, casualty->share->memory_mib));
    const char *cause =
        casualty->outcome == OUTCOME__TIMED_OUT   ? " DUE TO TIME LIMIT"
        : casualty->outcome == OUTCOME__REQUEUED  ? " DUE TO JOB REQUEUE"
        : casualty->outcome == OUTCOME__PREEMPTED ? " DUE TO PREEMPTION"
        : casualty->outcome == OUTCOME__NODE_FAILED || casualty->outcome == OUTCOME__SHEPHERD_LOST
            ? " DUE TO NODE FAILURE"
            : "";
    return format(arena, "slurmstepd-%s: error: *** %s %s ON %s CANCELLED AT %s%s ***", node,
                  casualty->step ? "STEP" : "JOB", id, node, format_time(arena, casualty->time), cause);
}

static const char *news_of(Arena *arena, const Job *job, MailEvent event, bool for_array)
{
    static const char *const deeds[] = {
        [MAIL_EVENT__MAIL_BEGIN] = "Began",
        [MAIL_EVENT__MAIL_END] = "Ended",
        [MAIL_EVENT__MAIL_FAIL] = "Failed",
        [MAIL_EVENT__MAIL_REQUEUE] = "Requeued",
        [MAIL_EVENT__MAIL_STUCK] = "Invalid dependency",
        [MAIL_EVENT__MAIL_TIME_LIMIT] = "Reached time limit",
        [MAIL_EVENT__MAIL_TIME_50] = "Reached 50% of time limit",
        [MAIL_EVENT__MAIL_TIME_80] = "Reached 80% of time limit",
        [MAIL_EVENT__MAIL_TIME_90] = "Reached 90% of time limit",
    };
    const char *deed = deeds[event], *ran = format_duration(arena, job_elapsed_s(job, wall_clock()));
    if (event == MAIL_EVENT__MAIL_STUCK ||
        (for_array && event != MAIL_EVENT__MAIL_END && event != MAIL_EVENT__MAIL_FAIL))
        return deed;
    if (for_array)
        return format(arena, "%s, %u of %u tasks failed", deed, job->tally->failures, job->array->count);
    if (event == MAIL_EVENT__MAIL_BEGIN)
        return format(arena, "%s, Queued time %s", deed,
                      format_duration(arena, (uint64_t)MAX(job->start_time - job->submit_time, 0) / 1000));
    if (!job->ending || event == MAIL_EVENT__MAIL_REQUEUE)
        return format(arena, "%s, Run time %s", deed, ran);
    return format(arena, "%s, Run time %s, %s, ExitCode %u", deed, ran, job_state_name(job).name,
                  job->ending->exit_code);
}

/* People's mail filters match the subject. */
static LetterText letter(Arena *arena, const Job *job, MailEvent event, bool for_array)
{
    const char *who =
        for_array    ? format(arena, "Array Summary Job_id=%" PRIu64 "_* (%" PRIu64 ")", job->array->id,
                              job->array->id)
        : job->array ? format(arena, "Array Task Job_id=%s (%" PRIu64 ")", job_id_text(arena, job), job->id)
                     : format(arena, "Job_id=%" PRIu64, job->id);
    Text body = text_new(arena);
    text_format(&body, "Directory: %s\n", job->request->program->directory);
    if (!for_array && job->n_shares)
        text_format(&body, "Nodes: %s\n", job_nodes(arena, job));
    if (!for_array && job->request->program->lifetime == LIFETIME__SCRIPT)
        text_format(&body, "Output: %s\n", streams(arena, job).output);
    if (!for_array && job->ending && *job->ending->detail)
        text_format(&body, "Why it ended: %s\n", job->ending->detail);
    return (LetterText){
        format(arena, "Slurm %s Name=%s %s", who, job->request->name, news_of(arena, job, event, for_array)),
        body.data};
}

const Profile slurm_profile = {
    .dialect = "slurm",
    .marks = (const char *const[]){"SLURM_JOB_ID", "SLURM_*", "SLURMD_*", NULL},
    .set_variables = set_script_variables,
    .set_task_variables = set_task_variables,
    .streams = streams,
    .task_file = pattern_expand,
    .farewell = farewell,
    .letter = letter,
};
