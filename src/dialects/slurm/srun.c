/* srun: runs a step, in the job that it is in or in one of its own. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hostlist.h"
#include "base/processes.h"
#include "base/request.h"
#include "base/system.h"
#include "client/attendance.h"
#include "client/submission.h"
#include "dialects/slurm/interactive.h"
#include "dialects/slurm/proposal.h"
#include "dialects/slurm/step_brief.h"
#include "dialects/slurm/values.h"

#define USAGE "srun [OPTION]... COMMAND [ARGUMENT]..."

/* The step before may have ended a moment ago, with the news still on its way. */
#define SILENT_WAIT 500

/* mpiexec starts one of these on each node. They start the ranks, which need all that the job has there. */
static const char *const launcher_daemons[] = {"orted", "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy"};

static const char *enclosing_job(void)
{
    return or_else(getenv("SLURM_JOB_ID"), or_else(getenv("SLURM_JOBID"), NULL));
}

static bool read_arbitrary_layout(Arena *arena, Wishes *wishes, Error *error)
{
    const char *file = getenv("SLURM_HOSTFILE");
    if (!wishes->required_nodes.set && file && !set_host_file(arena, &wishes->required_nodes, file, error))
        return false;
    Strings *hosts = &wishes->required_nodes.in_order;
    if (!hosts->count || wishes->tasks > hosts->count)
        return fail(error, "--distribution=arbitrary needs a node for each task, from --nodelist or the file "
                           "in SLURM_HOSTFILE");
    hosts->count = wishes->tasks ?: hosts->count;

    /* A job of its own must have room for the most that any node is to run. */
    Strings sorted = {arena_copy(arena, hosts->items, hosts->count * sizeof(char *)), hosts->count};
    hostlist_sort(&sorted);
    uint32_t *counts = arena_allocate(arena, sorted.count * sizeof *counts);
    wishes->tasks = wishes->tasks_per_node = 0;
    for (size_t i = 0; i < hosts->count; i++) {
        uint32_t count = ++counts[hostlist_position(sorted, hosts->items[i])];
        wishes->tasks_per_node = MAX(wishes->tasks_per_node, count);
    }
    wishes->nodes = (Span){0};
    wishes->required_nodes.set = hostlist_format(arena, sorted);
    return true;
}

static bool interpret(Arena *arena, StepOrder *order, Error *error)
{
    Wishes *wishes = &order->wishes;
    if (wishes->only_test)
        return true;
    if (!order->command.count)
        return fail(error, "No command given to execute.");
    if (!check_one_shape(order->command, error))
        return false;
    if (!wishes->step.job && enclosing_job() && !set_job_id(arena, &wishes->step.job, enclosing_job(), error))
        return fail_within(error, "%s", "SLURM_JOB_ID");
    order->is_in_job = wishes->step.job != 0;
    const Request *terms = &wishes->terms;
    if (order->is_in_job &&
        (terms->n_dependencies || terms->begin_time || wishes->hold || terms->n_licences || wishes->notice))
        strings_add(
            arena, &order->warnings,
            "--dependency, --begin, --hold, --licenses and --signal are for jobs, and this is a step");
    if (wishes->step.multi_prog &&
        !multi_prog_read(arena, order->command.items[0],
                         (Strings){order->command.items + 1, order->command.count - 1}, &order->programs,
                         error))
        return false;
    if (!wishes->tasks && !wishes->tasks_per_node)
        wishes->tasks = order->programs.tasks;

    for (size_t i = 0; i < LENGTH(launcher_daemons); i++) {
        if (!order->is_in_job || !equal(basename(order->command.items[0]), launcher_daemons[i]))
            continue;
        wishes->step = (StepWishes){.job = wishes->step.job,
                                    .mpi = "none",
                                    .overlap = true,
                                    .kill_on_bad_exit = wishes->step.kill_on_bad_exit,
                                    .cpu_bind = {.rule = CPU_RULE__CPUS_UNBOUND}};
        wishes->gpu_bind = (BindRule){.text = "none"};
        wishes->cpus_per_task = 1;
        order->is_launcher = true;
    }
    return wishes->distribution.across_nodes != ARBITRARY || read_arbitrary_layout(arena, wishes, error);
}

/* A step in a job of its own is that whole job. In another's, amounts for each GPU need GPUs to be named. */
static Part *step_part(Arena *arena, const StepOrder *order, Part *asked)
{
    Part *part = order->is_in_job ? asked : NEW(arena, part);
    part->one_thread_per_core = asked->one_thread_per_core;
    size_t kept = 0;
    for (size_t i = 0; i < part->n_amounts; i++)
        if (part->amounts[i]->scope != SCOPE__PER_GPU || part_amount(part, RESOURCE_GPU))
            part->amounts[kept++] = part->amounts[i];
    part->n_amounts = kept;
    return part;
}

static StepRequest *make_step_request(Arena *arena, const StepOrder *order, Part *asked, const Job *job)
{
    const Wishes *wishes = &order->wishes;
    StepRequest *request = NEW(arena, step_request);
    request->job = job->id;
    request->token = unique_token(arena);
    request->name = (char *)or_else(wishes->terms.name, basename(order->command.items[0]));
    request->part = step_part(arena, order, asked);
    if (wishes->distribution.across_nodes == ARBITRARY) {
        request->hosts = wishes->required_nodes.in_order.items;
        request->n_hosts = wishes->required_nodes.in_order.count;
    }
    request->skipped_nodes = wishes->step.skipped_nodes;
    request->overlap = wishes->step.overlap;
    request->whole = wishes->step.whole;
    request->is_launcher = order->is_launcher;
    if (order->is_in_job && wishes->terms.time_limit_s != LONGEST_ALLOWED)
        request->time_limit_s = wishes->terms.time_limit_s;
    const char *parent = getenv("SLURM_STEP_ID");
    if (parent && enclosing_job() && strtoull(enclosing_job(), NULL, 10) == job->id)
        request->parent = (uint32_t)strtoul(parent, NULL, 10) + 1;
    return request;
}

static const Reply *obtain_step(Arena *arena, const Wishes *wishes, StepRequest *request, Error *error)
{
    Route route = route_to(arena, NULL);
    route.patience = NEVER;
    const Reply *reply = call_via(arena, route, CALL(START_STEP, .start_step = request), error);
    if (reply || error->kind != REFUSAL__BUSY)
        return reply;
    request->patient = true;
    const Errand *started = errand_start(CALL(START_STEP, .start_step = request));
    if (errand_await(started, SILENT_WAIT))
        return errand_reply(started, error);
    if (!wishes->quiet)
        say("Job %" PRIu64 " step creation temporarily disabled, waiting: %s", request->job, error->message);
    if (!errand_await(started, immediate_patience(wishes)))
        return fail_null(error, "Requested nodes are busy");
    reply = errand_reply(started, error);
    if (reply && !wishes->quiet)
        say("Step created for job %" PRIu64, request->job);
    return reply;
}

static void inherit_binding(Wishes *wishes, const Job *job)
{
    const Program *program = job->request->program;
    for (size_t i = 0; !wishes->tasks_per_gpu && i < program->n_variables; i++) {
        const char *count = after_prefix(program->variables[i], "SLURM_NTASKS_PER_GPU=");
        wishes->tasks_per_gpu = count ? (uint32_t)strtoul(count, NULL, 10) : 0;
    }
}

static bool run_step(Arena *arena, StepOrder *order, Part *asked, const Reply *about_job, Console **console,
                     Ending *ending, Error *error)
{
    const Job *job = about_job->jobs[0]->job;
    StepRequest *request = make_step_request(arena, order, asked, job);
    *console = console_open(arena, about_job->host, &request->rendezvous, error);
    if (!*console)
        return false;
    const Reply *reply = obtain_step(arena, &order->wishes, request, error);
    if (!reply || !reply->step)
        return fail_within(error, "Unable to create step for job %" PRIu64, job->id);
    say_warnings(STRINGS_OF(reply, warnings));
    if (!job->run || !same_run(job->run, reply->step->run)) { /* it has started only since */
        if (!(about_job = await_milestone(arena, job->id, MILESTONE__AT_ONCE, error)))
            return false;
        job = about_job->jobs[0]->job;
        if (!job->run || !same_run(job->run, reply->step->run))
            return fail(error, "job %" PRIu64 " has ended", job->id);
    }
    order->address = request->rendezvous->address;
    inherit_binding(&order->wishes, job);
    Watching *watching = arena_copy(arena, &(Watching){.job = job, .step = reply->step}, sizeof(Watching));
    return step_brief(arena, order, watching, error) && console_run(*console, watching, ending, error);
}

static const Reply *find_job(Arena *arena, uint64_t id, Error *error)
{
    const Reply *reply = await_milestone(arena, id, MILESTONE__AT_ONCE, error);
    if (reply && !reply->jobs[0]->job->ending)
        return reply;
    bool is_stale = (reply || error->kind == REFUSAL__NO_SUCH_JOB) && enclosing_job();
    return fail_null(error, "Unable to confirm allocation for job %" PRIu64 ": %s%s", id,
                     reply ? "it has ended" : error->message,
                     is_stale ? "; unset SLURM_JOB_ID and SLURM_JOBID to start a new one" : "");
}

static int run(Arena *arena, StepOrder *order, Strings words, Error *error)
{
    const Wishes *wishes = &order->wishes;
    Request *request = proposal_make(arena, wishes, words, order->warnings, error);
    if (!request)
        return 1;
    if (wishes->only_test)
        return proposal_try(arena, request, error);
    order->program = request->program;
    request->name = (char *)or_else(request->name, basename(order->command.items[0]));
    Allocation own = {0};
    if (!order->is_in_job && !allocation_obtain(arena, wishes, request, false, &own, error))
        return 1;
    const Reply *about_job = own.reply ?: find_job(arena, wishes->step.job, error);
    Console *console = NULL;
    Ending ending = ENDING__INIT;
    if (!about_job || !run_step(arena, order, request->parts[0], about_job, &console, &ending, error)) {
        ending.exit_code = 1;
        ending.signal = 0;
    }
    if (own.id)
        give_job_back(own.id, &ending);
    return console && !console_close(console, error) ? 1 : exit_code_of(&ending);
}

int srun_main(Arena *arena, Strings words, Error *error)
{
    OptionTable table = srun_options(arena, enclosing_job() != NULL);
    Choices given[] = {options_from_environment(arena, table), {0}};
    StepOrder order = {0};
    if (!options_read(arena, table, words, OPTIONS_FIRST, &given[1], &order.command, error) ||
        !wishes_gather(arena, given, LENGTH(given), &order.wishes, &order.warnings, error))
        return EXIT_BAD_OPTION;
    if (answer_about(order.wishes.about, USAGE, table))
        return 0;
    if (equal(order.wishes.step.mpi ?: "", "list")) {
        puts("MPI plugin types are...\n\tnone\n\tpmi2\n\tpmix");
        return 0;
    }
    return open_standard_streams(error) && interpret(arena, &order, error) ? run(arena, &order, words, error)
                                                                           : 1;
}
