/* The store: on SQLite, or on the PostgreSQL server that has the empty databases $TEST_STORE and
 * $TEST_STORE_2. */
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/request.h"
#include "store/statements.h"
#include "testing.h"

typedef struct {
    Arena arena;
    const char *directory, *places[2];
    Store *store, *other, *second; /* the first two are in one place */
} Bench;

static Store *open_at(const char *place)
{
    Error error;
    Store *store = store_open(place, true, &error);
    assert_works(store);
    return store;
}

static void lead(Store *store, Millis lease)
{
    Error error;
    uint64_t epoch;
    assert_works(store_claim(store, lease, &epoch, &error));
    assert_true(epoch);
    assert_works(store_tenure(store, epoch, &(Tenure){0}, &error));
}

static int set_up(void **state)
{
    Bench *bench = *state = allocate(sizeof *bench);
    bench->directory = mkdtemp(copy_text(&bench->arena, "/tmp/roster-store-XXXXXX"));
    bench->places[0] = getenv("TEST_STORE") ?: path_from(&bench->arena, bench->directory, "first");
    bench->places[1] = getenv("TEST_STORE_2") ?: path_from(&bench->arena, bench->directory, "second");
    bench->store = open_at(bench->places[0]);
    bench->other = open_at(bench->places[0]);
    bench->second = open_at(bench->places[1]);
    lead(bench->store, 0);
    return 0;
}

static int tear_down(void **state)
{
    Bench *bench = *state;
    Error error;
    store_close(bench->other);
    Store *const stores[] = {bench->store, bench->second};
    for (size_t i = 0; i < LENGTH(stores); i++) {
        if (store_is_shared(bench->places[i]))
            assert_works(stores[i]->driver->script(
                stores[i]->connection, "DROP SCHEMA public CASCADE; CREATE SCHEMA public", &error));
        store_close(stores[i]);
        assert_true(store_is_shared(bench->places[i]) || unlink(bench->places[i]) == 0);
    }
    assert_int_equal(rmdir(bench->directory), 0);
    arena_clear(&bench->arena);
    free(bench);
    return 0;
}

static Job *add_job(Arena *arena, Rows *rows, uint64_t id, Millis end)
{
    Job *job = NEW(arena, job);
    job->id = id;
    job->token = format(arena, "token%zu", (size_t)id);
    job->state = end ? JOB_STATE__ENDED : JOB_STATE__PENDING;
    job->ending = end ? NEW(arena, ending) : NULL;
    ADD(arena, rows, jobs, job);
    if (end) {
        job->ending->time = end;
        ADD(arena, rows, retired_jobs, id);
    }
    return job;
}

static bool commit(Store *store, const Rows *rows, Error *error)
{
    SCRATCH(scratch);
    return store_commit(store, store_encode(&scratch, rows), error);
}

static bool gather(void *text, const Rows *rows, Error *error)
{
    Text *loaded = text;
    Bytes packed = message_pack(loaded->arena, &rows->base);
    text_add_bytes(loaded, (char *)packed.data, packed.len);
    return true;
}

static Rows *load(Arena *arena, Store *store)
{
    Error error;
    Text loaded = text_new(arena);
    assert_works(store_load(store, gather, &loaded, &error));
    return UNPACK(arena, rows, ((Bytes){loaded.length, (uint8_t *)loaded.data}));
}

static Rows *one_of_each(Arena *arena)
{
    Rows *rows = NEW(arena, rows);
    rows->config = NEW(arena, config);
    rows->config->name = "lab";
    ADD(arena, rows, nodes, NEW(arena, node_record));
    rows->nodes[0]->name = "n1";
    ADD(arena, rows, blobs, NEW(arena, blob));
    rows->blobs[0]->id = 1;
    rows->blobs[0]->data = (Bytes){4, (uint8_t *)"\0\xff'\\"};
    ADD(arena, rows, charges, NEW(arena, charge));
    rows->charges[0]->user = "not UTF-8: \xff';--";
    add_job(arena, rows, 7, 0)->steps_started = 1;
    Step *step = NEW(arena, step);
    step->run = NEW(arena, run_id);
    step->run->job = 7;
    step->ending = NEW(arena, ending);
    ADD(arena, rows, steps, step);
    return rows;
}

TEST(what_is_committed_is_loaded_and_what_is_dropped_is_not)
{
    Bench *bench = *state;
    Arena *arena = &bench->arena;
    Error error;
    Rows *rows = one_of_each(arena), *later = NEW(arena, rows);
    assert_works(commit(bench->store, rows, &error));
    assert_true(message_equal(&load(arena, bench->other)->base, &rows->base));
    add_job(arena, later, 7, 99);
    ADD(arena, later, steps, rows->steps[0]);
    later->steps[0]->ending->time = 99;
    ADD(arena, later, dropped_nodes, "n1");
    ADD(arena, later, dropped_blobs, 1);
    assert_works(commit(bench->store, later, &error) && store_try_writing(bench->store, &error));
    const Rows *left = load(arena, bench->other);
    assert_int_equal(left->n_jobs + left->n_steps + left->n_nodes + left->n_blobs, 0);
    Search search = SEARCH__INIT;
    search.token = "token7";
    assert_int_equal(store_search(bench->other, arena, &search, &error)->jobs[0]->ending->time, 99);
}

TEST(a_commit_is_whole_or_nothing)
{
    Bench *bench = *state;
    Error error;
    assert_works(bench->other->driver->script(bench->other->connection, "DROP TABLE steps", &error));
    assert_refused(commit(bench->store, one_of_each(&bench->arena), &error), "steps");
    Tenure tenure;
    assert_works(store_peek(bench->store, &tenure, &error));
    assert_int_equal(tenure.last_job, 0);
}

TEST(a_new_epoch_fences_the_old)
{
    Bench *bench = *state;
    Error error;
    lead(bench->other, 0);
    assert_refused(commit(bench->store, one_of_each(&bench->arena), &error), "another controller");
    assert_int_equal(load(&bench->arena, bench->other)->n_jobs, 0);
    uint64_t epoch = 1;
    assert_works(store_renew(bench->store, SECONDS(60), &epoch, &error));
    assert_int_equal(epoch, 0);
}

TEST(a_lease_keeps_others_out_until_it_ends)
{
    Bench *bench = *state;
    Error error;
    uint64_t own = 1, rivals = 0;
    assert_works(store_renew(bench->store, SECONDS(600), &own, &error) &&
                 store_claim(bench->other, 1, &rivals, &error));
    assert_true(own == 1 && !rivals);
    assert_works(store_renew(bench->store, 20, &own, &error));
    while (!rivals)
        assert_works(store_claim(bench->other, SECONDS(600), &rivals, &error));
    assert_int_equal(rivals, 2);
}

TEST(a_leader_that_is_stuck_in_a_transaction_keeps_nobody_out)
{
    Bench *bench = *state;
    Error error;
    if (!store_is_shared(bench->places[0]))
        skip();
    assert_works(run(bench->store, BEGIN, (Values){0}, &error) &&
                 run(bench->store, FENCE, (Values){0}, &error));
    lead(bench->other, 0);
    assert_false(run(bench->store, COMMIT, (Values){0}, &error));
}

static size_t count_history(Arena *arena, Store *store, Search search)
{
    Error error;
    size_t count = 0;
    search.history = true;
    do {
        const Rows *page = store_search(store, arena, &search, &error);
        assert_works(page);
        assert_in_range(page->n_jobs, 0, PAGE_JOBS);
        count += page->n_jobs;
        search.cursor = page->cursor;
    } while (search.cursor);
    return count;
}

TEST(history_comes_in_pages_with_each_job_once)
{
    Bench *bench = *state;
    Arena *arena = &bench->arena;
    Error error;
    Rows *rows = NEW(arena, rows);
    ArrayFacts *array = NEW(arena, array_facts);
    array->id = 1;
    for (uint64_t id = 1; id <= 5000; id++)
        add_job(arena, rows, id, (Millis)id)->array = id % 5 == 1 ? array : NULL;
    add_job(arena, rows, 100000, 0);
    assert_works(commit(bench->store, rows, &error));
    assert_int_equal(count_history(arena, bench->other, (Search){.token = ""}), 5001);
    assert_int_equal(count_history(arena, bench->other, (Search){.token = "", .since = 4001}), 1001);
    assert_int_equal(
        count_history(arena, bench->other, (Search){.token = "", .n_ids = 3, .ids = (uint64_t[]){1, 2, 6}}),
        1001);
}

TEST(a_copy_has_everything_and_overwrites_nothing)
{
    Bench *bench = *state;
    Arena *arena = &bench->arena;
    Error error;
    Rows *rows = one_of_each(arena);
    add_job(arena, rows, 3, 50)->restarts = 1;
    Job *earlier = message_copy(arena, &rows->jobs[1]->base);
    earlier->run = NEW(arena, run_id);
    ADD(arena, rows, earlier_runs, earlier);
    assert_works(commit(bench->store, rows, &error) && store_copy(bench->other, bench->second, &error));
    assert_true(message_equal(&load(arena, bench->second)->base, &load(arena, bench->store)->base));
    assert_int_equal(count_history(arena, bench->second, (Search){.token = "", .earlier_runs = true}), 3);
    Tenure before = {0}, after = {0};
    assert_works(store_peek(bench->store, &before, &error) && store_peek(bench->second, &after, &error));
    assert_true(message_equal(&before.base, &after.base));
    assert_refused(store_copy(bench->other, bench->second, &error), "already");
    assert_works(store_reincarnate(bench->second, 500, &error) && store_peek(bench->second, &after, &error));
    assert_true(after.last_job == 500 && after.incarnation != before.incarnation);
}

TEST(a_newer_format_is_refused_by_name)
{
    Bench *bench = *state;
    Error error;
    assert_works(
        bench->store->driver->script(bench->store->connection, "UPDATE cluster SET format = 99", &error));
    assert_refused(store_open(bench->places[0], true, &error), "format 99, from a newer Roster");
}

#define S(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(S(what_is_committed_is_loaded_and_what_is_dropped_is_not), S(a_commit_is_whole_or_nothing),
          S(a_new_epoch_fences_the_old), S(a_lease_keeps_others_out_until_it_ends),
          S(a_leader_that_is_stuck_in_a_transaction_keeps_nobody_out),
          S(history_comes_in_pages_with_each_job_once), S(a_copy_has_everything_and_overwrites_nothing),
          S(a_newer_format_is_refused_by_name))
