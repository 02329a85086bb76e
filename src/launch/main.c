#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/system.h"
#include "launch/shepherd.h"

static Assignment *read_assignment(Arena *arena, Error *error)
{
    Bytes packed;
    if (isatty(STDIN_FILENO))
        return fail_null(error, "only rosterd starts this program");
    if (!read_all(arena, STDIN_FILENO, MAX_FRAME_BYTES, &packed, error))
        return NULL;
    Assignment *assignment = UNPACK(arena, assignment, packed);
    return assignment && assignment->launch && assignment->launch->chores && assignment->means
               ? assignment
               : fail_null(error, "its assignment is damaged");
}

int main(void)
{
    SCRATCH(arena);
    Error error;
    Assignment *assignment = read_assignment(&arena, &error);
    if (assignment && shepherd_run(assignment, &error))
        return 0;
    log_line(SHEPHERD_PROGRAM ": %s", error.message);
    return 1;
}
