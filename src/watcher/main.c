/* Watches a node's NVIDIA cards for its agent and its shepherds. It is a process of its own because a call to
 * the driver can hang on a faulty card. It ends when its agent does. */
#include <unistd.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/socket.h"
#include "base/system.h"
#include "watcher/cards.h"

#define READING_INTERVAL SECONDS(1)
#define READINGS_PER_SURVEY 3
/* The library may not see that a card has come back, so while one is missing the agent starts a new watcher.
 */
#define READINGS_WHILE_INCOMPLETE 60

/* A serious event cuts it short. */
static void await_reading(Cards *cards, const Nvml *nvml, NvmlEvents events)
{
    for (Millis due = steady_clock() + READING_INTERVAL, left; (left = due - steady_clock()) > 0;) {
        NvmlEvent event;
        int problem = events ? nvml->events_wait(events, &event, (unsigned)left) : -1;
        if (!problem && cards_note_event(cards, &event))
            return;
        if (problem && problem != NVML_TIMED_OUT)
            pause_for(left);
    }
}

static bool publish(Cards *cards, const Nvml *nvml, const char *directory, const char *node, Error *error)
{
    SCRATCH(scratch);
    const GpuReadings *readings =
        cards_read(&scratch, cards, nvml, format(&scratch, SPOOL_PATH, directory, node));
    /* Without the file only the shepherds are in the dark, so that is no reason to stop. */
    static bool has_complained;
    if (!write_file(format(&scratch, GPU_READINGS_PATH, directory, node),
                    message_pack(&scratch, &readings->base), 0600, SURVIVE_CRASH, error) &&
        !has_complained) {
        log_line(WATCHER_PROGRAM ": %s", error->message);
        has_complained = true;
    }
    return frame_send(STDOUT_FILENO, &readings->base, error);
}

static void watch(const Nvml *nvml, const char *directory, const char *node)
{
    Cards cards = {0};
    NvmlEvents events;
    Error agent_left;
    cards_survey(&cards, nvml);
    events = nvml->events_new(&events) == 0 ? events : NULL;
    for (size_t i = 0; events && i < cards.count; i++)
        nvml->events_add(cards.units[i].card, NVML_XID_EVENTS, events); /* older cards have none */
    for (unsigned count = 1; publish(&cards, nvml, directory, node, &agent_left) &&
                             (cards.complete || count < READINGS_WHILE_INCOMPLETE);
         count++) {
        if (count % READINGS_PER_SURVEY == 0)
            cards_survey(&cards, nvml);
        await_reading(&cards, nvml, events);
    }
    arena_clear(&cards.arena);
}

int main(int count, char **words)
{
    Nvml nvml;
    Error error = {.message = "only rosterd starts this program"};
    if (count != 3 || !nvml_open(&nvml, &error)) {
        log_line(WATCHER_PROGRAM ": %s", or_else(error.message, "there is no NVIDIA driver"));
        return 1;
    }
    watch(&nvml, words[1], words[2]);
    nvml_close(&nvml);
    return 0;
}
