#include "everyday/overview.h"

#include <stdlib.h>

#include "base/bounds.h"
#include "base/hostlist.h"
#include "base/system.h"
#include "cli/jobs.h"

#define MAX_COUNTED_WAITING 5000
#define MAX_WAITING_ROWS 500
#define MAX_ROWS_WITHOUT_GPUS 1000
#define PAUSE_PER_FETCH 10

const char *const card_state_names[] = {[CARD_FREE] = "free",
                                        [CARD_SHARED] = "shared",
                                        [CARD_HELD] = "held",
                                        [CARD_FAULTY] = "faulty",
                                        [CARD_UNAVAILABLE] = "unavailable"};
const char *const node_state_names[] = {
    [NODE_UP] = "up", [NODE_RESERVED] = "reserved", [NODE_DRAINED] = "drained", [NODE_DOWN] = "down"};

typedef struct {
    Arena *arena;
    Overview *overview;
    size_t room_without_gpus;
    Arena foremost_arena; /* holds the waiting jobs that are ahead of all others so far */
    JobView **foremost;
    size_t foremost_count, counted;
} Fetch;

static NodeState state_of(const NodeView *view)
{
    return !view->up || view->set_down ? NODE_DOWN
           : view->drained             ? NODE_DRAINED
           : view->reserved            ? NODE_RESERVED
                                       : NODE_UP;
}

static void judge(Arena *arena, Card *card, const NodeRow *node)
{
    const NodeView *view = node->view;
    card->state = card->held_thousandths >= WHOLE ? CARD_HELD
                  : card->held_thousandths        ? CARD_SHARED
                                                  : CARD_FREE;
    card->trouble = "";
    if (card->item->off || node->state >= NODE_DRAINED) {
        card->trouble = card->item->off ? "turned off in the configuration"
                                        : format(arena, "the node is %s%s%s", node_state_names[node->state],
                                                 *view->reason ? ": " : "", view->reason);
        card->state = card->held_thousandths && node->state != NODE_DOWN ? CARD_HELD : CARD_UNAVAILABLE;
    }
    for (size_t i = 0; i < view->n_troubles; i++) {
        if (equal(view->troubles[i]->uuid, card->item->uuid)) {
            card->trouble = view->troubles[i]->reason;
            card->state = CARD_FAULTY;
        }
    }
}

static Card card_of(Arena *arena, const NodeRow *node, size_t index)
{
    const NodeView *view = node->view;
    Card card = {.item = view->machine->inventory->items[index]};
    for (size_t i = 0; i < MIN(view->n_used_items, view->n_used_thousandths); i++)
        card.held_thousandths += view->used_items[i] == index ? view->used_thousandths[i] : 0;
    for (size_t i = 0; i < view->n_card_uses; i++)
        card.use = equal(view->card_uses[i]->uuid, card.item->uuid) ? view->card_uses[i] : card.use;
    judge(arena, &card, node);
    return card;
}

static void add_node(Arena *arena, Overview *overview, const NodeView *view)
{
    NodeRow node = {view, state_of(view)};
    const Inventory *inventory = view->machine->inventory;
    for (size_t i = 0; i < inventory->n_items; i++) {
        if (!equal(inventory->items[i]->map, RESOURCE_GPU))
            continue;
        Card card = card_of(arena, &node, i);
        APPEND(arena, node.cards, node.card_count, card);
        overview->cards[card.state]++;
        overview->card_count++;
        overview->held_thousandths += card.held_thousandths;
        if (card.use && card.use->tells_use) {
            overview->watched_cards++;
            overview->busy_thousandths += (uint64_t)card.use->busy_per_cent * (WHOLE / 100);
        }
    }
    APPEND(arena, overview->nodes, overview->node_count, node);
}

static int by_name(const void *a, const void *b)
{
    return host_compare((*(NodeView *const *)a)->name, (*(NodeView *const *)b)->name);
}

static int is_named(const void *name, const void *node)
{
    return host_compare(name, ((const NodeRow *)node)->view->name);
}

static Card *find_card(const NodeRow *node, const GrantedItem *granted)
{
    for (size_t i = 0; i < node->card_count; i++) {
        const Item *item = node->cards[i].item;
        if (equal(item->map, granted->map) && item->copy == granted->copy &&
            (*granted->uuid && *item->uuid ? equal(item->uuid, granted->uuid) : equal(item->id, granted->id)))
            return &node->cards[i];
    }
    return NULL;
}

static void add_holder(const Fetch *fetch, const Share *share, const JobRow *row)
{
    const Overview *overview = fetch->overview;
    const NodeRow *node =
        share->state != SHARE_STATE__RELEASED && overview->node_count
            ? bsearch(share->node, overview->nodes, overview->node_count, sizeof *node, is_named)
            : NULL;
    for (size_t i = 0; node && i < share->n_items; i++) {
        Card *card = find_card(node, share->items[i]);
        if (card)
            APPEND(fetch->arena, card->holders, card->holder_count,
                   (Holder){row, share->items[i]->thousandths});
    }
}

static bool add_running(const Reply *page, void *context, Error *error)
{
    Fetch *fetch = context;
    JobRows *running = &fetch->overview->running;
    for (size_t i = 0; i < page->n_jobs; i++) {
        const Job *job = page->jobs[i]->job;
        uint64_t gpus = job_held_gpu_thousandths(job);
        running->jobs++;
        running->gpu_thousandths += gpus;
        if (!gpus && !fetch->room_without_gpus)
            continue;
        fetch->room_without_gpus -= !gpus;
        JobRow *row = job_row_new(fetch->arena, page->jobs[i], fetch->overview->time);
        APPEND(fetch->arena, running->items, running->count, row);
        for (size_t s = 0; s < job->n_shares; s++)
            add_holder(fetch, job->shares[s], row);
    }
    return true;
}

static int in_turn(const void *a, const void *b)
{
    return job_order(*(JobView *const *)a, *(JobView *const *)b);
}

/* It stops the listing, with no error, once it has counted enough. */
static bool add_waiting(const Reply *page, void *context, Error *error)
{
    Fetch *fetch = context;
    Overview *overview = fetch->overview;
    if (!page->n_jobs)
        return true;
    for (size_t i = 0; i < page->n_jobs; i++) {
        const Job *job = page->jobs[i]->job;
        overview->waiting.jobs += jobs_in_record(job);
        overview->waiting.gpu_thousandths += jobs_in_record(job) * job->expected_gpu_thousandths;
        APPEND(&fetch->foremost_arena, fetch->foremost, fetch->foremost_count, page->jobs[i]);
    }
    qsort(fetch->foremost, fetch->foremost_count, sizeof *fetch->foremost, in_turn);
    Arena kept = {0};
    fetch->foremost_count = MIN(fetch->foremost_count, MAX_WAITING_ROWS);
    fetch->foremost = arena_copy(&kept, fetch->foremost, fetch->foremost_count * sizeof *fetch->foremost);
    for (size_t i = 0; i < fetch->foremost_count; i++)
        fetch->foremost[i] = message_copy(&kept, &fetch->foremost[i]->base);
    arena_clear(&fetch->foremost_arena);
    fetch->foremost_arena = kept;
    fetch->counted += page->n_jobs;
    overview->more_are_waiting = page->cursor && fetch->counted >= MAX_COUNTED_WAITING;
    return !overview->more_are_waiting;
}

static bool fetch_running(Fetch *fetch, Route route, Error *error)
{
    JobQuery query = JOB_QUERY__INIT;
    query.filter = NEW(fetch->arena, job_filter);
    ADD(fetch->arena, query.filter, states, JOB_STATE__RUNNING);
    ADD(fetch->arena, query.filter, states, JOB_STATE__SUSPENDED);
    ADD(fetch->arena, query.filter, states, JOB_STATE__ENDING);
    return call_for_pages(route, CALL(LIST_JOBS, .list_jobs = &query), add_running, fetch, error);
}

static bool fetch_waiting(Fetch *fetch, Route route, Error *error)
{
    Overview *overview = fetch->overview;
    JobQuery query = JOB_QUERY__INIT;
    query.filter = NEW(fetch->arena, job_filter);
    query.explain = query.forecast = true;
    ADD(fetch->arena, query.filter, states, JOB_STATE__PENDING);
    bool read = call_for_pages(route, CALL(LIST_JOBS, .list_jobs = &query), add_waiting, fetch, error);
    for (size_t i = 0; i < fetch->foremost_count; i++)
        APPEND(fetch->arena, overview->waiting.items, overview->waiting.count,
               job_row_new(fetch->arena, fetch->foremost[i], overview->time));
    arena_clear(&fetch->foremost_arena);
    return read || overview->more_are_waiting;
}

Overview *overview_fetch(Arena *arena, Route route, Extent extent, Error *error)
{
    Millis start = steady_clock();
    const Reply *about = call_via(arena, route, CALL(PING, .ping = NO_DETAILS), error);
    const Reply *listed =
        about ? call_via(arena, route, CALL(LIST_NODES, .list_nodes = NO_DETAILS), error) : NULL;
    if (!listed)
        return NULL;
    Overview *overview = arena_copy(arena, &(Overview){about->cluster, wall_clock()}, sizeof *overview);
    if (listed->n_nodes)
        qsort(listed->nodes, listed->n_nodes, sizeof *listed->nodes, by_name);
    for (size_t i = 0; i < listed->n_nodes; i++)
        add_node(arena, overview, listed->nodes[i]);
    Fetch fetch = {arena, overview, extent == WITH_QUEUE ? MAX_ROWS_WITHOUT_GPUS : 0};
    if (!fetch_running(&fetch, route, error) ||
        (extent == WITH_QUEUE && !fetch_waiting(&fetch, route, error)))
        return NULL;
    overview->fetch_span = steady_clock() - start;
    return overview;
}

Millis overview_pause(const Overview *overview, Millis interval)
{
    return MAX(interval, overview ? MIN(PAUSE_PER_FETCH * overview->fetch_span, SECONDS(60)) : 0);
}
