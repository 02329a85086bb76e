#include "core/step_placement.h"

#include <stdlib.h>

#include "base/hostlist.h"
#include "core/spread.h"
#include "core/step_room.h"

#define MAX_STEPS_NAMED 8

typedef struct {
    StepRoom space;
    uint32_t fixed_tasks; /* 0 where they are dealt */
    bool pinned;
    Load most, load;
} Berth;

typedef struct {
    Arena *arena;
    const LiveJob *job;
    const StepRequest *request;
    Demand demand;  /* it leaves CPUs to `cpus_for` */
    uint32_t tasks; /* 0 where every node's are fixed */
    uint32_t most_tasks_per_node, fewest_nodes, most_nodes;
    bool shares_cpus; /* it is too large for the job's, and books none */
    Berth *berths;
    size_t count, used;
} Plan;

static const Part *job_part(const Plan *plan)
{
    return plan->job->record->request->parts[0];
}

static uint32_t cpus_for(const Plan *plan, const Berth *berth, Load load)
{
    const Cpus *cpus = &berth->space.cpus;
    if (plan->shares_cpus || plan->request->whole)
        return plan->shares_cpus ? 0 : (uint32_t)cpus->count;
    Demand counted = plan->demand;
    counted.overcommit = false;
    uint64_t threads =
        counted.one_thread_per_core ? cpus->count / MAX(bitset_count(&berth->space.room.cores), 1) : 1;
    return (uint32_t)MIN(load_cpus(&counted, load) * threads, UINT32_MAX);
}

static Shortage shortage_at(const Plan *plan, const Berth *berth, Load load)
{
    Shortage shortage =
        fit_shortage(&plan->demand, &berth->space.holding->node->hardware, &berth->space.room, load);
    uint32_t cpus = cpus_for(plan, berth, load);
    if (shortage.lack == SHORT_OF_ITEMS)
        return shortage;
    if (cpus > berth->space.free_cpus)
        return (Shortage){SHORT_OF_CPUS, NULL, cpus, berth->space.free_cpus};
    uint64_t memory_mib = load_memory(&plan->demand, &berth->space.holding->node->hardware, load);
    bool short_of_memory = memory_mib > berth->space.room.memory_mib;
    return (Shortage){short_of_memory ? SHORT_OF_MEMORY : SHORT_OF_NOTHING, NULL, memory_mib,
                      berth->space.room.memory_mib};
}

/* The largest value, up to `limit`, of `*amount` in `load` that fits; 0 if none does. */
static uint32_t most_at(const Plan *plan, const Berth *berth, Load *load, uint32_t *amount, uint32_t limit)
{
    uint32_t low = 0;
    for (uint32_t high = limit; low < high;) {
        *amount = high - (high - low) / 2;
        if (shortage_at(plan, berth, *load).lack == SHORT_OF_NOTHING)
            low = *amount;
        else
            high = *amount - 1;
    }
    return low;
}

static uint32_t most_tasks_at(const Plan *plan, const Berth *berth, uint32_t job_items)
{
    Load load = {0, job_items};
    uint32_t most = most_at(plan, berth, &load, &load.tasks, berth->fixed_tasks ?: plan->most_tasks_per_node);
    return most < berth->fixed_tasks ? 0 : most;
}

static uint32_t job_items(const Plan *plan)
{
    return plan->demand.job_need ? plan->demand.job_need->count : 0;
}

/* The least busy first, so that one-node steps in the background land on different nodes. */
static int by_suitability(const void *first, const void *second)
{
    const Berth *a = first, *b = second;
    return COMPARE(b->pinned, a->pinned) ?: COMPARE(b->load.job_items, a->load.job_items) ?: COMPARE(b->load.tasks, a->load.tasks)
           ?: COMPARE(a->space.busy_tasks, b->space.busy_tasks) ?: COMPARE(a->space.share, b->space.share);
}

static int by_share(const void *first, const void *second)
{
    return COMPARE(((const Berth *)first)->space.share, ((const Berth *)second)->space.share);
}

/* Tasks follow the job's own layout, or a multiple of it, as far as there is room. */
static bool deal_tasks(Plan *plan, uint32_t *given, const uint32_t *most)
{
    uint32_t *usual = arena_allocate(plan->arena, plan->used * sizeof *usual);
    uint64_t job_tasks = 0;
    for (size_t i = 0; i < plan->used; i++)
        job_tasks += plan->berths[i].space.holding->share->tasks;
    for (size_t i = 0; i < plan->used; i++) {
        uint64_t in_proportion =
            plan->berths[i].space.holding->share->tasks * MAX(plan->tasks / MAX(job_tasks, 1), 1);
        usual[i] = (uint32_t)MAX(MIN(in_proportion, most[i]), given[i]);
    }
    return deal(given, usual, plan->used, plan->tasks, false) ||
           deal(given, most, plan->used, plan->tasks, false);
}

static bool divide(Plan *plan)
{
    uint32_t *given = arena_allocate(plan->arena, plan->used * sizeof *given);
    uint32_t *most = arena_allocate(plan->arena, plan->used * sizeof *most);
    for (size_t i = 0; i < plan->used; i++) {
        given[i] = job_items(plan) > 0;
        most[i] = plan->berths[i].most.job_items;
    }
    if (!deal(given, most, plan->used, job_items(plan), false))
        return false;
    for (size_t i = 0; i < plan->used; i++) {
        plan->berths[i].load.job_items = given[i];
        most[i] = most_tasks_at(plan, &plan->berths[i], given[i]);
        given[i] = plan->berths[i].fixed_tasks ?: 1;
        if (!most[i])
            return false;
    }
    if (plan->tasks && !deal_tasks(plan, given, most))
        return false;
    for (size_t i = 0; i < plan->used; i++)
        plan->berths[i].load.tasks = given[i];
    return true;
}

/* Moves the chosen berths to the front, with their loads. As many nodes as may be are used. */
static bool arrange(Plan *plan)
{
    size_t usable = 0;
    for (Berth *berth = plan->berths; berth < plan->berths + plan->count; berth++) {
        Load least = {berth->fixed_tasks ?: 1, 0};
        berth->most.tasks = most_tasks_at(plan, berth, job_items(plan) > 0);
        berth->most.job_items =
            berth->most.tasks ? most_at(plan, berth, &least, &least.job_items, job_items(plan)) : 0;
        if (berth->pinned && !berth->most.tasks)
            return false;
        usable += berth->most.tasks > 0;
    }
    plan->used = MIN(usable, plan->most_nodes);
    if (!plan->used || plan->used < plan->fewest_nodes)
        return false;
    const Load enough[] = {
        {(uint32_t)divide_up(plan->tasks ?: 1, plan->used), (uint32_t)divide_up(job_items(plan), plan->used)},
        {UINT32_MAX, UINT32_MAX}};
    for (size_t i = 0; i < LENGTH(enough); i++) {
        for (Berth *berth = plan->berths; berth < plan->berths + plan->count; berth++)
            berth->load = (Load){MIN(berth->most.tasks, enough[i].tasks),
                                 MIN(berth->most.job_items, enough[i].job_items)};
        qsort(plan->berths, plan->count, sizeof(Berth), by_suitability);
        qsort(plan->berths, plan->used, sizeof(Berth), by_share);
        if (divide(plan))
            return true;
    }
    return false;
}

/* What an even part of the step lacks, on the node where it lacks least. */
static const char *explain(const Plan *plan, bool now)
{
    size_t nodes = MIN(plan->count, plan->most_nodes);
    const Berth *worst = NULL;
    Shortage closest = {0};
    for (const Berth *berth = plan->berths; berth < plan->berths + plan->count; berth++) {
        Load even = {berth->fixed_tasks ?: (uint32_t)divide_up(plan->tasks, nodes),
                     (uint32_t)divide_up(job_items(plan), nodes)};
        Shortage shortage = shortage_at(plan, berth, even);
        if (shortage.lack != SHORT_OF_NOTHING &&
            (!worst || (!worst->pinned && (berth->pinned || shortage.available > closest.available)))) {
            worst = berth;
            closest = shortage;
        }
    }
    if (!worst)
        return format(plan->arena, "asks for %u tasks, at most %u a node, on %zu node%s", plan->tasks,
                      plan->most_tasks_per_node, nodes, plural(nodes));
    return format(plan->arena, "%s (in the job, on %s)", shortage_describe(plan->arena, closest, now),
                  worst->space.holding->node->name);
}

static Berth *find_berth(const Plan *plan, const char *node)
{
    for (size_t i = 0; i < plan->count; i++)
        if (equal(plan->berths[i].space.holding->node->name, node))
            return &plan->berths[i];
    return NULL;
}

static bool choose_nodes(Plan *plan, Error *error)
{
    const Job *job = plan->job->record;
    const StepRequest *request = plan->request;
    Strings named = request->n_hosts ? STRINGS_OF(request, hosts) : plan->demand.required_nodes;
    for (uint32_t i = request->skipped_nodes; i < job->n_shares; i++)
        if (!hostlist_has(plan->demand.excluded_nodes, job->shares[i]->node) &&
            constraint_allows(&plan->demand.constraint, plan->job->holdings[i].node->hardware.features))
            APPEND(plan->arena, plan->berths, plan->count,
                   (Berth){.space = step_room_of(plan->arena, plan->job, i)});
    uint32_t pinned = 0;
    Berth *berth = NULL;
    for (size_t i = 0; i < named.count; i++) {
        berth = i && equal(named.items[i], named.items[i - 1]) ? berth : find_berth(plan, named.items[i]);
        if (!berth)
            return refuse(error, REFUSAL__NEVER_FITS, "%s is not one of the job's nodes", named.items[i]);
        pinned += !berth->pinned;
        berth->pinned = true;
        berth->fixed_tasks += request->n_hosts > 0;
    }

    const Part *part = request->part;
    plan->tasks = request->n_hosts ? 0 : part->tasks;
    plan->most_tasks_per_node = part->tasks_per_node ?: MAX_NODE_TASKS;
    plan->most_nodes = (uint32_t)((request->n_hosts ? 0 : part->max_nodes) ?: pinned ?: plan->count);
    plan->most_nodes = MIN(plan->most_nodes, MIN(plan->tasks ?: UINT32_MAX, job_items(plan) ?: UINT32_MAX));
    plan->fewest_nodes = MAX(pinned, request->n_hosts ? 1 : part->min_nodes ?: plan->tasks ? 1 : plan->most_nodes);
    if (request->skipped_nodes && !pinned)
        plan->count = MIN(plan->count, plan->most_nodes);
    for (size_t i = 0; !plan->tasks && !request->n_hosts && i < plan->count; i++)
        plan->berths[i].fixed_tasks = part->tasks_per_node ?: plan->berths[i].space.holding->share->tasks;
    return (plan->count && plan->fewest_nodes <= plan->count) ||
           refuse(error, REFUSAL__NEVER_FITS, "asks for %u node%s; the job has %zu that it may use",
                  MAX(plan->fewest_nodes, 1), plural(MAX(plan->fewest_nodes, 1)), plan->count);
}

/* A step takes over the job's CPUs for each task; and with `gpus`, its GPUs for each task. */
static Part *inherit(const Plan *plan, bool gpus)
{
    const Job *job = plan->job->record;
    Part *part = message_copy(plan->arena, &plan->request->part->base);
    const Amount *cpus = part_scoped_amount(job_part(plan), RESOURCE_CPU, SCOPE__PER_TASK);
    if (!part_amount(part, RESOURCE_CPU) && cpus)
        ADD(plan->arena, part, amounts, (Amount *)cpus);
    if (!part_amount(part, RESOURCE_CPU) && part_amount(job_part(plan), RESOURCE_CPU) && !part->tasks &&
        !part->tasks_per_node) {
        uint64_t each = UINT32_MAX;
        for (size_t i = 0; i < job->n_shares; i++)
            each = MIN(each, job->shares[i]->cpus / job->shares[i]->tasks);
        part_add_amount(plan->arena, part, RESOURCE_CPU, SCOPE__PER_TASK, each * WHOLE);
    }
    const Amount *each_task = part_scoped_amount(job_part(plan), RESOURCE_GPU, SCOPE__PER_TASK);
    if (gpus && each_task && !part_amount(part, RESOURCE_GPU))
        ADD(plan->arena, part, amounts, (Amount *)each_task);
    return part;
}

static bool read_demand(Plan *plan, const Part *part, Error *error)
{
    Demand *demand = &plan->demand;
    if (!demand_from_part(plan->arena, part, plan->job->record->owner->uid, demand, error))
        return false;
    demand->overcommit = true;
    demand->whole_nodes = demand->all_memory = false;
    demand->nearness = NEARNESS__IGNORED;
    if (demand->memory_scope == SCOPE__PER_CPU) {
        demand->memory_scope = SCOPE__PER_TASK;
        demand->memory_mib = MIN(demand->memory_mib * demand->cpus_per_task, MAX_MEMORY_MIB);
    }
    return true;
}

/* Finds the reading of the request under which it fits the idle job, and returns that. */
static const Part *admit_step(Plan *plan, Error *error)
{
    static const struct {
        bool inherits_gpus, shares_cpus;
    } readings[] = {{true, false}, {true, true}, {false, false}, {false, true}};
    for (size_t i = 0; i < LENGTH(readings); i++) {
        const Part *part = inherit(plan, readings[i].inherits_gpus && !plan->request->is_launcher);
        plan->shares_cpus = readings[i].shares_cpus || part->overcommit;
        plan->count = 0;
        if (!read_demand(plan, part, error) || !choose_nodes(plan, error))
            return NULL;
        if (arrange(plan))
            return part;
    }
    error_set(error, REFUSAL__NEVER_FITS, "%s", explain(plan, false));
    return NULL;
}

/* Returns the ids of some of them. */
static const char *subtract_other_steps(Plan *plan)
{
    Berth **by_position = arena_allocate(plan->arena, plan->job->record->n_shares * sizeof *by_position);
    for (size_t i = 0; i < plan->count; i++)
        by_position[plan->berths[i].space.share] = &plan->berths[i];
    Strings ids = {0};
    for (const LiveStep *other = plan->job->steps; other; other = other->next) {
        const Step *step = other->record;
        if (step->overlaps || step->id + 1 == plan->request->parent)
            continue;
        for (size_t i = 0; i < step->n_shares; i++)
            if (by_position[step->shares[i]->share])
                step_room_subtract(&by_position[step->shares[i]->share]->space, step, step->shares[i]);
        if (ids.count <= MAX_STEPS_NAMED)
            strings_add(plan->arena, &ids,
                        ids.count == MAX_STEPS_NAMED ? "..." : format(plan->arena, "%u", step->id));
    }
    return format(plan->arena, "step%s %s", plural(ids.count), strings_join(plan->arena, ids, ", "));
}

static bool record_plan(Arena *arena, const Plan *plan, Step *step, Error *error)
{
    uint64_t tasks = 0;
    for (const Berth *berth = plan->berths; berth < plan->berths + plan->used; berth++) {
        tasks += berth->load.tasks;
        if (berth->load.tasks > MAX_NODE_TASKS || tasks > MAX_STEP_TASKS)
            return fail(error, "a step can have at most %d tasks, and %d on one node", MAX_STEP_TASKS,
                        MAX_NODE_TASKS);
        StepShare *share = step_room_pick(arena, &berth->space, &plan->demand, berth->load,
                                          cpus_for(plan, berth, berth->load));
        for (uint32_t i = 0; step->sees_items && i < bitset_count(&berth->space.holding->held.items); i++)
            ADD(arena, share, items, i);
        ADD(arena, step, shares, share);
    }
    return true;
}

bool step_place(Arena *arena, const LiveJob *job, const StepRequest *request, Step *step, Strings *warnings,
                Error *error)
{
    SCRATCH(scratch);
    Plan plan = {.arena = &scratch, .job = job, .request = request};
    const Part *part = admit_step(&plan, error);
    if (!part)
        return false;
    if (!request->overlap && job->steps) {
        const char *others = subtract_other_steps(&plan);
        if (!arrange(&plan))
            return refuse(error, REFUSAL__BUSY, "it %s; the rest is held by %s", explain(&plan, true),
                          others);
    }
    const Amount *each_task = part_scoped_amount(part, RESOURCE_GPU, SCOPE__PER_TASK);
    step->cpus_per_task = plan.demand.cpus_per_task;
    step->gpus_per_task = each_task ? (uint32_t)(each_task->value / WHOLE) : 0;
    step->overlaps = request->overlap;
    step->sees_items = !plan.demand.need_count && !part_amount(part, RESOURCE_GPU);
    if (plan.shares_cpus && !part->overcommit && !job_part(&plan)->overcommit)
        strings_add(arena, warnings,
                    "the step asks for more CPUs than the job holds, so its tasks share them");
    return record_plan(arena, &plan, step, error);
}
