#include "rosterd/lease.h"

#include <stdlib.h>
#include <time.h>

#include "base/system.h"
#include "base/thread.h"

#define LEASE SECONDS(4)
/* It stands down this much before the database would let another in. */
#define MARGIN 250
#define PAUSE 400

struct Lease {
    Arena arena;
    Store *store;
    const char *name, *address;
    pthread_t thread;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t stopped;
    bool is_stopping;
    uint64_t epoch;
    Millis valid_until;
    Error obstacle;
    Arena list_arena;
    const char *controllers;
};

static void try_once(Lease *lease)
{
    Arena arena = {0};
    Strings controllers;
    Error error = {.message = "it is a standby"};
    uint64_t epoch = lease->epoch;
    bool listed = store_enlist(lease->store, lease->name, lease->address, &arena, &controllers, &error);
    Millis asked = steady_clock();
    bool answered = (epoch ? store_renew : store_claim)(lease->store, LEASE, &epoch, &error);
    pthread_mutex_lock(&lease->lock);
    lease->epoch = epoch;
    lease->valid_until = answered ? asked + LEASE - MARGIN : lease->valid_until;
    lease->obstacle = error;
    const char *list =
        listed ? strings_join(&arena, controllers, ",") : copy_text(&arena, lease->controllers);
    arena_clear(&lease->list_arena);
    lease->list_arena = arena;
    lease->controllers = list;
    pthread_mutex_unlock(&lease->lock);
}

/* Returns whether it is to go on. */
static bool rest(Lease *lease)
{
    Millis until = steady_clock() + PAUSE;
    pthread_mutex_lock(&lease->lock);
    if (!lease->is_stopping)
        pthread_cond_clockwait(&lease->stopped, &lease->lock, CLOCK_MONOTONIC,
                               &(struct timespec){until / 1000, until % 1000 * 1000000});
    bool goes_on = !lease->is_stopping;
    pthread_mutex_unlock(&lease->lock);
    return goes_on;
}

static void *keep(void *lease)
{
    while (rest(lease))
        try_once(lease);
    return NULL;
}

Lease *lease_start(Store *store, const char *name, const char *address)
{
    Lease *lease = allocate(sizeof *lease);
    *lease = (Lease){.store = store,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .stopped = PTHREAD_COND_INITIALIZER,
                     .controllers = ""};
    lease->name = copy_text(&lease->arena, name);
    lease->address = copy_text(&lease->arena, address);
    try_once(lease);
    lease->thread = thread_start(keep, lease);
    return lease;
}

void lease_end(Lease *lease)
{
    if (!lease)
        return;
    pthread_mutex_lock(&lease->lock);
    lease->is_stopping = true;
    pthread_cond_signal(&lease->stopped);
    pthread_mutex_unlock(&lease->lock);
    pthread_join(lease->thread, NULL);
    Error error;
    if (lease->epoch && !store_renew(lease->store, 0, &lease->epoch, &error))
        log_line("%s", error.message);
    store_close(lease->store);
    arena_clear(&lease->list_arena);
    arena_clear(&lease->arena);
    free(lease);
}

uint64_t lease_epoch(Lease *lease)
{
    pthread_mutex_lock(&lease->lock);
    uint64_t epoch = steady_clock() < lease->valid_until ? lease->epoch : 0;
    pthread_mutex_unlock(&lease->lock);
    return epoch;
}

Error lease_obstacle(Lease *lease)
{
    pthread_mutex_lock(&lease->lock);
    Error obstacle = lease->obstacle;
    pthread_mutex_unlock(&lease->lock);
    return obstacle;
}

Strings lease_controllers(Arena *arena, Lease *lease)
{
    pthread_mutex_lock(&lease->lock);
    Strings controllers = split(arena, lease->controllers, ",");
    pthread_mutex_unlock(&lease->lock);
    return controllers;
}
