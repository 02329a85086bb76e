/* roster top and roster web are programs of their own, so that the other commands load no library for them.
 */
#include <unistd.h>

#include "base/file.h"
#include "cli/commands.h"

static int become(Arena *arena, const char *program, Strings words, Error *error)
{
    const char *directory = program_directory(arena, error);
    if (!directory)
        return 1;
    const char *path = path_from(arena, directory, program);
    Strings arguments = {0};
    strings_add(arena, &arguments, "roster");
    for (size_t i = 0; i < words.count; i++)
        strings_add(arena, &arguments, words.items[i]);
    execv(path, strings_vector(arena, arguments));
    error_set(error, REFUSAL__INVALID, "cannot run %s: %m; install Roster again", path);
    return 1;
}

int top_main(Arena *arena, Strings words, Error *error)
{
    return become(arena, "roster-top", words, error);
}

int web_main(Arena *arena, Strings words, Error *error)
{
    return become(arena, "roster-web", words, error);
}
