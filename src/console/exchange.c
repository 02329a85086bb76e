/* MPI's start-up traffic between a step's nodes. The console joins and routes it without looking inside. */
#include <stdlib.h>
#include <utlist.h>

#include "console/state.h"

typedef struct Gathering {
    Arena arena;
    Bytes tag;
    Text data;
    const Remote **parties;
    size_t party_count;
    struct Gathering *prev, *next;
} Gathering;

static void gathering_free(Console *console, Gathering *gathering)
{
    DL_DELETE(console->gatherings, gathering);
    arena_clear(&gathering->arena);
    free(gathering);
}

static bool awaits(const Gathering *gathering, const Remote *remote, Bytes tag)
{
    for (size_t i = 0; i < gathering->party_count; i++)
        if (gathering->parties[i] == remote)
            return false;
    return gathering->tag.len == tag.len && (!tag.len || memcmp(gathering->tag.data, tag.data, tag.len) == 0);
}

static void gather(const Remote *remote, const Exchange *exchange)
{
    Console *console = remote->console;
    Gathering *gathering = console->gatherings;
    while (gathering && !awaits(gathering, remote, exchange->tag))
        gathering = gathering->next;
    if (!gathering) {
        gathering = allocate(sizeof *gathering);
        gathering->tag =
            (Bytes){exchange->tag.len, arena_copy(&gathering->arena, exchange->tag.data, exchange->tag.len)};
        gathering->data = text_new(&gathering->arena);
        DL_APPEND(console->gatherings, gathering);
    }
    if (exchange->data.len)
        text_add_bytes(&gathering->data, (const char *)exchange->data.data, exchange->data.len);
    APPEND(&gathering->arena, gathering->parties, gathering->party_count, remote);
    if (gathering->party_count < exchange->parties)
        return;
    Exchange whole = *exchange;
    whole.data = (Bytes){gathering->data.length, (uint8_t *)gathering->data.data};
    for (size_t i = 0; i < gathering->party_count; i++)
        console_tell(gathering->parties[i], NOTE(EXCHANGE, .exchange = &whole));
    gathering_free(console, gathering);
}

void exchange_hear(Remote *remote, const Note *note)
{
    const Console *console = remote->console;
    const Brief *brief = console->watching->brief;
    if (note->body_case == NOTE__BODY_EXCHANGE)
        gather(remote, note->exchange);
    else if (note->fetch->rank < brief->n_rank_nodes &&
             note->fetch->asker < console->watching->step->n_shares)
        console_tell(console->remotes[note->fetch->answered ? note->fetch->asker
                                                            : brief->rank_nodes[note->fetch->rank]],
                     note);
}

void exchange_close(Console *console)
{
    while (console->gatherings)
        gathering_free(console, console->gatherings);
}
