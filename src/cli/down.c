/* roster down */
#include <signal.h>
#include <stdio.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/system.h"
#include "cli/allocation.h"
#include "cli/commands.h"
#include "cli/daemons.h"
#include "cli/service.h"
#include "client/client.h"

#define GRACE SECONDS(5)
#define POLL_PAUSE 10

typedef struct {
    Common common;
    bool cancel;
} Settings;

static const Option options[] = {
    DIRECTORY_OPTION,
    {"cancel", 0, NULL, "end the jobs first; on a machine that joined, only its own", set_flag,
     offsetof(Settings, cancel), NULL},
    HELP_OPTION,
};

static JobFilter *unfinished_jobs(Arena *arena, const Setup *setup)
{
    JobFilter *filter = NEW(arena, job_filter);
    filter->nodes = *setup->join ? setup->nodes[0] : "";
    for (JobState state = JOB_STATE__PENDING; state < JOB_STATE__ENDED; state++)
        ADD(arena, filter, states, state);
    return filter;
}

static bool count_jobs(Route route, JobFilter *filter, size_t *count, Error *error)
{
    SCRATCH(scratch);
    JobQuery query = JOB_QUERY__INIT;
    query.filter = filter;
    const Reply *reply = call_via(&scratch, route, CALL(LIST_JOBS, .list_jobs = &query), error);
    *count = reply ? reply->n_jobs : 0;
    return reply != NULL;
}

static bool cancel_jobs(Arena *arena, const char *directory, const Setup *setup, Error *error)
{
    static const uint32_t signals[] = {0, SIGKILL};
    Route route = route_to(arena, directory);
    Cancellation cancellation = CANCELLATION__INIT;
    cancellation.filter = unfinished_jobs(arena, setup);
    size_t left = 1;
    for (size_t i = 0; left && i < LENGTH(signals); i++) {
        cancellation.signal = signals[i];
        if (!call_via(arena, route, CALL(CANCEL, .cancel = &cancellation), error))
            return false;
        for (Millis deadline = steady_clock() + GRACE; left && steady_clock() < deadline;
             pause_for(left ? POLL_PAUSE : 0))
            if (!count_jobs(route, cancellation.filter, &left, error))
                return false;
    }
    return true;
}

static bool bring_down(Arena *arena, const Settings *settings, Error *error)
{
    const char *here = current_directory(arena, error);
    const char *named = settings->common.directory ?: allocation_in_use(arena) ?: own_directory(arena);
    const char *directory = here ? path_from(arena, here, named) : NULL;
    const Setup *setup = directory ? setup_read(arena, directory, error) : NULL;
    DESCRIPTOR(lock) = setup ? lock_directory(directory, error) : -1;
    if (lock < 0)
        return false;
    bool cancelled = !settings->cancel || (daemons_start(directory, setup, STRINGS_OF(setup, nodes), error) &&
                                           cancel_jobs(arena, directory, setup, error));
    Route route = route_to(arena, directory);
    route.patience = 0;
    size_t left;
    Error already_down;
    if (count_jobs(route, unfinished_jobs(arena, setup), &left, &already_down) && left)
        printf("%zu job%s not ended. %s\n", left, left == 1 ? " has" : "s have",
               setup->allocation
                   ? "Those that run are stopped, and `roster up --in-allocation` carries on with the queue."
                   : "Those that run go on, and `roster up` finds them all again.");
    return daemon_stop(directory, SERVICE, error) && daemons_stop(directory, setup, error) && cancelled;
}

int down_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    int status;
    if (!read_command_line(arena, (Syntax){"roster down [OPTION]...", OPTION_TABLE(options)}, words,
                           &settings.common, NULL, &status, error))
        return status;
    return !bring_down(arena, &settings, error);
}
