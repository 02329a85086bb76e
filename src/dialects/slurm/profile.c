#include "dialects/slurm/profile.h"

#include "base/system.h"
#include "dialects/slurm/patterns.h"
#include "dialects/slurm/variables.h"

static const char *stream_path(Arena *arena, const char *pattern, const Job *job)
{
    return pattern_expand(arena, equal(pattern, "none") ? "/dev/null" : pattern, job);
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
static char *farewell(Arena *arena, const Job *job, Outcome outcome, Millis now)
{
    const char *node = job->shares[0]->node;
    const char *cause = outcome == OUTCOME__TIMED_OUT   ? " DUE TO TIME LIMIT"
                        : outcome == OUTCOME__CANCELLED ? ""
                                                        : " DUE TO NODE FAILURE";
    return format(arena, "slurmstepd-%s: error: *** JOB %" PRIu64 " ON %s CANCELLED AT %s%s ***", node,
                  job->id, node, format_time(arena, now), cause);
}

const Profile slurm_profile = {"slurm", set_script_variables, streams, farewell};
