/* The options that describe a job or a step. */
#include "dialects/slurm/binding_values.h"
#include "dialects/slurm/values.h"

#define AT(field) offsetof(Wishes, field)
#define HINT(name, letter, value)                                                                            \
    {                                                                                                        \
        name, letter, value, NULL, set_nothing, 0, NULL                                                      \
    }
#define UNHEEDED(name, letter, value)                                                                        \
    {                                                                                                        \
        name, letter, value, NULL, set_unheeded, 0, NULL                                                     \
    }
#define REFUSED(name, letter, value)                                                                         \
    {                                                                                                        \
        name, letter, value, NULL, NULL, 0, NULL                                                             \
    }

#define GPU_BIND_HELP "closest, single:TASKS, per_task:GPUS, map_gpu:LIST, mask_gpu:LIST or none"
#define DISTRIBUTION_HELP "ranks go to nodes by block, cyclic, plane=SIZE or arbitrary"
#define HINT_HELP "nomultithread: use one thread of each core"

/* Each command puts its own prefix before these variables, and may have an option of its own in place of one.
 */
/* clang-format off */
static const Option shared[] = {
    {"job-name", 'J', "NAME", "name the job", set_text, AT(name), "JOB_NAME"},
    {"partition", 'p', "QUEUE", "run in this queue", set_text, AT(queue), "PARTITION"},
    {"time", 't', "TIME", "stop after MINUTES, H:M:S or D-H:M", set_time_limit, AT(time_limit_s), "TIMELIMIT"},
    {"nodes", 'N', "MIN[-MAX]", "use this many nodes", set_span, AT(nodes), NULL},
    {"ntasks", 'n', "N", "make room for this many tasks", set_count, AT(tasks), NULL},
    {"ntasks-per-node", 0, "N", "tasks on each node", set_count, AT(tasks_per_node), NULL},
    {"tasks-per-node", 0, "N", NULL, set_count, AT(tasks_per_node), NULL},
    {"ntasks-per-gpu", 0, "N", "tasks for each GPU", set_count, AT(tasks_per_gpu), NULL},
    {"cpus-per-task", 'c', "N", "CPUs for each task", set_count, AT(cpus_per_task), NULL},
    {"cpus-per-gpu", 0, "N", "CPUs for each GPU", set_count, AT(cpus_per_gpu), "CPUS_PER_GPU"},
    {"gres", 0, "gpu[:TYPE][:N]", "GPUs on each node", set_gres, AT(gres), "GRES"},
    {"gpus", 'G', "[TYPE:]N", "GPUs for the whole job", set_gpus, AT(gpus), "GPUS"},
    {"gpus-per-node", 0, "[TYPE:]N", "GPUs on each node", set_gpus, AT(gpus_per_node), "GPUS_PER_NODE"},
    {"gpus-per-task", 0, "[TYPE:]N", "GPUs for each task", set_gpus, AT(gpus_per_task), "GPUS_PER_TASK"},
    {"mem", 0, "SIZE", "memory on each node; 0 for all of it", set_size, AT(memory_per_node), "MEM_PER_NODE"},
    {"mem-per-cpu", 0, "SIZE", "memory for each CPU", set_size, AT(memory_per_cpu), "MEM_PER_CPU"},
    {"mem-per-gpu", 0, "SIZE", "memory for each GPU", set_size, AT(memory_per_gpu), "MEM_PER_GPU"},
    {"constraint", 'C', "FEATURES", "only nodes with a, a&b, a|b or [a|b]", set_constraint, AT(constraint), "CONSTRAINT"},
    {"prefer", 0, "FEATURES", "such nodes, if they are free", set_constraint, AT(preference), NULL},
    {"nodelist", 'w', "NODES", "include these nodes", set_hosts, AT(required_nodes), NULL},
    {"nodefile", 'F', "FILE", NULL, set_hosts, AT(required_nodes), NULL},
    {"exclude", 'x', "NODES", "avoid these nodes", set_hosts, AT(excluded_nodes), NULL},
    {"exclusive", 0, "[=user]", "take whole nodes, with their GPUs and memory", set_flag, AT(exclusive), "EXCLUSIVE"},
    {"spread-job", 0, NULL, "use as many nodes as possible", set_flag, AT(spread), NULL},
    {"gres-flags", 0, "FLAG", "enforce-binding: only cores next to the GPUs; or disable-binding", set_gres_flags, AT(nearness), "GRES_FLAGS"},
    {"gpu-bind", 0, "RULE", GPU_BIND_HELP, set_gpu_bind, AT(gpu_bind), "GPU_BIND"},
    {"distribution", 'm', "WAY", DISTRIBUTION_HELP, set_distribution, AT(distribution), "DISTRIBUTION"},
    {"hint", 0, "HINT", HINT_HELP, set_hint, AT(hint), "HINT"},
    {"threads-per-core", 0, "N", "with 1, the same", set_count, AT(threads_per_core), "THREADS_PER_CORE"},
    {"ntasks-per-core", 0, "N", NULL, set_count, AT(tasks_per_core), NULL},
    {"overcommit", 'O', NULL, "let a node's tasks share CPUs", set_flag, AT(overcommit), "OVERCOMMIT"},
    {"chdir", 'D', "DIR", "start in this directory", set_text, AT(directory), NULL},
    {"account", 'A', "NAME", "record this account", set_text, AT(account), "ACCOUNT"},
    {"qos", 'q', "NAME", "record this quality of service", set_text, AT(qos), "QOS"},
    {"comment", 0, "TEXT", "record this comment", set_text, AT(comment), NULL},
    {"quiet", 'Q', NULL, "print only errors", set_flag, AT(quiet), NULL},
    ABOUT_OPTIONS(Wishes),

    HINT("verbose", 'v', NULL), HINT("oversubscribe", 's', NULL), HINT("switches", 0, "N"),
    HINT("time-min", 0, "TIME"), HINT("wait-all-nodes", 0, "0|1"), HINT("wckey", 0, "KEY"),
    HINT("acctg-freq", 0, "SPEC"), HINT("profile", 0, "SPEC"), HINT("use-min-nodes", 0, NULL),
    HINT("network", 0, "SPEC"), HINT("delay-boot", 0, "TIME"),

    UNHEEDED("mail-type", 0, "EVENTS"), UNHEEDED("mail-user", 0, "ADDRESS"), UNHEEDED("nice", 0, "[=N]"),
    UNHEEDED("priority", 0, "N"), UNHEEDED("cpu-freq", 0, "SPEC"), UNHEEDED("gpu-freq", 0, "SPEC"),
    UNHEEDED("tmp", 0, "SIZE"), UNHEEDED("contiguous", 0, NULL), UNHEEDED("no-kill", 'k', "[=off]"),
    UNHEEDED("mem-bind", 0, "SPEC"), UNHEEDED("core-spec", 'S', "N"), UNHEEDED("thread-spec", 0, "N"),

    REFUSED("begin", 'b', "TIME"), REFUSED("deadline", 0, "TIME"), REFUSED("dependency", 'd', "LIST"),
    REFUSED("hold", 'H', NULL), REFUSED("signal", 0, "SPEC"), REFUSED("licenses", 'L', "LIST"),
    REFUSED("reservation", 0, "NAME"), REFUSED("clusters", 'M', "LIST"),
    REFUSED("test-only", 0, NULL), REFUSED("uid", 0, "USER"), REFUSED("gid", 0, "GROUP"),
    REFUSED("container", 0, "PATH"), REFUSED("reboot", 0, NULL), REFUSED("bb", 0, "SPEC"),
    REFUSED("mincpus", 0, "N"), REFUSED("gpus-per-socket", 0, "N"), REFUSED("sockets-per-node", 0, "N"),
    REFUSED("cores-per-socket", 0, "N"), REFUSED("ntasks-per-socket", 0, "N"),
    REFUSED("extra-node-info", 'B', "SPEC"), REFUSED("kill-on-invalid-dep", 0, "yes|no"),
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
    UNHEEDED("propagate", 0, "[=LIMITS]"), UNHEEDED("get-user-env", 0, "[=MODE]"),
    REFUSED("array", 'a', "INDEXES"), REFUSED("export-file", 0, "FILE"), REFUSED("batch", 0, "FEATURES"),
};

static const Option for_salloc[] = {
    {"immediate", 'I', "[=SECONDS]", "give up unless it starts by then", set_immediate, AT(immediate_s), "SALLOC_IMMEDIATE"},
    {"no-shell", 0, NULL, "run nothing, and keep the job until it is cancelled", set_flag, AT(no_shell), NULL},
    HINT("bell", 0, NULL), HINT("no-bell", 0, NULL), UNHEEDED("kill-command", 'K', "[=SIGNAL]"), REFUSED("x11", 0, "[=NODES]"),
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
    {"cpus-per-task", 'c', "N", "CPUs for each task", set_count, AT(cpus_per_task), "SRUN_CPUS_PER_TASK"},
    {"cpu-bind", 0, "RULE", "threads, cores, sockets, map_cpu:LIST, mask_cpu:LIST or none", set_cpu_bind, AT(step.cpu_bind), "SLURM_CPU_BIND"},
    {"cpu_bind", 0, "RULE", NULL, set_cpu_bind, AT(step.cpu_bind), NULL},
    {"gpu-bind", 0, "RULE", GPU_BIND_HELP, set_gpu_bind, AT(gpu_bind), "SLURM_GPU_BIND"},
    {"distribution", 'm', "WAY", DISTRIBUTION_HELP, set_distribution, AT(distribution), "SLURM_DISTRIBUTION"},
    {"hint", 0, "HINT", HINT_HELP, set_hint, AT(hint), "SLURM_HINT"},
    {"immediate", 'I', "[=SECONDS]", "give up unless it starts by then", set_immediate, AT(immediate_s), "SLURM_IMMEDIATE"},
    {"quit-on-interrupt", 0, NULL, "end the step at the first Ctrl-C", set_flag, AT(step.stop_at_first_interrupt), NULL},
    {"disable-status", 'X', NULL, NULL, set_flag, AT(step.stop_at_first_interrupt), "SLURM_DISABLE_STATUS"},
    HINT("external-launcher", 0, NULL), HINT("threads", 'T', "N"), HINT("msg-timeout", 0, "SECONDS"), HINT("slurmd-debug", 0, "LEVEL"),
    UNHEEDED("propagate", 0, "[=LIMITS]"), UNHEEDED("accel-bind", 0, "SPEC"), UNHEEDED("preserve-env", 'E', NULL), UNHEEDED("resv-ports", 0, "[=N]"),
    REFUSED("bcast", 0, "[=PATH]"), REFUSED("x11", 0, "[=NODES]"), REFUSED("het-group", 0, "LIST"), REFUSED("prolog", 0, "FILE"),
    REFUSED("epilog", 0, "FILE"), REFUSED("task-prolog", 0, "FILE"), REFUSED("task-epilog", 0, "FILE"), REFUSED("no-allocate", 'Z', NULL),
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
