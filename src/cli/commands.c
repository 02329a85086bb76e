#include "cli/commands.h"

bool read_command_line(Arena *arena, Syntax syntax, Strings words, Common *settings, Strings *operands,
                       int *status, Error *error)
{
    bool read = options_parse(arena, syntax.options, words, settings, operands, error) &&
                (!settings->directory || *settings->directory || fail(error, "--dir is empty"));
    *status = read ? 0 : EXIT_USAGE;
    if (read && settings->help)
        options_print_help(syntax.usage, syntax.options);
    return read && !settings->help;
}
