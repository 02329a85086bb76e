/* What keeps long queues and listings small. */
#include "base/fold.h"
#include "client/sorter.h"
#include "core/footprint.h"
#include "testing.h"

typedef struct {
    uint32_t key, arrival;
} Head;

static Head head_of(Bytes record)
{
    Head head;
    memcpy(&head, record.data, sizeof head);
    return head;
}

static int by_key(Bytes a, Bytes b, const void *unused)
{
    return COMPARE(head_of(a).key, head_of(b).key);
}

typedef struct {
    Head last;
    size_t count, bytes;
} Taken;

static void take(Bytes record, void *context)
{
    Taken *taken = context;
    Head head = head_of(record);
    assert_true((COMPARE(head.key, taken->last.key) ?: COMPARE(head.arrival, taken->last.arrival)) > 0);
    *taken = (Taken){head, taken->count + 1, taken->bytes + record.len};
}

TEST(records_that_spill_come_back_in_a_stable_order)
{
    static uint8_t data[100000];
    Error error;
    Sorter sorter = {by_key};
    uint64_t seed = 1;
    static const uint32_t counts[] = {0, 100, 60000};
    for (size_t round = 0; round < LENGTH(counts); round++) {
        size_t bytes = 0;
        for (uint32_t i = 1; i <= counts[round]; i++) {
            Bytes record = {i % 5000 ? sizeof(Head) + draw(&seed, 900) : sizeof data,
                            memcpy(data, &(Head){draw(&seed, 500), i}, sizeof(Head))};
            assert_works(sorter_add(&sorter, record, &error));
            bytes += record.len;
        }
        assert_int_equal(sorter.run_count > 2, round == 2);
        Taken taken = {0};
        assert_works(sorter_drain(&sorter, take, &taken, &error));
        assert_true(taken.count == counts[round] && taken.bytes == bytes);
    }
}

static Job *job_of_sweep(Arena *arena, uint64_t id)
{
    Job *job = NEW(arena, job);
    job->id = id;
    job->owner = NEW(arena, identity);
    job->request = NEW(arena, request);
    job->request->name = job->request->comment = format(arena, "run%zu", (size_t)id);
    job->request->program = NEW(arena, program);
    ADD(arena, job->request->program, arguments, job->request->name);
    ADD(arena, job->request, parts, NEW(arena, part));
    return job;
}

TEST(a_sweep_shares_its_request_and_each_job_keeps_its_own_terms)
{
    SCRATCH(arena);
    Error error;
    Workload workload;
    workload_init(&workload, 1);
    Job *records[] = {job_of_sweep(&arena, 1), job_of_sweep(&arena, 64), job_of_sweep(&arena, 1000)};
    records[2]->request->begin_time = 5;
    LiveJob *jobs[LENGTH(records)];
    for (size_t i = 0; i < LENGTH(records); i++)
        assert_works((jobs[i] = workload_add(&workload, records[i], &error)));
    assert_ptr_equal(jobs[0]->record->request, jobs[1]->record->request);
    job_own_request(jobs[0])->hold = records[0]->request->hold = HOLD__BY_OWNER;
    size_t count = 0;
    JOBS_FOREACH (job, &workload, 0) {
        const Job *given = records[count++ % LENGTH(records)];
        assert_true(message_equal(&job_unfold(&arena, job->record)->base, &given->base));
    }
    assert_int_equal(count, 3);
    assert_ptr_equal(register_from(&workload.jobs, 500), jobs[2]);
    workload_destroy(&workload);
}

RUN_TESTS(T(records_that_spill_come_back_in_a_stable_order),
          T(a_sweep_shares_its_request_and_each_job_keeps_its_own_terms))
