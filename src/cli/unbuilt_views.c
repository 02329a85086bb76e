#include "cli/commands.h"

int run_main(Arena *arena, Strings words, Error *error)
{
    error_set(error, REFUSAL__INVALID, "this build lacks it");
    return 1;
}

int submit_main(Arena *arena, Strings words, Error *error)
{
    error_set(error, REFUSAL__INVALID, "this build lacks it");
    return 1;
}

int jobs_main(Arena *arena, Strings words, Error *error)
{
    error_set(error, REFUSAL__INVALID, "this build lacks it");
    return 1;
}

int gpus_main(Arena *arena, Strings words, Error *error)
{
    error_set(error, REFUSAL__INVALID, "this build lacks it");
    return 1;
}

int logs_main(Arena *arena, Strings words, Error *error)
{
    error_set(error, REFUSAL__INVALID, "this build lacks it");
    return 1;
}

int wait_main(Arena *arena, Strings words, Error *error)
{
    error_set(error, REFUSAL__INVALID, "this build lacks it");
    return 1;
}

int cancel_main(Arena *arena, Strings words, Error *error)
{
    error_set(error, REFUSAL__INVALID, "this build lacks it");
    return 1;
}

int top_main(Arena *arena, Strings words, Error *error)
{
    error_set(error, REFUSAL__INVALID, "this build lacks it");
    return 1;
}

int web_main(Arena *arena, Strings words, Error *error)
{
    error_set(error, REFUSAL__INVALID, "this build lacks it");
    return 1;
}
