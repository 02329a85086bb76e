#include "runner/binding.h"

#include "base/request.h"
#include "base/text.h"
#include "base/units.h"
#include "launch/owner.h"

typedef struct {
    Arena *arena;
    const Launch *launch;
    const Binding *rules;
    Cpus allowed;   /* to the step */
    Cpus pool;      /* from which the tasks get their own */
    uint32_t *gpus; /* the step's, as positions among the job's items */
    size_t gpu_count, task_count;
    TaskBinding *tasks;
} Binder;

static Bitset cores_next_to(const Binder *binder, const Bitset *gpus)
{
    Bitset near = {0};
    BITSET_FOREACH (position, gpus) {
        const char *ranges = binder->launch->items[binder->launch->granted[position]]->near_cores;
        Bitset cores = *ranges ? bitset_of(ranges) : bitset_below(BITSET_SIZE);
        near = bitset_union(&near, &cores);
    }
    return near;
}

/* Positions among the step's GPUs. */
static Bitset gpus_by_rule(const Binder *binder, size_t task)
{
    const Binding *rules = binder->rules;
    size_t count = MAX(rules->gpu_count, 1);
    Bitset chosen = {0};
    if (rules->gpu_rule == GPU_RULE__GPUS_LISTED && rules->n_gpu_lists)
        return bitset_of(rules->gpu_lists[task % rules->n_gpu_lists]);
    if (rules->gpu_rule == GPU_RULE__TASKS_PER_GPU)
        bitset_add(&chosen, task / count % binder->gpu_count);
    for (size_t i = 0; rules->gpu_rule == GPU_RULE__GPUS_PER_TASK && i < MIN(count, binder->gpu_count); i++)
        bitset_add(&chosen, (task * count + i) % binder->gpu_count);
    return bitset_count(&chosen) ? chosen : bitset_below(binder->gpu_count);
}

static bool give_gpus(Binder *binder, Error *error)
{
    for (size_t task = 0; binder->gpu_count && task < binder->task_count; task++) {
        Bitset chosen = gpus_by_rule(binder, task);
        BITSET_FOREACH (i, &chosen) {
            if (i >= binder->gpu_count)
                return fail(error,
                            "a task is to be bound to GPU %u, but the step has %zu here, numbered from 0", i,
                            binder->gpu_count);
            bitset_add(&binder->tasks[task].gpus, binder->gpus[i]);
        }
    }
    return true;
}

static bool has_own_gpus(const Binder *binder, const TaskBinding *task)
{
    return bitset_count(&task->gpus) < binder->gpu_count;
}

static uint32_t socket_for(const Binder *binder, size_t task)
{
    Bitset sockets = {0};
    for (size_t i = 0; i < binder->pool.count; i++)
        bitset_add(&sockets, binder->pool.items[i].socket);
    uint32_t socket = bitset_next(&sockets, 0);
    for (task %= MAX(bitset_count(&sockets), 1); task; task--)
        socket = bitset_next(&sockets, socket + 1);
    return socket;
}

static void take_cpu(Binder *binder, TaskBinding *task, size_t position, uint32_t *takers)
{
    APPEND(binder->arena, task->cpus.items, task->cpus.count, binder->pool.items[position]);
    takers[position]++;
}

/* Every task takes what it can next to its own GPUs before any takes a far CPU. */
static void give_cpus(Binder *binder, size_t each)
{
    Cpus pool = binder->pool;
    uint32_t *takers = arena_allocate(binder->arena, pool.count * sizeof *takers);
    for (size_t t = 0; t < binder->task_count; t++) {
        TaskBinding *task = &binder->tasks[t];
        Bitset near = has_own_gpus(binder, task) ? cores_next_to(binder, &task->gpus) : (Bitset){0};
        uint32_t socket =
            binder->rules->across_sockets && !has_own_gpus(binder, task) ? socket_for(binder, t) : UINT32_MAX;
        for (size_t i = 0; i < pool.count && task->cpus.count < each; i++)
            if (!takers[i] && (bitset_has(&near, pool.items[i].core) || pool.items[i].socket == socket))
                take_cpu(binder, task, i, takers);
    }
    for (TaskBinding *task = binder->tasks; task < binder->tasks + binder->task_count; task++) {
        while (task->cpus.count < each) {
            size_t least_taken = 0;
            for (size_t i = 0; i < pool.count; i++)
                least_taken = takers[i] < takers[least_taken] ? i : least_taken;
            take_cpu(binder, task, least_taken, takers);
        }
    }
}

static Bitset cores_of(Cpus cpus)
{
    Bitset cores = {0};
    for (size_t i = 0; i < cpus.count; i++)
        bitset_add(&cores, cpus.items[i].core);
    return cores;
}

static void keep_closest_gpus(const Binder *binder, TaskBinding *task)
{
    Bitset cores = cores_of(task->cpus), closest = {0};
    BITSET_FOREACH (gpu, &task->gpus) {
        Bitset alone = {0};
        bitset_add(&alone, gpu);
        Bitset near = cores_next_to(binder, &alone);
        if (bitset_overlap(&near, &cores))
            bitset_add(&closest, gpu);
    }
    task->gpus = bitset_count(&closest) ? closest : task->gpus;
}

/* The cores that a task may use, given the CPUs that are its own. */
static Bitset widen(const Binder *binder, const TaskBinding *task)
{
    Bitset own = cores_of(task->cpus), sockets = {0}, wider = {0};
    CpuRule rule = binder->rules->cpu_rule;
    if (rule == CPU_RULE__CPUS_BY_CORE)
        return own;
    if (rule != CPU_RULE__CPUS_BY_SOCKET) {
        Bitset near = cores_next_to(binder, &task->gpus);
        bool stays_near =
            rule == CPU_RULE__CPUS_AS_NEEDED && has_own_gpus(binder, task) && bitset_within(&own, &near);
        return stays_near ? near : cores_of(binder->allowed);
    }
    for (size_t i = 0; i < task->cpus.count; i++)
        bitset_add(&sockets, task->cpus.items[i].socket);
    for (size_t i = 0; i < binder->allowed.count; i++)
        if (bitset_has(&sockets, binder->allowed.items[i].socket))
            bitset_add(&wider, binder->allowed.items[i].core);
    return wider;
}

static Cpus allowed_on(const Binder *binder, Bitset cores)
{
    Cpus cpus = {0};
    for (size_t i = 0; i < binder->allowed.count; i++)
        if (bitset_has(&cores, binder->allowed.items[i].core))
            APPEND(binder->arena, cpus.items, cpus.count, binder->allowed.items[i]);
    return cpus;
}

/* The numbers are the operating system's, where the CPUs are hardware. */
static bool take_listed(const Binder *binder, const char *list, Cpus *cpus, Error *error)
{
    Cpus allowed = binder->allowed;
    bool hardware = cpus_are_hardware(allowed);
    Bitset missing = bitset_of(list);
    *cpus = (Cpus){0};
    for (size_t i = 0; i < allowed.count; i++) {
        uint32_t number = hardware ? allowed.items[i].os_cpu : allowed.items[i].id;
        if (number >= BITSET_SIZE || !bitset_has(&missing, number))
            continue;
        APPEND(binder->arena, cpus->items, cpus->count, allowed.items[i]);
        bitset_remove(&missing, number);
    }
    return (cpus->count && !bitset_count(&missing)) ||
           fail(error, "a task is to be bound to CPU %s, but the step has %s here", list,
                (hardware ? cpus_os_numbers : cpus_ids)(binder->arena, allowed));
}

static Cpus first_threads(Arena *arena, Cpus cpus)
{
    Cpus first = {0};
    for (size_t i = 0; i < cpus.count; i++)
        if (!i || cpus.items[i].core != cpus.items[i - 1].core)
            APPEND(arena, first.items, first.count, cpus.items[i]);
    return first;
}

static void survey(Binder *binder, Cpus cpus, const StepShare *share)
{
    Arena *arena = binder->arena;
    const Launch *launch = binder->launch;
    for (size_t i = 0; i < share->n_items; i++)
        if (share->items[i] < launch->n_granted &&
            equal(launch->items[launch->granted[share->items[i]]]->map, RESOURCE_GPU))
            APPEND(arena, binder->gpus, binder->gpu_count, share->items[i]);
    for (size_t i = 0; i < share->n_cpus; i++)
        if (share->cpus[i] < cpus.count)
            APPEND(arena, binder->pool.items, binder->pool.count, cpus.items[share->cpus[i]]);
    binder->pool = binder->pool.count ? binder->pool : cpus;
    binder->allowed = binder->rules->exact ? binder->pool : launch_allowed_cpus(arena, launch);
    if (binder->rules->one_thread) {
        binder->pool = first_threads(arena, binder->pool);
        binder->allowed = first_threads(arena, binder->allowed);
    }
}

TaskBinding *bind_tasks(Arena *arena, const Launch *launch, Cpus cpus, const Step *step,
                        const StepShare *share, const Binding *rules, Error *error)
{
    Binder binder = {arena, launch, rules, .task_count = share->tasks,
                     .tasks = arena_allocate(arena, share->tasks * sizeof(TaskBinding))};
    survey(&binder, cpus, share);
    if (!give_gpus(&binder, error))
        return NULL;
    give_cpus(&binder,
              MIN(MAX(binder.pool.count / MAX(share->tasks, 1), step->cpus_per_task), binder.pool.count));
    for (size_t i = 0; i < share->tasks; i++) {
        TaskBinding *task = &binder.tasks[i];
        if (rules->n_cpu_lists &&
            !take_listed(&binder, rules->cpu_lists[i % rules->n_cpu_lists], &task->cpus, error))
            return NULL;
        if (rules->gpu_rule == GPU_RULE__GPUS_CLOSEST)
            keep_closest_gpus(&binder, task);
        if (!rules->n_cpu_lists && rules->cpu_rule != CPU_RULE__CPUS_BY_THREAD)
            task->cpus = allowed_on(&binder, widen(&binder, task));
    }
    return binder.tasks;
}
