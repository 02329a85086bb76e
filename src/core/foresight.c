#include "core/foresight.h"

#include <stdlib.h>

#include "core/pick.h"
#include "core/spread.h"

#define FIRST_STRIDE SECONDS(60)
#define STRIDE_GROWTH 4
#define NODES_AHEAD 16

static Millis guess_opening(const Cluster *cluster, size_t node, Vacancy needed, Millis from)
{
    if (vacancy_covers(cluster->glances[node].vacancy, needed))
        return from;
    const Openings *openings = &cluster->openings[node];
    for (size_t i = 0; i < openings->count; i++)
        if (vacancy_covers(openings->items[i].vacancy, needed))
            return MAX(openings->items[i].time, from);
    return NEVER;
}

static int64_t first_opening(const Quest *quest, const Node *node, int64_t guess)
{
    Quest later = *quest;
    for (Millis time = guess; time != NEVER; time = node_next_opening(node, time)) {
        quest_start_at(&later, time);
        Capacity room = node_room(node, &later.view);
        if (fits(quest->demand, &node->hardware, &room, least_load(quest->demand)))
            return time;
    }
    return NEVER;
}

static bool fits_at(Arena *arena, Quest *quest, Millis time, Placement *placement)
{
    quest_start_at(quest, time);
    quest->view.ceiling = time;
    return quest_place(arena, quest, placement);
}

typedef struct {
    Arena *arena;
    Millis after, until;
    Millis *items;
    size_t count;
    bool has_later;
} Times;

static void add_time(Times *times, Millis time)
{
    times->has_later |= time > times->until && time != NEVER;
    if (time > times->after && time <= times->until)
        APPEND(times->arena, times->items, times->count, time);
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const Millis *)a, *(const Millis *)b);
}

/* At which some room opens, in order. */
static Times times_between(Arena *arena, const Cluster *cluster, const Promise *promises, Millis after,
                           Millis until)
{
    Times times = {arena, after, until};
    for (size_t node = 0; node < cluster->node_count; node++)
        for (size_t i = 0; i < cluster->openings[node].count; i++)
            add_time(&times, cluster->openings[node].items[i].time);
    for (const Promise *promise = promises; promise; promise = promise->next)
        add_time(&times, promise->end);
    for (size_t i = 0; i < cluster->site->reservation_count; i++)
        add_time(&times, cluster->site->reservations[i].end);
    if (times.count)
        qsort(times.items, times.count, sizeof(Millis), ascending);
    return times;
}

/* A stride ends at the last start that would be over before a reservation or a promise, so as not to miss the
 * gap. */
static Millis stride_end(const Quest *quest, const Promise *promises, Millis from, Millis stride)
{
    const Site *site = quest->cluster->site;
    Millis end = from + stride;
    for (size_t i = 0; i < site->reservation_count; i++)
        end = site->reservations[i].start - from > quest->span
                  ? MIN(end, site->reservations[i].start - quest->span)
                  : end;
    for (const Promise *promise = promises; promise; promise = promise->next)
        end = promise->start != NEVER && promise->start - from > quest->span
                  ? MIN(end, promise->start - quest->span)
                  : end;
    return end;
}

/* For a job that needs more than the least on its nodes. It does not fit at `from`. */
static bool search_on(Arena *arena, Quest *quest, const Promise *promises, Millis from, Placement *placement)
{
    for (Millis stride = FIRST_STRIDE;; stride = MIN(stride * STRIDE_GROWTH, SECONDS(MAX_SECONDS))) {
        SCRATCH(scratch);
        Times times = times_between(&scratch, quest->cluster, promises, from,
                                    stride_end(quest, promises, from, stride));
        if (times.count && fits_at(arena, quest, times.items[times.count - 1], placement)) {
            size_t low = 0, high = times.count - 1;
            while (low < high) {
                size_t middle = (low + high) / 2;
                if (fits_at(arena, quest, times.items[middle], placement))
                    high = middle;
                else
                    low = middle + 1;
            }
            quest_start_at(quest, times.items[high]);
            return true;
        }
        if (!times.has_later)
            return false;
        from = times.until;
    }
}

/* A job whose tasks can go anywhere takes first what is busy now, and of the rest as little as it can. */
static void seat_on_busy(Arena *arena, const Quest *quest, Placement *placement)
{
    const Cluster *cluster = quest->cluster;
    const Demand *demand = quest->demand;
    bool is_fluid = demand->fill_in_order && demand->max_nodes == demand->tasks && demand->tasks > 1 &&
                    !demand->next && !demand->required_nodes.count && !demand->constraint.names.count;
    if (!is_fluid || cluster->node_count == 1)
        return;
    Seat *seats = arena_allocate(arena, cluster->node_count * sizeof *seats);
    uint32_t *busy = arena_allocate(arena, 2 * cluster->node_count * sizeof *busy),
             *most = busy + cluster->node_count, left = demand->tasks;
    size_t count = 0;
    for (size_t i = 0; left && i < cluster->node_count; i++) {
        Node *node = cluster->nodes[i];
        if (quest->view.costs[i] > quest->view.start || !node_takes_jobs(node) ||
            !node_could_serve(node, quest->queue, demand, &quest->view))
            continue;
        Capacity room = node_room(node, &quest->view);
        uint32_t in_all = most_tasks_in(demand, &node->hardware, &room);
        room.cores = bitset_without(&room.cores, &node->free.cores);
        room.items = bitset_without(&room.items, &node->free.items);
        uint32_t on_busy = MIN(most_tasks_in(demand, &node->hardware, &room), left);
        left -= on_busy;
        seats[count].node = node;
        busy[count] = on_busy;
        most[count++] = MAX(in_all, on_busy);
    }
    if (!count || !deal(busy, most, count, demand->tasks, true))
        return;
    *placement = (Placement){seats, 0};
    for (size_t i = 0; i < count; i++)
        if (busy[i])
            seats[placement->count++] = (Seat){seats[i].node, {busy[i]}, demand, NULL};
}

static bool find_time(Arena *arena, Quest *quest, const Promise *promises, int64_t *costs,
                      Placement *placement)
{
    Vacancy needed = vacancy_needed(quest->demand, least_load(quest->demand));
    for (size_t i = 0, count = quest->cluster->node_count; i < count; i++) {
        __builtin_prefetch(quest->cluster->openings[MIN(i + NODES_AHEAD, count - 1)].items);
        costs[i] = guess_opening(quest->cluster, i, needed, quest->view.start);
    }
    quest->view.kind = VIEW_LATER;
    quest->view.prefers_costly = true; /* the nodes that stay busy longest stand idle least */
    shortlist(quest, costs, first_opening);
    Millis earliest = quest->view.costs ? quest->view.ceiling : quest->view.start;
    if (earliest == NEVER || !(fits_at(arena, quest, earliest, placement) ||
                               search_on(arena, quest, promises, earliest, placement)))
        return false;
    seat_on_busy(arena, quest, placement);
    return true;
}

static int64_t unless_promised(const Quest *quest, const Node *node, int64_t guess)
{
    Capacity room = node_room(node, &quest->view);
    return fits(quest->demand, &node->hardware, &room, least_load(quest->demand)) ? guess : UNUSABLE;
}

/* The nodes that lack least are chosen. They stay so, since what comes free there is kept. */
static bool find_place(Arena *arena, Quest *quest, int64_t *costs, Placement *placement)
{
    Vacancy needed = vacancy_needed(quest->demand, least_load(quest->demand));
    for (size_t i = 0; i < quest->cluster->node_count; i++) {
        Vacancy has = quest->cluster->glances[i].vacancy;
        costs[i] = (int64_t)(minus_or_zero(needed.gpus, has.gpus) << 32 | (UINT32_MAX - has.cpus));
    }
    quest->view.kind = VIEW_EVENTUALLY;
    quest->view.prefers_costly = false;
    quest->view.start = quest->view.end = NEVER;
    shortlist(quest, costs, unless_promised);
    if (quest->view.costs && quest->view.ceiling == UNUSABLE)
        return false;
    if (quest_place(arena, quest, placement))
        return true;
    quest->view.ceiling = ANY_COST;
    return quest->view.costs && quest_place(arena, quest, placement);
}

Placement foresee(Arena *arena, Quest *quest, const Promise *promises)
{
    SCRATCH(scratch);
    int64_t *costs = arena_allocate(&scratch, quest->cluster->node_count * sizeof *costs);
    Placement placement = {0};
    if (!find_time(arena, quest, promises, costs, &placement) && !find_place(arena, quest, costs, &placement))
        placement.count = 0;
    quest->view.costs = NULL;
    return placement;
}

static Bitset first_members(const Bitset *set, uint32_t count)
{
    Bitset first = {0};
    for (uint32_t member = bitset_next(set, 0); count--; member = bitset_next(set, member + 1))
        bitset_add(&first, member);
    return first;
}

/* Takes as many of `avoided` out of `part`, a set of `room`, as the job can do without. */
static void spare(const Seat *seat, const Capacity *room, Bitset *part, Bitset avoided)
{
    const Bitset all = *part;
    avoided = bitset_common(&all, &avoided);
    uint32_t low = 0;
    for (uint32_t high = bitset_count(&avoided); low < high;) {
        uint32_t middle = high - (high - low) / 2;
        Bitset spared = first_members(&avoided, middle);
        *part = bitset_without(&all, &spared);
        if (fits(seat->demand, &seat->node->hardware, room, seat->load))
            low = middle;
        else
            high = middle - 1;
    }
    Bitset spared = first_members(&avoided, low);
    *part = bitset_without(&all, &spared);
}

Capacity foreseen_claim(const Seat *seat, const View *view)
{
    const Node *node = seat->node;
    if (seat->demand->shares_whole_nodes || seat->picked)
        return seat->demand->shares_whole_nodes ? node->hardware.total : *seat->picked;
    Capacity room = node_room(node, view);
    bool is_known = view->start != NEVER;
    spare(seat, &room, &room.items,
          is_known ? node->free.items : bitset_without(&room.items, &node->free.items));
    spare(seat, &room, &room.cores,
          is_known ? node->free.cores : bitset_without(&room.cores, &node->free.cores));
    return pick(&(Mix){0}, seat->demand, &node->hardware, &room, seat->load);
}
