#include "core/demand.h"

#include "base/bounds.h"
#include "base/hostlist.h"
#include "base/request.h"
#include "base/units.h"

#define MAX_AMOUNTS 64

static bool count_of(const Amount *amount, uint32_t *count, Error *error)
{
    if (amount->value / WHOLE > MAX_TASKS)
        return fail(error, "asks for more than %d of \"%s\"", MAX_TASKS, amount->resource);
    *count = (uint32_t)(amount->value / WHOLE);
    return true;
}

static bool bad_scope(const Amount *amount, Error *error)
{
    return fail(error, "\"%s\" cannot be asked for in that way", amount->resource);
}

static bool take_cpus(Demand *demand, const Amount *amount, Error *error)
{
    uint32_t *const counts[] = {[SCOPE__PER_NODE] = &demand->cpus_per_node,
                                [SCOPE__PER_TASK] = &demand->cpus_per_task,
                                [SCOPE__PER_GPU] = &demand->cpus_per_gpu};
    if (amount->scope >= LENGTH(counts) || !counts[amount->scope])
        return bad_scope(amount, error);
    if (amount->value % WHOLE && amount->scope != SCOPE__PER_TASK)
        return fail(error, "only a task can have a part of a CPU");
    demand->core_thousandths += (uint32_t)(amount->value % WHOLE);
    return count_of(amount, counts[amount->scope], error);
}

static bool take_part_of_item(const Amount *amount, ItemNeed *need, Error *error)
{
    if (!need->is_gpu || amount->value > WHOLE)
        return fail(error, "asks for %g of \"%s\"; a job gets whole ones, or a part of one GPU",
                    (double)amount->value / WHOLE, amount->resource);
    need->count = 1;
    need->thousandths = (uint32_t)amount->value;
    need->shards = amount->shards;
    return true;
}

static bool take_memory(Demand *demand, const Amount *amount, Error *error)
{
    if (amount->scope >= SCOPE__PER_JOB || amount->value > MAX_MEMORY_MIB)
        return bad_scope(amount, error);
    demand->memory_mib = amount->value;
    demand->memory_scope = amount->scope;
    demand->all_memory = amount->all;
    return true;
}

static bool take_items(Arena *arena, Demand *demand, const Amount *amount, Error *error)
{
    ItemNeed need = {copy_text(arena, amount->resource),
                     copy_text(arena, amount->type),
                     amount->scope,
                     .is_gpu = equal(amount->resource, RESOURCE_GPU),
                     .thousandths = WHOLE,
                     .item_memory_mib = MIN(amount->item_memory_mib, MAX_MEMORY_MIB)};
    if (!count_of(amount, &need.count, error) ||
        (amount->value % WHOLE && !take_part_of_item(amount, &need, error)))
        return false;
    if (need.scope != SCOPE__PER_NODE && need.scope != SCOPE__PER_TASK &&
        need.scope != SCOPE__ON_FIRST_NODE && (need.scope != SCOPE__PER_JOB || demand->job_need))
        return bad_scope(amount, error);
    if (!need.count)
        return true;
    if (need.scope == SCOPE__PER_JOB)
        demand->job_need = &demand->needs[demand->need_count];
    demand->has_first_node_needs |= need.scope == SCOPE__ON_FIRST_NODE;
    demand->needs[demand->need_count++] = need;
    return true;
}

static bool take_amount(Arena *arena, Demand *demand, const Amount *amount, Error *error)
{
    if (equal(amount->resource, RESOURCE_CPU))
        return take_cpus(demand, amount, error);
    if (equal(amount->resource, RESOURCE_MEMORY))
        return take_memory(demand, amount, error);
    return take_items(arena, demand, amount, error);
}

static bool take_amounts(Arena *arena, const Part *part, Demand *demand, Error *error)
{
    if (part->n_amounts > MAX_AMOUNTS)
        return fail(error, "asks for more than %d kinds of resource", MAX_AMOUNTS);
    demand->needs = arena_allocate(arena, part->n_amounts * sizeof(ItemNeed));
    for (int typed = 1; typed >= 0; typed--)
        for (size_t i = 0; i < part->n_amounts; i++)
            if ((*part->amounts[i]->type != '\0') == typed &&
                !take_amount(arena, demand, part->amounts[i], error))
                return false;
    demand->cpus_per_task = demand->cpus_per_task ?: !demand->core_thousandths;
    if (!demand->need_count && (demand->cpus_per_gpu || demand->memory_scope == SCOPE__PER_GPU))
        return fail(error, "asks for CPUs or memory for each GPU, but for no GPU");
    return true;
}

/* Each node needs a task, and one of the items that are counted over the job. */
static bool count_nodes(const Part *part, Demand *demand, Error *error)
{
    uint64_t quotas = 0;
    for (size_t i = 0; i < demand->constraint.quota_count; i++)
        quotas += demand->constraint.quotas[i].nodes;
    const struct {
        uint64_t nodes;
        const char *because;
    } floors[] =
        {
            {MAX(part->min_nodes, 1), "its node count"},
            {demand->required_nodes.count, "its list of nodes"},
            {quotas, "its constraint"},
            {divide_up(demand->tasks, demand->most_tasks), "its tasks per node"},
        },
      ceilings[] = {
          {part->max_nodes, "its node count"},
          {demand->tasks, "its task count"},
          {demand->job_need ? demand->job_need->count : 0, "its GPU count"},
      };
    size_t low = 0, high = 0;
    for (size_t i = 0; i < LENGTH(floors); i++)
        low = floors[i].nodes > floors[low].nodes ? i : low;
    for (size_t i = 0; i < LENGTH(ceilings); i++)
        high = ceilings[i].nodes && (!ceilings[high].nodes || ceilings[i].nodes < ceilings[high].nodes)
                   ? i
                   : high;
    if (ceilings[high].nodes && floors[low].nodes > ceilings[high].nodes)
        return refuse(error, REFUSAL__NEVER_FITS,
                      "by %s it needs at least %" PRIu64 " nodes, but by %s at most %" PRIu64,
                      floors[low].because, floors[low].nodes, ceilings[high].because, ceilings[high].nodes);

    demand->min_nodes = (uint32_t)MIN(floors[low].nodes, UINT32_MAX);
    demand->max_nodes = (uint32_t)ceilings[high].nodes ?: demand->min_nodes;
    demand->node_choice = part->max_nodes || part->scatter ? MOST_NODES : FEWEST_NODES;
    demand->fill_in_order =
        demand->node_choice == FEWEST_NODES && !part->min_nodes && !demand->job_need && !part->whole_nodes;
    return true;
}

static bool name_nodes(Arena *arena, const Part *part, Demand *demand, Error *error)
{
    if (!hostlist_set(arena, part->required_nodes, &demand->required_nodes, error) ||
        !hostlist_set(arena, part->excluded_nodes, &demand->excluded_nodes, error) ||
        !hostlist_set(arena, part->among_nodes, &demand->among_nodes, error))
        return refuse(error, REFUSAL__NO_SUCH_NODE, "%s", error->message);
    for (size_t i = 0; i < demand->required_nodes.count; i++)
        if (hostlist_has(demand->excluded_nodes, demand->required_nodes.items[i]))
            return refuse(error, REFUSAL__NO_SUCH_NODE, "%s is both required and excluded",
                          demand->required_nodes.items[i]);
    return true;
}

const ItemNeed *demand_split_need(const Demand *demand)
{
    for (size_t i = 0; i < demand->need_count; i++)
        if (demand->needs[i].thousandths < WHOLE)
            return &demand->needs[i];
    return NULL;
}

static bool check_splits(const Demand *demand, Error *error)
{
    const ItemNeed *split = demand_split_need(demand);
    for (size_t i = 0; split && i < demand->need_count; i++)
        if (demand->needs[i].is_gpu && &demand->needs[i] != split)
            return fail(error, "asks for a part of a GPU, and for more GPUs beside it");
    bool for_each_task = demand->core_thousandths || (split && split->scope == SCOPE__PER_TASK);
    if (for_each_task && demand->most_tasks > 1)
        return fail(
            error,
            "asks for a part of a %s for each of several tasks on a node; ask for it once, for the node",
            demand->core_thousandths ? "CPU" : "GPU");
    return true;
}

void demand_round_up(Demand *demand)
{
    demand->cpus_per_task += demand->core_thousandths > 0;
    demand->core_thousandths = 0;
    for (ItemNeed *need = demand->needs; need < demand->needs + demand->need_count; need++) {
        need->item_memory_mib = need->thousandths < WHOLE ? 0 : need->item_memory_mib;
        need->thousandths = WHOLE;
        need->shards = 0;
    }
}

bool demand_from_part(Arena *arena, const Part *part, uint32_t uid, Demand *demand, Error *error)
{
    if (part->tasks > MAX_TASKS || part->tasks_per_node > MAX_TASKS || part->max_tasks > MAX_TASKS)
        return fail(error, "asks for more than %d tasks", MAX_TASKS);
    if (part->processes_per_task > 1 &&
        (uint64_t)part->processes_per_task * (MAX(part->tasks, part->max_tasks) ?: MAX_TASKS) >
            MAX_STEP_TASKS)
        return fail(error, "asks for more than %d processes", MAX_STEP_TASKS);
    *demand = (Demand){
        .uid = uid,
        .whole_nodes = part->whole_nodes,
        .apart = part->apart,
        .one_thread_per_core = part->one_thread_per_core,
        .overcommit = part->overcommit,
        .nearness = part->nearness,
        .min_sockets = part->min_sockets,
        .min_cores_per_socket = part->min_cores_per_socket,
        .min_threads_per_core = part->min_threads_per_core,
        .tasks = part->tasks,
        .least_tasks = part->tasks ? 1 : MAX(part->tasks_per_node, 1),
        .most_tasks = part->tasks_per_node ?: MAX(part->tasks, 1),
    };
    if (!take_amounts(arena, part, demand, error) || !name_nodes(arena, part, demand, error) ||
        !constraint_parse(arena, part->constraint, &demand->constraint, error) ||
        !constraint_parse(arena, part->preference, &demand->preference, error) ||
        !count_nodes(part, demand, error))
        return false;
    if (demand->tasks && demand->max_nodes == 1)
        demand->least_tasks = demand->most_tasks = demand->tasks;
    return true;
}

bool demand_from_parts(Arena *arena, Part *const *parts, size_t count, uint32_t uid, Demand *demand,
                       Error *error)
{
    size_t named = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!demand_from_part(arena, parts[i], uid, demand, error))
            return false;
        named += demand->required_nodes.count + demand->excluded_nodes.count + demand->among_nodes.count;
        if (named > MAX_HOSTS)
            return refuse(error, REFUSAL__NO_SUCH_NODE, "its host lists have more than %d names in all",
                          MAX_HOSTS);
        if (!check_splits(demand, error))
            return false;
        if (count > 1 && (demand->core_thousandths || demand_split_need(demand)))
            return fail(error, "a request with unlike parts can have only whole GPUs and CPUs");
        demand->part = i;
        demand->shares_whole_nodes = count > 1 && demand->whole_nodes;
        demand->whole_nodes &= count == 1;
        Demand *next = i + 1 < count ? arena_allocate(arena, sizeof *next) : NULL;
        demand->next = next;
        demand = next;
    }
    return true;
}
