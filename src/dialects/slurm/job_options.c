/* The options that describe a job. */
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

/* Each command puts its own prefix before the variables. */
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
    REFUSED("reservation", 0, "NAME"), REFUSED("clusters", 'M', "LIST"), REFUSED("overcommit", 'O', NULL),
    REFUSED("test-only", 0, NULL), REFUSED("uid", 0, "USER"), REFUSED("gid", 0, "GROUP"),
    REFUSED("container", 0, "PATH"), REFUSED("reboot", 0, NULL), REFUSED("bb", 0, "SPEC"),
    REFUSED("mincpus", 0, "N"), REFUSED("gpus-per-socket", 0, "N"), REFUSED("sockets-per-node", 0, "N"),
    REFUSED("cores-per-socket", 0, "N"), REFUSED("ntasks-per-socket", 0, "N"),
    REFUSED("extra-node-info", 'B', "SPEC"), REFUSED("kill-on-invalid-dep", 0, "yes|no"),
    REFUSED("threads-per-core", 0, "N"), REFUSED("ntasks-per-core", 0, "N"), REFUSED("hint", 0, "HINT"),
    REFUSED("gres-flags", 0, "FLAG"), REFUSED("gpu-bind", 0, "SPEC"), REFUSED("distribution", 'm', "SPEC"),
};

static const Option for_sbatch[] = {
    {"output", 'o', "FILE", "write output there; %j is the job's id", set_text, AT(output), "OUTPUT"},
    {"error", 'e', "FILE", "write errors there, not with the output", set_text, AT(error), "ERROR"},
    {"input", 'i', "FILE", "read input from there", set_text, AT(input), "INPUT"},
    {"open-mode", 0, "MODE", "append or truncate", set_open_mode, AT(append), "OPEN_MODE"},
    {"export", 0, "LIST", "ALL, NONE, NAME or NAME=VALUE, with commas", set_text, AT(export), "EXPORT"},
    {"wrap", 0, "COMMAND", "run a command instead of a script", set_text, AT(wrap), NULL},
    {"requeue", 0, NULL, "run again if its node restarts (the default)", clear_flag, AT(no_requeue), "REQUEUE"},
    {"no-requeue", 0, NULL, "never run again", set_flag, AT(no_requeue), "NO_REQUEUE"},
    {"wait", 'W', NULL, "wait for the job, and exit as it did", set_flag, AT(wait), "WAIT"},
    {"parsable", 0, NULL, "print only the job's id", set_flag, AT(parsable), NULL},
    {"ignore-pbs", 0, NULL, "pass over #PBS and #BSUB lines", set_flag, AT(ignore_foreign), "IGNORE_PBS"},
    UNHEEDED("propagate", 0, "[=LIMITS]"), UNHEEDED("get-user-env", 0, "[=MODE]"),
    REFUSED("array", 'a', "INDEXES"), REFUSED("export-file", 0, "FILE"), REFUSED("batch", 0, "FEATURES"),
};
/* clang-format on */

static OptionTable combine(Arena *arena, const char *prefix, OptionTable own)
{
    Option *all = NULL;
    size_t count = 0;
    const OptionTable tables[] = {own, OPTION_TABLE(shared)};
    for (size_t t = 0; t < LENGTH(tables); t++) {
        for (size_t i = 0; i < tables[t].count; i++) {
            Option option = tables[t].items[i];
            option.variable = option.variable ? format(arena, "%s%s", prefix, option.variable) : NULL;
            APPEND(arena, all, count, option);
        }
    }
    return (OptionTable){all, count};
}

OptionTable sbatch_options(Arena *arena)
{
    return combine(arena, "SBATCH_", OPTION_TABLE(for_sbatch));
}
