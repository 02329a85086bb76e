/* Who may write: the epoch and its lease. The database decides, so there is no consensus here. */
#include <sys/param.h>

#include "store/statements.h"

#define REMEMBERED SECONDS(30 * 86400)

bool store_claim(Store *store, Millis lease, uint64_t *epoch, Error *error)
{
    Values claimed = {0};
    bool asked = run(store, EVICT_EXPIRED, (Values){0}, error) &&
                 query_numbers(store, CLAIM, (Values){.second = lease}, &claimed, error);
    *epoch = asked ? claimed.number : 0;
    return asked || fail(error, "cannot write to the store: %s", error->message);
}

bool store_renew(Store *store, Millis lease, uint64_t *epoch, Error *error)
{
    Values renewed;
    if (!query_numbers(store, RENEW, (Values){*epoch, .second = lease}, &renewed, error))
        return fail(error, "cannot write to the store: %s", error->message);
    *epoch = renewed.number;
    return true;
}

typedef struct {
    Arena *arena;
    Strings *addresses;
} Enlisted;

static bool add_address(const Values *row, void *context, Error *error)
{
    const Enlisted *enlisted = context;
    APPEND(enlisted->arena, enlisted->addresses->items, enlisted->addresses->count,
           copy_bytes(enlisted->arena, row->record.data, row->record.len));
    return true;
}

bool store_enlist(Store *store, const char *name, const char *address, Arena *arena, Strings *addresses,
                  Error *error)
{
    *addresses = (Strings){0};
    return (run(store, PUT_CONTROLLER,
                (Values){.name = name, .record = {strlen(address), (uint8_t *)address}}, error) &&
            query(store, LIST_CONTROLLERS, (Values){.second = REMEMBERED}, add_address,
                  &(Enlisted){arena, addresses}, error)) ||
           fail(error, "cannot write to the store: %s", error->message);
}

bool store_peek(Store *store, Tenure *tenure, Error *error)
{
    Values row;
    if (!query_numbers(store, GET_TENURE, (Values){0}, &row, error))
        return fail(error, "cannot read the store: %s", error->message);
    tenure__init(tenure);
    tenure->epoch = row.number;
    tenure->incarnation = (uint32_t)row.second;
    tenure->last_job = (uint64_t)MAX(row.third, row.fourth);
    return true;
}

bool store_tenure(Store *store, uint64_t epoch, Tenure *tenure, Error *error)
{
    store->epoch = epoch;
    if (!run(store, EVICT_OWN, (Values){epoch}, error) || !run(store, SETTLE, (Values){epoch}, error))
        return fail(error, "cannot read the store: %s", error->message);
    return store_peek(store, tenure, error) &&
           (tenure->epoch == epoch || fail(error, "another controller has taken the store over"));
}
