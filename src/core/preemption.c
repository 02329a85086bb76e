#include "core/preemption.h"

#include <stdlib.h>

#include "core/workload.h"

/* For the exact answer on one node. Past that, all are taken and then as many let off as can be. */
#define MOST_TRIES 2000
/* A node's cost is its victims and, less than any one of those, the seconds of work that they would lose. */
#define ONE_VICTIM (1LL << 40)

typedef struct {
    LiveJob **items;
    size_t count;
} Jobs;

bool may_preempt_any(Terms terms)
{
    return terms.queue->settings->n_preempts || terms.qos->settings->n_preempts;
}

/* A job's tier has two parts, and they may disagree; then neither job goes. */
static bool may_preempt(const Site *site, Terms terms, const Job *job)
{
    Terms other = terms_of(site, job->request, job->request->queue);
    return job->state == JOB_STATE__RUNNING && other.queue &&
           other.queue->tier + other.qos->tier > terms.queue->tier + terms.qos->tier &&
           (strings_contain(STRINGS_OF(terms.queue->settings, preempts), other.queue->settings->name) ||
            strings_contain(STRINGS_OF(terms.qos->settings, preempts), other.qos->settings->name));
}

static void mark(Jobs jobs, bool is_victim)
{
    for (size_t i = 0; i < jobs.count; i++)
        jobs.items[i]->is_victim = is_victim;
}

static int youngest_first(const void *first, const void *second)
{
    const Job *a = (*(LiveJob *const *)first)->record, *b = (*(LiveJob *const *)second)->record;
    return COMPARE(b->start_time, a->start_time) ?: COMPARE(b->id, a->id);
}

/* The jobs there that could be victims and are not yet. */
static Jobs prey_on(Arena *arena, const Node *node)
{
    Jobs prey = {0};
    for (const Holding *holding = node->holdings; holding; holding = holding->next)
        if (holding->job->is_prey && !holding->job->is_victim)
            APPEND(arena, prey.items, prey.count, holding->job);
    if (prey.count)
        qsort(prey.items, prey.count, sizeof *prey.items, youngest_first);
    return prey;
}

typedef struct {
    const View *view;
    Seat seat;
    Jobs prey;
    size_t tries;
} Hunt;

static bool has_room(Hunt *hunt)
{
    Capacity room = node_room(hunt->seat.node, hunt->view);
    hunt->tries++;
    return fits(hunt->seat.demand, &hunt->seat.node->hardware, &room, hunt->seat.load);
}

/* Marks that many more, from `first` on, such that there is room. */
static bool mark_some(Hunt *hunt, size_t first, size_t count)
{
    if (!count)
        return has_room(hunt);
    for (size_t i = first; i + count <= hunt->prey.count && hunt->tries < MOST_TRIES; i++) {
        hunt->prey.items[i]->is_victim = true;
        if (mark_some(hunt, i + 1, count - 1))
            return true;
        hunt->prey.items[i]->is_victim = false;
    }
    return false;
}

/* Returns whether there is room then. It will take at least `least`. */
static bool mark_fewest(Hunt *hunt, size_t least)
{
    mark(hunt->prey, true);
    if (!has_room(hunt))
        return false;
    mark(hunt->prey, false);
    for (size_t count = least; count < hunt->prey.count && hunt->tries < MOST_TRIES; count++)
        if (mark_some(hunt, 0, count))
            return true;
    mark(hunt->prey, true);
    for (size_t i = hunt->prey.count; i--;) {
        hunt->prey.items[i]->is_victim = false;
        hunt->prey.items[i]->is_victim = !has_room(hunt);
    }
    return true;
}

static int64_t cost_of_clearing(const Quest *quest, const Node *node, int64_t guess)
{
    SCRATCH(scratch);
    Hunt hunt = {
        &quest->view, {(Node *)node, least_load(quest->demand), quest->demand}, prey_on(&scratch, node)};
    int64_t cost =
        mark_fewest(&hunt, (size_t)(guess / ONE_VICTIM)) ? 1 : UNUSABLE; /* so never just its guess */
    for (size_t i = 0; cost != UNUSABLE && i < hunt.prey.count; i++)
        if (hunt.prey.items[i]->is_victim)
            cost += ONE_VICTIM + job_elapsed(hunt.prey.items[i]->record, quest->view.start) / 1000;
    mark(hunt.prey, false);
    return cost;
}

/* Marks the node's prey, and returns the least that clearing it could cost. */
static int64_t find_prey(Arena *arena, const Quest *quest, Terms terms, const Node *node, Jobs *all)
{
    uint32_t most_gpus = 1, gpus = quest->cluster->glances[node->index].vacancy.gpus / WHOLE;
    for (const Holding *holding = node->holdings; holding; holding = holding->next) {
        LiveJob *job = holding->job;
        uint32_t held = share_items(holding->share, RESOURCE_GPU);
        if (!job->is_prey && may_preempt(quest->cluster->site, terms, job->record)) {
            job->is_prey = true;
            APPEND(arena, all->items, all->count, job);
        }
        most_gpus = job->is_prey ? MAX(most_gpus, held) : most_gpus;
        gpus += holding->end <= quest->view.start ? held : 0;
    }
    uint32_t wanted = vacancy_needed(quest->demand, least_load(quest->demand)).gpus / WHOLE;
    return (int64_t)divide_up(minus_or_zero(wanted, gpus), most_gpus) * ONE_VICTIM;
}

/* Leaves them marked. */
static bool choose_victims(Arena *arena, Quest *quest, int64_t *costs, Jobs prey)
{
    Placement placement;
    shortlist(quest, costs, cost_of_clearing);
    mark(prey, true);
    if (!quest_place(arena, quest, &placement)) {
        quest->view.ceiling = ANY_COST;
        if (!quest_place(arena, quest, &placement))
            return false;
    }
    for (size_t i = 0; i < quest->cluster->node_count; i++)
        costs[i] = UNUSABLE;
    mark(prey, false);
    for (const Seat *seat = placement.seats; seat < placement.seats + placement.count; seat++) {
        Hunt hunt = {&quest->view, *seat, prey_on(arena, seat->node)};
        if (quest->demand->next)
            mark(hunt.prey, true);
        else
            mark_fewest(&hunt, 0);
        costs[seat->node->index] = 0;
    }
    /* A victim on several nodes may have made another needless. */
    quest->view.costs = costs;
    quest->view.ceiling = 0;
    for (size_t i = 0; (placement.count > 1) && i < prey.count; i++) {
        if (!prey.items[i]->is_victim)
            continue;
        prey.items[i]->is_victim = false;
        prey.items[i]->is_victim = !quest_place(arena, quest, &(Placement){0});
    }
    return true;
}

static void evict(Workload *workload, LiveJob *victim, const Job *winner, Millis now)
{
    SCRATCH(scratch);
    Job *record = victim->record;
    Terms terms = terms_of(workload->cluster.site, record->request, record->request->queue);
    record->grace_s = terms.qos->settings->grace_s ?: terms.queue->settings->grace_s ?: workload->cluster.site->kill_wait_s;
    (job_can_run_again(record) ? job_requeue
                               : job_stop)(workload, victim, OUTCOME__PREEMPTED,
                                           format(&scratch, "pre-empted by job %" PRIu64, winner->id), now);
}

bool preempt_for(Workload *workload, const Ticket *ticket, Millis now)
{
    SCRATCH(scratch);
    const Cluster *cluster = &workload->cluster;
    Quest quest = ticket_quest(workload, ticket, now);
    quest.view.kind = VIEW_LATER;
    if (quest_place(&scratch, &quest, &(Placement){0}))
        return true;
    Jobs prey = {0};
    int64_t *costs = arena_allocate(&scratch, cluster->node_count * sizeof *costs);
    for (size_t i = 0; i < cluster->node_count; i++)
        costs[i] = find_prey(&scratch, &quest, ticket->line->key.shape->terms, cluster->nodes[i], &prey);
    bool helps = prey.count && choose_victims(&scratch, &quest, costs, prey);
    for (size_t i = 0; i < prey.count; i++) {
        LiveJob *job = prey.items[i];
        if (helps && job->is_victim)
            evict(workload, job, ticket->job->record, now);
        job->is_prey = job->is_victim = false;
    }
    return helps;
}
