#include "cli/custody.h"

#include "base/file.h"
#include "base/layout.h"
#include "cli/daemons.h"
#include "store/store.h"

int custody_take(Arena *arena, const Common *settings, Custody *custody, Error *error)
{
    const char *here = current_directory(arena, error);
    *custody =
        (Custody){here ? path_from(arena, here, settings->directory ?: cluster_directory(arena)) : NULL};
    if (!here || !(custody->setup = setup_read(arena, custody->directory, error)))
        return -1;
    if (*custody->setup->join) {
        error_set(error, REFUSAL__INVALID, "this machine has only joined the cluster; run this on %s",
                  custody->setup->join);
        return -1;
    }
    int lock = lock_directory(custody->directory, error);
    if (lock >= 0 && (custody->store = store_place(arena, custody->directory, error)))
        return lock;
    close_descriptor(&lock);
    return -1;
}

bool custody_set_store(Arena *arena, const char *directory, const char *url, Error *error)
{
    return write_file(format(arena, STORE_URL_PATH, directory), bytes_of(url), 0600, SURVIVE_POWER_CUT,
                      error);
}

bool check_store_url(const char *url, Error *error)
{
    return store_is_shared(url) ||
           fail(error, "--store takes a URL such as postgresql://USER:PASSWORD@HOST/DATABASE");
}

bool check_store_choice(const char *directory, const char *url, bool has_key, Error *error)
{
    SCRATCH(scratch);
    bool was_shared = file_exists(format(&scratch, STORE_URL_PATH, directory)),
         has_store = file_exists(format(&scratch, STORE_MADE_PATH, directory));
    if (!check_store_url(url, error))
        return false;
    if (has_store && !was_shared)
        return fail(error, "%s has a store of its own; `roster move --store URL` moves it over", directory);
    Store *store = store_open(url, !has_store, error);
    Tenure tenure;
    bool read = store && store_peek(store, &tenure, error);
    store_close(store);
    return read && (!tenure.epoch || has_store || has_key ||
                    fail(error, "that database has a cluster already; to be its standby, give the file `key` "
                                "of its controller with --key"));
}
