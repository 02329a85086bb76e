/* Shepherds' processes: a new one, or one that has just finished a short run. */
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/socket.h"
#include "base/spawn.h"
#include "rosterd/agent_host.h"

/* Only the agent lets one go, so none leaves just as it is given a run. */
#define IDLE_TIME SECONDS(2)

typedef struct Hand {
    AgentHost *host;
    int line;
    bool is_idle;
    struct event *news;
    struct Hand *prev, *next;
} Hand;

static Hand **list_of(const Hand *hand)
{
    return hand->is_idle ? &hand->host->idle_hands : &hand->host->busy_hands;
}

static void set_idle(Hand *hand, bool is_idle)
{
    DL_DELETE(*list_of(hand), hand);
    hand->is_idle = is_idle;
    DL_PREPEND(*list_of(hand), hand);
    insist((is_idle ? event_add(hand->news, &(struct timeval){IDLE_TIME / 1000})
                    : event_remove_timer(hand->news)) == 0);
}

static void let_go(Hand **list, Hand *hand)
{
    DL_DELETE(*list, hand);
    event_free(hand->news);
    close_descriptor(&hand->line);
    free(hand);
}

static void on_news(int line, short what, void *context)
{
    Hand *hand = context;
    if (!hand->is_idle && recv(line, &(char){0}, 1, MSG_DONTWAIT) == 1)
        set_idle(hand, true);
    else
        let_go(list_of(hand), hand);
}

static Hand *hire(AgentHost *host, const char *runs, Error *error)
{
    SCRATCH(scratch);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_null(error, "cannot make a socket: %m");
    DESCRIPTOR(far_end) = ends[1];
    char *arguments[] = {path_from(&scratch, host->assignment.command_directory, SHEPHERD_PROGRAM),
                         (char *)runs, format(&scratch, "%40s", ""),
                         /* room for the name of each run */ NULL};
    if (spawn_detached(arguments, environ, (int[]){far_end, STDERR_FILENO, STDERR_FILENO}, 3, error) < 0) {
        close_descriptor(&ends[0]);
        return NULL;
    }
    Hand *hand = allocate(sizeof *hand);
    *hand = (Hand){host, ends[0], .news = reader_new(host->loop, ends[0], on_news, hand)};
    DL_PREPEND(host->busy_hands, hand);
    return hand;
}

bool hands_assign(AgentHost *host, const Assignment *assignment, int socket, Error *error)
{
    SCRATCH(scratch);
    DESCRIPTOR(input) = message_as_file(&assignment->base, error);
    const int given[] = {socket, input};
    for (Hand *hand; input >= 0 && (hand = host->idle_hands); let_go(&host->idle_hands, hand)) {
        if (descriptors_send(hand->line, given, LENGTH(given))) {
            set_idle(hand, false);
            return true;
        }
    }
    const Hand *hand = input < 0 ? NULL : hire(host, path_parent(&scratch, assignment->spool), error);
    return hand && (descriptors_send(hand->line, given, LENGTH(given)) ||
                    fail(error, "cannot reach a new shepherd: %m"));
}

void hands_leave(AgentHost *host)
{
    while (host->idle_hands)
        let_go(&host->idle_hands, host->idle_hands);
    while (host->busy_hands)
        let_go(&host->busy_hands, host->busy_hands);
}
