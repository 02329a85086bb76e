/* roster web */
#include <stdio.h>

#include "base/system.h"
#include "cli/commands.h"
#include "everyday/interval.h"
#include "net/tcp.h"
#include "web/server.h"

#define LOOPBACK "127.0.0.1"
#define WEB_PORT "7880"

typedef struct {
    Common common;
    const char *address;
    Strings names;
    Millis interval;
} Settings;

static const Option options[] = {
    {"listen", 'l', "[HOST][:PORT]",
     "serve there, rather than on " LOOPBACK ":" WEB_PORT "; port 0 is any that is free", set_text,
     offsetof(Settings, address), NULL},
    {"allow-host", 0, "NAMES", "answer to these names too, as a proxy or DNS has them", set_list,
     offsetof(Settings, names), NULL},
    {"interval", 'i', "SECONDS", "look at the cluster this often; 5 by default", set_interval,
     offsetof(Settings, interval), NULL},
    HELP_OPTION,
};

/* A number alone is a port. */
static char *whole_address(Arena *arena, const char *typed)
{
    if (*typed && !typed[strspn(typed, "0123456789")])
        return format(arena, LOOPBACK ":%s", typed);
    const char *host = tcp_host_of(arena, typed), *rest = typed + strlen(host);
    return format(arena, "%s:%s", or_else(host, LOOPBACK), or_else(rest + (*rest == ':'), WEB_PORT));
}

static bool run(Arena *arena, Settings *settings, Error *error)
{
    const char *address = whole_address(arena, settings->address);
    int socket = tcp_listen(address, error);
    if (socket < 0)
        return fail(error, "%s; choose another address with --listen", error->message);
    const char *local = tcp_local_address(arena, socket, error);
    Sampler *sampler = local ? sampler_start(settings->interval, error) : NULL;
    if (!sampler)
        return false;
    strings_add(arena, &settings->names, address);
    if (tcp_is_wildcard(tcp_host_of(arena, address)) ||
        !(after_prefix(local, "127.") || after_prefix(local, "[::1]"))) {
        strings_add(arena, &settings->names, short_host_name(arena));
        say("warning: whoever can reach %s sees every job's name and owner, with no password", address);
    }
    if (printf("Serving http://%s/ until Ctrl-C\n", local) < 0 || fflush(stdout) != 0)
        return false;
    allow_many_descriptors();
    serve(socket, sampler, settings->names);
    return true;
}

static int start(Arena *arena, Strings words, Error *error)
{
    static const char usage[] =
        "roster web [OPTION]...\nServes a read-only page of the GPUs and the queue, its data "
        "at /api/state, and /metrics for Prometheus.";
    Settings settings = {.address = "", .interval = SECONDS(5)};
    int status;
    if (!read_command_line(arena, (Syntax){usage, OPTION_TABLE(options)}, words, &settings.common, NULL,
                           &status, error))
        return status;
    return !run(arena, &settings, error);
}

int main(int count, char **words)
{
    return command_main(start, count, words);
}
