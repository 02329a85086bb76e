/* Who goes first, what may pass them, and what is said of it, on the cluster in data/policy.conf. */
#include <inttypes.h>
#include <sys/param.h>
#include <utlist.h>

#include "base/config.h"
#include "core/advice.h"
#include "lab.h"

#define MINUTES(count) SECONDS(60 * (count))
#define assert_runs(job) assert_int_equal((job)->record->state, JOB_STATE__RUNNING)
#define assert_reason(lab, job, reason)                                                                      \
    assert_int_equal(explain_wait(&(lab)->workload, job, (lab)->now, NULL), WAIT_REASON__##reason)

static LiveJob *submit_as(Lab *lab, uint32_t uid, const char *options)
{
    Error error;
    LiveJob *job = try_submitting(lab, uid, options, &error);
    assert_works(job);
    return job;
}

static void pass(Lab *lab, Millis span)
{
    lab->now += span;
    settle(lab);
}

static Millis expected(Lab *lab, const LiveJob *job)
{
    return plan_estimate(&lab->workload, job, lab->now).start;
}

static Config *config_copy(Lab *lab)
{
    return message_copy(&lab->arena, &lab->workload.cluster.site->config->base);
}

static void reconfigure(Lab *lab, const Config *config)
{
    Error error;
    Site *site = site_new(config, &error);
    assert_works(site);
    workload_set_site(&lab->workload, site, &lab->arena, &(Strings){0});
    settle(lab);
}

TEST(a_gap_takes_only_jobs_that_end_in_time)
{
    LAB(lab, "policy.conf");
    LiveJob *running = submit(&lab, "-w gpu1 -G2 -t 60"), *large = submit(&lab, "-w gpu1 -G4 -t 600");
    Millis promised = expected(&lab, large);
    assert_int_equal(promised, running->record->start_time + MINUTES(60));
    const LiveJob *too_long = submit(&lab, "-w gpu1 -G1 -t 61");
    assert_reason(&lab, too_long, PRIORITY);
    assert_waits(&lab, "-w gpu1 -G1");
    LiveJob *brief = submit(&lab, "-w gpu1 -G1 -t 59");
    assert_runs(brief);
    assert_starts(&lab, "-w gpu1 -t 900", "gpu1:1/1/"); /* it takes nothing that the large job needs */
    assert_int_equal(expected(&lab, large), promised);
    assert_int_equal(expected(&lab, too_long), promised + MINUTES(600));
    finish(&lab, running);
    finish(&lab, brief);
    assert_runs(large);
}

TEST(the_forecast_goes_on_past_the_promises)
{
    LAB(lab, "policy.conf");
    Millis start = submit(&lab, "-w gpu1 -G4 -t 10")->record->start_time;
    LiveJob *jobs[30];
    for (size_t i = 0; i < LENGTH(jobs); i++)
        jobs[i] = submit(&lab, "-w gpu1 -G2 -t 10");
    for (size_t i = 0; i < LENGTH(jobs); i++)
        assert_int_equal(expected(&lab, jobs[i]), start + MINUTES(10) * (Millis)(1 + i / 2));
}

static LiveJob *next_to_end(const Lab *lab)
{
    LiveJob *first = lab->workload.active;
    for (LiveJob *job = first; job; job = job->next)
        first = job->record->start_time < first->record->start_time ? job : first;
    return first;
}

/* Small jobs keep coming, and end one at a time. */
TEST(the_widest_job_starts_in_the_end_with_limits_or_without)
{
    static const char *const streams[] = {"-G1 -t 90", "-G1", "--gres=gpu:0.5 -t 30", "-c3"};
    for (size_t s = 0; s < LENGTH(streams); s++) {
        LAB(lab, "policy.conf");
        for (int i = 0; i < 20; i++, lab.now += SECONDS(1))
            submit_as(&lab, 2, streams[s]);
        const LiveJob *wide = submit(&lab, "-N2 --gres=gpu:4 -c8");
        int endings = 0;
        for (; wide->record->state == JOB_STATE__PENDING && endings < 2000; endings++) {
            lab.now += MINUTES(1);
            finish(&lab, next_to_end(&lab));
            submit_as(&lab, 2, streams[s]);
        }
        assert_runs(wide);
    }
}

/* Each keeps a long queue of equal jobs. */
static void compete(Lab *lab, const uint32_t *users, size_t count, const char *options, double *parts)
{
    enum {
        ROUNDS = 600
    };
    for (int i = 0; i < 12; i++)
        for (size_t u = 0; u < count; u++)
            submit_as(lab, users[u], options);
    for (int round = 0; round < ROUNDS; round++) {
        lab->now += MINUTES(5);
        LiveJob *job = next_to_end(lab);
        for (size_t u = 0; u < count; u++)
            parts[u] += (job->record->owner->uid == users[u]) / (double)ROUNDS;
        uint32_t uid = job->record->owner->uid;
        finish(lab, job);
        job_retire(&lab->workload, job);
        submit_as(lab, uid, options);
    }
}

TEST(accounts_get_their_shares_and_their_users_split_them)
{
    LAB(lab, "policy.conf");
    double parts[3] = {0};
    compete(&lab, (uint32_t[]){3, 4, 5}, 3, "-G1 -t 60", parts);
    assert_in_range(100 * parts[2], 20, 31); /* one share in four */
    assert_in_range(100 * parts[0], 33, 42);
    assert_in_range(100 * parts[1], 33, 42);
}

TEST(a_newcomer_passes_an_old_sweep_whatever_account_it_names)
{
    LAB(lab, "policy.conf");
    submit_as(&lab, 1, "-G4 -t 120 -A made-up --array=1-500");
    for (int i = 0; i < 60; i++) {
        lab.now += MINUTES(60);
        finish(&lab, next_to_end(&lab));
    }
    const LiveJob *own = submit_as(&lab, 1, "-G4 -t 120 -A another"),
                  *newcomer = submit_as(&lab, 2, "-G4 -t 120");
    finish(&lab, next_to_end(&lab));
    assert_runs(newcomer);
    assert_reason(&lab, own, PRIORITY);
}

TEST(use_fades_by_half_each_half_life)
{
    Use use = {.gpus = 2, .time = 1};
    use_advance(&use, 1 + SECONDS(100), DEFAULT_HALF_LIFE_S);
    use.gpus = 0;
    assert_in_range(use.gpu_s * 10, 1999, 2000);
    use_advance(&use, use.time + SECONDS(DEFAULT_HALF_LIFE_S), DEFAULT_HALF_LIFE_S);
    assert_in_range(use.gpu_s * 10, 999, 1000);
}

TEST(a_queues_priority_goes_before_age_and_is_only_for_its_users)
{
    LAB(lab, "policy.conf");
    Error error;
    LiveJob *running = submit(&lab, "-N2 --gres=gpu:4"), *old = submit(&lab, "-N2 --gres=gpu:4 -t 5");
    pass(&lab, MINUTES(600));
    const LiveJob *favoured = submit(&lab, "-N2 --gres=gpu:4 -t 5 -p first");
    assert_refused(try_submitting(&lab, 2, "-p first", &error), "user2 is not among them");
    assert_int_equal(explain_priority(&lab.workload, old, lab.now).age, 600);
    finish(&lab, running);
    assert_runs(favoured);
}

TEST(each_limit_stops_a_job_and_lets_it_go)
{
    static const struct {
        uint32_t first, second;
        const char *options, *words;
    } cases[] = {
        {1, 2, "-p rationed -G3",
         "queue rationed gives its jobs at most 4 GPUs at a time, of which running jobs hold 3"},
        {6, 7, "-G2", "account capped gives its jobs at most 3 GPUs"},
        {8, 8, "-c1", "the cluster runs at most 1 of one user's jobs"},
        {1, 2, "-L sim:2", "it needs 2 of the licence sim; the cluster has 3"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        LAB(lab, "policy.conf");
        Error error;
        LiveJob *first = submit_as(&lab, cases[i].first, cases[i].options),
                *second = submit_as(&lab, cases[i].second, cases[i].options);
        assert_refused(!explain_wait(&lab.workload, second, lab.now, &error), cases[i].words);
        assert_runs(submit_as(&lab, 9, "-G1"));
        reconfigure(&lab, config_copy(&lab));
        assert_int_equal(second->record->state, JOB_STATE__PENDING);
        finish(&lab, first);
        assert_runs(second);
    }
    LAB(lab, "policy.conf");
    Error error;
    assert_refused(try_submitting(&lab, 6, "-G4 -A made-up", &error), "account capped allows at most 3");
    assert_refused(try_submitting(&lab, 1, "-A capped", &error), "account capped is only for some users");
    assert_refused(try_submitting(&lab, 1, "-q urgent -t 61", &error), "QOS urgent allows at most 01:00:00");
}

TEST(small_jobs_do_not_starve_a_large_one_of_a_limit)
{
    LAB(lab, "policy.conf");
    LiveJob *small = submit_as(&lab, 6, "-G1"), *large = submit_as(&lab, 6, "-G3"),
            *later = submit_as(&lab, 6, "-G1");
    assert_reason(&lab, later, ACCOUNT_GPU_LIMIT);
    finish(&lab, small);
    assert_runs(large);
}

static size_t count_ending(const Lab *lab)
{
    size_t count = 0;
    for (const LiveJob *job = lab->workload.active; job; job = job->next)
        count += job->record->state == JOB_STATE__ENDING;
    return count;
}

static void release_ending(Lab *lab)
{
    LiveJob *job, *next;
    DL_FOREACH_SAFE (lab->workload.active, job, next)
        for (size_t i = job->record->state == JOB_STATE__ENDING ? job->record->n_shares : 0; i--;)
            job_release(&lab->workload, &job->holdings[i]);
    settle(lab);
}

TEST(the_fewest_are_preempted_and_they_wait_again)
{
    LAB(lab, "policy.conf");
    for (int i = 0; i < 4; i++)
        submit(&lab, "-p spare -w gpu1 -G1");
    submit(&lab, "-p spare -w gpu2 -G1");
    LiveJob *triple = submit(&lab, "-p spare -w gpu2 -G3");
    const LiveJob *winner = submit_as(&lab, 2, "-G3");
    assert_int_equal(count_ending(&lab), 1);
    assert_int_equal(triple->record->ending->outcome, OUTCOME__PREEMPTED);
    assert_int_equal(triple->record->grace_s, 5);
    lines_retry(&lab.workload.lines);
    pass(&lab, SECONDS(2));
    assert_int_equal(count_ending(&lab), 1);
    release_ending(&lab);
    assert_runs(winner);
    assert_int_equal(triple->record->state, JOB_STATE__PENDING);

    assert_waits(&lab, "-w gpu2 -G2"); /* stopping the one job there that could be would not be enough */
    assert_int_equal(count_ending(&lab), 0);
    submit(&lab, "-G1 -q urgent --array=1-5");
    assert_int_equal(count_ending(&lab), 2); /* no more than its limit lets run */
}

static uint32_t fewest_by_brute_force(const Lab *lab, uint32_t gpus, uint32_t cores)
{
    uint32_t fewest = UINT32_MAX;
    for (size_t n = 0; n < lab->workload.cluster.node_count; n++) {
        const Node *node = lab->workload.cluster.nodes[n];
        for (uint32_t choice = 0; choice < 256; choice++) {
            Capacity room = node->free;
            uint32_t bit = 1;
            for (const Holding *holding = node->holdings; holding; holding = holding->next, bit *= 2)
                if (choice & bit && equal(holding->job->record->request->queue, "spare"))
                    capacity_add(&room, &holding->held);
            if (bitset_count(&room.items) >= gpus && bitset_count(&room.cores) >= cores)
                fewest = MIN(fewest, (uint32_t)__builtin_popcount(choice));
        }
    }
    return fewest == UINT32_MAX ? 0 : fewest;
}

TEST(no_smaller_set_of_victims_would_do)
{
    size_t victims = 0;
    for (uint64_t round = 1; round <= 150; round++) {
        LAB(lab, "policy.conf");
        uint64_t seed = round;
        for (int i = 0; i < 12; i++) {
            const char *queue = draw(&seed, 6) ? "spare" : "rationed";
            uint32_t gpus = draw(&seed, 3);
            LiveJob *job = submit(&lab, format(&lab.arena, "-p %s -x plain --gres=gpu:%u -c%u", queue, gpus,
                                               1 + draw(&seed, 3)));
            if (job->record->state == JOB_STATE__PENDING)
                job_cancel(&lab.workload, job, "", lab.now);
        }
        uint32_t gpus = 1 + draw(&seed, 4), cores = 1 + draw(&seed, 8),
                 fewest = fewest_by_brute_force(&lab, gpus, cores);
        const LiveJob *job = submit(&lab, format(&lab.arena, "--gres=gpu:%u -c%u", gpus, cores));
        assert_int_equal(count_ending(&lab), fewest);
        release_ending(&lab);
        assert_true(!fewest || job->record->state == JOB_STATE__RUNNING);
        victims += fewest;
    }
    assert_true(victims > 150);
}

static void reserve(Lab *lab, const char *nodes, Millis start, Millis end, const char *user)
{
    Config *config = config_copy(lab);
    ReservationSettings *reservation = NEW(&lab->arena, reservation_settings);
    reservation->name = user ? "course" : "repairs";
    reservation->nodes = (char *)nodes;
    reservation->start = lab->now + start;
    reservation->end = lab->now + end;
    reservation->maintenance = !user;
    if (user)
        ADD(&lab->arena, reservation, users, (char *)user);
    ADD(&lab->arena, config, reservations, reservation);
    reconfigure(lab, config);
}

TEST(maintenance_admits_only_what_ends_before_it)
{
    LAB(lab, "policy.conf");
    Millis end = lab.now + MINUTES(120);
    reserve(&lab, "", MINUTES(60), MINUTES(120), NULL);
    const LiveJob *endless = submit(&lab, "-G1"), *lengthy = submit(&lab, "-n12 -t 61");
    assert_reason(&lab, lengthy, NODES_RESERVED);
    assert_int_equal(expected(&lab, lengthy), end);
    assert_runs(submit(&lab, "-G1 -t 59"));
    assert_int_equal(schedule(&lab.workload, lab.now), end - MINUTES(60));
    pass(&lab, MINUTES(61));
    assert_waits(&lab, "-t 1");
    pass(&lab, MINUTES(60));
    assert_runs(endless);
    assert_runs(lengthy);
}

TEST(a_reservation_is_for_its_users_while_it_lasts)
{
    LAB(lab, "policy.conf");
    Error error;
    reserve(&lab, "gpu2", MINUTES(10), MINUTES(40), "user2");
    assert_refused(try_submitting(&lab, 1, "--reservation=course", &error), "user1 is not among them");
    assert_refused(try_submitting(&lab, 2, "--reservation=course -N2", &error), "has 1 that it may use");
    const LiveJob *job = submit_as(&lab, 2, "--reservation=course -G1");
    assert_reason(&lab, job, RESERVATION_TO_COME);
    assert_waits(&lab, "-w gpu2 -t 11");
    pass(&lab, MINUTES(10));
    assert_string_equal(job->record->shares[0]->node, "gpu2");
    assert_in_range(job->record->request->time_limit_s, 1799, 1800);
}

static uint32_t part_of(const LiveJob *job)
{
    assert_runs(job);
    return job->record->shares[0]->items[0]->thousandths;
}

TEST(parts_of_a_gpu_pack_and_never_meet_a_whole_job)
{
    LAB(lab, "policy.conf");
    Error error;
    const LiveJob *first = submit(&lab, "--gres=gpu:big:0.25"),
                  *by_memory = submit(&lab, "--gres=gpu:big:0.1 --gpu-memory=20G"),
                  *shard = submit(&lab, "--gres=shard:big:1");
    assert_int_equal(part_of(first) + part_of(by_memory) + part_of(shard), WHOLE);
    const Node *node = first->holdings->node;
    assert_int_equal(bitset_count(&node->free.items), 3);
    assert_int_equal(node->free.split_count, 0);
    assert_int_equal(part_of(submit(&lab, "-w gpu1 --gres=shard:small:3")), 375);
    assert_waits(&lab, "-w gpu1 -G3");
    assert_int_equal(part_of(submit(&lab, "-w gpu2 --gpu-memory=40G")), WHOLE);
    assert_refused(try_submitting(&lab, 1, "--gpu-memory=41G", &error), "the largest has 40G");
    assert_refused(try_submitting(&lab, 1, "--gres=gpu:1.5", &error), "whole ones, or a part of one GPU");
    assert_refused(try_submitting(&lab, 1, "--gres=shard:9", &error), "more shards than one GPU has");
    assert_refused(try_submitting(&lab, 1, "-n2 --gpus-per-task=0.5", &error), "for each of several tasks");
    assert_refused(try_submitting(&lab, 1, "--gres=gpu:0.0001", &error), "less than a thousandth");
}

TEST(a_job_without_gpus_leaves_them_their_cores)
{
    LAB(lab, "policy.conf");
    submit(&lab, "-G1 -c2 --mem=8G");
    assert_starts(&lab, "-c6", "plain:1/0-5/");
    assert_starts(&lab, "-c1 --mem=20G", "plain:1/6/");
}

TEST(a_withheld_card_leaves_the_rest_of_its_node_working)
{
    LAB(lab, "policy.conf");
    NodeRecord *record = NEW(&lab.arena, node_record);
    record->machine = NEW(&lab.arena, machine);
    Inventory *inventory = record->machine->inventory = NEW(&lab.arena, inventory);
    ADD(&lab.arena, inventory, items, NEW(&lab.arena, item));
    inventory->items[0]->map = RESOURCE_GPU;
    inventory->items[0]->id = "0";
    ADD(&lab.arena, record, troubles, NEW(&lab.arena, trouble));
    record->troubles[0]->uuid = inventory->items[0]->uuid = "GPU-0";
    Cluster *cluster = &lab.workload.cluster;
    cluster_adopt_record(cluster, cluster->nodes[0], record);
    const LiveJob *needs_all = submit(&lab, "-w gpu1 -G4");
    assert_reason(&lab, needs_all, NODES_DOWN);
    assert_starts(&lab, "-w gpu1 --exclusive", "gpu1:1/0-7/1-3");
}

static const char *random_options(Lab *lab, uint64_t *seed)
{
    static const char *const gpus[] = {"",
                                       "-G1",
                                       "-G2",
                                       "-G6",
                                       "--gres=gpu:4",
                                       "--gres=gpu:big:2",
                                       "--gres=gpu:0.5",
                                       "--gpu-memory=12G",
                                       "--gres=shard:3",
                                       "-G1 --exclusive"};
    static const char *const sizes[] = {
        "", "-c2", "-c5", "-c8", "-n6", "-n14", "-N2", "-N2 --ntasks-per-node=3", "-c0.5", "-w gpu1 -c3"};
    static const char *const times[] = {"", "-t 10", "-t 45", "-t 200", "-t 2000"};
    static const char *const others[] = {"",
                                         "",
                                         "--mem=20G",
                                         "--mem-per-cpu=3G",
                                         "-p rationed",
                                         "-L sim:2",
                                         "-p main,rationed",
                                         "--array=1-3",
                                         "--gres-flags=enforce-binding"};
    Text text = text_new(&lab->arena);
    text_format(&text, "%s ", gpus[draw(seed, LENGTH(gpus))]);
    text_format(&text, "%s ", sizes[draw(seed, LENGTH(sizes))]);
    text_format(&text, "%s ", times[draw(seed, LENGTH(times))]);
    text_add(&text, others[draw(seed, LENGTH(others))]);
    return text.data;
}

static void stir(Lab *lab, uint64_t *seed)
{
    Error refused;
    lab->now += SECONDS(1 + draw(seed, 120));
    uint32_t uid = 1 + draw(seed, 8);
    if (draw(seed, 3) || !lab->workload.active)
        try_submitting(lab, uid, random_options(lab, seed), &refused);
    else
        finish(lab, draw(seed, 2) ? lab->workload.active : lab->workload.active->prev);
}

static size_t count_started(const LiveJob *job)
{
    size_t count = job->record->n_shares > 0;
    for (const LiveJob *task = job->kin.next_member; task; task = task->kin.next_member)
        count += task->record->n_shares > 0;
    return count;
}

TEST(following_the_advice_starts_the_job)
{
    size_t followed = 0;
    for (uint64_t round = 1; round <= 60; round++) {
        LAB(lab, "policy.conf");
        uint64_t seed = round;
        Config *config = config_copy(&lab);
        config->policy = round % 6 < 4 ? POLICY__POLICY_DEFAULT : (Policy)(round % 6 - 3);
        reconfigure(&lab, config);
        if (round % 5 == 0)
            reserve(&lab, "gpu1", MINUTES(90), MINUTES(150), NULL);
        for (int step = 0; step < 50; step++) {
            stir(&lab, &seed);
            schedule_afresh(&lab.workload, lab.now);
            settle(&lab);
            LiveJob *job = workload_job(&lab.workload, 1 + draw(&seed, (uint32_t)lab.workload.last_job + 1));
            Diagnosis diagnosis = DIAGNOSIS__INIT;
            if (job && job->tickets)
                advise(&lab.arena, &lab.workload, job, lab.now, &diagnosis);
            if (!diagnosis.amendment)
                continue;
            Error error;
            Job draft = *job->record;
            size_t before = count_started(job);
            draft.request = diagnosis.amendment->values;
            assert_works(admit_again(&lab.arena, &lab.workload.cluster, &draft,
                                     STRINGS_OF(diagnosis.amendment, fields), lab.now, &error));
            job_amend(&lab.workload, job, draft.request);
            job_take_expected_size(job->record, &draft);
            settle(&lab);
            if (count_started(job) == before) {
                explain_wait(&lab.workload, job, lab.now, &error);
                give_up("seed %" PRIu64 ", job %" PRIu64 ": \"%s\", but %s", round, draft.id,
                        diagnosis.advice, error.message);
            }
            followed++;
        }
    }
    assert_true(followed > 200);
}

/* The scheduler passes over most shapes and nodes, and must miss nothing by it. */
TEST(no_job_that_could_start_is_left_waiting)
{
    for (uint64_t round = 1; round <= 40; round++) {
        LAB(lab, "policy.conf");
        uint64_t seed = round;
        for (int step = 0; step < 80; step++) {
            stir(&lab, &seed);
            JOBS_FOREACH (job, &lab.workload, 0) {
                Error why;
                if (job->tickets && explain_wait(&lab.workload, job, lab.now, &why) &&
                    strstr(why.message, "about to be considered"))
                    give_up("seed %" PRIu64 ", step %d: nothing keeps job %" PRIu64 " waiting", round, step,
                            job->record->id);
                Quest quest = job->tickets ? ticket_quest(&lab.workload, job->tickets, lab.now) : (Quest){0};
                if (job->tickets &&
                    !limits_obstacle(&lab.workload, ticket_applicant(job->tickets, quest.view.rank), lab.now,
                                     NULL)
                         .reason &&
                    quest_place(&lab.arena, &quest, &(Placement){0}))
                    give_up("seed %" PRIu64 ", step %d: job %" PRIu64 " fits", round, step, job->record->id);
            }
        }
    }
}

TEST(advice_is_the_smallest_change)
{
    static const char *const cases[][2] = {
        {"-w gpu1 -c8 -G1 -t 10", "with 6 CPUs for each task instead of 8 it starts on gpu1"},
        {"--gres=gpu:4 -t 10", "with 3 GPUs instead of 4 it starts on gpu1"},
        {"-G1 --mem=30G -t 10", "with 22G of memory instead of 30G it starts on gpu1"},
        {"--gres=gpu:4 -c7 -t 10",
         "with 3 GPUs instead of 4 and with 6 CPUs for each task instead of 7 it starts on gpu1"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        LAB(lab, "policy.conf");
        submit(&lab, "-w gpu1 -c2 -G1 --mem=10G -t 60");
        submit(&lab, "-w gpu2 --exclusive -t 60");
        Diagnosis diagnosis = DIAGNOSIS__INIT;
        advise(&lab.arena, &lab.workload, submit(&lab, cases[i][0]), lab.now, &diagnosis);
        assert_string_equal(diagnosis.advice, cases[i][1]);
    }
}

RUN_TESTS(T(a_gap_takes_only_jobs_that_end_in_time), T(the_forecast_goes_on_past_the_promises),
          T(the_widest_job_starts_in_the_end_with_limits_or_without),
          T(accounts_get_their_shares_and_their_users_split_them),
          T(a_newcomer_passes_an_old_sweep_whatever_account_it_names), T(use_fades_by_half_each_half_life),
          T(a_queues_priority_goes_before_age_and_is_only_for_its_users),
          T(each_limit_stops_a_job_and_lets_it_go), T(small_jobs_do_not_starve_a_large_one_of_a_limit),
          T(the_fewest_are_preempted_and_they_wait_again), T(no_smaller_set_of_victims_would_do),
          T(maintenance_admits_only_what_ends_before_it), T(a_reservation_is_for_its_users_while_it_lasts),
          T(parts_of_a_gpu_pack_and_never_meet_a_whole_job), T(a_job_without_gpus_leaves_them_their_cores),
          T(a_withheld_card_leaves_the_rest_of_its_node_working), T(following_the_advice_starts_the_job),
          T(no_job_that_could_start_is_left_waiting), T(advice_is_the_smallest_change))
