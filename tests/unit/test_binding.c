/* Cores next to GPUs: for a job, for its steps, and for their tasks. */
#include "base/request.h"
#include "core/step_placement.h"
#include "dialects/slurm/binding_values.h"
#include "lab.h"
#include "launch/owner.h"
#include "runner/binding.h"
#include "runner/pmi_wire.h"

#define ENFORCED "--gres-flags=enforce-binding "

TEST(by_default_a_job_takes_far_cores_and_enforced_it_waits)
{
    LAB(lab, "lab.conf");
    LiveJob *cores = submit(&lab, "-w gpu1 -c4 --gres=gpu:1");
    assert_starts(&lab, "-w gpu1 --gres=gpu:2", "gpu1:1/4/2-3");
    LiveJob *far = submit(&lab, "-w gpu1 --gres=gpu:1");
    assert_string_equal(where(&lab, far), "gpu1:1/5/1");
    finish(&lab, far);
    const LiveJob *near = submit(&lab, ENFORCED "-w gpu1 --gres=gpu:1");
    Error why;
    assert_int_equal(explain_wait(&lab.workload, near, 0, &why), WAIT_REASON__RESOURCES);
    assert_non_null(strstr(why.message, "binding is enforced"));
    finish(&lab, cores);
    assert_string_equal(where(&lab, near), "gpu1:1/0/0");
}

TEST(what_no_node_could_satisfy_is_refused)
{
    LAB(lab, "lab.conf");
    Error error;
    assert_refused(try_submitting(&lab, 1, ENFORCED "--gres=gpu:1 -c5", &error),
                   "5 CPUs next to its GPUs (binding is enforced) on one node; the most is 4");
    assert_refused(try_submitting(&lab, 1, ENFORCED "--gres=gpu:3", &error), "needs 2 cores");
    assert_starts(&lab, ENFORCED "--gres=gpu:2 -c6", "gpu1:1/0-2,4-6/0,2");
}

TEST(without_multithreading_a_cpu_is_a_core)
{
    LAB(lab, "threads.conf");
    assert_starts(&lab, "-c2", "smt:1/3/");
    assert_starts(&lab, "-c2 --hint=nomultithread", "smt:1/4-5/");
    assert_waits(&lab, "-c4 --hint=nomultithread");
}

static Bitset members_of(uint32_t mask)
{
    Bitset set = {0};
    for (uint32_t i = 0; i < 32; i++)
        if (mask >> i & 1)
            bitset_add(&set, i);
    return set;
}

static Bitset some_of(uint64_t *seed, uint32_t count)
{
    Bitset set = {0};
    for (uint32_t i = 0; i < count; i++)
        if (!draw(seed, 4))
            bitset_add(&set, i);
    return set;
}

static bool are_all_near(const Node *node, const Bitset *gpus, const Bitset *cores)
{
    Bitset reached = {0};
    BITSET_FOREACH (gpu, gpus) {
        Bitset near = bitset_of(node->hardware.inventory->items[gpu]->near_cores);
        if (!bitset_overlap(&near, cores))
            return false;
        reached = bitset_union(&reached, &near);
    }
    return bitset_within(cores, &reached);
}

static bool exists_by_brute_force(const Node *node, uint32_t gpu_count, uint32_t core_count)
{
    for (uint32_t both = 0; both < 1U << 11; both++) {
        Bitset gpus = members_of(both & 31), cores = members_of(both >> 5);
        if (bitset_count(&gpus) == gpu_count && bitset_count(&cores) == core_count &&
            bitset_within(&gpus, &node->free.items) && bitset_within(&cores, &node->free.cores) &&
            are_all_near(node, &gpus, &cores))
            return true;
    }
    return false;
}

TEST(an_enforced_job_starts_exactly_when_some_choice_is_near)
{
    size_t started = 0;
    for (uint64_t round = 1; round <= 600; round++) {
        LAB(lab, "threads.conf");
        uint64_t seed = round;
        Node *node = lab.workload.cluster.nodes[0];
        Share share = SHARE__INIT;
        Holding taken = {.share = &share};
        node_book(node, &taken);
        taken.held.items = some_of(&seed, 5);
        taken.held.cores = some_of(&seed, 6);
        capacity_subtract(&node->free, &taken.held);
        uint32_t gpus = 1 + draw(&seed, 4), cores = 1 + draw(&seed, 4);
        bool possible = exists_by_brute_force(node, gpus, cores);
        Error error;
        const LiveJob *job = try_submitting(
            &lab, 1, format(&lab.arena, ENFORCED "--gres=gpu:%u -c%u", gpus, 2 * cores), &error);
        if (possible != (job && job->holdings))
            give_up("seed %" PRIu64 ": %u GPUs with %u cores %s", round, gpus, cores,
                    possible ? "did not start" : "started");
        if (possible && job)
            assert_true(are_all_near(node, &job->holdings->held.items, &job->holdings->held.cores));
        started += possible;
    }
    assert_in_range(started, 100, 500);
}

static Step *try_step(Lab *lab, LiveJob *job, const char *options, Error *error)
{
    Arena *arena = &lab->arena;
    Strings warnings = {0};
    const Request *asked =
        slurm_read_script(arena, "step", format(arena, "#SBATCH %s", options), &warnings, error);
    StepRequest request = STEP_REQUEST__INIT;
    request.part = asked ? asked->parts[0] : NULL;
    Step *step = NEW(arena, step);
    if (!asked || !step_place(arena, job, &request, step, &warnings, error))
        return NULL;
    step->id = job->record->steps_started++;
    return job_add_step(job, step)->record;
}

TEST(a_step_books_only_what_it_names)
{
    LAB(lab, "lab.conf");
    Error error;
    LiveJob *job = submit(&lab, "-N1 -n4 -c2 --gres=gpu:2 --mem=4G");
    assert_works(try_step(&lab, job, "-n1", &error));
    assert_works(try_step(&lab, job, "-n1 --gres=gpu:2 --mem=3G", &error));
    assert_refused(try_step(&lab, job, "-n1 --gres=gpu:1", &error), "1 GPU on one node; the most free is 0");
    assert_refused(try_step(&lab, job, "-n1 --mem=2G", &error), "the most free is 1G");
    assert_refused(try_step(&lab, job, "-n3", &error), "the rest is held by steps 0, 1");
    assert_int_equal(error.kind, REFUSAL__BUSY);
    assert_refused(try_step(&lab, job, "-n1 --gres=gpu:3", &error), "the most is 2");
    assert_int_equal(error.kind, REFUSAL__NEVER_FITS);
    assert_works(try_step(&lab, job, "-n2", &error));
}

static Binding *rules_from(Arena *arena, const char *cpus, const char *gpus)
{
    Error error;
    BindRule cpu = {0}, gpu = {0};
    assert_works(!*cpus || set_cpu_bind(arena, &cpu, cpus, &error));
    assert_works(!*gpus || set_gpu_bind(arena, &gpu, gpus, &error));
    Binding *rules = NEW(arena, binding);
    rules->cpu_rule = cpu.rule;
    rules->cpu_lists = cpu.lists.items;
    rules->n_cpu_lists = cpu.lists.count;
    rules->gpu_rule = gpu.rule;
    rules->gpu_count = gpu.count;
    rules->gpu_lists = gpu.lists.items;
    rules->n_gpu_lists = gpu.lists.count;
    return rules;
}

/* "CPUS/GPUS" for each of four tasks that have a whole node, or why they cannot be bound. */
static const char *bound(Lab *lab, const char *cpus, const char *gpus)
{
    Arena *arena = &lab->arena;
    Error error;
    LiveJob *job = submit(lab, "-N1 -n4 -c2 --gres=gpu:4");
    const Step *step = try_step(lab, job, "", &error);
    assert_works(step);
    const Inventory *inventory = job->holdings->node->hardware.inventory;
    Launch launch = LAUNCH__INIT;
    launch.job = job->record;
    launch.cores = inventory->cores;
    launch.n_cores = inventory->n_cores;
    launch.items = inventory->items;
    BITSET_FOREACH (index, &job->holdings->held.items)
        ADD(arena, &launch, granted, index);
    const TaskBinding *tasks = bind_tasks(arena, &launch, launch_cpus(arena, &launch), step, step->shares[0],
                                          rules_from(arena, cpus, gpus), &error);
    Strings each = {0};
    for (size_t i = 0; tasks && i < 4; i++)
        strings_add(
            arena, &each,
            format(arena, "%s/%s", cpus_ids(arena, tasks[i].cpus), bitset_format(arena, &tasks[i].gpus)));
    return tasks ? strings_join(arena, each, " ") : copy_text(arena, error.message);
}

TEST(tasks_are_bound_as_they_ask)
{
    static const char *const cases[][3] = {
        {"", "", "0-7/0-3 0-7/0-3 0-7/0-3 0-7/0-3"},
        {"cores", "", "0-1/0-3 2-3/0-3 4-5/0-3 6-7/0-3"},
        {"sockets", "closest", "0-3/0-1 0-3/0-1 4-7/2-3 4-7/2-3"},
        {"", "single:1", "0-3/0 0-3/1 4-7/2 4-7/3"},
        {"none", "single:1", "0-7/0 0-7/1 0-7/2 0-7/3"},
        {"cores", "map_gpu:3,2,1,0", "4-5/3 6-7/2 0-1/1 2-3/0"},
        {"", "mask_gpu:0x3,0xC", "0-3/0-1 4-7/2-3 0-3/0-1 4-7/2-3"},
        {"map_cpu:7,0", "closest", "7/2-3 0/0-1 7/2-3 0/0-1"},
        {"map_cpu:8", "", "a task is to be bound to CPU 8, but the step has 0-7 here"},
        {"", "map_gpu:4", "a task is to be bound to GPU 4, but the step has 4 here, numbered from 0"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        LAB(lab, "lab.conf");
        assert_string_equal(bound(&lab, cases[i][0], cases[i][1]), cases[i][2]);
    }
}

TEST(pmi_is_told_every_ranks_node)
{
    SCRATCH(arena);
    assert_string_equal(pmi_process_mapping(&arena, (uint32_t[]){0, 0, 1, 1, 2}, 5),
                        "(vector,(0,2,2),(2,1,1))");
    assert_string_equal(pmi_process_mapping(&arena, (uint32_t[]){1, 0, 1}, 3), "(vector,(1,1,1),(0,2,1))");
}

RUN_TESTS(T(by_default_a_job_takes_far_cores_and_enforced_it_waits), T(what_no_node_could_satisfy_is_refused),
          T(without_multithreading_a_cpu_is_a_core),
          T(an_enforced_job_starts_exactly_when_some_choice_is_near), T(a_step_books_only_what_it_names),
          T(tasks_are_bound_as_they_ask), T(pmi_is_told_every_ranks_node))
