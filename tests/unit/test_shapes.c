/* What PBS's and Grid Engine's requests come to: several parts, maps, masks, ranges of slots and queue
 * limits. */
#include "lab.h"

typedef struct {
    const char *options, *expected;
} Case;

static void assert_each_starts(const char *file, const Case *cases, size_t count)
{
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        LAB(lab, file);
        const char *place = where(&lab, submit(&lab, cases[i].options));
        if (!equal(place, cases[i].expected)) {
            print_error("%s: %s, not %s\n", cases[i].options, place, cases[i].expected);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

TEST(chunks_on_an_idle_cluster)
{
    static const Case cases[] = {
        {"#PBS -l select=2:ncpus=2:ngpus=1", "gpu1:2/0-3/0-1"},
        {"#PBS -l select=2:ncpus=2:mpiprocs=2,place=scatter", "gpu1:2/0-1/ gpu2:2/0-1/"},
        {"#PBS -l select=3:ncpus=4", "gpu1:2/0-7/ gpu2:1/0-3/"},
        {"#PBS -l select=2:ncpus=2+1:ncpus=3,place=pack", "gpu1:3/0-6/"},
        {"#PBS -l select=1:ncpus=1+1:ncpus=2:ngpus=1", "gpu1:2/0-2/0"},
        {"#PBS -l select=1:ncpus=1+1:ncpus=2,place=scatter", "gpu1:1/0/ gpu2:1/0-1/"},
        {"#PBS -l select=1:ncpus=1+1:ncpus=2,place=excl", "gpu1:2/0-7/0-3"},
        {"#PBS -l select=1:ncpus=1+1:ncpus=8:red=true", "gpu2:1/0/ gpu1:1/0-7/"},
        {"#PBS -l select=2:ncpus=2:host=gpu3", "gpu3:2/0-3/"},
        {"#PBS -l select=1:ngpus=1:gpu_type=slow", "gpu3:1/0/0"},
        {"#PBS -l select=2 -q whole", "gpu2:1/0-7/0-3 gpu3:1/0-7/0-3"},
        {"#PBS -l select=2:ncpus=2 -q whole", "gpu2:2/0-7/0-3"},
        {"#PBS -l nodes=2:ppn=2:gpus=1:blue", "gpu2:2/0-1/0 gpu3:2/0-1/0"},
        {"#PBS -l nodes=gpu3:ppn=3+1:ssd", "gpu3:3/0-2/ gpu2:1/0/"},
        {"#PBS -l nodes=1:gpus=1:slow", "gpu3:1/0/0"},
        {"#PBS -l ncpus=3,ngpus=1,mem=1gb", "gpu1:1/0-2/0"},
    };
    assert_each_starts("lab.conf", cases, LENGTH(cases));
}

TEST(slots_on_an_idle_cluster)
{
    static const Case cases[] = {
        {"#$ -pe smp 3 -l h=plain,gpu=2", "plain:3/0-2/0-1"},
        {"#$ -pe smp 4- -l h=plain", "plain:8/0-7/"},
        {"#$ -pe mpi 4-11 -l h='!masked'", "plain:8/0-7/ shared:3/0-2/"},
        {"#$ -pe mpi 10 -l gpu=1 -q main@plain,main@shared", "plain:8/0-7/0 shared:2/0-1/2"},
        {"#$ -pe mpi 9 -l fpga=2,h=p*|s*", "shared:8/0-7/0-1 plain:1/0/"},
        {"#$ -pe pairs 4", "masked:2/0-1/ plain:2/0-1/"},
        {"#$ -pe wide 4", "masked:2/0-1/ plain:1/0/ shared:1/0/"},
        {"#$ -l disk=SSD,project=any", "shared:1/0/"},
        {"#$ -soft -l fast", "shared:1/0/"},
        {"#$ -l c=1,h=masked -pe smp 2", "masked:2/0-1/0"},
        {"--gres=cuda:2 -w plain", "plain:1/0/0-1"},
    };
    assert_each_starts("maps.conf", cases, LENGTH(cases));
}

TEST(refusals_name_the_cause)
{
    static const Case cases[] = {
        {"#PBS -l select=1+1:ncpus=9", "part 2 of the request: asks for 9 CPUs on one node; the most is 8"},
        {"#PBS -l select=2+2:ncpus=2,place=scatter", "beside the others"},
        {"#PBS -l select=1:ncpus=1,mem=1gb", "cannot be used with \"select\""},
        {"#PBS -l select=1:ngpu=1", "did you mean ngpus?"},
        {"#PBS -l mem=4", "write a unit"},
        {"#PBS -q small -l select=2:ngpus=1", "asks for 2 GPUs; queue small allows at most 1"},
        {"#PBS -q small -l nodes=3", "asks for 3 nodes"},
        {"#$ -q small -pe smp 3 -l h_vmem=2G", "asks for 6144 MiB of memory"},
        {"#$ -q rationed -l gpu=3", "queue rationed allows at most 2"},
        {"#$ -l gpu=1,h=masked -pe smp 5", "5 CPUs next to its GPUs"},
        {"#$ -pe mpi 9 -l fpga=3", "3 fpga"},
        {"#$ -pe pairs 3", "gives each host 2 slots"},
        {"#$ -pe smp 5 -l sim=1", "asks for 5 of the licence"},
        {"#$ -l h_rt=1:00", "not a time value"},
        {"#$ -soft -l gpu=1", "soft requests on consumables"},
    };
    LAB(lab, "maps.conf");
    Error error;
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_refused(try_submitting(&lab, 1, cases[i].options, &error), cases[i].expected);
}

TEST(a_mask_books_some_of_its_cores_and_allows_all)
{
    LAB(lab, "maps.conf");
    const Share *first = submit(&lab, "#$ -l h=masked,gpu=1")->record->shares[0];
    assert_string_equal(format(&lab.arena, "%s %s %s", first->items[0]->label, first->cores, first->cpu_ids),
                        "left 0 0-3");
    LiveJob *in_the_way = submit(&lab, "-w masked -c 5");
    LiveJob *second = submit(&lab, "#$ -l h=masked,gpu=1 -pe smp 3");
    assert_string_equal(where(&lab, second), "");
    finish(&lab, in_the_way);
    assert_string_equal(where(&lab, second), "masked:3/4-6/1");
}

TEST(a_repeated_id_is_granted_that_many_times)
{
    LAB(lab, "maps.conf");
    Text ids = text_new(&lab.arena);
    for (int i = 0; i < 4; i++)
        text_add(&ids, submit(&lab, "#$ -l h=shared,gpu=1")->record->shares[0]->items[0]->id);
    assert_string_equal(ids.data, "0011");
    assert_waits(&lab, "#$ -l h=shared,gpu=1");
}

TEST(a_queue_rations_gpus_and_turns)
{
    LAB(lab, "maps.conf");
    Error error;
    LiveJob *first = submit(&lab, "-p rationed --gres=gpu:2"),
            *second = submit(&lab, "-p rationed --gres=gpu:1");
    assert_int_equal(explain_wait(&lab.workload, second, lab.now, NULL), WAIT_REASON__USER_GPU_LIMIT);
    assert_non_null(submit(&lab, "-p rationed")->record->shares);
    assert_non_null(try_submitting(&lab, 2, "-p rationed --gres=gpu:1", &error)->record->shares);
    LiveJob *newcomer = try_submitting(&lab, 3, "-p rationed", &error);
    assert_int_equal(explain_wait(&lab.workload, newcomer, lab.now, NULL), WAIT_REASON__QUEUE_FULL);
    finish(&lab, first);
    finish(&lab, newcomer); /* who has used nothing, and so went first */
    assert_non_null(second->record->shares);
}

TEST(unlike_chunks_are_not_starved)
{
    LAB(lab, "lab.conf");
    LiveJob *small = submit(&lab, "-w gpu2"),
            *large = submit(&lab, "#PBS -l select=2:ncpus=8+1:ncpus=8:ngpus=1");
    assert_waits(&lab, "-c 2");
    finish(&lab, small);
    assert_int_equal(large->record->n_shares, 3);
}

static void assert_chunks_hold(const Job *job)
{
    uint32_t cpus = 0, gpus = 0;
    for (size_t p = 0; p < job->request->n_parts; p++) {
        const Part *part = job->request->parts[p];
        uint32_t tasks = 0;
        for (size_t s = 0; s < job->n_shares; s++)
            tasks += share_part_tasks(job->shares[s], p);
        assert_int_equal(tasks, part->tasks ?: part->min_nodes);
        cpus += tasks * (uint32_t)(part_amount(part, RESOURCE_CPU)->value / WHOLE);
        gpus += tasks * (uint32_t)(part_amount(part, RESOURCE_GPU)->value / WHOLE);
    }
    bool is_whole = job->request->parts[0]->whole_nodes;
    assert_int_equal(job_held_cpus(job), is_whole ? 8 * job->n_shares : cpus);
    assert_int_equal(job_held_gpus(job), is_whole ? 4 * job->n_shares : gpus);
}

/* The books are checked after every event, too. */
TEST(every_admitted_set_of_chunks_runs_on_what_it_asked_for)
{
    static const char *const places[] = {"free", "scatter", "excl", "scatter:excl"};
    size_t admitted = 0;
    for (uint64_t round = 1; round <= 30; round++) {
        LAB(lab, "lab.conf");
        LiveJob *jobs[30];
        size_t count = 0;
        for (uint64_t seed = round, tries = 0; tries < LENGTH(jobs) || lab.workload.active; tries++) {
            Text options = text_new(&lab.arena);
            text_format(&options, "#PBS -l place=%s,select=", places[draw(&seed, LENGTH(places))]);
            for (uint32_t kinds = 1 + draw(&seed, 3); kinds--;) {
                text_format(&options, "%u:", 1 + draw(&seed, 2));
                text_format(&options, "ncpus=%u:", 1 + draw(&seed, 5));
                text_format(&options, "ngpus=%u%s", draw(&seed, 3), kinds ? "+" : "");
            }
            Error error;
            if (tries < LENGTH(jobs) && (jobs[count] = try_submitting(&lab, 1, options.data, &error)))
                count++;
            if (lab.workload.active && draw(&seed, 3) == 0)
                finish(&lab, lab.workload.active);
        }
        for (size_t i = 0; i < count; i++)
            assert_chunks_hold(jobs[i]->record);
        admitted += count;
    }
    assert_true(admitted > 500);
}

RUN_TESTS(T(chunks_on_an_idle_cluster), T(slots_on_an_idle_cluster), T(refusals_name_the_cause),
          T(a_mask_books_some_of_its_cores_and_allows_all), T(a_repeated_id_is_granted_that_many_times),
          T(a_queue_rations_gpus_and_turns), T(unlike_chunks_are_not_starved),
          T(every_admitted_set_of_chunks_runs_on_what_it_asked_for))
