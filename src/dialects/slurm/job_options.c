/* The options that describe a job or a step. */
#include "dialects/slurm/binding_values.h"
#include "dialects/slurm/timing_values.h"
#include "dialects/slurm/values.h"

#define AT(field) offsetof(Wishes, field)

/* clang-format off */
#define HINT(name, letter, value, why) {name, letter, value, why, set_nothing, 0, NULL}
#define UNHEEDED(name, letter, value, why) {name, letter, value, why, set_unheeded, 0, NULL}
#define REFUSED REFUSED_OPTION
/* clang-format on */

#define GPU_BIND_HELP "closest, single:TASKS, per_task:GPUS, map_gpu:LIST, mask_gpu:LIST or none"
#define DISTRIBUTION_HELP "ranks go to nodes by block, cyclic, plane=SIZE or arbitrary"
#define HINT_HELP "nomultithread: use one thread of each core"

/* Each command puts its own prefix before these variables, and may have an option of its own in place of one.
 */
/* clang-format off */
static const Option shared[] = {
    {"job-name", 'J', "NAME", "name the job", set_text, AT(terms.name), "JOB_NAME"},
    {"partition", 'p', "QUEUES", "run in this queue, or the first of several that has room", set_text, AT(terms.queue), "PARTITION"},
    {"time", 't', "TIME", "stop after MINUTES, H:M:S or D-H:M", set_time_limit, AT(terms.time_limit_s), "TIMELIMIT"},
    {"nodes", 'N', "MIN[-MAX]", "use this many nodes", set_span, AT(nodes), NULL},
    {"ntasks", 'n', "N", "make room for this many tasks", set_count, AT(tasks), NULL},
    {"ntasks-per-node", 0, "N", "tasks on each node", set_count, AT(tasks_per_node), NULL},
    {"tasks-per-node", 0, "N", NULL, set_count, AT(tasks_per_node), NULL},
    {"ntasks-per-gpu", 0, "N", "tasks for each GPU", set_count, AT(tasks_per_gpu), NULL},
    {"cpus-per-task", 'c', "N", "CPUs for each task", set_cpus_per_task, 0, NULL},
    {"cpus-per-gpu", 0, "N", "CPUs for each GPU", set_count, AT(cpus_per_gpu), "CPUS_PER_GPU"},
    {"gres", 0, "gpu[:TYPE][:N]", "GPUs on each node; gpu:0.25 or shard:N for a part of one", set_gres, AT(gres), "GRES"},
    {"gpus", 'G', "[TYPE:]N", "GPUs for the whole job", set_gpus, AT(gpus), "GPUS"},
    {"gpus-per-node", 0, "[TYPE:]N", "GPUs on each node", set_gpus, AT(gpus_per_node), "GPUS_PER_NODE"},
    {"gpus-per-task", 0, "[TYPE:]N", "GPUs for each task", set_gpus, AT(gpus_per_task), "GPUS_PER_TASK"},
    {"gpu-memory", 0, "SIZE", "a part of a GPU with this much memory; or with whole ones, the least that each has", set_size, AT(gpu_memory), "GPU_MEMORY"},
    {"mem", 0, "SIZE", "memory on each node; 0 for all of it", set_size, AT(memory_per_node), "MEM_PER_NODE"},
    {"mem-per-cpu", 0, "SIZE", "memory for each CPU", set_size, AT(memory_per_cpu), "MEM_PER_CPU"},
    {"mem-per-gpu", 0, "SIZE", "memory for each GPU", set_size, AT(memory_per_gpu), "MEM_PER_GPU"},
    {"constraint", 'C', "FEATURES", "only nodes with a, a&b, a|b or [a|b]", set_constraint, AT(constraint), "CONSTRAINT"},
    {"prefer", 0, "FEATURES", "such nodes, if they are free", set_constraint, AT(preference), NULL},
    {"nodelist", 'w', "NODES", "include these nodes", set_hosts, AT(required_nodes), NULL},
    {"nodefile", 'F', "FILE", "include the nodes that it lists", set_host_file, AT(required_nodes), NULL},
    {"exclude", 'x', "NODES", "avoid these nodes", set_hosts, AT(excluded_nodes), NULL},
    {"exclusive", 0, "[=user]", "take whole nodes, with their GPUs and memory", set_flag, AT(exclusive), "EXCLUSIVE"},
    {"spread-job", 0, NULL, "use as many nodes as possible", set_flag, AT(spread), "SPREAD_JOB"},
    {"gres-flags", 0, "FLAG", "enforce-binding: only cores next to the GPUs; or disable-binding", set_gres_flags, AT(nearness), "GRES_FLAGS"},
    {"gpu-bind", 0, "RULE", GPU_BIND_HELP, set_gpu_bind, AT(gpu_bind), "GPU_BIND"},
    {"distribution", 'm', "WAY", DISTRIBUTION_HELP, set_distribution, AT(distribution), "DISTRIBUTION"},
    {"hint", 0, "HINT", HINT_HELP, set_hint, AT(hint), "HINT"},
    {"threads-per-core", 0, "N", "only nodes with that many; with 1, use one thread of each core", set_count, AT(layout.threads_per_core), "THREADS_PER_CORE"},
    {"ntasks-per-core", 0, "N", "with 1, give each task a whole core", set_count, AT(tasks_per_core), NULL},
    {"overcommit", 'O', NULL, "let a node's tasks share CPUs", set_flag, AT(overcommit), "OVERCOMMIT"},
    {"chdir", 'D', "DIR", "start in this directory", set_text, AT(directory), NULL},
    {"account", 'A', "NAME", "charge this account", set_text, AT(terms.account), "ACCOUNT"},
    {"qos", 'q', "NAME", "use this quality of service", set_text, AT(terms.qos), "QOS"},
    {"comment", 0, "TEXT", "record this comment", set_text, AT(terms.comment), NULL},
    {"wckey", 0, "KEY", "record this key for reports", set_text, AT(label), "WCKEY"},
    {"mincpus", 0, "N", "at least this many CPUs on each node", set_count, AT(min_cpus), NULL},
    {"sockets-per-node", 0, "N", "only nodes with that many", set_count, AT(layout.sockets), NULL},
    {"cores-per-socket", 0, "N", "only nodes with that many", set_count, AT(layout.cores_per_socket), NULL},
    {"extra-node-info", 'B', "S[:C[:T]]", "only nodes with that many sockets, cores and threads", set_layout, AT(layout), NULL},
    {"gpus-per-socket", 0, "[TYPE:]N", "GPUs on each node, for each of --sockets-per-node", set_gpus, AT(gpus_per_socket), NULL},
    {"licenses", 'L', "NAME[:N],...", "wait for these licences", set_licences, AT(terms), NULL},
    {"dependency", 'd', "KIND:JOB,...", "wait for jobs: after, afterany, afterok, afternotok, aftercorr; or singleton", set_dependencies, AT(terms), NULL},
    {"begin", 'b', "TIME", "start no earlier than 16:00, now+1hour or 2026-01-30T16:00", set_moment, AT(terms.begin_time), NULL},
    {"deadline", 0, "TIME", "give up once it can no longer end by then", set_moment, AT(terms.deadline), NULL},
    {"time-min", 0, "TIME", "let the limit be cut to this, for the queue or the deadline", set_duration, AT(terms.min_time_s), NULL},
    {"hold", 'H', NULL, "wait until `scontrol release`", set_flag, AT(hold), NULL},
    {"nice", 0, "[=N]", "go behind by this many minutes of waiting", set_nice, AT(terms.nice), NULL},
    {"signal", 0, "[B:]SIGNAL[@SECONDS]", "signal the steps, or with B: the script, before the limit", set_notice, AT(notice), "SIGNAL"},
    {"mail-type", 0, "EVENTS", "send mail at BEGIN, END, FAIL, REQUEUE, TIME_LIMIT or ALL", set_mail_events, AT(terms.mail_events), NULL},
    {"mail-user", 0, "ADDRESS", "send it there", set_text, AT(terms.mail_address), NULL},
    {"reservation", 0, "NAME", "run in this reservation", set_text, AT(terms.reservation), "RESERVATION"},
    {"clusters", 'M', "NAMES", "submit only if this cluster is among them", set_text, AT(clusters), "CLUSTERS"},
    {"test-only", 0, NULL, "say when and where it would start, and submit nothing", set_flag, AT(only_test), NULL},
    {"propagate", 0, "[=LIMITS]", "carry these of your ulimits over, rather than CORE, FSIZE, NOFILE and STACK", set_limits, AT(limits), NULL},
    {"quiet", 'Q', NULL, "print only errors", set_flag, AT(quiet), NULL},
    {"help", 'h', NULL, "show this help", set_flag, AT(about.help), NULL},
    {"usage", 0, NULL, NULL, set_flag, AT(about.help), NULL},
    {"version", 'V', NULL, "show the Slurm release that this follows", set_flag, AT(about.version), NULL},

    HINT("verbose", 'v', NULL, "there is no more to say"),
    HINT("oversubscribe", 's', NULL, "jobs never share a core"),
    HINT("switches", 0, "N", "the network's layout is not known"),
    HINT("network", 0, "SPEC", "the network is not managed"),
    HINT("wait-all-nodes", 0, "0|1", "a job always waits for all of its nodes"),
    HINT("acctg-freq", 0, "SPEC", "use is always recorded"),
    HINT("profile", 0, "SPEC", "use is always recorded"),
    HINT("use-min-nodes", 0, NULL, "any size in the range is right"),
    HINT("delay-boot", 0, "TIME", "nodes are never rebooted"),
    HINT("power", 0, "FLAGS", "power is not managed"),
    HINT("cluster-constraint", 0, "FEATURES", "there is one cluster"),

    UNHEEDED("priority", 0, "N", "use --nice"),
    UNHEEDED("cpu-freq", 0, "SPEC", "clocks are left as they are"),
    UNHEEDED("gpu-freq", 0, "SPEC", "clocks are left as they are"),
    UNHEEDED("tmp", 0, "SIZE", "disk space is not booked"),
    UNHEEDED("contiguous", 0, NULL, "nodes are chosen by what they have free"),
    UNHEEDED("no-kill", 'k', "[=off]", "a job ends when one of its nodes fails"),
    UNHEEDED("mem-bind", 0, "SPEC", "memory follows the cores"),
    UNHEEDED("core-spec", 'S', "N", "no cores are set aside"),
    UNHEEDED("thread-spec", 0, "N", "no cores are set aside"),
    UNHEEDED("ntasks-per-socket", 0, "N", "tasks go on the sockets of their GPUs"),

    REFUSED("uid", 0, "USER", "submit as that user, with sudo -u"),
    REFUSED("gid", 0, "GROUP", "submit with that group, with sg"),
    REFUSED("container", 0, "PATH", "start the container from the script"),
    REFUSED("reboot", 0, NULL, "nodes are never rebooted"),
    REFUSED("bb", 0, "SPEC", "there are no burst buffers"),
    REFUSED("bbf", 0, "FILE", "there are no burst buffers"),
    REFUSED("mcs-label", 0, "LABEL", "use --exclusive to keep other jobs away"),
};

static const Option for_sbatch[] = {
    {"output", 'o', "FILE", "write output there; %j is the job's id", set_text, AT(output), "SBATCH_OUTPUT"},
    {"error", 'e', "FILE", "write errors there, not with the output", set_text, AT(error), "SBATCH_ERROR"},
    {"input", 'i', "FILE", "read input from there", set_text, AT(input), "SBATCH_INPUT"},
    {"open-mode", 0, "MODE", "append or truncate", set_open_mode, AT(append), "SBATCH_OPEN_MODE"},
    {"export", 0, "LIST", "ALL, NONE, NAME or NAME=VALUE, with commas", set_text, AT(export), "SBATCH_EXPORT"},
    {"wrap", 0, "COMMAND", "run a command instead of a script", set_text, AT(wrap), NULL},
    {"requeue", 0, NULL, "run again if its node restarts (the default)", clear_flag, AT(no_requeue), "SBATCH_REQUEUE"},
    {"no-requeue", 0, NULL, "never run again", set_flag, AT(no_requeue), "SBATCH_NO_REQUEUE"},
    {"wait", 'W', NULL, "wait for the job, and exit as it did", set_flag, AT(wait), "SBATCH_WAIT"},
    {"parsable", 0, NULL, "print only the job's id", set_flag, AT(parsable), NULL},
    {"ignore-pbs", 0, NULL, "pass over #PBS and #BSUB lines", set_flag, AT(ignore_foreign), "SBATCH_IGNORE_PBS"},
    {"array", 'a', "INDEXES[%N]", "run once for each of 0-9, 1-7:2 or 1,5; at most N at once", set_array, AT(terms), "SBATCH_ARRAY_INX"},
    {"kill-on-invalid-dep", 0, "yes|no", "cancel it if a dependency can never be met", set_boolean, AT(terms.cancel_if_stuck), NULL},
    {"export-file", 0, "FILE", "take the variables from this file or descriptor, with NULs between", set_text, AT(export_file), NULL},
    {"get-user-env", 0, "[=MODE]", "add the variables of a fresh login", set_flag, AT(login_environment), "SBATCH_GET_USER_ENV"},
    REFUSED("batch", 0, "FEATURES", "the script runs on the job's first node; use --constraint"),
};

static const Option for_salloc[] = {
    {"immediate", 'I', "[=SECONDS]", "give up unless it starts by then", set_immediate, AT(immediate_s), "SALLOC_IMMEDIATE"},
    {"no-shell", 0, NULL, "run nothing, and keep the job until it is cancelled", set_flag, AT(no_shell), NULL},
    {"kill-command", 'K', "[=SIGNAL]", "signal the command if the job is revoked", set_signal, AT(kill_signal), "SALLOC_KILL_CMD"},
    {"get-user-env", 0, "[=MODE]", "add the variables of a fresh login", set_flag, AT(login_environment), NULL},
    HINT("bell", 0, NULL, "it is silent"),
    HINT("no-bell", 0, NULL, "it is silent"),
    REFUSED("x11", 0, "[=NODES]", "displays are not forwarded; use ssh -X"),
};

static const Option for_srun[] = {
    {"jobid", 0, "ID", "run in that job", set_job_id, AT(step.job), NULL},
    {"output", 'o', "FILE", "write output there; %t makes a file for each task", set_text, AT(output), "SRUN_OUTPUT"},
    {"error", 'e', "FILE", "write errors there, not with the output", set_text, AT(error), "SRUN_ERROR"},
    {"input", 'i', "FROM", "a file, one task's number, all or none", set_text, AT(input), "SRUN_INPUT"},
    {"open-mode", 0, "MODE", "append or truncate", set_open_mode, AT(append), "SLURM_OPEN_MODE"},
    {"export", 0, "LIST", "ALL, NONE, NAME or NAME=VALUE, with commas", set_text, AT(export), "SRUN_EXPORT_ENV"},
    {"label", 'l', NULL, "put the task's number before each line", set_flag, AT(step.label), "SLURM_LABELIO"},
    {"unbuffered", 'u', NULL, "pass output on at once", set_flag, AT(step.unbuffered), "SLURM_UNBUFFEREDIO"},
    {"pty", 0, NULL, "give the first task a terminal", set_flag, AT(step.pty), NULL},
    {"mpi", 0, "KIND", "offer only pmi2, pmix or none", set_mpi, AT(step.mpi), "SLURM_MPI_TYPE"},
    {"multi-prog", 0, NULL, "the command is a file of ranks and their programs", set_flag, AT(step.multi_prog), NULL},
    {"kill-on-bad-exit", 'K', "[=0|1]", "end the step if a task fails", set_switch, AT(step.kill_on_bad_exit), "SLURM_KILL_BAD_EXIT"},
    {"wait", 'W', "SECONDS", "end the step that long after its first task", set_number, AT(step.wait_s), "SLURM_WAIT"},
    {"overlap", 0, NULL, "book nothing, and run beside other steps", set_flag, AT(step.overlap), "SLURM_OVERLAP"},
    {"exact", 0, NULL, "run only on the CPUs that the step books", set_flag, AT(step.exact), "SLURM_EXACT"},
    {"whole", 0, NULL, "book all of the job's CPUs on its nodes", set_flag, AT(step.whole), NULL},
    {"relative", 'r', "N", "start from that node of the job, counting from 0", set_number, AT(step.skipped_nodes), NULL},
    {"cpus-per-task", 'c', "N", "CPUs for each task", set_cpus_per_task, 0, "SRUN_CPUS_PER_TASK"},
    {"cpu-bind", 0, "RULE", "threads, cores, sockets, map_cpu:LIST, mask_cpu:LIST or none", set_cpu_bind, AT(step.cpu_bind), "SLURM_CPU_BIND"},
    {"cpu_bind", 0, "RULE", NULL, set_cpu_bind, AT(step.cpu_bind), NULL},
    {"gpu-bind", 0, "RULE", GPU_BIND_HELP, set_gpu_bind, AT(gpu_bind), "SLURM_GPU_BIND"},
    {"distribution", 'm', "WAY", DISTRIBUTION_HELP, set_distribution, AT(distribution), "SLURM_DISTRIBUTION"},
    {"hint", 0, "HINT", HINT_HELP, set_hint, AT(hint), "SLURM_HINT"},
    {"immediate", 'I', "[=SECONDS]", "give up unless it starts by then", set_immediate, AT(immediate_s), "SLURM_IMMEDIATE"},
    {"quit-on-interrupt", 0, NULL, "end the step at the first Ctrl-C", set_flag, AT(step.stop_at_first_interrupt), NULL},
    {"disable-status", 'X', NULL, NULL, set_flag, AT(step.stop_at_first_interrupt), "SLURM_DISABLE_STATUS"},
    HINT("external-launcher", 0, NULL, "launchers are recognised"),
    HINT("threads", 'T', "N", "one thread serves every node"),
    HINT("msg-timeout", 0, "SECONDS", "it waits for as long as it takes"),
    HINT("slurmd-debug", 0, "LEVEL", "there is no more to say"),
    HINT("compress", 0, "[=KIND]", "it only goes with --bcast"),
    HINT("send-libs", 0, "[=yes|no]", "it only goes with --bcast"),
    HINT("bcast-exclude", 0, "PATHS", "it only goes with --bcast"),
    UNHEEDED("accel-bind", 0, "SPEC", "use --gpu-bind"),
    UNHEEDED("preserve-env", 'E', NULL, "a task's variables describe its step"),
    UNHEEDED("resv-ports", 0, "[=N]", "no MPI needs them here"),
    REFUSED("bcast", 0, "[=PATH]", "keep the program where every node can read it"),
    REFUSED("x11", 0, "[=NODES]", "displays are not forwarded; use ssh -X"),
    REFUSED("het-group", 0, "LIST", "a job has one shape"),
    REFUSED("prolog", 0, "FILE", "run it before srun"),
    REFUSED("epilog", 0, "FILE", "run it after srun"),
    REFUSED("task-prolog", 0, "FILE", "wrap the command in a script"),
    REFUSED("task-epilog", 0, "FILE", "wrap the command in a script"),
    REFUSED("no-allocate", 'Z', NULL, "every task belongs to a job"),
};
/* clang-format on */

/* With no prefix, the shared options read no variables. */
static OptionTable combine(Arena *arena, const char *prefix, OptionTable own)
{
    Option *all = arena_copy(arena, own.items, own.count * sizeof *all);
    size_t count = own.count;
    for (size_t i = 0; i < LENGTH(shared); i++) {
        Option option = shared[i];
        option.variable = option.variable && prefix ? format(arena, "%s%s", prefix, option.variable) : NULL;
        bool replaced = false;
        for (size_t o = 0; o < own.count; o++)
            replaced |= equal(own.items[o].name, option.name);
        if (!replaced)
            APPEND(arena, all, count, option);
    }
    return (OptionTable){all, count};
}

OptionTable sbatch_options(Arena *arena)
{
    return combine(arena, "SBATCH_", OPTION_TABLE(for_sbatch));
}

OptionTable salloc_options(Arena *arena)
{
    return combine(arena, "SALLOC_", OPTION_TABLE(for_salloc));
}

OptionTable srun_options(Arena *arena, bool inside_job)
{
    return combine(arena, inside_job ? NULL : "SLURM_", OPTION_TABLE(for_srun));
}
