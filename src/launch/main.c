/* Watches over one run at a time. Starting a program costs as much as all the rest of a short job, so after
 * one of those it offers itself to its agent for another. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/layout.h"
#include "base/request.h"
#include "base/socket.h"
#include "base/system.h"
#include "launch/shepherd.h"

#define SHORT_RUN SECONDS(10)

/* Leaves the run's socket at SHEPHERD_SOCKET. */
static Assignment *take_assignment(Arena *arena, const int *given, Error *error)
{
    Bytes packed;
    if (!read_all(arena, given[1], MAX_FRAME_BYTES, &packed, error))
        return NULL;
    close_descriptor(&given[1]);
    Assignment *assignment = UNPACK(arena, assignment, packed);
    return given[0] == SHEPHERD_SOCKET && assignment && assignment->launch && assignment->launch->chores &&
                   assignment->means
               ? assignment
               : fail_null(error, "its assignment is damaged");
}

/* Returns whether it is fit for another. */
static bool serve(const int *given, char *title, size_t room)
{
    SCRATCH(arena);
    Error error;
    Millis began = steady_clock();
    Assignment *assignment = take_assignment(&arena, given, &error);
    if (assignment)
        strncpy(title, run_name(&arena, assignment->launch->job->run), room);
    if (!assignment || !shepherd_run(assignment, &error)) {
        log_line(SHEPHERD_PROGRAM ": %s", error.message);
        return false;
    }
    memset(title, 0, room);
    return steady_clock() < began + SHORT_RUN;
}

int main(int count, char **words)
{
    if (count != 3) {
        log_line(SHEPHERD_PROGRAM ": only rosterd starts this program");
        return 1;
    }
    /* Its children must not inherit the line to its agent. */
    int agent = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, SHEPHERD_SOCKET + 1), given[2];
    if (agent < 0 || close(STDIN_FILENO) != 0 || open("/dev/null", O_RDONLY) != STDIN_FILENO)
        return 1;
    for (size_t room = strlen(words[2]);
         descriptors_receive(agent, given, LENGTH(given)) && serve(given, words[2], room);) {
        bool offered = send(agent, "", 1, MSG_NOSIGNAL) == 1;
        closefrom(agent + 1);
        if (close(SHEPHERD_SOCKET) != 0 || !offered)
            break;
    }
    return 0;
}
