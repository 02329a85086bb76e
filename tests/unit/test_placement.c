/* From Slurm's options to nodes, cores and GPUs, on the cluster in data/lab.conf. */
#include "lab.h"

TEST(on_an_idle_cluster)
{
    static const char *const cases[][2] = {
        {"--gres=gpu", "gpu1:1/0/0"},
        {"--gres=gpu:slow:2", "gpu3:1/0/0-1"},
        {"--gres=gpu:4 -c2", "gpu1:1/0,4/0-3"},
        {"-N2 -n4", "gpu1:2/0-1/ gpu2:2/0-1/"},
        {"-N3 -n8", "gpu1:3/0-2/ gpu2:3/0-2/ gpu3:2/0-1/"},
        {"-n10", "gpu1:8/0-7/ gpu2:2/0-1/"},
        {"-n3 --spread-job", "gpu1:1/0/ gpu2:1/0/ gpu3:1/0/"},
        {"-N2-9", "gpu1:1/0/ gpu2:1/0/ gpu3:1/0/"},
        {"-N2 -n1", "gpu1:1/0/"},
        {"-G6", "gpu1:1/0/0-2 gpu2:1/0/0-2"},
        {"-G2 --gres=gpu:1", "gpu1:1/0/0 gpu2:1/0/0"},
        {"-n2 -c4 --gpus-per-task=1", "gpu1:2/0-7/0-1"},
        {"-G2 --ntasks-per-gpu=2", "gpu1:4/0-3/0-1"},
        {"--gpus-per-node=2 --gres=gpu:1", "gpu1:1/0/0-1"},
        {"--exclusive", "gpu1:1/0-7/0-3"},
        {"-p whole", "gpu2:1/0-7/0-3"},
        {"-w gpu3", "gpu3:1/0/"},
        {"-x gpu[1-2]", "gpu3:1/0/"},
        {"-C blue&ssd", "gpu2:1/0/"},
        {"-C nosuch|ssd", "gpu2:1/0/"},
        {"--prefer=ssd", "gpu2:1/0/"},
        {"-N2 -C red|blue", "gpu1:1/0/ gpu2:1/0/"},
        {"-N2 -C [red|blue]", "gpu2:1/0/ gpu3:1/0/"},
        {"-C [ssd*1&blue*1]", "gpu2:1/0/ gpu3:1/0/"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        LAB(lab, "lab.conf");
        const char *place = where(&lab, submit(&lab, cases[i][0]));
        if (!equal(place, cases[i][1]))
            give_up("%s got %s, not %s", cases[i][0], place, cases[i][1]);
    }
}

TEST(refusals_give_the_numbers)
{
    static const char *const cases[][2] = {
        {"--gres=gpu:5", "asks for 5 GPUs on one node; the most is 4"},
        {"-G13", "room for 12"},
        {"-c9", "9 CPUs on one node; the most is 8"},
        {"--mem=17G", "17G of memory on one node; the most is 16G"},
        {"-n25", "room for 24"},
        {"-N4", "asks for 4 nodes; queue main has 3"},
        {"-p short -t 11", "allows at most 00:10:00"},
        {"-p shrot", "the queues are main, short, whole"},
        {"--gres=gpu:huge:1", "the types are: fast, slow"},
        {"--gres=gpu:slow:1 -C red", "the most is 0"},
        {"-C bleu", "did you mean blue?"},
        {"-w gpu9", "there is no node gpu9"},
        {"-w gpu1 -x gpu1", "both required and excluded"},
        {"-p short -w gpu2", "not in queue short"},
        {"--mem=1G --mem-per-cpu=1G", "mutually exclusive"},
    };
    LAB(lab, "lab.conf");
    Error error;
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_refused(try_submitting(&lab, 1, cases[i][0], &error), cases[i][1]);
    assert_null(lab.workload.jobs.leaves);
}

TEST(small_jobs_pack_so_that_large_ones_fit)
{
    LAB(lab, "lab.conf");
    assert_starts(&lab, "-G1", "gpu1:1/0/0");
    assert_starts(&lab, "-G2", "gpu1:1/4/2-3");
    assert_starts(&lab, "-G1", "gpu1:1/1/1");
    assert_starts(&lab, "-G4", "gpu2:1/0/0-3");
    assert_starts(&lab, "-G4", "gpu3:1/0/0-3");
    assert_waits(&lab, "-G1");
}

TEST(memory_is_booked)
{
    LAB(lab, "lab.conf");
    LiveJob *first = submit(&lab, "-w gpu1 --mem=10G"), *second = submit(&lab, "-w gpu1 --mem=7G");
    Error why;
    assert_int_equal(explain_wait(&lab.workload, second, 0, &why), WAIT_REASON__RESOURCES);
    assert_non_null(strstr(why.message, "7G of memory on one node; the most free is 6G"));
    finish(&lab, first);
    assert_int_equal(second->record->state, JOB_STATE__RUNNING);
}

TEST(a_large_job_is_not_starved_by_small_ones)
{
    LAB(lab, "lab.conf");
    LiveJob *small = submit(&lab, "-w gpu1 -G1"), *large = submit(&lab, "-w gpu1 -G4");
    assert_waits(&lab, "-w gpu1 -G1");
    assert_starts(&lab, "-G1", "gpu2:1/0/0");
    finish(&lab, small);
    assert_string_equal(where(&lab, large), "gpu1:1/0/0-3");
}

TEST(a_users_limit_holds_back_only_that_user)
{
    LAB(lab, "lab.conf");
    Error error;
    LiveJob *first = submit(&lab, "-p short");
    submit(&lab, "-p short");
    const LiveJob *third = submit(&lab, "-p short");
    assert_int_equal(explain_wait(&lab.workload, third, 0, NULL), WAIT_REASON__USER_LIMIT);
    assert_int_equal(try_submitting(&lab, 2, "-p short", &error)->record->state, JOB_STATE__RUNNING);
    finish(&lab, first);
    assert_int_equal(third->record->state, JOB_STATE__RUNNING);
    assert_int_equal(third->record->request->time_limit_s, 600);
}

TEST(linked_gpus_go_together)
{
    LAB(lab, "described.conf");
    assert_starts(&lab, "--gres=gpu:x200:1", "box:1/0/0");
    assert_starts(&lab, "--gres=gpu:2", "box:1/1/1,3");
}

typedef struct {
    uint32_t nodes, tasks, cpus_per_task, gpus;
    LiveJob *job;
} Asked;

static void assert_got_what_it_asked(Asked asked)
{
    const Job *job = asked.job->record;
    uint32_t tasks = 0;
    assert_int_equal(job->n_shares, asked.nodes);
    for (size_t i = 0; i < job->n_shares; i++) {
        tasks += job->shares[i]->tasks;
        assert_int_equal(job->shares[i]->n_items, asked.gpus);
        assert_int_equal(job->shares[i]->cpus, job->shares[i]->tasks * asked.cpus_per_task);
    }
    assert_int_equal(tasks, asked.tasks);
}

/* The books are checked after every event, too. */
TEST(every_admitted_job_runs_on_what_it_asked_for)
{
    static const char *const extras[] = {"",     "",      "-C blue",  "-C [red|blue]", "--mem=6G",
                                         "-t 5", "-t 50", "-p short", "-x gpu2"};
    size_t admitted = 0;
    for (uint64_t round = 1; round <= 60; round++) {
        LAB(lab, "lab.conf");
        Asked asked[40];
        size_t count = 0;
        for (uint64_t seed = round, tries = 0; tries < LENGTH(asked) || lab.workload.active;
             tries++, lab.now += SECONDS(60)) {
            Error error;
            Asked next = {.nodes = 1 + draw(&seed, 3)};
            next.tasks = next.nodes + draw(&seed, 5);
            next.cpus_per_task = 1 + draw(&seed, 3);
            next.gpus = draw(&seed, 5);
            const char *options =
                format(&lab.arena, "-N%u -n%u -c%u --gres=gpu:%u %s", next.nodes, next.tasks,
                       next.cpus_per_task, next.gpus, extras[draw(&seed, LENGTH(extras))]);
            if (tries < LENGTH(asked) && (next.job = try_submitting(&lab, draw(&seed, 3), options, &error)))
                asked[count++] = next;
            if (lab.workload.active && draw(&seed, 3) == 0)
                finish(&lab, draw(&seed, 2) ? lab.workload.active : lab.workload.active->prev);
        }
        for (size_t i = 0; i < count; i++)
            assert_got_what_it_asked(asked[i]);
        admitted += count;
    }
    assert_true(admitted > 1000);
}

RUN_TESTS(T(on_an_idle_cluster), T(refusals_give_the_numbers), T(small_jobs_pack_so_that_large_ones_fit),
          T(memory_is_booked), T(a_large_job_is_not_starved_by_small_ones),
          T(a_users_limit_holds_back_only_that_user), T(linked_gpus_go_together),
          T(every_admitted_job_runs_on_what_it_asked_for))
