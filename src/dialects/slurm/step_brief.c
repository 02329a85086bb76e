#include "dialects/slurm/step_brief.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/request.h"
#include "base/system.h"
#include "console/brief.h"
#include "dialects/slurm/export.h"
#include "dialects/slurm/patterns.h"
#include "net/tcp.h"

/* The nodes take turns, each taking a run of ranks for as long as it has room. */
static void distribute(Arena *arena, const Distribution *distribution, const Step *step, Brief *brief)
{
    uint32_t run = distribution->across_nodes == BLOCK ? MAX_NODE_TASKS : MAX(distribution->plane_size, 1);
    uint32_t most = 0;
    for (size_t node = 0; node < step->n_shares; node++)
        most = MAX(most, step->shares[node]->tasks);
    for (uint64_t dealt = 0; dealt < most; dealt += run)
        for (uint32_t node = 0; node < step->n_shares; node++)
            for (uint64_t i = dealt; i < MIN(dealt + run, step->shares[node]->tasks); i++)
                ADD(arena, brief, rank_nodes, node);
}

static Binding *binding_for(Arena *arena, const StepOrder *order, const Watching *watching)
{
    const Wishes *wishes = &order->wishes;
    const BindRule *cpus = &wishes->step.cpu_bind, *gpus = &wishes->gpu_bind;
    Binding *binding = NEW(arena, binding);
    binding->cpu_rule = cpus->rule;
    binding->cpu_lists = cpus->lists.items;
    binding->n_cpu_lists = cpus->lists.count;
    binding->gpu_lists = gpus->lists.items;
    binding->n_gpu_lists = gpus->lists.count;
    uint32_t per_task = watching->step->gpus_per_task;
    binding->gpu_rule = gpus->text              ? gpus->rule
                        : wishes->tasks_per_gpu ? GPU_RULE__TASKS_PER_GPU
                        : per_task              ? GPU_RULE__GPUS_PER_TASK
                                                : GPU_RULE__GPUS_ALL;
    binding->gpu_count = gpus->text ? gpus->count : wishes->tasks_per_gpu ?: per_task;
    binding->exact = wishes->step.exact || (wishes->exclusive && order->is_in_job);
    binding->one_thread = wishes_one_thread(wishes);
    binding->across_sockets = wishes->distribution.across_sockets;
    binding->verbose = cpus->verbose || gpus->verbose;
    return binding;
}

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

/* A file for each task or node is opened there, and any other here. */
static bool route_stream(Arena *arena, const Watching *watching, const char *wish, int flags, char **pattern,
                         int *descriptor, Error *error)
{
    if (!wish || equal(wish, "all"))
        return true;
    if (pattern_is_for_tasks(wish) || equal(wish, "none")) {
        *pattern = equal(wish, "none") ? "/dev/null" : (char *)wish;
        return true;
    }
    const char *name = pattern_expand(arena, wish, &(TaskView){.job = watching->job, .step = watching->step});
    *descriptor = open_stream(path_from(arena, watching->brief->program->directory, name), flags, error);
    return *descriptor >= 0;
}

static bool route_streams(Arena *arena, const Wishes *wishes, Watching *watching, Error *error)
{
    Brief *brief = watching->brief;
    Program *program = brief->program;
    program->append |= watching->job->restarts > 0;
    program->input = program->output = program->error = "";
    watching->input = STDIN_FILENO;
    watching->output = STDOUT_FILENO;
    watching->errors = STDERR_FILENO;
    const char *input = wishes->input;
    uint32_t rank = 0;
    if (input && is_number(input) && !parse_count(input, 0, (uint32_t)brief->n_rank_nodes - 1, &rank, error))
        return fail_within(error, "%s", "--input names no task of the step");
    if (is_number(wishes->output ?: "") || is_number(wishes->error ?: ""))
        return fail(error, "showing one task's output is not supported; for a file with a number as its "
                           "name, write ./NUMBER");
    int flags = O_WRONLY | O_CREAT | O_APPEND | (program->append ? 0 : O_TRUNC);
    if (!route_stream(arena, watching, input && is_number(input) ? NULL : input, O_RDONLY, &program->input,
                      &watching->input, error) ||
        !route_stream(arena, watching, wishes->output, flags, &program->output, &watching->output, error) ||
        !route_stream(arena, watching, wishes->error ?: wishes->output, flags, &program->error,
                      &watching->errors, error))
        return false;
    brief->input_rank = brief->terminal             ? 0
                        : *program->input           ? NO_RANK
                        : input && is_number(input) ? (int32_t)rank
                                                    : EVERY_RANK;
    return true;
}

static void echo_options(Arena *arena, const StepOrder *order, const Watching *watching)
{
    const Wishes *wishes = &order->wishes;
    Program *program = watching->brief->program;
    const Window *window = watching->brief->terminal;
    const char *host = or_else(tcp_host_of(arena, order->address), program->submit_host),
               *port = strrchr(order->address, ':') + 1;
    const Setting echoes[] = {
        {"SLURM_DISTRIBUTION",
         wishes->distribution.across_nodes == ARBITRARY ? NULL : or_else(wishes->distribution.text, "block")},
        {"SLURM_CPUS_PER_TASK",
         wishes->cpus_per_task && !order->is_launcher ? format(arena, "%u", wishes->cpus_per_task) : NULL},
        {"SLURM_NTASKS_PER_NODE",
         wishes->tasks_per_node && !order->is_launcher ? format(arena, "%u", wishes->tasks_per_node) : NULL},
        {"SLURM_MPI_TYPE", wishes->step.mpi && !equal(wishes->step.mpi, "none") ? wishes->step.mpi : NULL},
        {"SLURM_UMASK", format(arena, "%04o", program->umask)},
        {"SLURM_LAUNCH_NODE_IPADDR", host},
        {"SLURM_SRUN_COMM_HOST", host},
        {"SLURM_SRUN_COMM_PORT", port},
        {"SLURM_STEP_LAUNCHER_PORT", port},
        {"SLURM_PTY_WIN_ROW", window ? format(arena, "%u", window->rows) : NULL},
        {"SLURM_PTY_WIN_COL", window ? format(arena, "%u", window->columns) : NULL},
    };
    for (size_t i = 0; i < LENGTH(echoes); i++)
        if (echoes[i].value)
            ADD(arena, program, variables, format(arena, "%s=%s", echoes[i].name, echoes[i].value));
}

bool step_brief(Arena *arena, const StepOrder *order, Watching *watching, Error *error)
{
    const Wishes *wishes = &order->wishes;
    const Step *step = watching->step;
    Brief *brief = watching->brief = NEW(arena, brief);
    brief->program = message_copy(arena, &order->program->base);
    if (wishes->distribution.across_nodes == ARBITRARY)
        brief_list_ranks(arena, watching, wishes->required_nodes.in_order);
    else
        distribute(arena, &wishes->distribution, step, brief);
    if (!wishes->step.multi_prog) {
        ADD(arena, brief, commands, NEW(arena, command_line));
        brief->commands[0]->words = order->command.items;
        brief->commands[0]->n_words = order->command.count;
    }
    Environment environment;
    if (!exported_environment(arena, wishes, false, &environment, error))
        return false;
    brief->environment = environment_pack(&environment);
    brief->binding = binding_for(arena, order, watching);
    brief->terminal = wishes->step.pty ? terminal_window(arena) : NULL;
    if (wishes->step.pty && !brief->terminal)
        say("warning: the input is not a terminal, so --pty is disregarded");
    brief->label = wishes->step.label && !brief->terminal;
    brief->unbuffered = wishes->step.unbuffered;
    brief_offer_mpi(arena, watching, wishes->step.mpi);
    echo_options(arena, order, watching);

    watching->kill_on_bad_exit = wishes->step.kill_on_bad_exit;
    watching->stop_at_first_interrupt = wishes->step.stop_at_first_interrupt;
    watching->wait_after_first = SECONDS(wishes->step.wait_s);
    watching->time_limit = SECONDS(step->time_limit_s);
    return (!wishes->step.multi_prog || multi_prog_assign(arena, &order->programs, brief, error)) &&
           route_streams(arena, wishes, watching, error);
}
