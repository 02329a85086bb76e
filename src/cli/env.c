/* roster env */
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/processes.h"
#include "base/typed.h"
#include "cli/allocation.h"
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

/* In one of Roster's own jobs, the variables of those names are not the host's. */
static void print_unset_of_host(Arena *arena, const char *directory)
{
    Error not_up_yet;
    const Setup *setup = setup_read(arena, directory, &not_up_yet);
    Strings names = host_variables(arena);
    if (setup && setup->allocation && names.count && !getenv(LABEL_VARIABLE))
        printf("unset %s\n", strings_join(arena, names, " "));
}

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
    const char *directory = path_from(
        arena, here, settings.common.directory ?: allocation_in_use(arena) ?: cluster_directory(arena));
    print_unset_of_host(arena, directory);
    printf("export " DIRECTORY_VARIABLE "=%s\nexport PATH=%s:\"$PATH\"\n", shell_quote(arena, directory),
           shell_quote(arena, commands));
    if (settings.cleo_mpirun)
        printf("export PATH=%s:\"$PATH\"\n", shell_quote(arena, path_from(arena, commands, "cleo")));
    return 0;
}
