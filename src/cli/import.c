#include "cli/commands.h"

int import_main(Arena *arena, Strings words, Error *error)
{
    error_set(error, REFUSAL__INVALID, "this build lacks it");
    return 1;
}
