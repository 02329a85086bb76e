#include "dialects/slurm/records.h"

#include <ctype.h>

#include "base/bounds.h"
#include "base/config.h"
#include "base/hostlist.h"
#include "base/request.h"
#include "base/system.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/node_terms.h"
#include "dialects/slurm/profile.h"
#include "dialects/slurm/timing_values.h"

#define LINE(...) APPEND(arena, lines->items, lines->count, format(arena, __VA_ARGS__))

static const char *duration_or(Arena *arena, uint32_t seconds, const char *none)
{
    return seconds ? format_duration(arena, seconds) : none;
}

static void add_progress(Arena *arena, Strings *lines, const JobView *view, bool details)
{
    const Job *job = view->job;
    const Request *request = job->request;
    const Ending *ending = job->ending ?: &(Ending)ENDING__INIT;
    const char *submitted = time_or(arena, job->submit_time, "Unknown");
    Text array = text_new(arena);
    if (job->array)
        text_format(&array, " ArrayJobId=%" PRIu64 " ArrayTaskId=%s", job->array->id,
                    job_tasks_text(arena, job));
    if (job->array && request->throttle)
        text_format(&array, " ArrayTaskThrottle=%u", request->throttle);
    LINE("JobId=%" PRIu64 "%s JobName=%s", job->id, array.data, request->name);
    LINE("UserId=%s(%u) GroupId=%s(%u) MCS_label=N/A", job->owner->user, job->owner->uid, job->owner->group,
         job->owner->gid);
    LINE("Priority=%u Nice=%d Account=%s QOS=%s", job_priority(view), request->nice,
         or_null(request->account), or_else(request->qos, DEFAULT_QOS));
    LINE("JobState=%s Reason=%s Dependency=%s", job_state_name(job).name, job_reason(view),
         or_null(format_dependencies(arena, request)));
    LINE("Requeue=%d Restarts=%u BatchFlag=%d Reboot=0 ExitCode=%u:%u", request->rerunnable, job->restarts,
         request->program->lifetime == LIFETIME__SCRIPT, ending->exit_code, ending->signal);
    if (details)
        LINE("DerivedExitCode=%u:%u", job->worst_step_exit >> 8, job->worst_step_exit & 0xFF);
    LINE("RunTime=%s TimeLimit=%s TimeMin=%s", format_duration(arena, job_elapsed_s(job, wall_clock())),
         duration_or(arena, request->time_limit_s, "UNLIMITED"),
         duration_or(arena, request->min_time_s, "N/A"));
    LINE("SubmitTime=%s EligibleTime=%s", submitted, time_or(arena, job_eligible_time(job), "Unknown"));
    LINE("AccrueTime=%s", time_or(arena, job->eligible_time, "Unknown"));
    LINE("StartTime=%s EndTime=%s Deadline=%s", time_or(arena, job_start_time(view), "Unknown"),
         time_or(arena, job_end_time(job), "Unknown"), time_or(arena, request->deadline, "N/A"));
    LINE("SuspendTime=%s SecsPreSuspend=%" PRIu64 " LastSchedEval=%s Scheduler=Main",
         time_or(arena, job->suspend_time, "None"), job->suspend_time ? job_elapsed_s(job, 0) : 0,
         time_or(arena, job->start_time, submitted));
}

static void add_resources(Arena *arena, Strings *lines, const Job *job, bool details)
{
    const Part *part = job->request->parts[0];
    const Amount *memory = part_amount(part, RESOURCE_MEMORY);
    LINE("Partition=%s AllocNode:Sid=%s:0", job_queues(arena, job), job->request->program->submit_host);
    LINE("ReqNodeList=%s ExcNodeList=%s", or_null(part->required_nodes), or_null(part->excluded_nodes));
    LINE("NodeList=%s", job_nodes(arena, job));
    if (*job->request->reservation)
        LINE("Reservation=%s", job->request->reservation);
    if (job->n_shares)
        LINE("BatchHost=%s", job->shares[0]->node);
    LINE("NumNodes=%u NumCPUs=%u NumTasks=%u CPUs/Task=%u ReqB:S:C:T=0:0:*:*", job_node_count(job),
         job_cpus(job), job_tasks(job), cpus_per_task(part));
    LINE("TRES=%s", format_tres(arena, job_tres(job), CPUS_FIRST));
    LINE("Socks/Node=* NtasksPerN:B:S:C=%u:0:*:* CoreSpec=*", part->tasks_per_node);
    if (details && job->n_shares)
        LINE("JOB_GRES=%s", or_null(job_gres(arena, job)));
    for (size_t i = 0; details && i < job->n_shares; i++) {
        const Share *share = job->shares[i];
        LINE("  Nodes=%s CPU_IDs=%s Mem=%" PRIu64 " GRES=%s", share->node, share->cpu_ids, share->memory_mib,
             share_gres(arena, share));
    }
    bool shown = memory && memory->value && memory->scope != SCOPE__PER_GPU;
    LINE("MinCPUsNode=%u MinMemory%s=%s MinTmpDiskNode=0", job_min_cpus(part),
         shown && memory->scope == SCOPE__PER_CPU ? "CPU" : "Node",
         shown ? format_size(arena, memory->value) : "0");
    LINE("Features=%s DelayBoot=00:00:00", or_null(part->constraint));
    LINE("OverSubscribe=%s Contiguous=0 Licenses=%s Network=(null)", part->whole_nodes ? "NO" : "OK",
         or_null(format_licences(arena, job->request->licences, job->request->n_licences)));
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
    if (request->mail_events)
        LINE("MailUser=%s MailType=%s", or_else(request->mail_address, job->owner->user),
             format_mail_events(arena, request->mail_events));
}

Strings job_record(Arena *arena, const JobView *view, bool details)
{
    Strings lines = {0};
    add_progress(arena, &lines, view, details);
    add_resources(arena, &lines, view->job, details);
    add_program(arena, &lines, view);
    return lines;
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
    LINE("State=%s ThreadsPerCore=%u TmpDisk=0 Weight=1 Owner=N/A MCS_label=N/A",
         node_whole_state(arena, node, toupper), shape.threads_per_core);
    LINE("Partitions=%s ", strings_join(arena, STRINGS_OF(node, queues), ","));
    LINE("BootTime=%s SlurmdStartTime=%s", time_or(arena, machine->boot_time, "None"),
         node->up ? since : "None");
    LINE("LastBusyTime=Unknown");
    LINE("CfgTRES=%s", node_tres(arena, node));
    LINE("AllocTRES=%s", node_tres_used(arena, node));
    LINE("CapWatts=n/a");
    LINE("CurrentWatts=0 AveWatts=0");
    LINE("ExtSensorsJoules=n/s ExtSensorsWatts=0 ExtSensorsTemp=n/s");
    if (*node->change)
        LINE("Comment=on %s it %s", format_time(arena, node->change_time), node->change);
    if (*node->reason)
        LINE("Reason=%s [roster@%s]", node->reason, since);
    return record;
}

Strings queue_record(Arena *arena, const QueueSettings *queue, const Reply *cluster, const Config *config)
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
    LINE("AllowGroups=ALL AllowAccounts=%s AllowQos=ALL",
         or_else(strings_join(arena, STRINGS_OF(queue, accounts), ","), "ALL"));
    LINE("AllocNodes=ALL Default=%s QoS=N/A", queue->is_default ? "YES" : "NO");
    LINE("DefaultTime=%s DisableRootJobs=NO ExclusiveUser=NO GraceTime=%u Hidden=NO",
         duration_or(arena, queue->default_time_s, "NONE"), queue->grace_s);
    LINE("MaxNodes=UNLIMITED MaxTime=%s MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED",
         duration_or(arena, queue->max_time_s, "UNLIMITED"));
    LINE("Nodes=%s", or_null(hostlist_format(arena, names)));
    LINE("PriorityJobFactor=%u PriorityTier=1 RootOnly=NO ReqResv=NO OverSubscribe=%s",
         MAX(queue->priority, 1), queue->exclusive ? "EXCLUSIVE" : "NO");
    bool is_prey = false;
    for (size_t i = 0; i < config->n_queues; i++)
        is_prey |= strings_contain(STRINGS_OF(config->queues[i], preempts), queue->name);
    LINE("OverTimeLimit=NONE PreemptMode=%s", is_prey ? "REQUEUE" : "OFF");
    LINE("State=%s TotalCPUs=%" PRIu64 " TotalNodes=%zu SelectTypeParameters=NONE", queue_state(queue), cpus,
         names.count);
    LINE("JobDefaults=(null)");
    LINE("DefMemPer%s MaxMemPerNode=UNLIMITED",
         config->default_memory_per_cpu_mib
             ? format(arena, "CPU=%" PRIu64, config->default_memory_per_cpu_mib)
             : "Node=UNLIMITED");
    LINE("TRES=%s", format_tres(arena, (Tres){cpus, memory_mib, names.count, gpus}, CPUS_FIRST));
    if (queue->max_running_per_user)
        LINE("MaxJobsPerUser=%u", queue->max_running_per_user);
    return record;
}

Strings config_record(Arena *arena, const Config *config)
{
    size_t preemptions = 0;
    for (size_t i = 0; i < config->n_queues + config->n_qos; i++)
        preemptions += i < config->n_queues ? config->queues[i]->n_preempts
                                            : config->qos[i - config->n_queues]->n_preempts;
    const Setting settings[] = {
        {"AccountingStorageEnforce", "none"},
        {"AccountingStorageTRES", "cpu,mem,node,billing,gres/gpu"},
        {"AccountingStorageType", "accounting_storage/slurmdbd"},
        {"ClusterName", config->name},
        {config->default_memory_per_cpu_mib ? "DefMemPerCPU" : "DefMemPerNode",
         config->default_memory_per_cpu_mib ? format(arena, "%" PRIu64, config->default_memory_per_cpu_mib)
                                            : "UNLIMITED"},
        {"EnforcePartLimits", "ANY"},
        {"Epilog", or_null(config->epilog)},
        {"FirstJobId", "1"},
        {"GresTypes", RESOURCE_GPU},
        {"JobFileAppend", "0"},
        {"JobRequeue", "1"},
        {"KillWait", format(arena, "%u sec", config->kill_wait_s ?: DEFAULT_KILL_WAIT_S)},
        {"Licenses", or_null(format_licences(arena, config->licences, config->n_licences))},
        {"MaxArraySize", format(arena, "%u", MAX_ARRAY_INDEX + 1)},
        {"MaxMemPerNode", "UNLIMITED"},
        {"MaxTasksPerNode", format(arena, "%u", MAX_NODE_TASKS)},
        {"MinJobAge", format(arena, "%u sec", KEEP_FINISHED_S)},
        {"MpiDefault", "pmix"},
        {"OverTimeLimit", "0 min"},
        {"PreemptMode", preemptions ? "REQUEUE" : "OFF"},
        {"PriorityDecayHalfLife", format_duration(arena, config->half_life_s ?: DEFAULT_HALF_LIFE_S)},
        {"PriorityType", config->policy ? "priority/basic" : "priority/multifactor"},
        {"Prolog", or_null(config->prolog)},
        {"PrologEpilogTimeout", format(arena, "%u", config->prolog_timeout_s ?: DEFAULT_PROLOG_TIMEOUT_S)},
        {"SchedulerType", config->policy == POLICY__POLICY_FIFO ? "sched/builtin" : "sched/backfill"},
        {"SelectType", "select/cons_tres"},
        {"SelectTypeParameters", "CR_CORE_MEMORY"},
        {"SLURM_VERSION", SLURM_RELEASE},
        {"SlurmdTimeout", format(arena, "%u sec", config->node_timeout_s ?: DEFAULT_NODE_TIMEOUT_S)},
        {"TmpFS", or_else(config->tmp_directory, DEFAULT_TMP_DIRECTORY)},
    };
    Strings record = {0}, *lines = &record;
    LINE("Configuration data as of %s", format_time(arena, wall_clock()));
    for (size_t i = 0; i < LENGTH(settings); i++)
        LINE("%-23s = %s", settings[i].name, settings[i].value);
    return record;
}
