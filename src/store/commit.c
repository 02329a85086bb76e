/* Turning rows into statements, and committing them. */
#include "base/bounds.h"
#include "store/statements.h"

#define TRIAL_BLOB 0

static void add(Arena *arena, Changes *changes, Statement statement, Values values,
                const ProtobufCMessage *record)
{
    values.name = values.name ? copy_text(arena, values.name) : NULL;
    values.record = record ? message_pack(arena, record) : (Bytes){0};
    APPEND(arena, changes->items, changes->count, (struct Change){statement, values});
}

static void add_jobs(Arena *arena, Changes *changes, const Rows *rows)
{
    for (size_t i = 0; i < rows->n_jobs; i++) {
        const Job *job = rows->jobs[i];
        add(arena, changes, PUT_JOB,
            (Values){job->id, job->token, .second = job->array ? (int64_t)job->array->id : 0,
                     job->state == JOB_STATE__ENDED ? job->ending->time : NEVER, true},
            &job->base);
    }
    for (size_t i = 0; i < rows->n_steps; i++) {
        const Step *step = rows->steps[i];
        add(arena, changes, PUT_STEP,
            (Values){step->run->job, format(arena, "%u.%u", step->run->attempt, step->id),
                     .second = !step->ending->time},
            &step->base);
    }
    for (size_t i = 0; i < rows->n_earlier_runs; i++) {
        const Job *job = rows->earlier_runs[i];
        add(arena, changes, PUT_EARLIER_RUN, (Values){job->id, .second = job->run->attempt}, &job->base);
    }
    for (size_t i = 0; i < rows->n_retired_jobs; i++)
        add(arena, changes, RETIRE_JOB, (Values){rows->retired_jobs[i]}, NULL);
}

Changes store_encode(Arena *arena, const Rows *rows)
{
    Changes changes = {0};
    if (rows->config)
        add(arena, &changes, PUT_CONFIG, (Values){0}, &rows->config->base);
    for (size_t i = 0; i < rows->n_dropped_nodes; i++)
        add(arena, &changes, DROP_NODE, (Values){.name = rows->dropped_nodes[i]}, NULL);
    for (size_t i = 0; i < rows->n_nodes; i++)
        add(arena, &changes, PUT_NODE, (Values){.name = rows->nodes[i]->name}, &rows->nodes[i]->base);
    for (size_t i = 0; i < rows->n_blobs; i++)
        add(arena, &changes, PUT_BLOB, (Values){rows->blobs[i]->id}, &rows->blobs[i]->base);
    for (size_t i = 0; i < rows->n_dropped_blobs; i++)
        add(arena, &changes, DROP_BLOB, (Values){rows->dropped_blobs[i]}, NULL);
    for (size_t i = 0; i < rows->n_charges; i++) {
        const Charge *charge = rows->charges[i];
        add(arena, &changes, PUT_CHARGE,
            (Values){.name = format(arena, "%s %s", charge->user, charge->account)}, &charge->base);
    }
    add_jobs(arena, &changes, rows);
    return changes;
}

bool store_commit(Store *store, Changes changes, Error *error)
{
    Values stored;
    bool ok = run(store, BEGIN, (Values){0}, error) &&
              query_numbers(store, FENCE, (Values){0}, &stored, error) &&
              (stored.number == store->epoch || fail(error, "another controller has taken it over"));
    for (size_t i = 0; ok && i < changes.count; i++)
        ok = run(store, changes.items[i].statement, changes.items[i].values, error);
    return end_transaction(store, ok, error) || fail(error, "cannot write to the store: %s", error->message);
}

/* It writes more than most commits do, so that a little room does not let in work that fails again. */
bool store_try_writing(Store *store, Error *error)
{
    SCRATCH(scratch);
    Blob blob = BLOB__INIT;
    blob.data = (Bytes){MIB, arena_allocate(&scratch, MIB)};
    Changes changes = {0};
    add(&scratch, &changes, PUT_BLOB, (Values){TRIAL_BLOB}, &blob.base);
    add(&scratch, &changes, DROP_BLOB, (Values){TRIAL_BLOB}, NULL);
    return store_commit(store, (Changes){changes.items, 1}, error) &&
           store_commit(store, (Changes){changes.items + 1, 1}, error);
}
