/* Backups, and moves from one database to another. */
#include "base/system.h"
#include "store/statements.h"

typedef struct {
    Store *to;
    Statement put;
} Copying;

static bool copy_row(const Values *row, void *context, Error *error)
{
    const Copying *copying = context;
    return run(copying->to, copying->put, *row, error);
}

bool store_copy(Store *from, Store *to, Error *error)
{
    static const struct {
        Statement get, put;
    } tables[] = {{ALL_OF_CLUSTER, PUT_CLUSTER},      {LOAD_NODES, PUT_NODE}, {LOAD_BLOBS, PUT_BLOB},
                  {LOAD_CHARGES, PUT_CHARGE},         {ALL_JOBS, PUT_JOB},    {ALL_STEPS, PUT_STEP},
                  {ALL_EARLIER_RUNS, PUT_EARLIER_RUN}};
    Values target;
    bool ok = run(from, BEGIN_READING, (Values){0}, error) && run(to, BEGIN, (Values){0}, error) &&
              query_numbers(to, FENCE, (Values){0}, &target, error) &&
              (!target.number || fail(error, "there is a cluster in the new place already"));
    for (size_t i = 0; ok && i < LENGTH(tables); i++)
        ok = query(from, tables[i].get, (Values){0}, copy_row, &(Copying){to, tables[i].put}, error);
    return end_transaction(to, end_transaction(from, ok, error), error) ||
           fail(error, "cannot copy the store: %s", error->message);
}

bool store_reincarnate(Store *store, uint64_t last_job, Error *error)
{
    uint32_t incarnation;
    random_bytes(&incarnation, sizeof incarnation);
    return run(store, REINCARNATE, (Values){incarnation, .second = (int64_t)last_job}, error);
}
