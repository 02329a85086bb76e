/* The agent's end of the process that watches its cards. */
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/health.h"
#include "base/file.h"
#include "base/layout.h"
#include "base/socket.h"
#include "base/spawn.h"
#include "base/system.h"
#include "base/usage.h"
#include "discovery/discovery.h"
#include "rosterd/agent_host.h"

#define FIRST_NEWS_PATIENCE SECONDS(5)
#define PATIENCE SECONDS(60)
#define RESTART_PAUSE SECONDS(2)
#define REDISCOVERY_PAUSE SECONDS(10)
#define GAUGING_PAUSE SECONDS(5)

static void report_use(AgentHost *host, const GpuReadings *readings)
{
    SCRATCH(scratch);
    Watcher *watcher = &host->watcher;
    if (!watcher->last || readings->time <= watcher->last->time ||
        readings->time < watcher->gauged + GAUGING_PAUSE)
        return;
    watcher->gauged = readings->time;
    CardUses uses = CARD_USES__INIT;
    for (size_t i = 0; i < readings->n_cards; i++) {
        const CardReading *card = readings->cards[i], *before = reading_of(watcher->last, card->uuid);
        CardUse *use = NEW(&scratch, card_use);
        use->uuid = card->uuid;
        use->tells_use = card->tells_use;
        use->busy_per_cent = card->busy_per_cent;
        use->power_mw = before && before->energy_mj
                            ? minus_or_zero(card->energy_mj, before->energy_mj) * 1000 /
                                  (uint64_t)(readings->time - watcher->last->time)
                            : 0;
        for (size_t p = 0; p < card->n_processes; p++)
            use->memory_mib += card->processes[p]->memory_mib;
        ADD(&scratch, &uses, cards, use);
    }
    agent_gauged(host->agent, &uses);
}

static void take_readings(AgentHost *host, const GpuReadings *readings)
{
    SCRATCH(scratch);
    Watcher *watcher = &host->watcher;
    if (readings && shows_other_cards(agent_inventory(host->agent), readings) &&
        (!watcher->rediscovered || steady_clock() > watcher->rediscovered + REDISCOVERY_PAUSE)) {
        Error error;
        const Inventory *inventory = discover_machine(&scratch, &(Strings){0}, &error);
        watcher->rediscovered = steady_clock();
        if (inventory)
            agent_refitted(host->agent, inventory);
        else
            log_line("%s", error.message);
    }
    agent_examined(host->agent, health_of(&scratch, agent_inventory(host->agent), readings, watcher->last,
                                          agent_has_runs(host->agent)));
    if (readings)
        report_use(host, readings);
    arena_clear(&watcher->arena);
    watcher->last = readings ? message_copy(&watcher->arena, &readings->base) : NULL;
    timer_set(watcher->silence, PATIENCE);
}

static void on_readings(void *context, Bytes frame)
{
    SCRATCH(scratch);
    take_readings(context, UNPACK(&scratch, gpu_readings, frame));
    host_carry_out_effects(context);
}

/* A watcher that hangs in the driver is left there, since another would only join it. */
static void on_silence(int unused, short what, void *context)
{
    take_readings(context, NULL);
    host_carry_out_effects(context);
}

static void on_broken(void *context, const char *why)
{
    Watcher *watcher = &((AgentHost *)context)->watcher;
    channel_close(watcher->channel);
    watcher->channel = NULL;
    timer_set(watcher->restart, watcher->last ? RESTART_PAUSE : PATIENCE);
}

static bool start_watcher(AgentHost *host, bool awaits_news, Error *error)
{
    static const ChannelEvents events = {NULL, on_readings, on_broken, MAX_CALL_BYTES, NULL};
    SCRATCH(scratch);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, "cannot make a socket: %m");
    char *arguments[] = {path_from(&scratch, host->assignment.command_directory, WATCHER_PROGRAM),
                         (char *)host->directory, (char *)host->node, NULL};
    bool started = spawn_detached(arguments, environ, (int[]){ends[1], ends[1], STDERR_FILENO}, 3, error) > 0;
    close_descriptor(&ends[1]);
    bool has_news = awaits_news && poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, FIRST_NEWS_PATIENCE) > 0;
    const GpuReadings *first =
        has_news ? frame_receive(&scratch, ends[0], &gpu_readings__descriptor, &(Error){0}) : NULL;
    if (first)
        take_readings(host, first);
    insist(evutil_make_socket_nonblocking(ends[0]) == 0);
    host->watcher.channel = channel_on_socket(host->loop, ends[0], &events, host);
    return started;
}

static void start_or_complain(AgentHost *host, bool awaits_news)
{
    Error error;
    if (start_watcher(host, awaits_news, &error))
        return;
    log_line("cannot watch the GPUs: %s", error.message);
    timer_set(host->watcher.restart, PATIENCE);
}

static void on_restart(int unused, short what, void *context)
{
    AgentHost *host = context;
    if (!host->watcher.channel)
        start_or_complain(host, false);
}

void watcher_open(AgentHost *host)
{
    const Inventory *inventory = agent_inventory(host->agent);
    if (!inventory ||
        !shows_other_cards(inventory, &(GpuReadings){.complete = true})) { /* it has none to watch */
        agent_examined(host->agent, &(Health)HEALTH__INIT);
        return;
    }
    host->assignment.gpu_readings =
        format(&host->watcher.lasting, GPU_READINGS_PATH, host->directory, host->node);
    host->watcher.restart = timer_new(host->loop, on_restart, host);
    host->watcher.silence = timer_new(host->loop, on_silence, host);
    timer_set(host->watcher.silence, PATIENCE);
    start_or_complain(host, true);
}

void watcher_close(AgentHost *host)
{
    Watcher *watcher = &host->watcher;
    if (!watcher->restart)
        return;
    channel_close(watcher->channel);
    event_free(watcher->restart);
    event_free(watcher->silence);
    arena_clear(&watcher->arena);
    arena_clear(&watcher->lasting);
}
