#include "dialects/slurm/job_columns.h"

#include <stdio.h>

#include "base/bounds.h"
#include "base/config.h"
#include "base/request.h"
#include "base/system.h"
#include "dialects/slurm/profile.h"
#include "dialects/slurm/terms.h"
#include "dialects/slurm/timing_values.h"

static const char *nodes_or_reason(Arena *arena, const JobView *view)
{
    const Job *job = view->job;
    bool went_wrong = job->state == JOB_STATE__ENDED && !equal(job_reason(view), "None");
    return job->state == JOB_STATE__PENDING || went_wrong
               ? strings_join(arena, (Strings){(char *[]){"(", (char *)job_reason(view), ")"}, 3}, "")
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

static const char *count_or_any(Arena *arena, uint32_t count)
{
    return count ? COUNT(count) : "*";
}

static const char *for_each_gpu(Arena *arena, const Part *part, const char *resource, uint64_t unit)
{
    const Amount *amount = part_scoped_amount(part, resource, SCOPE__PER_GPU);
    return amount ? format(arena, "gres:gpu:%" PRIu64, amount->value / unit) : "N/A";
}

#define STREAMS (profile_of(job) ?: &slurm_profile)->streams(arena, job)
#define PART job->request->parts[0]

/* Letter, name, title, kind, and the value in terms of `view` and `job`. */
/* clang-format off */
#define COLUMNS(X) \
    X('i', jobarrayid, "JOBID", NEVER_CUT, job_id_text(arena, job)) \
    X('A', jobid, "JOBID", NEVER_CUT, COUNT(job->id)) \
    X('F', arrayjobid, "ARRAY_JOB_ID", NEVER_CUT, COUNT(job_submitted_id(job))) \
    X('K', arraytaskid, "ARRAY_TASK_ID", NEVER_CUT, job->array ? job_tasks_text(arena, job) : "N/A") \
    X('j', name, "NAME", MAY_CUT, job->request->name) \
    X('P', partition, "PARTITION", MAY_CUT, job_queues(arena, job)) \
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
    X('D', numnodes, "NODES", NEVER_CUT, COUNT(job_node_count(job))) \
    X('C', numcpus, "CPUS", NEVER_CUT, COUNT(job_cpus(job))) \
    X('c', mincpus, "MIN_CPUS", NEVER_CUT, COUNT(job_min_cpus(PART))) \
    X(0, numtasks, "TASKS", NEVER_CUT, COUNT(job_tasks(job))) \
    X('m', minmemory, "MIN_MEMORY", NEVER_CUT, memory_asked(arena, PART)) \
    X('b', tres_per_node, "TRES_PER_NODE", MAY_CUT, or_else(requested_gres(arena, PART, SCOPE__PER_NODE), "N/A")) \
    X(0, tres_alloc, "TRES_ALLOC", MAY_CUT, format_tres(arena, job_tres(job), CPUS_FIRST)) \
    X('f', feature, "FEATURES", MAY_CUT, or_null(PART->constraint)) \
    X('E', dependency, "DEPENDENCY", MAY_CUT, or_null(format_dependencies(arena, job->request))) \
    X('v', reservation, "RESERVATION", MAY_CUT, or_null(job->request->reservation)) \
    X('W', licenses, "LICENSES", MAY_CUT, or_null(format_licences(arena, job->request->licences, job->request->n_licences))) \
    X('h', oversubscribe, "OVER_SUBSCRIBE", MAY_CUT, PART->whole_nodes ? "NO" : "OK") \
    X('y', nice, "NICE", NEVER_CUT, format(arena, "%d", job->request->nice)) \
    X('Q', prioritylong, "PRIORITY", NEVER_CUT, COUNT(job_priority(view))) \
    X('p', priority, "PRIORITY", MAY_CUT, format(arena, "%16.14f", job_priority(view) / (double)UINT32_MAX)) \
    X('M', timeused, "TIME", NEVER_CUT, format_brief_duration(arena, job_elapsed_s(job, wall_clock()))) \
    X('l', timelimit, "TIME_LIMIT", NEVER_CUT, out_of_limit(arena, job, 0)) \
    X('L', timeleft, "TIME_LEFT", NEVER_CUT, out_of_limit(arena, job, job_elapsed_s(job, wall_clock()))) \
    X('V', submittime, "SUBMIT_TIME", MAY_CUT, time_or(arena, job->submit_time, "N/A")) \
    X('S', starttime, "START_TIME", MAY_CUT, time_or(arena, job_start_time(view), "N/A")) \
    X('Y', schednodes, "SCHEDNODES", MAY_CUT, or_null(view->expected_nodes)) \
    X('e', endtime, "END_TIME", MAY_CUT, time_or(arena, job_end_time(job), "N/A")) \
    X(0, exit_code, "EXIT_CODE", NEVER_CUT, COUNT(job->ending ? job->ending->exit_code << 8 | job->ending->signal : 0)) \
    X(0, restartcnt, "RESTART_COUNT", NEVER_CUT, COUNT(job->restarts)) \
    X('o', command, "COMMAND", MAY_CUT, or_null(job->request->program->script_path)) \
    X('Z', workdir, "WORK_DIR", MAY_CUT, job->request->program->directory) \
    X(0, stdin, "STDIN", MAY_CUT, STREAMS.input) \
    X(0, stdout, "STDOUT", MAY_CUT, STREAMS.output) \
    X(0, stderr, "STDERR", MAY_CUT, STREAMS.error) \
    X('w', wckey, "WCKEY", MAY_CUT, or_null(job->request->program->label)) \
    X('H', sockets, "SOCKETS_PER_NODE", NEVER_CUT, count_or_any(arena, PART->min_sockets)) \
    X('I', cores, "CORES_PER_SOCKET", NEVER_CUT, count_or_any(arena, PART->min_cores_per_socket)) \
    X('J', threads, "THREADS_PER_CORE", NEVER_CUT, count_or_any(arena, PART->min_threads_per_core)) \
    X('z', sct, "S:C:T", NEVER_CUT, format(arena, "%s:%s:%s", show_sockets(arena, view), show_cores(arena, view), show_threads(arena, view))) \
    X(0, allocnodes, "ALLOC_NODES", MAY_CUT, job->request->program->submit_host) \
    X(0, batchflag, "BATCH_FLAG", NEVER_CUT, COUNT(job->request->program->lifetime == LIFETIME__SCRIPT)) \
    X(0, cluster, "CLUSTER", MAY_CUT, view->cluster) \
    X(0, cpus_per_task, "CPUS_PER_TASK", NEVER_CUT, COUNT(cpus_per_task(PART))) \
    X(0, cpus_per_tres, "CPUS_PER_TRES", MAY_CUT, for_each_gpu(arena, PART, RESOURCE_CPU, WHOLE)) \
    X(0, mem_per_tres, "MEM_PER_TRES", MAY_CUT, for_each_gpu(arena, PART, RESOURCE_MEMORY, 1)) \
    X(0, tres_per_job, "TRES_PER_JOB", MAY_CUT, or_else(requested_gres(arena, PART, SCOPE__PER_JOB), "N/A")) \
    X(0, tres_per_task, "TRES_PER_TASK", MAY_CUT, or_else(requested_gres(arena, PART, SCOPE__PER_TASK), "N/A")) \
    X(0, deadline, "DEADLINE", MAY_CUT, time_or(arena, job->request->deadline, "N/A")) \
    X(0, eligibletime, "ELIGIBLE_TIME", MAY_CUT, time_or(arena, job_eligible_time(job), "N/A")) \
    X(0, accruetime, "ACCRUE_TIME", MAY_CUT, time_or(arena, job->eligible_time, "N/A")) \
    X(0, lastschedeval, "LAST_SCHED_EVAL", MAY_CUT, time_or(arena, job->start_time ?: job->submit_time, "N/A")) \
    X(0, pendingtime, "PENDING_TIME", NEVER_CUT, COUNT(job_waited_s(job, job->submit_time))) \
    X(0, mintime, "TIME_MIN", NEVER_CUT, format_brief_duration(arena, job->request->min_time_s)) \
    X(0, derivedec, "DERIVED_EC", NEVER_CUT, COUNT(job->worst_step_exit)) \
    X(0, maxcpus, "MAX_CPUS", NEVER_CUT, COUNT(job_cpus(job))) \
    X(0, maxnodes, "MAX_NODES", NEVER_CUT, COUNT(PART->max_nodes ?: job_node_count(job))) \
    X(0, ntpernode, "NTASKS_PER_NODE", NEVER_CUT, COUNT(PART->tasks_per_node)) \
    X(0, prefer, "PREFER", MAY_CUT, or_null(PART->preference)) \
    X(0, requeue, "REQUEUE", NEVER_CUT, COUNT(job->request->rerunnable)) \
    X(0, system_comment, "SYSTEM_COMMENT", MAY_CUT, or_null(job->ending ? job->ending->detail : view->explanation))

/* Of things that no job has here, in Slurm's words for "none". */
#define CONSTANTS(X) \
    X('d', mintmpdisk, "MIN_TMP_DISK", MAY_CUT, "0") \
    X('O', contiguous, "CONTIGUOUS", MAY_CUT, "0") \
    X('X', corespec, "CORE_SPEC", MAY_CUT, "N/A") \
    X(0, admin_comment, "ADMIN_COMMENT", MAY_CUT, "(null)") \
    X(0, allocsid, "ALLOC_SID", MAY_CUT, "0") \
    X(0, associd, "ASSOC_ID", MAY_CUT, "0") \
    X(0, boardspernode, "BOARDS_PER_NODE", MAY_CUT, "0") \
    X(0, burstbuffer, "BURST_BUFFER", MAY_CUT, "(null)") \
    X(0, burstbufferstate, "BURST_BUFFER_STATE", MAY_CUT, "(null)") \
    X(0, clusterfeature, "CLUSTER_FEATURES", MAY_CUT, "(null)") \
    X(0, container, "CONTAINER", MAY_CUT, "(null)") \
    X(0, delayboot, "DELAY_BOOT", MAY_CUT, "0:00") \
    X(0, hetjobid, "HET_JOB_ID", MAY_CUT, "N/A") \
    X(0, hetjobidset, "HET_JOB_ID_SET", MAY_CUT, "N/A") \
    X(0, hetjoboffset, "HET_JOB_OFFSET", MAY_CUT, "N/A") \
    X(0, mcslabel, "MCSLABEL", MAY_CUT, "(null)") \
    X(0, network, "NETWORK", MAY_CUT, "(null)") \
    X(0, ntperboard, "NTASKS_PER_BOARD", MAY_CUT, "0") \
    X(0, ntpercore, "NTASKS_PER_CORE", MAY_CUT, "N/A") \
    X(0, ntpersocket, "NTASKS_PER_SOCKET", MAY_CUT, "N/A") \
    X(0, origin, "ORIGIN", MAY_CUT, "NA") \
    X(0, originraw, "ORIGIN_RAW", MAY_CUT, "NA") \
    X(0, preempttime, "PREEMPT_TIME", MAY_CUT, "N/A") \
    X(0, profile, "PROFILE", MAY_CUT, "NotSet") \
    X(0, reboot, "REBOOT", MAY_CUT, "0") \
    X(0, reqswitch, "REQ_SWITCH", MAY_CUT, "0") \
    X(0, resizetime, "RESIZE_TIME", MAY_CUT, "N/A") \
    X(0, siblingsactive, "ACTIVE_SIBLINGS", MAY_CUT, "NA") \
    X(0, siblingsactiveraw, "ACTIVE_SIBLINGS_RAW", MAY_CUT, "NA") \
    X(0, siblingsviable, "VIABLE_SIBLINGS", MAY_CUT, "NA") \
    X(0, siblingsviableraw, "VIABLE_SIBLINGS_RAW", MAY_CUT, "NA") \
    X(0, sperboard, "SOCKETS_PER_BOARD", MAY_CUT, "0") \
    X(0, tres_bind, "TRES_BIND", MAY_CUT, "N/A") \
    X(0, tres_freq, "TRES_FREQ", MAY_CUT, "N/A") \
    X(0, tres_per_socket, "TRES_PER_SOCKET", MAY_CUT, "N/A") \
    X(0, wait4switch, "WAIT4SWITCH", MAY_CUT, "0:00")

#define DEFINE(letter, name, title, kind, expression) \
    static const char *show_##name(Arena *arena, const void *row) \
    { \
        const JobView *view = row; \
        __attribute__((unused)) const Job *job = view->job; \
        return expression; \
    }
#define LIST(letter, name, title, kind, expression) {letter, #name, title, show_##name, kind, 0},

COLUMNS(DEFINE)
CONSTANTS(DEFINE)

static const Column columns[] = {
    COLUMNS(LIST)
    CONSTANTS(LIST)
    {0, "gres", "TRES_PER_NODE", show_tres_per_node, MAY_CUT, 0},
    {0, "tres", "TRES_ALLOC", show_tres_alloc, MAY_CUT, 0},
};
/* clang-format on */

ColumnTable job_columns(void)
{
    return COLUMN_TABLE(columns);
}
