#include "core/placement.h"

#include <stdlib.h>

#include "base/hostlist.h"
#include "core/site_policy.h"
#include "core/spread.h"

/* A look at this many of the nodes that would do, besides an idle one of each kind, places as well as a look
 * at all. */
#define SAMPLE 16

/* One try at placing a job, under one reading of its constraint. */
typedef struct {
    Arena *scratch;
    const Cluster *cluster;
    const Queue *queue;
    const Demand *demand;
    const View *view;
    const Term *choice;
    const Term *preferred, *preferred_choice;
    Error *why;

    Candidates candidates;
    size_t allowed, featured; /* how many nodes passed each test */
    Shortage closest;         /* of the node that came nearest to fitting */
    bool is_hasty, has_skipped;
} Attempt;

#define no_fit(attempt, ...) ((attempt)->why && refuse((attempt)->why, REFUSAL__NEVER_FITS, __VA_ARGS__))

static bool is_now(const View *view)
{
    return view->kind > VIEW_IDLE_UP;
}

static bool has_shape(const Node *node, const Demand *demand)
{
    const Inventory *inventory = node->hardware.inventory;
    if (!inventory->n_cores)
        return true; /* it is turned down for its lack of CPUs */
    const Core *last = inventory->cores[inventory->n_cores - 1];
    return last->socket + 1 >= demand->min_sockets && last->threads >= demand->min_threads_per_core &&
           inventory->n_cores / (last->socket + 1) >= demand->min_cores_per_socket;
}

/* Nothing but these two sets a node apart from others of its kind, while they are idle and up. */
static bool is_allowed_by_name(const Node *node, const Demand *demand, const View *view)
{
    return !hostlist_has(demand->excluded_nodes, node->name) && !(demand->apart && node->claimed) &&
           (!demand->among_nodes.count || hostlist_has(demand->among_nodes, node->name)) &&
           (demand->required_nodes.count < demand->max_nodes ||
            hostlist_has(demand->required_nodes, node->name)) &&
           (!view->within || reservation_has_node(view->within, node->name));
}

static bool is_spoken_for(const Node *node)
{
    return node->claimed || node->claims || node->reservation_count;
}

static bool is_allowed(const Node *node, const Queue *queue, const Demand *demand, const View *view)
{
    uint32_t only_user = node->record->agent_uid;
    return bitset_has(&node->queues, queue->index) && (!only_user || only_user == demand->uid) &&
           is_allowed_by_name(node, demand, view);
}

Load least_load(const Demand *demand)
{
    uint32_t job_items = demand->job_need ? (demand->max_nodes == 1 ? demand->job_need->count : 1) : 0;
    return (Load){demand->least_tasks, job_items, demand->max_nodes == 1};
}

bool node_could_serve(const Node *node, const Queue *queue, const Demand *demand, const View *view)
{
    return is_allowed(node, queue, demand, view) && has_shape(node, demand) &&
           constraint_allows(&demand->constraint, node->hardware.features) &&
           fits(demand, &node->hardware, &node->hardware.total, least_load(demand));
}

static void note_shortage(Attempt *attempt, Shortage shortage)
{
    const Shortage *closest = &attempt->closest;
    int order =
        COMPARE(shortage.lack, closest->lack) ?: COMPARE((uintptr_t)shortage.need, (uintptr_t)closest->need);
    if (order > 0 || (order == 0 && shortage.available >= closest->available))
        attempt->closest = shortage;
}

/* Makes the node a candidate if it can take the least that any node of the job must. */
static bool consider(Attempt *attempt, Node *node, bool required)
{
    const Demand *demand = attempt->demand;
    if (!is_allowed(node, attempt->queue, demand, attempt->view))
        return required &&
               no_fit(attempt, "%s is not in queue %s%s, or serves another user", node->name,
                      attempt->queue->settings->name, attempt->view->within ? " or the reservation" : "");
    attempt->allowed++;
    Strings features = node->hardware.features;
    if (!has_shape(node, demand) || !term_holds(demand->constraint.each_node, attempt->choice, features) ||
        !term_holds(attempt->preferred, attempt->preferred_choice, features))
        return required && no_fit(attempt, "%s does not have the features asked for", node->name);
    attempt->featured++;
    if (attempt->view->kind != VIEW_IDLE && !node_takes_jobs(node))
        return required && no_fit(attempt, "%s is %s", node->name, node->peer ? "drained" : "down");

    Capacity room = node_room(node, attempt->view);
    Shortage shortage = fit_shortage(demand, &node->hardware, &room, least_load(demand));
    if (demand->shares_whole_nodes && !node->claimed && !capacity_within(&node->hardware.total, &room))
        shortage = (Shortage){.lack = SHORT_OF_WHOLE_NODE};
    if (shortage.lack != SHORT_OF_NOTHING) {
        note_shortage(attempt, shortage);
        return required &&
               no_fit(attempt, "%s (on %s)",
                      shortage_describe(attempt->scratch, shortage, is_now(attempt->view)), node->name);
    }
    Candidate candidate = candidate_new(demand, node, &room, least_load(demand));
    candidate.pinned = required;
    const View *view = attempt->view;
    if (view->costs)
        candidate.loss = view->prefers_costly ? -view->costs[node->index] : view->costs[node->index];
    else if (view->kind == VIEW_NOW)
        candidate.loss = mix_loss(&attempt->cluster->mix, demand, &node->hardware, &room, least_load(demand),
                                  &(uint32_t){0});
    APPEND(attempt->scratch, attempt->candidates.items, attempt->candidates.count, candidate);
    return true;
}

typedef struct {
    Vacancy needed;
    bool all_idle;
    uint32_t *idle_seen;    /* of each kind; UINT32_MAX once it is known not to do */
    size_t enough, left[2]; /* of busy nodes, and of idle ones */
} Sample;

static bool has_had_plenty(Attempt *attempt, const Sample *sample, bool is_idle, uint32_t kind)
{
    uint32_t seen = is_idle && kind != MIXED_KINDS ? sample->idle_seen[kind] : 0;
    bool plenty = !sample->left[is_idle] || seen >= MIN(sample->enough, UINT32_MAX);
    attempt->has_skipped |= plenty && seen != UINT32_MAX;
    return plenty;
}

static void sample_node(Attempt *attempt, Sample *sample, size_t index)
{
    const View *view = attempt->view;
    Glance glance = attempt->cluster->glances[index];
    bool is_idle = sample->all_idle || glance.is_idle;
    if (!vacancy_covers(glance.vacancy, sample->needed) ||
        (view->costs && view->costs[index] > view->ceiling) ||
        has_had_plenty(attempt, sample, is_idle, glance.kind))
        return;
    Node *node = attempt->cluster->nodes[index];
    if (hostlist_has(attempt->demand->required_nodes, node->name))
        return;
    /* What has been promised does not show in an idle cluster. */
    bool is_typical = is_idle && (sample->all_idle ? !node->claimed : !is_spoken_for(node));
    if (consider(attempt, node, false)) {
        sample->left[is_idle]--;
        sample->idle_seen[glance.kind] += is_typical;
    } else if (is_typical && (view->kind == VIEW_IDLE || node_takes_jobs(node)) &&
               is_allowed_by_name(node, attempt->demand, view)) {
        sample->idle_seen[glance.kind] = UINT32_MAX;
    }
}

/* Passes over the nodes that lack room at a glance, and those that there are plenty like. */
static void sample_nodes(Attempt *attempt)
{
    const Cluster *cluster = attempt->cluster;
    const Demand *demand = attempt->demand;
    const View *view = attempt->view;
    size_t enough = view->costs && view->ceiling == ANY_COST ? SIZE_MAX / SAMPLE : demand->max_nodes;
    Sample sample = {
        view->kind == VIEW_FREE || view->kind == VIEW_NOW ? vacancy_needed(demand, least_load(demand))
                                                          : (Vacancy){0},
        !is_now(view),
        arena_allocate(attempt->scratch, cluster->kind_count * sizeof(uint32_t)),
        enough,
        {SAMPLE + enough, SAMPLE * enough},
    };
    for (size_t first = 0; first < cluster->node_count; first += BLOCK_NODES) {
        Glance block = cluster->blocks[first / BLOCK_NODES];
        if (!vacancy_covers(block.vacancy, sample.needed) ||
            ((sample.all_idle || has_had_plenty(attempt, &sample, false, block.kind)) &&
             (!(sample.all_idle || block.is_idle) || has_had_plenty(attempt, &sample, true, block.kind))))
            continue;
        for (size_t i = first; i < MIN(first + BLOCK_NODES, cluster->node_count); i++)
            sample_node(attempt, &sample, i);
    }
}

static bool gather(Attempt *attempt)
{
    Strings required = attempt->demand->required_nodes;
    for (size_t i = 0; i < required.count; i++) {
        Node *node = cluster_node(attempt->cluster, required.items[i]);
        if (!node)
            return attempt->why &&
                   refuse(attempt->why, REFUSAL__NO_SUCH_NODE, "there is no node %s", required.items[i]);
        if (!consider(attempt, node, true))
            return false;
    }
    if (required.count >= attempt->demand->max_nodes)
        return true;
    if (attempt->is_hasty) {
        sample_nodes(attempt);
        return true;
    }
    const View *view = attempt->view;
    for (size_t i = 0; i < attempt->cluster->node_count; i++)
        if (!hostlist_has(required, attempt->cluster->nodes[i]->name) &&
            (!view->costs || view->costs[i] <= view->ceiling))
            consider(attempt, attempt->cluster->nodes[i], false);
    return true;
}

static bool explain_too_few(const Attempt *attempt)
{
    const char *queue = attempt->queue->settings->name;
    uint32_t wanted = attempt->demand->min_nodes;
    size_t found = attempt->candidates.count;
    if (!attempt->why)
        return false;
    if (attempt->allowed < wanted)
        return no_fit(attempt, "asks for %u node%s; queue %s has %zu that it may use", wanted, plural(wanted),
                      queue, attempt->allowed);
    if (attempt->featured < wanted)
        return no_fit(attempt, "asks for %u node%s with those %s; queue %s has %zu", wanted, plural(wanted),
                      attempt->demand->constraint.names.count ? "features" : "sockets, cores and threads",
                      queue, attempt->featured);
    if (!attempt->closest.wanted && attempt->closest.lack != SHORT_OF_WHOLE_NODE)
        return no_fit(attempt, "asks for %u node%s; %zu of those that could run it are up", wanted,
                      plural(wanted), found);
    const char *shortage = shortage_describe(attempt->scratch, attempt->closest, is_now(attempt->view));
    bool narrowed = attempt->featured < attempt->allowed;
    if (found)
        return no_fit(attempt, "asks for %u nodes, and only %zu can take it (among the others: %s)", wanted,
                      found, shortage);
    return no_fit(attempt, "%s%s", shortage, narrowed ? " among the nodes with those features" : "");
}

static size_t quotas_met_by(const Constraint *constraint, const Node *node)
{
    size_t met = 0;
    for (size_t i = 0; i < constraint->quota_count; i++)
        met += term_holds(constraint->quotas[i].term, NULL, node->hardware.features);
    return met;
}

/* For a count such as "a*2": a node that is in the job anyway, else one that no other count needs. */
static Candidate *best_for_quota(const Attempt *attempt, const Quota *quota)
{
    const Constraint *constraint = &attempt->demand->constraint;
    Candidate *best = NULL;
    for (size_t i = 0; i < attempt->candidates.count; i++) {
        Candidate *next = &attempt->candidates.items[i];
        if (next->counted || !term_holds(quota->term, NULL, next->node->hardware.features))
            continue;
        if (!best || (COMPARE(next->pinned, best->pinned) ?: COMPARE(quotas_met_by(constraint, best->node), quotas_met_by(constraint, next->node))
                                                          ?: COMPARE(next->most.tasks, best->most.tasks)) > 0)
            best = next;
    }
    return best;
}

static bool meet_quotas(const Attempt *attempt)
{
    const Constraint *constraint = &attempt->demand->constraint;
    for (const Quota *quota = constraint->quotas;
         quota && quota < constraint->quotas + constraint->quota_count; quota++) {
        for (uint32_t found = 0; found < quota->nodes; found++) {
            Candidate *best = best_for_quota(attempt, quota);
            if (!best)
                return no_fit(attempt, "its constraint counts %u node%s with one feature; %u can take it",
                              quota->nodes, plural(quota->nodes), found);
            best->pinned = best->counted = true;
        }
    }
    return true;
}

/* Of the nodes that have what the first one needs, the roomiest. */
static bool choose_first_node(Attempt *attempt)
{
    const Demand *demand = attempt->demand;
    Load least = least_load(demand);
    if (!demand->has_first_node_needs || least.is_first)
        return true;
    least.is_first = true;
    attempt->closest = (Shortage){0};
    Candidate *best = NULL;
    for (size_t i = 0; i < attempt->candidates.count; i++) {
        Candidate *next = &attempt->candidates.items[i];
        Shortage shortage = fit_shortage(demand, &next->node->hardware, &next->room, least);
        if (shortage.lack != SHORT_OF_NOTHING)
            note_shortage(attempt, shortage);
        else if (!best ||
                 (COMPARE(next->pinned, best->pinned) ?: COMPARE(next->most.tasks, best->most.tasks)) > 0)
            best = next;
    }
    if (!best)
        return no_fit(attempt, "%s",
                      shortage_describe(attempt->scratch, attempt->closest, is_now(attempt->view)));
    *best = candidate_new(demand, best->node, &best->room, least);
    best->pinned = true;
    return true;
}

static int in_seating_order(const void *first, const void *second)
{
    const Seat *a = first, *b = second;
    return COMPARE(b->load.is_first, a->load.is_first) ?: host_compare(a->node->name, b->node->name);
}

static bool choose_nodes(Arena *arena, Attempt *attempt, Placement *placement)
{
    if (!gather(attempt))
        return false;
    if (!attempt->candidates.items || attempt->candidates.count < attempt->demand->min_nodes)
        return explain_too_few(attempt);
    if (!choose_first_node(attempt) || !meet_quotas(attempt))
        return false;
    size_t count = spread(attempt->demand, attempt->candidates);
    if (!count)
        return no_fit(
            attempt, "%s",
            spread_explain(attempt->scratch, attempt->demand, attempt->candidates, is_now(attempt->view)));
    *placement = (Placement){arena_allocate(arena, count * sizeof(Seat)), count};
    for (size_t i = 0; i < count; i++)
        placement->seats[i] = (Seat){attempt->candidates.items[i].node, attempt->candidates.items[i].load,
                                     attempt->demand, NULL};
    qsort(placement->seats, count, sizeof(Seat), in_seating_order);
    return true;
}

/* Only a look at every node can say what is short, or that no other choice of nodes would do. */
static bool try_placing(Arena *arena, Attempt attempt, Placement *placement)
{
    SCRATCH(scratch);
    attempt.scratch = &scratch;
    Attempt hasty = attempt;
    hasty.is_hasty = true;
    hasty.why = NULL;
    return choose_nodes(arena, &hasty, placement) ||
           ((attempt.why || hasty.has_skipped) && choose_nodes(arena, &attempt, placement));
}

static bool try_each_choice(Arena *arena, Attempt attempt, Placement *placement)
{
    const Constraint *constraint = &attempt.demand->constraint;
    for (size_t i = 0; i < MAX(constraint->choice_count, 1); i++) {
        attempt.choice = constraint->choices ? constraint->choices[i] : NULL;
        if (try_placing(arena, attempt, placement))
            return true;
    }
    return false;
}

bool place_part(Arena *arena, const Cluster *cluster, const Queue *queue, const Demand *demand,
                const View *view, Placement *placement, Error *why)
{
    Attempt attempt = {.cluster = cluster, .queue = queue, .demand = demand, .view = view};
    const Constraint *preference = &demand->preference;
    for (size_t i = 0; preference->each_node && i < MAX(preference->choice_count, 1); i++) {
        Attempt choosy = attempt;
        choosy.preferred = preference->each_node;
        choosy.preferred_choice = preference->choices ? preference->choices[i] : NULL;
        if (try_each_choice(arena, choosy, placement))
            return true;
    }
    attempt.why = why;
    return try_each_choice(arena, attempt, placement);
}
