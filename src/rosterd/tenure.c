/* Whether there is a controller in this process: it needs the lease, if the store is shared, and a store that
 * can be read. While that cannot be written, the controller is a frozen one. */
#include <stdlib.h>

#include "base/system.h"
#include "rosterd/controller_host.h"

#define LEASE_REVIEW 200
#define STORE_REVIEW SECONDS(1)

typedef struct {
    Task task;
    ControllerHost *host;
    bool succeeded;
} Trial;

static void dismiss(ControllerHost *host)
{
    controller_free(host->controller);
    host->controller = NULL;
    host->loads++;
    links_drop_all(host, channel_finish);
}

static void note_absence(ControllerHost *host, const Error *why)
{
    if (!equal(host->why_absent.message, why->message))
        log_line("%s", why->message);
    host->why_absent = *why;
}

static bool load(ControllerHost *host)
{
    Tenure tenure;
    Error error;
    dismiss(host);
    if (store_tenure(host->writer.store, host->epoch, &tenure, &error)) {
        host->controller = controller_new(&tenure, host->owner, host_now(host));
        if (!mailer_is_installed())
            controller_lacks_mailer(host->controller);
        if (host->lease)
            controller_has_standbys(host->controller);
        if (host->is_failing)
            controller_freeze(host->controller, host->why_absent.message);
        if (store_load(host->writer.store, controller_restore, host->controller, &error)) {
            turns_end_soon(host);
            return true;
        }
    }
    dismiss(host);
    note_absence(host, &error);
    return false;
}

static void try_writing(Task *task)
{
    Trial *trial = (Trial *)task;
    trial->succeeded = store_try_writing(trial->host->writer.store, &(Error){0});
}

static void on_tried(Task *task)
{
    Trial *trial = (Trial *)task;
    ControllerHost *host = trial->host;
    host->is_writing = false;
    host->is_failing = !trial->succeeded;
    if (trial->succeeded) {
        log_line("the store can be written again");
        host->why_absent = (Error){.message = "it is loading its store"};
        dismiss(host);
    }
    timer_set(host->review, trial->succeeded ? 0 : STORE_REVIEW);
    turns_end_soon(host);
    free(trial);
}

static void follow_lease(ControllerHost *host)
{
    Arena arena = {0};
    Strings controllers = lease_controllers(&arena, host->lease);
    bool differ =
        !equal(strings_join(&arena, controllers, ","), strings_join(&arena, host->controllers, ","));
    arena_clear(&host->controllers_arena);
    host->controllers_arena = arena;
    host->controllers = controllers;
    if (differ)
        links_tell_controllers(host);
    uint64_t epoch = lease_epoch(host->lease);
    if (epoch != host->epoch) {
        log_line(epoch ? "this controller leads" : "this controller no longer leads");
        host->epoch = epoch;
        host->is_failing = false;
        dismiss(host);
    }
    Error obstacle = lease_obstacle(host->lease);
    if (!epoch)
        note_absence(host, &obstacle);
}

bool tenure_review(ControllerHost *host)
{
    bool is_readable = true;
    if (host->lease)
        follow_lease(host);
    if (host->epoch && !host->is_writing && !host->controller) {
        is_readable = load(host);
    } else if (host->epoch && !host->is_writing && host->is_failing) {
        Trial *trial = allocate(sizeof *trial);
        *trial = (Trial){{try_writing, on_tried}, host};
        host->is_writing = true;
        worker_add(host->writer.worker, &trial->task);
    }
    if (host->lease || host->is_failing || !host->controller)
        timer_set(host->review,
                  host->lease && is_readable && !host->is_failing ? LEASE_REVIEW : STORE_REVIEW);
    return is_readable;
}

void tenure_on_due(int unused, short what, void *host)
{
    tenure_review(host);
}

void tenure_commit_failed(ControllerHost *host, const Error *why)
{
    if (why)
        note_absence(host, why);
    host->is_failing = why != NULL;
    dismiss(host);
    timer_set(host->review, 0);
}
