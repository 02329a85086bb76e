#include "core/spread.h"

#include <stdlib.h>

#include "base/hostlist.h"
#include "core/nearness.h"

/* Raises `*amount`, a member of `load`, as far towards `limit` as still fits. */
static uint32_t most_that_fits(const Demand *demand, const Hardware *hardware, const Capacity *room,
                               Load *load, uint32_t *amount, uint32_t limit)
{
    uint32_t low = *amount;
    for (uint32_t high = limit; low < high;) {
        *amount = high - (high - low) / 2;
        if (fits(demand, hardware, room, *load))
            low = *amount;
        else
            high = *amount - 1;
    }
    return low;
}

static uint32_t most_tasks(const Demand *demand, const Candidate *candidate, Load load)
{
    return most_that_fits(
        demand, &candidate->node->hardware, &candidate->room, &load, &load.tasks,
        MIN(demand->most_tasks, demand->overcommit ? MAX_NODE_TASKS : candidate->free_cpus));
}

uint32_t most_tasks_in(const Demand *demand, const Hardware *hardware, const Capacity *room)
{
    Load load = {0};
    return most_that_fits(demand, hardware, room, &load, &load.tasks,
                          MIN(demand->most_tasks, demand->overcommit
                                                      ? MAX_NODE_TASKS
                                                      : usable_cpus(demand, hardware, &room->cores)));
}

static uint32_t job_items(const Demand *demand)
{
    return demand->job_need ? demand->job_need->count : 0;
}

static bool has_near_cores(const Demand *demand, const Hardware *hardware, const Capacity *room, Load load)
{
    return demand->nearness == NEARNESS__PREFERRED && demand->need_count &&
           nearness_is_possible(demand, hardware, room, load);
}

Candidate candidate_new(const Demand *demand, Node *node, const Capacity *room, Load least)
{
    Candidate candidate = {
        .node = node,
        .room = *room,
        .most.is_first = least.is_first,
        .free_items = bitset_count(&room->items),
        .free_cpus = usable_cpus(demand, &node->hardware, &room->cores),
        .near = has_near_cores(demand, &node->hardware, room, least),
    };
    candidate.most.tasks = most_tasks(demand, &candidate, least);
    candidate.most.job_items = most_that_fits(demand, &node->hardware, room, &least, &least.job_items,
                                              MIN(job_items(demand), candidate.free_items));
    return candidate;
}

/* Of two nodes that would do, the fuller: small jobs pack, and large ones still find room. */
static int by_fullness(const Candidate *a, const Candidate *b)
{
    return COMPARE(a->free_items, b->free_items) ?: COMPARE(a->free_cpus, b->free_cpus) ?: host_compare(a->node->name, b->node->name);
}

static int by_usefulness(const void *first, const void *second)
{
    const Candidate *a = first, *b = second;
    return COMPARE(b->pinned, a->pinned) ?: COMPARE(b->useful.job_items, a->useful.job_items)
                                         ?: COMPARE(b->useful.tasks, a->useful.tasks) ?: COMPARE(b->near, a->near) ?: COMPARE(a->loss, b->loss) ?: by_fullness(a, b);
}

/* Room beyond `enough` does not count, so among the nodes that have enough the fullest come first. */
static void rank(Candidate *candidates, size_t count, Load enough)
{
    for (Candidate *candidate = candidates; candidate < candidates + count; candidate++)
        candidate->useful = (Load){MIN(candidate->most.tasks, enough.tasks),
                                   MIN(candidate->most.job_items, enough.job_items)};
    qsort(candidates, count, sizeof *candidates, by_usefulness);
}

static const Load unbounded = {UINT32_MAX, UINT32_MAX};

static Load total_room(const Candidate *candidates, size_t count)
{
    Load total = {0};
    for (size_t i = 0; i < count; i++) {
        total.tasks += candidates[i].most.tasks;
        total.job_items += candidates[i].most.job_items;
    }
    return total;
}

bool deal(uint32_t *given, const uint32_t *most, size_t count, uint32_t total, bool fill_in_order)
{
    uint64_t left = total;
    for (size_t i = 0; i < count; i++)
        left = minus_or_zero(left, given[i]);
    for (uint64_t before = 0; left && left != before;) {
        before = left;
        for (size_t i = 0; left && i < count; i++) {
            uint32_t more = (uint32_t)MIN(most[i] - given[i], fill_in_order ? left : 1);
            given[i] += more;
            left -= more;
        }
    }
    return !left;
}

static bool divide(const Demand *demand, Candidate *chosen, size_t count)
{
    SCRATCH(scratch);
    uint32_t *given = arena_allocate(&scratch, count * sizeof *given);
    uint32_t *most = arena_allocate(&scratch, count * sizeof *most);
    for (size_t i = 0; i < count; i++) {
        given[i] = demand->job_need != NULL;
        most[i] = chosen[i].most.job_items;
    }
    if (!deal(given, most, count, job_items(demand), false))
        return false;
    for (size_t i = 0; i < count; i++) {
        chosen[i].load = (Load){demand->least_tasks, given[i], chosen[i].most.is_first};
        given[i] = demand->least_tasks;
        most[i] = most_tasks(demand, &chosen[i], chosen[i].load);
    }
    if (!deal(given, most, count, demand->tasks, demand->fill_in_order))
        return false;
    for (size_t i = 0; i < count; i++)
        chosen[i].load.tasks = given[i];
    return true;
}

static bool spread_over(const Demand *demand, Candidates candidates, size_t count)
{
    Candidate *all = candidates.items;
    if (demand->fill_in_order) {
        /* The roomiest nodes are filled, and the fullest that can take the rest gets it. */
        rank(all, candidates.count, unbounded);
        uint32_t rest = (uint32_t)minus_or_zero(demand->tasks, total_room(all, count - 1).tasks);
        rank(all + count - 1, candidates.count - count + 1, (Load){rest, 0});
        return divide(demand, all, count);
    }
    rank(all, candidates.count,
         (Load){(uint32_t)divide_up(demand->tasks, count), (uint32_t)divide_up(job_items(demand), count)});
    if (divide(demand, all, count))
        return true;
    const Load uneven[] = {unbounded, {UINT32_MAX, 0}};
    for (size_t i = 0; i < LENGTH(uneven); i++) {
        rank(all, candidates.count, uneven[i]);
        if (divide(demand, all, count))
            return true;
    }
    return false;
}

size_t spread(const Demand *demand, Candidates candidates)
{
    size_t pinned = 0;
    for (size_t i = 0; i < candidates.count; i++)
        pinned += candidates.items[i].pinned;
    size_t fewest = MAX(demand->min_nodes, pinned), most = MIN(demand->max_nodes, candidates.count);
    if (!fewest || fewest > most)
        return 0;
    if (demand->node_choice == MOST_NODES)
        return spread_over(demand, candidates, most) ? most : 0;

    /* No smaller number of nodes has the room; that many nearly always do. */
    rank(candidates.items, candidates.count, unbounded);
    Load room = total_room(candidates.items, fewest);
    for (; fewest < most && (room.tasks < demand->tasks || room.job_items < job_items(demand)); fewest++) {
        room.tasks += candidates.items[fewest].most.tasks;
        room.job_items += candidates.items[fewest].most.job_items;
    }
    if (spread_over(demand, candidates, fewest))
        return fewest;
    return fewest < most && spread_over(demand, candidates, most) ? most : 0;
}

char *spread_explain(Arena *arena, const Demand *demand, Candidates candidates, bool now)
{
    size_t count = MIN(demand->max_nodes, candidates.count);
    const char *nodes = format(arena, "%zu node%s", count, plural(count));
    const char *have = now ? "room now" : "room";
    rank(candidates.items, candidates.count, unbounded);
    Load room = total_room(candidates.items, count);
    if (demand->job_need && room.job_items < job_items(demand))
        return format(arena, "asks for %s; on the %s it can use there is %s for %u",
                      need_describe(arena, demand->job_need, job_items(demand)), nodes, have, room.job_items);
    rank(candidates.items, candidates.count, (Load){UINT32_MAX, 0});
    room = total_room(candidates.items, count);
    if (room.tasks >= demand->tasks)
        return format(arena, "no %s have room for all that it asks for together", nodes);

    static const char *const limits[] = {
        [SHORT_OF_ITEMS] = "GPUs",
        [SHORT_OF_CPUS] = "CPUs",
        [SHORT_OF_MEMORY] = "memory",
        [SHORT_OF_NEAR_CPUS] = "CPUs next to its GPUs",
        [SHORT_OF_CORES_TO_REACH] = "binding",
        [SHORT_OF_WHOLE_NODE] = "idle nodes",
        [SHORT_OF_NOTHING] = "its tasks per node",
    };
    const Candidate *last = &candidates.items[count - 1];
    Load one_more = {last->most.tasks + 1, demand->job_need != NULL, last->most.is_first};
    return format(arena, "asks for %u tasks; on the %s it can use there is %s for %u, limited by %s",
                  demand->tasks, nodes, have, room.tasks,
                  limits[fit_shortage(demand, &last->node->hardware, &last->room, one_more).lack]);
}
