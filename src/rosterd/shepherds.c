/* Starting shepherds, finding them again after a restart, and clearing up after those that die. */
#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/processes.h"
#include "base/request.h"
#include "base/socket.h"
#include "base/system.h"
#include "launch/account.h"
#include "launch/compute_mode.h"
#include "launch/confinement.h"
#include "launch/private_tmp.h"
#include "launch/shepherd.h"
#include "rosterd/agent_host.h"

#define RETRY_PAUSE 50

/* A run whose shepherd is alive, or whose remains are being killed. */
typedef struct Watch {
    AgentHost *host;
    RunId run;
    Channel *channel;
    struct event *retry;
    struct Watch *prev, *next;
} Watch;

static Watch *watch_new(AgentHost *host, const RunId *run, event_callback_fn retry)
{
    Watch *watch = allocate(sizeof *watch);
    *watch = (Watch){.host = host, .run = *run, .retry = timer_new(host->loop, retry, watch)};
    watch->run.base.n_unknown_fields = 0;
    DL_PREPEND(host->watches, watch);
    return watch;
}

static void watch_free(AgentHost *host, Watch *watch)
{
    DL_DELETE(host->watches, watch);
    channel_close(watch->channel);
    event_free(watch->retry);
    free(watch);
}

static void on_message(void *context, Bytes frame)
{
    SCRATCH(scratch);
    Watch *watch = context;
    News *news = UNPACK(&scratch, news, frame);
    if (!news)
        return;
    news->run = &watch->run;
    agent_heard(watch->host->agent, news);
    host_carry_out_effects(watch->host);
}

static void on_broken(void *context, const char *why)
{
    Watch *watch = context;
    channel_close(watch->channel);
    watch->channel = NULL;
    event_active(watch->retry, EV_TIMEOUT, 0);
}

/* False only if the shepherd is certainly dead. */
static bool reach(Watch *watch)
{
    static const ChannelEvents events = {NULL, on_message, on_broken, MAX_CALL_BYTES, NULL};
    SCRATCH(scratch);
    int socket = unix_connect(
        format(&scratch, RUN_SOCKET_PATH, spool_run_path(&scratch, &watch->host->spool, &watch->run)),
        SOCK_NONBLOCK);
    if (socket < 0 && (errno == ECONNREFUSED || errno == ENOENT))
        return false;
    if (socket < 0)
        timer_set(watch->retry, RETRY_PAUSE);
    else
        watch->channel = channel_on_socket(watch->host->loop, socket, &events, watch);
    return true;
}

static void look_after(Watch *watch)
{
    SCRATCH(scratch);
    if (reach(watch))
        return;
    Remains remains = spool_remains(&scratch, &watch->host->spool, &watch->run);
    agent_shepherd_gone(watch->host->agent, &watch->run, &remains);
    watch_free(watch->host, watch);
}

static void on_look_again(int unused, short what, void *context)
{
    AgentHost *host = ((Watch *)context)->host;
    look_after(context);
    host_carry_out_effects(host);
}

bool shepherds_recover(AgentHost *host, Error *error)
{
    SCRATCH(scratch);
    RunId *runs;
    size_t count;
    if (!spool_list(&scratch, &host->spool, &runs, &count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        Watch *watch = watch_new(host, &runs[i], on_look_again);
        bool alive = reach(watch);
        Remains remains = spool_remains(&scratch, &host->spool, &runs[i]);
        agent_recover(host->agent, &runs[i], alive ? NULL : &remains);
        if (!alive)
            watch_free(host, watch);
    }
    return true;
}

/* The socket exists before the shepherd does, so there is no moment at which a live one seems dead. */
static bool start_shepherd(AgentHost *host, const RunId *run, Launch *launch, Error *error)
{
    SCRATCH(scratch);
    Assignment assignment = host->assignment;
    assignment.launch = launch;
    assignment.spool = spool_run_path(&scratch, &host->spool, run);
    assignment.label = spool_run_label(&scratch, &host->spool, run);
    assignment.account =
        account_find(&scratch, launch->job->owner, error); /* here the name service is already loaded */
    assignment.obstacle = assignment.account ? "" : error->message;

    DESCRIPTOR(socket) = mkdir(assignment.spool, 0711) == 0
                             ? unix_listen(format(&scratch, RUN_SOCKET_PATH, assignment.spool), 0)
                             : -1;
    if (socket < 0)
        return fail(error, "cannot write in %s: %m", assignment.spool);
    return hands_assign(host, &assignment, socket, error);
}

void shepherds_start(AgentHost *host, const RunId *run, Launch *launch)
{
    Error error;
    if (!start_shepherd(host, run, launch, &error))
        log_line("job %" PRIu64 ": %s", run->job, error.message);
    look_after(watch_new(host, run, on_look_again));
}

void shepherds_relay(AgentHost *host, const RunId *run, const Order *order)
{
    Watch *watch;
    DL_FOREACH (host->watches, watch)
        if (same_run(&watch->run, run) && watch->channel)
            channel_send_message(watch->channel, &order->base);
}

static void on_sweep(int unused, short what, void *context)
{
    SCRATCH(scratch);
    Watch *watch = context;
    AgentHost *host = watch->host;
    Error lost_in_power_cut;
    const char *path = format(&scratch, RUN_MARK_PATH, spool_run_path(&scratch, &host->spool, &watch->run));
    const Mark *mark = read_record(&scratch, path, &mark__descriptor, &lost_in_power_cut);
    bool swept = mark && mark->n_cgroups
                     ? confinement_destroy(mark)
                     : !kill_labelled(spool_run_label(&scratch, &host->spool, &watch->run));
    if (!swept) {
        timer_set(watch->retry, RETRY_PAUSE);
        return;
    }
    if (mark)
        private_tmp_remove(mark->tmp_directory);
    Error error;
    if (!compute_mode_restore(spool_run_path(&scratch, &host->spool, &watch->run), &error))
        log_line("job %" PRIu64 ": %s", watch->run.job, error.message);
    agent_swept(host->agent, &watch->run);
    watch_free(host, watch);
    host_carry_out_effects(host);
}

void shepherds_sweep(AgentHost *host, const RunId *run)
{
    log_line("job %" PRIu64 ": its shepherd has died; killing what is left", run->job);
    timer_set(watch_new(host, run, on_sweep)->retry, 0);
}

void shepherds_leave(AgentHost *host)
{
    Watch *watch, *next;
    DL_FOREACH_SAFE (host->watches, watch, next)
        watch_free(host, watch);
}
