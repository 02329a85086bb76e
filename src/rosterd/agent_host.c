#include "rosterd/agent_host.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/system.h"
#include "discovery/discovery.h"
#include "launch/confinement.h"
#include "net/tcp.h"
#include "rosterd/daemon.h"
#include "rosterd/emulation.h"

static void carry_out(AgentHost *host, const Effect *effect)
{
    switch (effect->kind) {
    case EFFECT_REPORT:
        return uplink_send(host, effect->bytes);
    case EFFECT_UNLINK:
        return uplink_drop(host, (const char *)effect->bytes.data);
    case EFFECT_ANSWER:
        return clients_answer(host, effect->client, effect->bytes);
    case EFFECT_START:
        return shepherds_start(host, effect->run, effect->message);
    case EFFECT_RELAY:
        return shepherds_relay(host, effect->run, effect->message);
    case EFFECT_SWEEP:
        return shepherds_sweep(host, effect->run);
    case EFFECT_ERASE:
        return spool_erase(&host->spool, effect->run);
    case EFFECT_HEARD:
        return uplink_heard(host, effect->time);
    }
}

void host_carry_out_effects(AgentHost *host)
{
    for (Effects effects; (effects = agent_take_effects(host->agent)).count; arena_clear(&effects.arena))
        for (size_t i = 0; i < effects.count; i++)
            carry_out(host, &effects.items[i]);
}

static Machine *describe_machine(Arena *arena, const AgentHost *host, Strings *notes, Error *error)
{
    Machine *machine = NEW(arena, machine);
    struct utsname system;
    const char *statistics = read_value(arena, "/proc/stat");
    const char *booted = statistics ? strstr(statistics, "\nbtime ") : NULL;
    machine->boot_id = read_value(arena, "/proc/sys/kernel/random/boot_id");
    if (!machine->boot_id || !booted || uname(&system) != 0)
        return fail_null(error, "cannot tell when this machine started; is /proc mounted?");
    machine->boot_time = SECONDS(strtoll(booted + strlen("\nbtime "), NULL, 10));
    machine->spool_id = host->spool.id;
    machine->architecture = copy_text(arena, system.machine);
    machine->kernel = format(arena, "%s %s %s", system.sysname, system.release, system.version);
    if (host->setup->login)
        return machine;
    discovery_keep_to(host->setup->allotment);
    machine->inventory =
        host->setup->emulated ? discover_stand_in(arena, error) : discover_machine(arena, notes, error);
    return machine->inventory ? machine : NULL;
}

static bool prepare(Arena *arena, AgentHost *host, Error *error)
{
    Assignment *assignment = &host->assignment;
    assignment->cluster_directory = (char *)host->directory;
    assignment->controller_host = tcp_host_of(
        arena, or_else(host->setup->join,
                       equal(tcp_host_of(arena, host->setup->listen), "[::]") ? "[::1]" : "127.0.0.1"));
    assignment->heard = format(arena, HEARD_PATH, host->directory, host->node);
    assignment->command_directory = program_directory(arena, error);
    if (!assignment->command_directory ||
        !spool_open(arena, host->directory, host->node, &host->spool, error))
        return false;
    assignment->bash_startup_file =
        spool_write_bash_startup(arena, &host->spool, assignment->command_directory, error);
    if (!assignment->bash_startup_file)
        return false;

    Strings notes = {0};
    if (host->setup->emulated && !take_host_name(&host->spool, host->setup, host->node, error))
        strings_add(arena, &notes, error->message);
    assignment->means = confinement_probe(arena);
    if (!write_file(format(arena, MEANS_PATH, host->directory, host->node),
                    message_pack(arena, &assignment->means->base), 0644, SURVIVE_CRASH, error))
        return false;
    const Machine *machine = describe_machine(arena, host, &notes, error);
    for (size_t i = 0; i < notes.count; i++)
        log_line("%s", notes.items[i]);
    host->agent = machine ? agent_new(host->node, machine) : NULL;
    return host->agent && (signal(SIGCHLD, SIG_IGN) != SIG_ERR || fail(error, "cannot ignore SIGCHLD: %m"));
}

bool run_agent(const char *directory, const Setup *setup, const char *node, Error *error)
{
    SCRATCH(arena);
    AgentHost host = {.loop = loop_new(),
                      .directory = directory,
                      .node = node,
                      .setup = setup,
                      .assignment = ASSIGNMENT__INIT};
    bool ready = prepare(&arena, &host, error) && shepherds_recover(&host, error) &&
                 uplink_open(&host, error) && clients_open(&host, error);
    if (ready) {
        watcher_open(&host);
        log_line("the agent of %s is up", node);
        host_carry_out_effects(&host);
        loop_run(host.loop);
    }
    watcher_close(&host);
    clients_close(&host);
    uplink_close(&host);
    shepherds_leave(&host);
    hands_leave(&host);
    event_base_free(host.loop);
    agent_free(host.agent);
    return ready;
}
