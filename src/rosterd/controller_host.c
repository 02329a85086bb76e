#include "rosterd/controller_host.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/system.h"
#include "launch/account.h"
#include "rosterd/daemon.h"

/* The two clocks are read apart and in whole milliseconds. */
#define LEAST_DATE_CHANGE 500

Millis host_now(ControllerHost *host)
{
    Millis now = wall_clock(), offset = now - steady_clock();
    if (llabs(offset - host->date_offset) >= LEAST_DATE_CHANGE) {
        if (host->controller)
            controller_date_moved(host->controller, offset - host->date_offset);
        host->date_offset = offset;
    }
    return now;
}

static bool give_up_root(Error *error)
{
    if (geteuid() != 0)
        return true;
    const struct passwd *user = getpwnam("roster") ?: getpwnam("nobody");
    if (!user)
        return fail(error, "the controller does not run as root; add a user called roster");
    return account_become(&(Account){.uid = user->pw_uid, .gid = user->pw_gid}, error);
}

/* If it is shared, the third connection is for the lease. */
static bool open_store(ControllerHost *host, const char *directory, bool *is_shared, Error *error)
{
    SCRATCH(scratch);
    const char *place = store_place(&scratch, directory, error),
               *made = format(&scratch, STORE_MADE_PATH, directory);
    if (!place)
        return false;
    *is_shared = store_is_shared(place);
    bool is_new = !file_exists(made);
    host->writer.store = store_open(place, is_new, error);
    if (!host->writer.store)
        return !*is_shared && !is_new && error->kind != REFUSAL__OUTDATED &&
               fail(error,
                    "%s; it has been left as it is, and `roster restore` can put a backup in its place",
                    error->message);
    return (!is_new || write_file(made, bytes_of(""), 0644, SURVIVE_POWER_CUT, error)) &&
           (host->reader.store = store_open(place, false, error)) &&
           (host->tidier.store = store_open(place, false, error));
}

static bool start(ControllerHost *host, const char *directory, const Setup *setup, Error *error)
{
    SCRATCH(scratch);
    bool is_shared;
    if (!open_store(host, directory, &is_shared, error))
        return false;
    /* With a full disk there can be no new epoch. The last will do, since the pid file keeps other
     * controllers out. */
    Tenure last;
    if (!is_shared && !store_claim(host->writer.store, 0, &host->epoch, &host->why_absent)) {
        host->is_failing = store_peek(host->writer.store, &last, error);
        host->epoch = host->is_failing ? last.epoch : 0;
    }
    if (!is_shared && (!host->epoch || !tenure_review(host)))
        return fail(error, "%s", or_else(host->why_absent.message, "another controller holds the store"));
    const char *address = links_open(&scratch, host, directory, setup, error);
    if (!address || !give_up_root(error))
        return false;
    host->writer.worker = worker_new(host->loop);
    host->reader.worker = worker_new(host->loop);
    if (is_shared) {
        host->lease = lease_start(host->tidier.store,
                                  format(&scratch, "%s:%s", short_host_name(&scratch), directory), address);
        host->tidier.store = NULL;
        timer_set(host->review, 0);
    } else {
        host->tidier.worker = worker_new(host->loop);
    }
    return true;
}

static void stop(ControllerHost *host)
{
    Clerk *const clerks[] = {&host->writer, &host->reader, &host->tidier};
    host->is_stopping = true;
    for (size_t i = 0; i < LENGTH(clerks); i++)
        worker_free(clerks[i]->worker);
    lease_end(host->lease);
    controller_free(host->controller);
    host->controller = NULL;
    links_drop_all(host, channel_close);
    listener_free(host->listener);
    mailer_free(host->mailer);
    event_free(host->turn);
    event_free(host->review);
    event_base_free(host->loop);
    tls_free(host->tls);
    for (size_t i = 0; i < LENGTH(clerks); i++)
        store_close(clerks[i]->store);
    arena_clear(&host->controllers_arena);
}

bool run_controller(const char *directory, const Setup *setup, Error *error)
{
    ControllerHost host = {.loop = loop_new(), .owner = geteuid()};
    host.turn = timer_new(host.loop, turns_on_due, &host);
    host.review = timer_new(host.loop, tenure_on_due, &host);
    host.mailer = mailer_new(host.loop);
    bool ready = start(&host, directory, setup, error);
    if (ready) {
        log_line("the controller is up");
        loop_run(host.loop);
    }
    stop(&host);
    return ready;
}
