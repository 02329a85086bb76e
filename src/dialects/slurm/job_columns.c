#include "dialects/slurm/job_columns.h"

#include "base/request.h"
#include "base/system.h"
#include "dialects/slurm/profile.h"
#include "dialects/slurm/terms.h"

char *job_tres(Arena *arena, const Job *job)
{
    uint64_t memory_mib = 0, gpus = 0;
    for (size_t i = 0; i < job->n_shares; i++) {
        memory_mib += job->shares[i]->memory_mib;
        gpus += share_gpu_ids(arena, job->shares[i]).count;
    }
    Text text = text_new(arena);
    text_format(&text, "cpu=%u", job_cpus(job));
    if (memory_mib)
        text_format(&text, ",mem=%s", format_size(arena, memory_mib));
    text_format(&text, ",node=%u,billing=%u", job_node_count(job), job_cpus(job));
    if (gpus)
        text_format(&text, ",gres/gpu=%" PRIu64, gpus);
    return text.data;
}

static const char *time_or_none(Arena *arena, Millis time)
{
    return time ? format_time(arena, time) : "N/A";
}

static const char *nodes_or_reason(Arena *arena, const JobView *view)
{
    const Job *job = view->job;
    bool went_wrong = job->state == JOB_STATE__ENDED && !equal(job_reason(view), "None");
    return job->state == JOB_STATE__PENDING || went_wrong ? format(arena, "(%s)", job_reason(view))
                                                          : job_nodes(arena, job);
}

static const char *out_of_limit(Arena *arena, const Job *job, uint64_t used_s)
{
    uint32_t limit = job->request->time_limit_s;
    return limit ? format_brief_duration(arena, minus_or_zero(limit, used_s)) : "UNLIMITED";
}

static const char *memory_asked(Arena *arena, const Part *part)
{
    const Amount *memory = part_amount(part, RESOURCE_MEMORY);
    return memory && memory->value ? format_size(arena, memory->value) : "0";
}

#define COUNT(number) format(arena, "%" PRIu64, (uint64_t)(number))
#define PART job->request->parts[0]

/* Letter, name, title, kind, and the value in terms of `view` and `job`. */
/* clang-format off */
#define COLUMNS(X) \
    X('i', jobarrayid, "JOBID", NEVER_CUT, COUNT(job->id)) \
    X('A', jobid, "JOBID", NEVER_CUT, COUNT(job->id)) \
    X('F', arrayjobid, "ARRAY_JOB_ID", NEVER_CUT, COUNT(job->id)) \
    X('K', arraytaskid, "ARRAY_TASK_ID", MAY_CUT, "N/A") \
    X('j', name, "NAME", MAY_CUT, job->request->name) \
    X('P', partition, "PARTITION", MAY_CUT, job->request->queue) \
    X('u', username, "USER", MAY_CUT, job->owner->user) \
    X('U', userid, "UID", NEVER_CUT, COUNT(job->owner->uid)) \
    X('g', groupname, "GROUP", MAY_CUT, job->owner->group) \
    X('G', groupid, "GROUP", NEVER_CUT, COUNT(job->owner->gid)) \
    X('a', account, "ACCOUNT", MAY_CUT, or_null(job->request->account)) \
    X('q', qos, "QOS", MAY_CUT, or_else(job->request->qos, DEFAULT_QOS)) \
    X('k', comment, "COMMENT", MAY_CUT, or_null(job->request->comment)) \
    X('t', statecompact, "ST", MAY_CUT, job_state_name(job).code) \
    X('T', state, "STATE", MAY_CUT, job_state_name(job).name) \
    X('r', reason, "REASON", MAY_CUT, job_reason(view)) \
    X('R', reasonlist, "NODELIST(REASON)", MAY_CUT, nodes_or_reason(arena, view)) \
    X('N', nodelist, "NODELIST", MAY_CUT, job_nodes(arena, job)) \
    X('B', batchhost, "EXEC_HOST", MAY_CUT, job->n_shares ? job->shares[0]->node : "n/a") \
    X('n', reqnodes, "REQ_NODES", MAY_CUT, PART->required_nodes) \
    X('x', excnodes, "EXC_NODES", MAY_CUT, PART->excluded_nodes) \
    X('Y', schednodes, "SCHEDNODES", MAY_CUT, "(null)") \
    X('D', numnodes, "NODES", NEVER_CUT, COUNT(job_node_count(job))) \
    X('C', numcpus, "CPUS", NEVER_CUT, COUNT(job_cpus(job))) \
    X('c', mincpus, "MIN_CPUS", NEVER_CUT, COUNT(cpus_per_task(PART) * MAX(PART->tasks_per_node, 1))) \
    X(0, numtasks, "TASKS", NEVER_CUT, COUNT(job_tasks(job))) \
    X('m', minmemory, "MIN_MEMORY", NEVER_CUT, memory_asked(arena, PART)) \
    X('b', gres, "TRES_PER_NODE", MAY_CUT, or_else(requested_gres(arena, PART, SCOPE__PER_NODE), "N/A")) \
    X(0, tres, "TRES_ALLOC", MAY_CUT, job_tres(arena, job)) \
    X('f', feature, "FEATURES", MAY_CUT, or_null(PART->constraint)) \
    X('E', dependency, "DEPENDENCY", MAY_CUT, "(null)") \
    X('v', reservation, "RESERVATION", MAY_CUT, "(null)") \
    X('W', licenses, "LICENSES", MAY_CUT, "(null)") \
    X('h', oversubscribe, "OVER_SUBSCRIBE", MAY_CUT, PART->whole_nodes ? "NO" : "OK") \
    X('y', nice, "NICE", NEVER_CUT, "0") \
    X('Q', prioritylong, "PRIORITY", NEVER_CUT, COUNT(job_priority(job))) \
    X('p', priority, "PRIORITY", MAY_CUT, format(arena, "%16.14f", job_priority(job) / (double)UINT32_MAX)) \
    X('M', timeused, "TIME", NEVER_CUT, format_brief_duration(arena, job_elapsed_s(job, wall_clock()))) \
    X('l', timelimit, "TIME_LIMIT", NEVER_CUT, out_of_limit(arena, job, 0)) \
    X('L', timeleft, "TIME_LEFT", NEVER_CUT, out_of_limit(arena, job, job_elapsed_s(job, wall_clock()))) \
    X('V', submittime, "SUBMIT_TIME", MAY_CUT, time_or_none(arena, job->submit_time)) \
    X('S', starttime, "START_TIME", MAY_CUT, time_or_none(arena, job->start_time)) \
    X('e', endtime, "END_TIME", MAY_CUT, time_or_none(arena, job_end_time(job))) \
    X(0, exit_code, "EXIT_CODE", NEVER_CUT, COUNT(job->ending ? job->ending->exit_code << 8 | job->ending->signal : 0)) \
    X(0, restartcnt, "RESTART_COUNT", NEVER_CUT, COUNT(job->restarts)) \
    X('o', command, "COMMAND", MAY_CUT, or_null(job->request->program->script_path)) \
    X('Z', workdir, "WORK_DIR", MAY_CUT, job->request->program->directory) \
    X(0, stdout, "STDOUT", MAY_CUT, (profile_of(job) ?: &slurm_profile)->streams(arena, job).output) \
    X(0, stderr, "STDERR", MAY_CUT, (profile_of(job) ?: &slurm_profile)->streams(arena, job).error)

#define DEFINE(letter, name, title, kind, expression) \
    static const char *show_##name(Arena *arena, const void *row) \
    { \
        const JobView *view = row; \
        __attribute__((unused)) const Job *job = view->job; \
        return expression; \
    }
#define LIST(letter, name, title, kind, expression) {letter, #name, title, show_##name, kind},

COLUMNS(DEFINE)

static const Column columns[] = {
    COLUMNS(LIST)
    {0, "tres-per-node", "TRES_PER_NODE", show_gres, MAY_CUT},
    {0, "tres-alloc", "TRES_ALLOC", show_tres, MAY_CUT},
};
/* clang-format on */

ColumnTable job_columns(void)
{
    return COLUMN_TABLE(columns);
}
