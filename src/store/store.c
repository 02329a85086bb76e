/* Opening the store, and loading it. */
#include "store/store.h"

#include <stdlib.h>

#include "base/module.h"
#include "store/schema.h"
#include "store/statements.h"

bool store_is_shared(const char *place)
{
    return after_prefix(place, "postgresql://") || after_prefix(place, "postgres://");
}

const char *store_label(Arena *arena, const char *place)
{
    if (!store_is_shared(place))
        return place;
    const char *at = strrchr(place, '@'), *host = at ? at + 1 : strstr(place, "//") + 2;
    return format(arena, "postgresql://%.*s", (int)strcspn(host, "?&"), host);
}

Store *store_open(const char *place, bool may_create, Error *error)
{
    SCRATCH(scratch);
    Store *store = allocate(sizeof *store);
    store->driver =
        store_is_shared(place) ? module_load("roster-postgres.so", "postgres_driver", error) : &sqlite_driver;
    store->connection = store->driver ? store->driver->open(place, may_create, error) : NULL;
    if (store->connection && schema_upgrade(store, may_create, error))
        return store;
    store_close(store);
    error_set(error, error->kind, "cannot open the store %s: %s", store_label(&scratch, place),
              error->message);
    return NULL;
}

void store_close(Store *store)
{
    if (store && store->connection)
        store->driver->close(store->connection);
    free(store);
}

static bool read_log_pages(const Values *row, void *log_pages, Error *error)
{
    *(uint64_t *)log_pages = (uint64_t)MAX(strtoll(row->name, NULL, 10), 0);
    return true;
}

bool store_tidy(Store *store, uint64_t *log_pages, Error *error)
{
    *log_pages = 0;
    return query(store, TIDY, (Values){0}, read_log_pages, log_pages, error);
}

bool store_flush(Store *store, Error *error)
{
    return !store->driver->flush || store->driver->flush(store->connection, error);
}

typedef struct {
    const ProtobufCMessageDescriptor *type;
    RowVisitor *visit;
    void *context;
} Loading;

static bool load_row(const Values *row, void *context, Error *error)
{
    SCRATCH(scratch);
    const Loading *loading = context;
    arena_reserve(&scratch, 4096);
    void *record = row_record(&scratch, row, loading->type, error);
    Rows rows = ROWS__INIT;
    if (!record)
        return false;
    if (loading->type == &config__descriptor)
        rows.config = record;
    else if (loading->type == &node_record__descriptor)
        ADD(&scratch, &rows, nodes, record);
    else if (loading->type == &blob__descriptor)
        ADD(&scratch, &rows, blobs, record);
    else if (loading->type == &charge__descriptor)
        ADD(&scratch, &rows, charges, record);
    else if (loading->type == &step__descriptor)
        ADD(&scratch, &rows, steps, record);
    else
        ADD(&scratch, &rows, jobs, record);
    return loading->visit(loading->context, &rows, error);
}

bool store_load(Store *store, RowVisitor *visit, void *context, Error *error)
{
    static const struct {
        Statement statement;
        const ProtobufCMessageDescriptor *type;
    } tables[] = {{LOAD_CONFIG, &config__descriptor}, {LOAD_NODES, &node_record__descriptor},
                  {LOAD_BLOBS, &blob__descriptor},    {LOAD_CHARGES, &charge__descriptor},
                  {LOAD_JOBS, &job__descriptor},      {LOAD_STEPS, &step__descriptor}};
    for (size_t i = 0; i < LENGTH(tables); i++)
        if (!query(store, tables[i].statement, (Values){0}, load_row,
                   &(Loading){tables[i].type, visit, context}, error))
            return fail(error, "cannot load the store: %s", error->message);
    return true;
}
