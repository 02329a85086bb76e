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
} Seating;

static const Part *job_part(const Seating *seating)
{
    return seating->job->record->request->parts[0];
}

static uint32_t cpus_for(const Seating *seating, const Berth *berth, Load load)
{
    const Cpus *cpus = &berth->space.cpus;
    if (seating->shares_cpus || seating->request->whole)
        return seating->shares_cpus ? 0 : (uint32_t)cpus->count;
    Demand counted = seating->demand;
    counted.overcommit = false;
    uint64_t threads =
        counted.one_thread_per_core ? cpus->count / MAX(bitset_count(&berth->space.room.cores), 1) : 1;
    return (uint32_t)MIN(load_cpus(&counted, load) * threads, UINT32_MAX);
}

static Shortage shortage_at(const Seating *seating, const Berth *berth, Load load)
{
    Shortage shortage =
        fit_shortage(&seating->demand, &berth->space.holding->node->hardware, &berth->space.room, load);
    uint32_t cpus = cpus_for(seating, berth, load);
    if (shortage.lack == SHORT_OF_ITEMS)
        return shortage;
    if (cpus > berth->space.free_cpus)
        return (Shortage){SHORT_OF_CPUS, NULL, cpus, berth->space.free_cpus};
    uint64_t memory_mib = load_memory(&seating->demand, &berth->space.holding->node->hardware, load);
    bool short_of_memory = memory_mib > berth->space.room.memory_mib;
    return (Shortage){short_of_memory ? SHORT_OF_MEMORY : SHORT_OF_NOTHING, NULL, memory_mib,
                      berth->space.room.memory_mib};
}

/* The largest value, up to `limit`, of `*amount` in `load` that fits; 0 if none does. */
static uint32_t most_at(const Seating *seating, const Berth *berth, Load *load, uint32_t *amount,
                        uint32_t limit)
{
    uint32_t low = 0;
    for (uint32_t high = limit; low < high;) {
        *amount = high - (high - low) / 2;
        if (shortage_at(seating, berth, *load).lack == SHORT_OF_NOTHING)
            low = *amount;
        else
            high = *amount - 1;
    }
    return low;
}

static uint32_t most_tasks_at(const Seating *seating, const Berth *berth, uint32_t job_items)
{
    Load load = {0, job_items};
    uint32_t most =
        most_at(seating, berth, &load, &load.tasks, berth->fixed_tasks ?: seating->most_tasks_per_node);
    return most < berth->fixed_tasks ? 0 : most;
}

static uint32_t job_items(const Seating *seating)
{
    return seating->demand.job_need ? seating->demand.job_need->count : 0;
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
static bool deal_tasks(Seating *seating, uint32_t *given, const uint32_t *most)
{
    uint32_t *usual = arena_allocate(seating->arena, seating->used * sizeof *usual);
    uint64_t job_tasks = 0;
    for (size_t i = 0; i < seating->used; i++)
        job_tasks += seating->berths[i].space.holding->share->tasks;
    for (size_t i = 0; i < seating->used; i++) {
        uint64_t in_proportion =
            seating->berths[i].space.holding->share->tasks * MAX(seating->tasks / MAX(job_tasks, 1), 1);
        usual[i] = (uint32_t)MAX(MIN(in_proportion, most[i]), given[i]);
    }
    return deal(given, usual, seating->used, seating->tasks, false) ||
           deal(given, most, seating->used, seating->tasks, false);
}

static bool divide(Seating *seating)
{
    uint32_t *given = arena_allocate(seating->arena, seating->used * sizeof *given);
    uint32_t *most = arena_allocate(seating->arena, seating->used * sizeof *most);
    for (size_t i = 0; i < seating->used; i++) {
        given[i] = job_items(seating) > 0;
        most[i] = seating->berths[i].most.job_items;
    }
    if (!deal(given, most, seating->used, job_items(seating), false))
        return false;
    for (size_t i = 0; i < seating->used; i++) {
        seating->berths[i].load.job_items = given[i];
        most[i] = most_tasks_at(seating, &seating->berths[i], given[i]);
        given[i] = seating->berths[i].fixed_tasks ?: 1;
        if (!most[i])
            return false;
    }
    if (seating->tasks && !deal_tasks(seating, given, most))
        return false;
    for (size_t i = 0; i < seating->used; i++)
        seating->berths[i].load.tasks = given[i];
    return true;
}

/* Moves the chosen berths to the front, with their loads. As many nodes as may be are used. */
static bool arrange(Seating *seating)
{
    size_t usable = 0;
    for (Berth *berth = seating->berths; berth < seating->berths + seating->count; berth++) {
        Load least = {berth->fixed_tasks ?: 1, 0};
        berth->most.tasks = most_tasks_at(seating, berth, job_items(seating) > 0);
        berth->most.job_items =
            berth->most.tasks ? most_at(seating, berth, &least, &least.job_items, job_items(seating)) : 0;
        if (berth->pinned && !berth->most.tasks)
            return false;
        usable += berth->most.tasks > 0;
    }
    seating->used = MIN(usable, seating->most_nodes);
    if (!seating->used || seating->used < seating->fewest_nodes)
        return false;
    const Load enough[] = {{(uint32_t)divide_up(seating->tasks ?: 1, seating->used),
                            (uint32_t)divide_up(job_items(seating), seating->used)},
                           {UINT32_MAX, UINT32_MAX}};
    for (size_t i = 0; i < LENGTH(enough); i++) {
        for (Berth *berth = seating->berths; berth < seating->berths + seating->count; berth++)
            berth->load = (Load){MIN(berth->most.tasks, enough[i].tasks),
                                 MIN(berth->most.job_items, enough[i].job_items)};
        qsort(seating->berths, seating->count, sizeof(Berth), by_suitability);
        qsort(seating->berths, seating->used, sizeof(Berth), by_share);
        if (divide(seating))
            return true;
    }
    return false;
}

/* What an even part of the step lacks, on the node where it lacks least. */
static const char *explain(const Seating *seating, bool now)
{
    size_t nodes = MIN(seating->count, seating->most_nodes);
    const Berth *worst = NULL;
    Shortage closest = {0};
    for (const Berth *berth = seating->berths; berth < seating->berths + seating->count; berth++) {
        Load even = {berth->fixed_tasks ?: (uint32_t)divide_up(seating->tasks, nodes),
                     (uint32_t)divide_up(job_items(seating), nodes)};
        Shortage shortage = shortage_at(seating, berth, even);
        if (shortage.lack != SHORT_OF_NOTHING &&
            (!worst || (!worst->pinned && (berth->pinned || shortage.available > closest.available)))) {
            worst = berth;
            closest = shortage;
        }
    }
    if (!worst)
        return format(seating->arena, "asks for %u tasks, at most %u a node, on %zu node%s", seating->tasks,
                      seating->most_tasks_per_node, nodes, plural(nodes));
    return format(seating->arena, "%s (in the job, on %s)", shortage_describe(seating->arena, closest, now),
                  worst->space.holding->node->name);
}

static Berth *find_berth(const Seating *seating, const char *node)
{
    for (size_t i = 0; i < seating->count; i++)
        if (equal(seating->berths[i].space.holding->node->name, node))
            return &seating->berths[i];
    return NULL;
}

static bool choose_nodes(Seating *seating, Error *error)
{
    const Job *job = seating->job->record;
    const StepRequest *request = seating->request;
    Strings named = request->n_hosts ? STRINGS_OF(request, hosts) : seating->demand.required_nodes;
    for (uint32_t i = request->skipped_nodes; i < job->n_shares; i++)
        if (!hostlist_has(seating->demand.excluded_nodes, job->shares[i]->node) &&
            constraint_allows(&seating->demand.constraint, seating->job->holdings[i].node->hardware.features))
            APPEND(seating->arena, seating->berths, seating->count,
                   (Berth){.space = step_room_of(seating->arena, seating->job, i)});
    uint32_t pinned = 0;
    Berth *berth = NULL;
    for (size_t i = 0; i < named.count; i++) {
        berth = i && equal(named.items[i], named.items[i - 1]) ? berth : find_berth(seating, named.items[i]);
        if (!berth)
            return refuse(error, REFUSAL__NEVER_FITS, "%s is not one of the job's nodes", named.items[i]);
        pinned += !berth->pinned;
        berth->pinned = true;
        berth->fixed_tasks += request->n_hosts > 0;
    }

    const Part *part = request->part;
    seating->tasks = request->n_hosts ? 0 : part->tasks;
    seating->most_tasks_per_node = part->tasks_per_node ?: MAX_NODE_TASKS;
    seating->most_nodes = (uint32_t)((request->n_hosts ? 0 : part->max_nodes) ?: pinned ?: seating->count);
    seating->most_nodes =
        MIN(seating->most_nodes, MIN(seating->tasks ?: UINT32_MAX, job_items(seating) ?: UINT32_MAX));
    seating->fewest_nodes = MAX(pinned, request->n_hosts ? 1 : part->min_nodes ?: seating->tasks ? 1 : seating->most_nodes);
    if (request->skipped_nodes && !pinned)
        seating->count = MIN(seating->count, seating->most_nodes);
    for (size_t i = 0; !seating->tasks && !request->n_hosts && i < seating->count; i++)
        seating->berths[i].fixed_tasks =
            part->tasks_per_node ?: seating->berths[i].space.holding->share->tasks;
    return (seating->count && seating->fewest_nodes <= seating->count) ||
           refuse(error, REFUSAL__NEVER_FITS, "asks for %u node%s; the job has %zu that it may use",
                  MAX(seating->fewest_nodes, 1), plural(MAX(seating->fewest_nodes, 1)), seating->count);
}

/* A step takes over the job's CPUs for each task; and with `gpus`, its GPUs for each task. */
static Part *inherit(const Seating *seating, bool gpus)
{
    const Job *job = seating->job->record;
    Part *part = message_copy(seating->arena, &seating->request->part->base);
    const Amount *cpus = part_scoped_amount(job_part(seating), RESOURCE_CPU, SCOPE__PER_TASK);
    if (!part_amount(part, RESOURCE_CPU) && cpus)
        ADD(seating->arena, part, amounts, (Amount *)cpus);
    if (!part_amount(part, RESOURCE_CPU) && part_amount(job_part(seating), RESOURCE_CPU) && !part->tasks &&
        !part->tasks_per_node) {
        uint64_t each = UINT32_MAX;
        for (size_t i = 0; i < job->n_shares; i++)
            each = MIN(each, job->shares[i]->cpus / job->shares[i]->tasks);
        part_add_amount(seating->arena, part, RESOURCE_CPU, SCOPE__PER_TASK, each * WHOLE);
    }
    const Amount *each_task = part_scoped_amount(job_part(seating), RESOURCE_GPU, SCOPE__PER_TASK);
    if (gpus && each_task && !part_amount(part, RESOURCE_GPU))
        ADD(seating->arena, part, amounts, (Amount *)each_task);
    return part;
}

static bool read_demand(Seating *seating, const Part *part, Error *error)
{
    Demand *demand = &seating->demand;
    if (!demand_from_part(seating->arena, part, seating->job->record->owner->uid, demand, error))
        return false;
    demand_round_up(demand);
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
static const Part *admit_step(Seating *seating, Error *error)
{
    static const struct {
        bool inherits_gpus, shares_cpus;
    } readings[] = {{true, false}, {true, true}, {false, false}, {false, true}};
    for (size_t i = 0; i < LENGTH(readings); i++) {
        const Part *part = inherit(seating, readings[i].inherits_gpus && !seating->request->is_launcher);
        seating->shares_cpus = readings[i].shares_cpus || part->overcommit;
        seating->count = 0;
        if (!read_demand(seating, part, error) || !choose_nodes(seating, error))
            return NULL;
        if (arrange(seating))
            return part;
    }
    error_set(error, REFUSAL__NEVER_FITS, "%s", explain(seating, false));
    return NULL;
}

/* Returns the ids of some of them. */
static const char *subtract_other_steps(Seating *seating)
{
    Berth **by_position =
        arena_allocate(seating->arena, seating->job->record->n_shares * sizeof *by_position);
    for (size_t i = 0; i < seating->count; i++)
        by_position[seating->berths[i].space.share] = &seating->berths[i];
    Strings ids = {0};
    for (const LiveStep *other = seating->job->steps; other; other = other->next) {
        const Step *step = other->record;
        if (step->overlaps || step->id + 1 == seating->request->parent)
            continue;
        for (size_t i = 0; i < step->n_shares; i++)
            if (by_position[step->shares[i]->share])
                step_room_subtract(&by_position[step->shares[i]->share]->space, step, step->shares[i]);
        if (ids.count <= MAX_STEPS_NAMED)
            strings_add(seating->arena, &ids,
                        ids.count == MAX_STEPS_NAMED ? "..." : format(seating->arena, "%u", step->id));
    }
    return format(seating->arena, "step%s %s", plural(ids.count), strings_join(seating->arena, ids, ", "));
}

static bool record_seating(Arena *arena, const Seating *seating, Step *step, Error *error)
{
    uint64_t tasks = 0;
    for (const Berth *berth = seating->berths; berth < seating->berths + seating->used; berth++) {
        tasks += berth->load.tasks;
        if (berth->load.tasks > MAX_NODE_TASKS || tasks > MAX_STEP_TASKS)
            return fail(error, "a step can have at most %d tasks, and %d on one node", MAX_STEP_TASKS,
                        MAX_NODE_TASKS);
        StepShare *share = step_room_pick(arena, &berth->space, &seating->demand, berth->load,
                                          cpus_for(seating, berth, berth->load));
        for (uint32_t i = 0; step->sees_items && i < bitset_count(&berth->space.items); i++)
            ADD(arena, share, items, i);
        ADD(arena, step, shares, share);
    }
    return true;
}

bool step_place(Arena *arena, const LiveJob *job, const StepRequest *request, Step *step, Strings *warnings,
                Error *error)
{
    SCRATCH(scratch);
    Seating seating = {.arena = &scratch, .job = job, .request = request};
    const Part *part = admit_step(&seating, error);
    if (!part)
        return false;
    if (!request->overlap && job->steps) {
        const char *others = subtract_other_steps(&seating);
        if (!arrange(&seating))
            return refuse(error, REFUSAL__BUSY, "it %s; the rest is held by %s", explain(&seating, true),
                          others);
    }
    const Amount *each_task = part_scoped_amount(part, RESOURCE_GPU, SCOPE__PER_TASK);
    step->cpus_per_task = seating.demand.cpus_per_task;
    step->gpus_per_task = each_task ? (uint32_t)divide_up(each_task->value, WHOLE) : 0;
    step->overlaps = request->overlap;
    step->sees_items = !seating.demand.need_count && !part_amount(part, RESOURCE_GPU);
    if (seating.shares_cpus && !part->overcommit && !job_part(&seating)->overcommit)
        strings_add(arena, warnings,
                    "the step asks for more CPUs than the job holds, so its tasks share them");
    return record_seating(arena, &seating, step, error);
}
