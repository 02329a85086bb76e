/* roster env */
#include <stdio.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/typed.h"
#include "cli/commands.h"

typedef struct {
    Common common;
    bool cleo_mpirun;
} Settings;

static const Option options[] = {
    DIRECTORY_OPTION,
    {"cleo-mpirun", 0, NULL, "make mpirun queue a job, as Cleo's does", set_flag,
     offsetof(Settings, cleo_mpirun), NULL},
    HELP_OPTION,
};

int env_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    int status;
    if (!read_command_line(arena, (Syntax){"eval \"$(roster env [OPTION]...)\"", OPTION_TABLE(options)},
                           words, &settings.common, NULL, &status, error))
        return status;
    const char *here = current_directory(arena, error), *commands = program_directory(arena, error);
    if (!here || !commands)
        return 1;
    const char *directory = path_from(arena, here, settings.common.directory ?: cluster_directory(arena));
    printf("export " DIRECTORY_VARIABLE "=%s\nexport PATH=%s:\"$PATH\"\n", shell_quote(arena, directory),
           shell_quote(arena, commands));
    if (settings.cleo_mpirun)
        printf("export PATH=%s:\"$PATH\"\n", shell_quote(arena, path_from(arena, commands, "cleo")));
    return 0;
}
