/* roster config */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/config_file.h"
#include "client/client.h"

static const Option options[] = {DIRECTORY_OPTION, HELP_OPTION};

static bool show(Arena *arena, Route route, Error *error)
{
    const Reply *reply = call_via(arena, route, CALL(SHOW_CONFIG, .show_config = NO_DETAILS), error);
    if (reply)
        fputs(config_format(arena, reply->config), stdout);
    return reply != NULL;
}

static bool apply(Arena *arena, Route route, const char *path, Error *error)
{
    Config *config = config_read(arena, path, error);
    return config && call_via(arena, route, CALL(APPLY_CONFIG, .apply_config = config), error);
}

int config_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] = "roster config show\n       roster config apply FILE\nThe file replaces the "
                                "whole configuration, with no restart.";
    Common settings = {0};
    Strings operands;
    int status;
    if (!read_command_line(arena, (Syntax){usage, OPTION_TABLE(options)}, words, &settings, &operands,
                           &status, error))
        return status;
    Route route = route_to(arena, settings.directory);
    if (operands.count == 1 && equal(operands.items[0], "show"))
        return !show(arena, route, error);
    if (operands.count == 2 && equal(operands.items[0], "apply"))
        return !apply(arena, route, equal(operands.items[1], "-") ? "/dev/stdin" : operands.items[1], error);
    error_set(error, REFUSAL__INVALID, "say `roster config show` or `roster config apply FILE`");
    return EXIT_USAGE;
}
