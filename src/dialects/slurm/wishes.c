#include "dialects/slurm/wishes.h"

#include "base/bounds.h"
#include "base/message.h"
#include "base/request.h"
#include "base/units.h"
#include "dialects/slurm/profile.h"
#include "dialects/slurm/values.h"

/* Options that say the same thing in different ways. One in a later layer replaces the others. */
static const char *const rivals[][3] = {
    {"mem", "mem-per-cpu", "mem-per-gpu"},
    {"gres", "gpus-per-node"},
    {"cpus-per-task", "cpus-per-gpu"},
};

/* Counting from 1; 0 for an option with no rival. */
static size_t rivalry_of(const Choice *choice)
{
    for (size_t group = 0; group < LENGTH(rivals); group++)
        for (size_t i = 0; i < LENGTH(rivals[0]) && rivals[group][i]; i++)
            if (equal(rivals[group][i], choice->option->name))
                return group + 1;
    return 0;
}

bool wishes_gather(Arena *arena, const Choices *layers, size_t layer_count, Wishes *wishes, Strings *warnings,
                   Error *error)
{
    size_t last_layer[LENGTH(rivals) + 1] = {0};
    for (size_t layer = 0; layer < layer_count; layer++)
        for (size_t i = 0; i < layers[layer].count; i++)
            last_layer[rivalry_of(&layers[layer].items[i])] = layer;
    last_layer[0] = 0;

    Choices standing = {0};
    Strings unheeded = {0};
    for (size_t layer = 0; layer < layer_count; layer++) {
        for (size_t i = 0; i < layers[layer].count; i++) {
            const Choice *choice = &layers[layer].items[i];
            if (layer >= last_layer[rivalry_of(choice)])
                APPEND(arena, standing.items, standing.count, *choice);
            if (choice->option->set == set_unheeded && !strings_contain(unheeded, choice->option->name))
                strings_add(arena, &unheeded, choice->option->name);
        }
    }
    if (unheeded.count)
        strings_add(arena, warnings,
                    format(arena, "--%s %s no effect here", strings_join(arena, unheeded, ", --"),
                           unheeded.count == 1 ? "has" : "have"));
    *wishes = (Wishes){.terms = REQUEST__INIT};
    return options_apply(arena, standing, wishes, error);
}

static uint64_t gpus_in(const Counts *counts)
{
    uint64_t total = 0;
    for (size_t i = 0; i < counts->n_amounts; i++)
        total += equal(counts->amounts[i]->resource, RESOURCE_GPU)
                     ? divide_up(counts->amounts[i]->value, WHOLE)
                     : 0;
    return total;
}

static void add_counts(Arena *arena, Part *part, const Counts *counts, Scope scope, bool gpus)
{
    for (size_t i = 0; i < counts->n_amounts; i++) {
        const Amount *amount = counts->amounts[i];
        if (equal(amount->resource, RESOURCE_GPU) != gpus)
            continue;
        ADD(arena, part, amounts, arena_copy(arena, amount, sizeof *amount));
        part->amounts[part->n_amounts - 1]->scope = scope;
    }
}

static uint32_t capped(uint64_t count)
{
    return (uint32_t)MIN(count, MAX_TASKS + 1);
}

static Counts for_sockets(Arena *arena, const Wishes *wishes)
{
    Counts counts = {.text = wishes->gpus_per_socket.text};
    for (size_t i = 0; i < wishes->gpus_per_socket.n_amounts; i++) {
        ADD(arena, &counts, amounts, message_copy(arena, &wishes->gpus_per_socket.amounts[i]->base));
        counts.amounts[i]->value *= wishes->layout.sockets;
    }
    return counts;
}

/* Counts for each node, for the job and for each task describe the same GPUs. The first that is given
 * is asked for, and the others settle the number of nodes and tasks. */
static void ask_for_gpus(Arena *arena, const Wishes *wishes, Part *part, Strings *warnings)
{
    Counts on_node = wishes->gpus_per_socket.text ? for_sockets(arena, wishes) : wishes->gpus_per_node;
    uint64_t by_gres = gpus_in(&wishes->gres), by_option = gpus_in(&on_node);
    uint64_t per_node = MAX(by_gres, by_option), total = gpus_in(&wishes->gpus),
             per_task = gpus_in(&wishes->gpus_per_task);
    if (by_gres && by_option && by_gres != by_option)
        strings_add(arena, warnings,
                    format(arena, "--gres and --gpus-per-node disagree; taking %" PRIu64 " GPUs on each node",
                           per_node));
    add_counts(arena, part, &wishes->gres, SCOPE__PER_NODE, false);

    uint64_t gpus = per_node ?: total;
    uint32_t tasks = capped(per_task ? gpus / per_task : gpus * wishes->tasks_per_gpu);
    if (!part->tasks && !part->tasks_per_node)
        *(per_node ? &part->tasks_per_node : &part->tasks) = tasks;
    if (per_node && total && !part->min_nodes)
        part->min_nodes = part->max_nodes = capped(divide_up(total, per_node));

    if (per_node || (!total && !per_task && wishes->gres.text))
        add_counts(arena, part, by_option > by_gres ? &on_node : &wishes->gres, SCOPE__PER_NODE, true);
    else if (per_task && (!total || total == per_task * part->tasks))
        add_counts(arena, part, &wishes->gpus_per_task, SCOPE__PER_TASK, true);
    else if (wishes->gpus.text)
        add_counts(arena, part, &wishes->gpus, SCOPE__PER_JOB, true);
    else if (wishes->tasks_per_gpu && part->tasks)
        part_add_amount(arena, part, RESOURCE_GPU, SCOPE__PER_JOB,
                        divide_up(part->tasks, wishes->tasks_per_gpu) * WHOLE);
    else
        add_counts(arena, part, &on_node, SCOPE__PER_NODE, true);
}

static bool ask_for_memory(Arena *arena, const Wishes *wishes, Part *part, Error *error)
{
    const struct {
        Size size;
        Scope scope;
    } ways[] = {{wishes->memory_per_node, SCOPE__PER_NODE},
                {wishes->memory_per_cpu, SCOPE__PER_CPU},
                {wishes->memory_per_gpu, SCOPE__PER_GPU}};
    for (size_t i = 0; i < LENGTH(ways); i++) {
        if (ways[i].size.given && part_amount(part, RESOURCE_MEMORY))
            return fail(error, "--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.");
        if (ways[i].size.given)
            part_add_amount(arena, part, RESOURCE_MEMORY, ways[i].scope, ways[i].size.mib)->all =
                !ways[i].size.mib;
    }
    return true;
}

bool wishes_one_thread(const Wishes *wishes)
{
    return wishes->layout.threads_per_core == 1 || (wishes->hint && !equal(wishes->hint, "multithread")) ||
           (wishes->tasks_per_core == 1 && wishes->cpus_per_task <= 1);
}

static char *text_of(const char *given)
{
    return (char *)or_else(given, "");
}

static Part *make_part(Arena *arena, const Wishes *wishes, Strings *warnings, Error *error)
{
    Part *part = NEW(arena, part);
    part->min_nodes = wishes->nodes.least;
    part->max_nodes = wishes->nodes.most;
    part->tasks = wishes->tasks;
    part->tasks_per_node = wishes->tasks_per_node;
    if (part->tasks && part->tasks < part->min_nodes) {
        strings_add(arena, warnings,
                    format(arena, "%u task%s cannot fill %u nodes; using %u", part->tasks,
                           plural(part->tasks), part->min_nodes, part->tasks));
        part->min_nodes = part->max_nodes = part->tasks;
    }
    part->constraint = text_of(wishes->constraint);
    part->preference = text_of(wishes->preference);
    part->required_nodes = text_of(wishes->required_nodes.set);
    part->excluded_nodes = text_of(wishes->excluded_nodes.set);
    part->whole_nodes = wishes->exclusive;
    part->scatter = wishes->spread;
    part->nearness = wishes->nearness;
    part->overcommit = wishes->overcommit;
    part->one_thread_per_core = wishes_one_thread(wishes);
    part->min_sockets = wishes->layout.sockets;
    part->min_cores_per_socket = wishes->layout.cores_per_socket;
    part->min_threads_per_core = wishes->layout.threads_per_core;
    if (wishes->gpus_per_socket.text && !part->min_sockets)
        return fail_null(error, "--gpus-per-socket needs --sockets-per-node");
    if (wishes->min_cpus)
        part_add_amount(arena, part, RESOURCE_CPU, SCOPE__PER_NODE, (uint64_t)wishes->min_cpus * WHOLE);
    if (wishes->cpus_per_task)
        part_add_amount(arena, part, RESOURCE_CPU, SCOPE__PER_TASK,
                        (uint64_t)wishes->cpus_per_task * WHOLE - wishes->spare_cpu_thousandths);
    if (wishes->cpus_per_gpu)
        part_add_amount(arena, part, RESOURCE_CPU, SCOPE__PER_GPU, (uint64_t)wishes->cpus_per_gpu * WHOLE);
    ask_for_gpus(arena, wishes, part, warnings);
    if (wishes->gpu_memory.mib && !part_amount(part, RESOURCE_GPU))
        part_add_amount(arena, part, RESOURCE_GPU, SCOPE__PER_NODE, 1);
    for (size_t i = 0; i < part->n_amounts; i++)
        if (equal(part->amounts[i]->resource, RESOURCE_GPU))
            part->amounts[i]->item_memory_mib = wishes->gpu_memory.mib;
    return ask_for_memory(arena, wishes, part, error) ? part : NULL;
}

static Program *make_program(Arena *arena, const Wishes *wishes)
{
    Program *program = NEW(arena, program);
    program->dialect = (char *)slurm_profile.dialect;
    program->input = text_of(wishes->input);
    program->output = text_of(wishes->output);
    program->error = text_of(wishes->error);
    program->append = wishes->append;
    program->notice = wishes->notice;
    program->label = text_of(wishes->label);
    const struct {
        const char *name, *value;
    } echoes[] = {
        {"SLURM_GPUS", wishes->gpus.text},
        {"SLURM_GPUS_PER_NODE", wishes->gpus_per_node.text},
        {"SLURM_GPUS_PER_TASK", wishes->gpus_per_task.text},
        {"SLURM_GPUS_PER_SOCKET", wishes->gpus_per_socket.text},
        {"SLURM_NTASKS_PER_CORE",
         wishes->tasks_per_core ? format(arena, "%u", wishes->tasks_per_core) : NULL},
        {"SLURM_NTASKS_PER_GPU", wishes->tasks_per_gpu ? format(arena, "%u", wishes->tasks_per_gpu) : NULL},
        {"SLURM_GPU_BIND", wishes->gpu_bind.text},
        {"SLURM_DISTRIBUTION", wishes->distribution.text},
        {"SLURM_HINT", wishes->hint},
        {"SLURM_OPEN_MODE", wishes->append ? "a" : NULL},
        {"SLURM_EXPORT_ENV", wishes->export},
    };
    for (size_t i = 0; i < LENGTH(echoes); i++)
        if (echoes[i].value)
            ADD(arena, program, variables, format(arena, "%s=%s", echoes[i].name, echoes[i].value));
    return program;
}

Request *wishes_to_request(Arena *arena, const Wishes *wishes, Strings *warnings, Error *error)
{
    Part *part = make_part(arena, wishes, warnings, error);
    if (!part)
        return NULL;
    Request *request = arena_copy(arena, &wishes->terms, sizeof *request);
    ADD(arena, request, parts, part);
    Error problem;
    if (!check_mail_addresses(request->mail_address, &problem)) {
        strings_add(arena, warnings, format(arena, "%s, so no mail will be sent", problem.message));
        request->mail_address = "";
        request->mail_events = 0;
    }
    request->hold = wishes->hold ? HOLD__BY_OWNER : HOLD__NOT_HELD;
    request->rerunnable = !wishes->no_requeue;
    request->program = make_program(arena, wishes);
    return request;
}
