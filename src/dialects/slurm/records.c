#include "dialects/slurm/records.h"

#include <ctype.h>

#include "base/hostlist.h"
#include "base/request.h"
#include "base/system.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/job_columns.h"
#include "dialects/slurm/node_terms.h"
#include "dialects/slurm/profile.h"

#define LINE(...) APPEND(arena, lines->items, lines->count, format(arena, __VA_ARGS__))

static const char *time_or(Arena *arena, Millis time, const char *none)
{
    return time ? format_time(arena, time) : none;
}

static const char *duration_or(Arena *arena, uint32_t seconds, const char *none)
{
    return seconds ? format_duration(arena, seconds) : none;
}

static void add_progress(Arena *arena, Strings *lines, const JobView *view, bool details)
{
    const Job *job = view->job;
    const Request *request = job->request;
    const Ending *ending = job->ending ?: &(Ending)ENDING__INIT;
    const char *submitted = format_time(arena, job->submit_time);
    LINE("JobId=%" PRIu64 " JobName=%s", job->id, request->name);
    LINE("UserId=%s(%u) GroupId=%s(%u) MCS_label=N/A", job->owner->user, job->owner->uid, job->owner->group,
         job->owner->gid);
    LINE("Priority=%u Nice=0 Account=%s QOS=%s", job_priority(job), or_null(request->account),
         or_else(request->qos, DEFAULT_QOS));
    LINE("JobState=%s Reason=%s Dependency=(null)", job_state_name(job).name, job_reason(view));
    LINE("Requeue=%d Restarts=%u BatchFlag=%d Reboot=0 ExitCode=%u:%u", request->rerunnable, job->restarts,
         request->program->lifetime == LIFETIME__SCRIPT, ending->exit_code, ending->signal);
    if (details)
        LINE("DerivedExitCode=0:0");
    LINE("RunTime=%s TimeLimit=%s TimeMin=N/A", format_duration(arena, job_elapsed_s(job, wall_clock())),
         duration_or(arena, request->time_limit_s, "UNLIMITED"));
    LINE("SubmitTime=%s EligibleTime=%s", submitted, submitted);
    LINE("AccrueTime=%s", submitted);
    LINE("StartTime=%s EndTime=%s Deadline=N/A", time_or(arena, job->start_time, "Unknown"),
         time_or(arena, job_end_time(job), "Unknown"));
    LINE("SuspendTime=%s SecsPreSuspend=%" PRIu64 " LastSchedEval=%s Scheduler=Main",
         time_or(arena, job->suspend_time, "None"), job->suspend_time ? job_elapsed_s(job, 0) : 0,
         time_or(arena, job->start_time, submitted));
}

static void add_resources(Arena *arena, Strings *lines, const Job *job, bool details)
{
    const Part *part = job->request->parts[0];
    const Amount *memory = part_amount(part, RESOURCE_MEMORY);
    LINE("Partition=%s AllocNode:Sid=%s:0", job->request->queue, job->request->program->submit_host);
    LINE("ReqNodeList=%s ExcNodeList=%s", or_null(part->required_nodes), or_null(part->excluded_nodes));
    LINE("NodeList=%s", or_null(job_nodes(arena, job)));
    if (job->n_shares)
        LINE("BatchHost=%s", job->shares[0]->node);
    LINE("NumNodes=%u NumCPUs=%u NumTasks=%u CPUs/Task=%u ReqB:S:C:T=0:0:*:*", job_node_count(job),
         job_cpus(job), job_tasks(job), cpus_per_task(part));
    LINE("TRES=%s", job_tres(arena, job));
    LINE("Socks/Node=* NtasksPerN:B:S:C=%u:0:*:* CoreSpec=*", part->tasks_per_node);
    if (details && job->n_shares)
        LINE("JOB_GRES=%s", or_null(job_gres(arena, job)));
    for (size_t i = 0; details && i < job->n_shares; i++) {
        const Share *share = job->shares[i];
        LINE("  Nodes=%s CPU_IDs=%s Mem=%" PRIu64 " GRES=%s", share->node, share->cpu_ids, share->memory_mib,
             share_gres(arena, share));
    }
    bool shown = memory && memory->value && memory->scope != SCOPE__PER_GPU;
    LINE("MinCPUsNode=%u MinMemory%s=%s MinTmpDiskNode=0", cpus_per_task(part) * MAX(part->tasks_per_node, 1),
         shown && memory->scope == SCOPE__PER_CPU ? "CPU" : "Node",
         shown ? format_size(arena, memory->value) : "0");
    LINE("Features=%s DelayBoot=00:00:00", or_null(part->constraint));
    LINE("OverSubscribe=%s Contiguous=0 Licenses=(null) Network=(null)", part->whole_nodes ? "NO" : "OK");
}

static void add_program(Arena *arena, Strings *lines, const JobView *view)
{
    static const struct {
        const char *name;
        Scope scope;
    } scopes[] = {
        {"TresPerJob", SCOPE__PER_JOB}, {"TresPerNode", SCOPE__PER_NODE}, {"TresPerTask", SCOPE__PER_TASK}};
    const Job *job = view->job;
    const Request *request = job->request;
    Streams streams = (profile_of(job) ?: &slurm_profile)->streams(arena, job);
    const char *explanation = job->ending ? job->ending->detail : view->explanation;
    LINE("Command=%s", or_null(request->program->script_path));
    LINE("WorkDir=%s", request->program->directory);
    if (*explanation)
        LINE("SystemComment=%s", explanation);
    if (*request->comment)
        LINE("Comment=%s", request->comment);
    if (request->program->lifetime == LIFETIME__SCRIPT) {
        LINE("StdErr=%s", streams.error);
        LINE("StdIn=%s", streams.input);
        LINE("StdOut=%s", streams.output);
    }
    LINE("Power=");
    for (size_t i = 0; i < LENGTH(scopes); i++) {
        const char *gres = requested_gres(arena, request->parts[0], scopes[i].scope);
        if (*gres)
            LINE("%s=%s", scopes[i].name, gres);
    }
}

Strings job_record(Arena *arena, const JobView *view, bool details)
{
    Strings lines = {0};
    add_progress(arena, &lines, view, details);
    add_resources(arena, &lines, view->job, details);
    add_program(arena, &lines, view);
    return lines;
}

static const char *node_state(Arena *arena, const NodeView *node)
{
    NodeView in_service = *node;
    in_service.drained = false;
    char *state = format(arena, "%s%s%s", node->up ? node_state_name(&in_service).name : "down",
                         node->drained ? "+drain" : "", node->up ? "" : "+not_responding");
    for (char *letter = state; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return state;
}

static const char *gpu_tres(Arena *arena, size_t gpus)
{
    return gpus ? format(arena, ",gres/gpu=%zu", gpus) : "";
}

Strings node_record(Arena *arena, const NodeView *node, bool details)
{
    Strings record = {0}, *lines = &record;
    const Machine *machine = node->machine;
    Shape shape = node_shape(node);
    uint64_t memory_mib = machine->inventory->memory_mib;
    const char *features = or_null(strings_join(arena, STRINGS_OF(node, features), ",")),
               *since = format_time(arena, node->since);
    LINE("NodeName=%s Arch=%s CoresPerSocket=%u ", node->name, or_null(machine->architecture),
         shape.cores_per_socket);
    LINE("CPUAlloc=%u CPUEfctv=%u CPUTot=%u CPULoad=N/A", node->used_cpus, shape.cpus, shape.cpus);
    LINE("AvailableFeatures=%s", features);
    LINE("ActiveFeatures=%s", features);
    LINE("Gres=%s", or_null(node_gres(arena, node)));
    if (details) {
        LINE("GresDrain=N/A");
        LINE("GresUsed=%s", or_null(node_gres_used(arena, node)));
    }
    LINE("NodeAddr=%s NodeHostName=%s Version=" SLURM_RELEASE, node->name, node->name);
    LINE("OS=%s", or_null(machine->kernel));
    LINE("RealMemory=%" PRIu64 " AllocMem=%" PRIu64 " FreeMem=N/A Sockets=%u Boards=1", memory_mib,
         node->used_memory_mib, shape.sockets);
    LINE("State=%s ThreadsPerCore=%u TmpDisk=0 Weight=1 Owner=N/A MCS_label=N/A", node_state(arena, node),
         shape.threads_per_core);
    LINE("Partitions=%s ", strings_join(arena, STRINGS_OF(node, queues), ","));
    LINE("BootTime=%s SlurmdStartTime=%s", time_or(arena, machine->boot_time, "None"),
         node->up ? since : "None");
    LINE("LastBusyTime=Unknown");
    LINE("CfgTRES=cpu=%u,mem=%s,billing=%u%s", shape.cpus, format_size(arena, memory_mib), shape.cpus,
         gpu_tres(arena, shape.gpus));
    LINE("AllocTRES=%s", !node->used_cpus ? ""
                                          : format(arena, "cpu=%u,mem=%s%s", node->used_cpus,
                                                   format_size(arena, node->used_memory_mib),
                                                   gpu_tres(arena, node->n_used_items)));
    LINE("CapWatts=n/a");
    LINE("CurrentWatts=0 AveWatts=0");
    LINE("ExtSensorsJoules=n/s ExtSensorsWatts=0 ExtSensorsTemp=n/s");
    if (*node->reason)
        LINE("Reason=%s [roster@%s]", node->reason, since);
    return record;
}

Strings queue_record(Arena *arena, const QueueSettings *queue, const Reply *cluster)
{
    Strings record = {0}, *lines = &record, names = {0};
    uint64_t cpus = 0, gpus = 0, memory_mib = 0;
    for (size_t i = 0; i < cluster->n_nodes; i++) {
        const NodeView *node = cluster->nodes[i];
        if (!strings_contain(STRINGS_OF(node, queues), queue->name))
            continue;
        strings_add(arena, &names, node->name);
        cpus += node_shape(node).cpus;
        gpus += node_shape(node).gpus;
        memory_mib += node->machine->inventory->memory_mib;
    }
    LINE("PartitionName=%s", queue->name);
    LINE("AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL");
    LINE("AllocNodes=ALL Default=%s QoS=N/A", queue->is_default ? "YES" : "NO");
    LINE("DefaultTime=%s DisableRootJobs=NO ExclusiveUser=NO GraceTime=0 Hidden=NO",
         duration_or(arena, queue->default_time_s, "NONE"));
    LINE("MaxNodes=UNLIMITED MaxTime=%s MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED",
         duration_or(arena, queue->max_time_s, "UNLIMITED"));
    LINE("Nodes=%s", or_null(hostlist_format(arena, names)));
    LINE("PriorityJobFactor=1 PriorityTier=1 RootOnly=NO ReqResv=NO OverSubscribe=%s",
         queue->exclusive ? "EXCLUSIVE" : "NO");
    LINE("OverTimeLimit=NONE PreemptMode=OFF");
    LINE("State=UP TotalCPUs=%" PRIu64 " TotalNodes=%zu SelectTypeParameters=NONE", cpus, names.count);
    LINE("TRES=cpu=%" PRIu64 ",mem=%s,node=%zu,billing=%" PRIu64 "%s", cpus, format_size(arena, memory_mib),
         names.count, cpus, gpu_tres(arena, gpus));
    if (queue->max_running_per_user)
        LINE("MaxJobsPerUser=%u", queue->max_running_per_user);
    return record;
}
