#include "dialects/cleo/commands.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/typed.h"

#define EXIT_UNREACHABLE 3
#define EXIT_REFUSED 5

int cleo_complain(const Error *error)
{
    SCRATCH(scratch);
    printf("Error: %s\n\n", printable(&scratch, error->message));
    return error->kind == REFUSAL__TRY_AGAIN || error->kind == REFUSAL__NO_CLUSTER ? EXIT_UNREACHABLE
                                                                                   : EXIT_REFUSED;
}

Strings with_default_options(Arena *arena, const char *variable, Strings words)
{
    Strings all = split(arena, getenv(variable) ?: "", " \t");
    for (size_t i = 0; i < words.count; i++)
        APPEND(arena, all.items, all.count, words.items[i]);
    return all;
}
