/* roster env */
#include <stdio.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/typed.h"
#include "cli/commands.h"

static const Option options[] = {DIRECTORY_OPTION, HELP_OPTION};

int env_main(Arena *arena, Strings words, Error *error)
{
    Common settings = {0};
    int status;
    if (!read_command_line(arena, (Syntax){"eval \"$(roster env [--dir DIR])\"", OPTION_TABLE(options)},
                           words, &settings, NULL, &status, error))
        return status;
    const char *here = current_directory(arena, error), *commands = program_directory(arena, error);
    if (!here || !commands)
        return 1;
    const char *directory = path_from(arena, here, settings.directory ?: cluster_directory(arena));
    printf("export " DIRECTORY_VARIABLE "=%s\nexport PATH=%s:\"$PATH\"\n", shell_quote(arena, directory),
           shell_quote(arena, commands));
    return 0;
}
