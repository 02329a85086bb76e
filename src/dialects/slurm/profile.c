#include "dialects/slurm/profile.h"

#include "base/file.h"
#include "base/system.h"
#include "dialects/slurm/patterns.h"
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
    const char *output = or_else(program->output, "slurm-%j.out");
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
        casualty->outcome == OUTCOME__TIMED_OUT ? " DUE TO TIME LIMIT"
        : casualty->outcome == OUTCOME__NODE_FAILED || casualty->outcome == OUTCOME__SHEPHERD_LOST
            ? " DUE TO NODE FAILURE"
            : "";
    return format(arena, "slurmstepd-%s: error: *** %s %s ON %s CANCELLED AT %s%s ***", node,
                  casualty->step ? "STEP" : "JOB", id, node, format_time(arena, casualty->time), cause);
}

const Profile slurm_profile = {"slurm", set_script_variables, set_task_variables,
                               streams, pattern_expand,       farewell};
