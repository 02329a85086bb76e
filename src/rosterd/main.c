#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/options.h"
#include "base/pid_file.h"
#include "base/system.h"
#include "rosterd/daemon.h"

typedef struct {
    const char *directory, *node;
    bool help;
} Settings;

static const Option options[] = {
    {"dir", 0, "DIR", "the directory that `roster up` has prepared", set_text, offsetof(Settings, directory),
     NULL},
    {"node", 0, "NAME", "which of its nodes the agent is; the first by default", set_text,
     offsetof(Settings, node), NULL},
    {"help", 'h', NULL, "show this help", set_flag, offsetof(Settings, help), NULL},
};

static bool settle(Error *error)
{
    umask(022);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return fail(error, "cannot read the limit on open files: %m");
    files.rlim_cur = files.rlim_max;
    return (setrlimit(RLIMIT_NOFILE, &files) == 0 && chdir("/") == 0) ||
           fail(error, "cannot set up the process: %m");
}

static bool run(Arena *arena, Strings words, Error *error)
{
    Settings settings = {.directory = own_directory(arena)};
    Strings roles;
    if (!options_parse(arena, OPTION_TABLE(options), words, &settings, &roles, error))
        return false;
    if (settings.help) {
        options_print_help("rosterd controller|agent [OPTION]...\nRuns one daemon in the foreground. `roster "
                           "up` starts these.",
                           OPTION_TABLE(options));
        return true;
    }
    if (roles.count != 1 || (!equal(roles.items[0], "controller") && !equal(roles.items[0], "agent")))
        return fail(error, "say which daemon to run: controller or agent");
    const char *here = current_directory(arena, error);
    const char *directory = here ? path_from(arena, here, settings.directory) : NULL;
    const Setup *setup = directory ? setup_read(arena, directory, error) : NULL;
    if (!setup)
        return false;
    const char *node = NULL;
    if (equal(roles.items[0], "agent")) {
        node = settings.node ?: setup->nodes[0];
        if (!strings_contain(STRINGS_OF(setup, nodes), node))
            return fail(error, "%s has no node \"%s\"", directory, node);
    }
    return settle(error) && pid_file_claim(format(arena, PID_PATH, directory, daemon_name(node)), error) &&
           (node ? run_agent(directory, setup, node, error) : run_controller(directory, setup, error));
}

int main(int count, char **words)
{
    SCRATCH(arena);
    Error error;
    if (run(&arena, (Strings){words + 1, (size_t)count - 1}, &error))
        return 0;
    log_line("rosterd: %s", error.message);
    return 1;
}
