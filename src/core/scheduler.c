#include "core/scheduler.h"

#include "base/indexes.h"
#include "core/admission.h"
#include "core/footprint.h"
#include "core/gates.h"
#include "core/grant.h"
#include "core/parts.h"
#include "core/preemption.h"

/* Tries in one turn, so that requests are answered however many kinds of job wait. */
#define TRIES_PER_TURN 256
/* Besides a few for each job that has ended, so that it keeps up when many do. The last bounds a turn's time
 * and memory. */
#define STARTS_PER_TURN 16
#define STARTS_PER_RELEASE 2
#define RELEASES_PER_TURN 256
/* In each queue; half of them may go to one shape. A larger cluster has more, up to MAX_QUEUE_PROMISES. */
#define QUEUE_PROMISES 4
#define NODES_PER_PROMISE 128
/* For one plan in all. Those that pre-empt are outside the other bounds. */
#define MOST_ATTEMPTS 64
/* Planning may take only a small part of the time. It puts the next plan off by a millisecond for each
 * attempt, and one more for so many nodes, or shapes and lines. A quiet second is credited, so a small or
 * calm cluster has a fresh plan after every event. */
#define NODES_PER_COST 128
#define LOOKS_PER_COST 32
#define PLANNING_CREDIT SECONDS(1)

typedef struct {
    Workload *workload;
    Millis now;
    bool is_planning, has_stopped_lines;
    size_t attempts, starts;
} Pass;

static void take_terms(LiveJob *job, size_t choice, const Reservation *reservation, Millis now)
{
    if (!job->record->request->n_choices && !job->record->request->deadline && !reservation)
        return;
    Request *request = job_own_request(job);
    if (request->n_choices) {
        request->queue = request->choices[choice]->queue;
        request->time_limit_s = request->choices[choice]->time_limit_s;
        request->parts = request->choices[choice]->parts;
    }
    Millis end = MIN(request->deadline ?: NEVER, reservation ? reservation->end : NEVER);
    if (end != NEVER)
        request->time_limit_s =
            (uint32_t)MIN(request->time_limit_s ?: MAX_SECONDS, MAX((end - now) / 1000, 1));
}

/* Gives a job that takes a range of tasks the most that fit now and that its limits allow. */
static void grow(Arena *arena, const Pass *pass, const Ticket *ticket, Quest quest, Placement *placement)
{
    const Shape *shape = ticket->line->key.shape;
    Part part = *shape->request->parts[0];
    Job larger_job = *ticket->job->record;
    Applicant applicant = {&larger_job, shape->terms, quest.view.rank};
    for (uint32_t low = part.tasks, high = shape->demand.next ? 0 : part.max_tasks; low < high;) {
        uint32_t middle = part.tasks = high - (high - low) / 2;
        Demand *demand = arena_allocate(arena, sizeof *demand);
        quest.demand = demand;
        Placement larger;
        Error unused;
        bool fits = demand_from_part(arena, &part, shape->demand.uid, demand, &unused) &&
                    quest_place(arena, &quest, &larger) &&
                    admit_size(quest.queue->settings, placement_size(larger), &unused);
        larger_job.expected_gpu_thousandths = fits ? placement_size(larger).gpu_thousandths : 0;
        if (fits && !limits_obstacle(pass->workload, applicant, pass->now, NULL).reason) {
            *placement = larger;
            low = middle;
        } else {
            high = middle - 1;
        }
    }
}

static void start(Pass *pass, Ticket *ticket, const Quest *quest, Placement placement)
{
    SCRATCH(scratch);
    Workload *workload = pass->workload;
    LiveJob *job = ticket->job;
    Terms terms = ticket->line->key.shape->terms;
    size_t choice = (size_t)(ticket - job->tickets), count;
    uint32_t priority =
        priority_of(job->record, terms, ticket_credit(workload, ticket), ticket_since(ticket), pass->now)
            .total;
    grow(&scratch, pass, ticket, *quest, &placement);
    if (job->record->array)
        job = job_split(workload, job, indexes_of_one(&scratch, indexes_first(job->record->request->array)));
    Share **shares = grant(&scratch, &quest->view, placement, job->record->request->n_parts, &count);
    for (size_t i = 0; i < count; i++)
        shares[i]->preparing = *workload->cluster.site->chores.prolog != '\0';
    lines_set_lead(workload, ticket->job, false);
    if (ticket->promised)
        plan_release(workload, ticket);
    lines_note_start(workload, ticket->line, pass->now);
    take_terms(job, choice, terms.reservation, pass->now);
    job->record->priority = priority;
    job_start(workload, job, shares, count, pass->now);
    lines_refresh(workload, pass->now);
    workload->plan.is_stale = true;
    pass->starts++;
}

static bool has_gained(const Cluster *cluster, const Shape *shape)
{
    for (size_t i = 0; i < cluster->gainer_count; i++)
        if (vacancy_covers(cluster->glances[cluster->gainers[i]->index].vacancy, shape->needed))
            return true;
    return false;
}

/* False only if it has been found not to fit in what is free, and nothing that has come free since could
 * help. */
static bool may_have_room(const Workload *workload, Shape *shape)
{
    if (shape->room == ROOM_IF_GAINED)
        shape->room = shape->gain_round != workload->plan.gain_round ? ROOM_UNKNOWN
                      : has_gained(&workload->cluster, shape)        ? ROOM_IF_GAINED
                                                                     : ROOM_NONE;
    return shape->room != ROOM_NONE;
}

/* The longest limit that would let a job of the same rank or worse end before something that hinders this
 * one. */
static Millis next_gap(const Workload *workload, const View *view)
{
    const Site *site = workload->cluster.site;
    Millis latest = view->start;
    for (const Promise *promise = workload->plan.promises; promise; promise = promise->next)
        if (promise_hinders(promise, view))
            latest = MAX(latest, MIN(promise->start, NEVER - 1));
    for (size_t i = 0; i < site->reservation_count; i++)
        if (site->reservations[i].start < view->end)
            latest = MAX(latest, site->reservations[i].start);
    return latest - view->start;
}

static void note_failure(const Workload *workload, Shape *shape, const Quest *quest)
{
    SCRATCH(scratch);
    Quest unhindered = *quest;
    unhindered.view.kind = VIEW_FREE;
    bool may_be_hindered = workload->plan.promises || workload->cluster.site->reservation_count;
    shape->room =
        may_be_hindered && quest_place(&scratch, &unhindered, &(Placement){0}) ? ROOM_UNKNOWN : ROOM_NONE;
}

/* One with no date may keep GPUs idle for long, so it counts as all that its queue may have. */
static uint32_t promises_in(const Workload *workload, const Queue *queue)
{
    uint32_t count = 0;
    for (const Promise *promise = workload->plan.promises; promise; promise = promise->next)
        count += promise->queue != queue ? 0 : promise->start == NEVER ? MAX_QUEUE_PROMISES : 1;
    return count;
}

static void put_off(const Pass *pass, size_t cost)
{
    Plan *plan = &pass->workload->plan;
    plan->busy_until = MAX(plan->busy_until, pass->now - PLANNING_CREDIT) + (Millis)cost;
}

static bool keeps_something_idle(const Promise *promise, const Demand *demand)
{
    for (const Claim *claim = promise->claims; claim < promise->claims + promise->claim_count; claim++) {
        const Capacity *free = &claim->node->free;
        if (demand->need_count ? bitset_overlap(&claim->capacity.items, &free->items)
                               : bitset_overlap(&claim->capacity.cores, &free->cores))
            return true;
    }
    return false;
}

static bool try_promising(Pass *pass, Ticket *ticket)
{
    Workload *workload = pass->workload;
    Shape *shape = ticket->line->key.shape;
    size_t nodes = workload->cluster.node_count,
           most = workload->cluster.site->config->policy
                      ? 1
                      : MIN(QUEUE_PROMISES + nodes / NODES_PER_PROMISE, MAX_QUEUE_PROMISES);
    uint32_t made = promises_in(workload, shape->terms.queue);
    bool is_due = made < most && shape->promised < divide_up(most, 2);
    if (pass->attempts == MOST_ATTEMPTS || shape->promised == UINT32_MAX ||
        !(is_due || may_preempt_any(shape->terms)) || !plan_may_promise(workload, ticket, pass->now))
        return false;
    pass->attempts++;
    put_off(pass, 1 + nodes / NODES_PER_COST);
    is_due |= may_preempt_any(shape->terms) && preempt_for(workload, ticket, pass->now);
    Promise *promise = is_due ? plan_promise(workload, ticket, pass->now) : NULL;
    if (!promise) {
        shape->promised = UINT32_MAX;
        return false;
    }
    /* Once something has stood idle for it, no job passes it for being shorter. */
    if (!made && keeps_something_idle(promise, &shape->demand))
        lines_set_lead(workload, ticket->job, true);
    shape->promised++;
    limits_count_promise(workload, ticket->job->record, shape->terms);
    return true;
}

static void give_way(Workload *workload, Ticket *ticket, Obstacle obstacle, const Quest *quest)
{
    SCRATCH(scratch);
    Shape *shape = ticket->line->key.shape;
    if (obstacle.to_save && obstacle.counter &&
        place(&scratch, &workload->cluster, quest->queue, quest->demand, VIEW(IDLE_UP), &(Placement){0},
              NULL))
        limits_save(ticket->job, quest->view.rank, obstacle);
    shape->is_limited |= obstacle.is_common;
    if (obstacle.is_common)
        shape_try_up_to(&workload->lines, shape, 0);
    else
        line_stop(workload, ticket->line, obstacle.counter ?: &workload->limits.impassable);
}

static void try_shape(Pass *pass, Shape *shape)
{
    SCRATCH(scratch);
    Workload *workload = pass->workload;
    bool may_fit = may_have_room(workload, shape);
    if (!may_fit && !pass->is_planning) {
        shape_try_up_to(&workload->lines, shape, 0);
        return;
    }
    Ticket *ticket = line_first(shape->next);
    Quest quest = ticket_quest(workload, ticket, pass->now);
    Obstacle obstacle = limits_obstacle(workload, ticket_applicant(ticket, quest.view.rank), pass->now, NULL);
    Placement placement;
    if (obstacle.reason) {
        give_way(workload, ticket, obstacle, &quest);
        pass->has_stopped_lines |= !obstacle.is_common;
    } else if (plan_barrier(workload, &quest)) {
        shape_try_up_to(&workload->lines, shape, 0);
    } else if (may_fit && quest_place(&scratch, &quest, &placement)) {
        start(pass, ticket, &quest, placement);
    } else {
        if (may_fit)
            note_failure(workload, shape, &quest);
        if (!pass->is_planning || !try_promising(pass, ticket))
            shape_try_up_to(&workload->lines, shape,
                            shape->room == ROOM_NONE ? 0
                                                     : MIN(next_gap(workload, &quest.view), quest.span - 1));
    }
}

static void finish_planning(Pass *pass)
{
    if (!pass->is_planning)
        return;
    plan_set_aside(pass->workload, false);
    limits_forget_promises(&pass->workload->limits);
    pass->is_planning = false;
}

static Millis next_planning(const Workload *workload, Millis now)
{
    const Plan *plan = &workload->plan;
    bool is_strict = workload->cluster.site->config->policy == POLICY__POLICY_FIFO;
    return !plan->is_stale                                              ? NEVER
           : is_strict || plan->busy_until > now + 60 * PLANNING_CREDIT ? now
                                                                        : plan->busy_until;
}

static void start_planning(Pass *pass)
{
    Workload *workload = pass->workload;
    finish_planning(pass);
    plan_clear(workload);
    size_t woken = limits_forget_all(workload);
    workload->limits.have_eased = false;
    for (Shape *shape = workload->lines.shapes; shape; shape = shape->hh.next) {
        shape->promised = 0;
        shape->is_limited = false;
        shape_try_up_to(&workload->lines, shape, NEVER);
    }
    workload->plan.is_stale = false;
    workload->plan.busy_until =
        MIN(workload->plan.busy_until, pass->now); /* the date may have been set back */
    put_off(pass, (woken + HASH_COUNT(workload->lines.shapes) + HASH_COUNT(workload->limits.counters)) /
                      LOOKS_PER_COST);
    *pass = (Pass){workload, pass->now, .is_planning = true};
}

static Millis next_boundary(const Site *site, Millis now)
{
    Millis next = NEVER;
    for (size_t i = 0; i < site->reservation_count; i++) {
        const Reservation *reservation = &site->reservations[i];
        next = MIN(next, reservation->start > now ? reservation->start
                         : reservation->end > now ? reservation->end
                                                  : NEVER);
    }
    return next;
}

/* Has those shapes tried again that what has happened since the last time may help. */
static void take_news(Workload *workload, Millis now)
{
    Cluster *cluster = &workload->cluster;
    Lines *lines = &workload->lines;
    bool all = lines->needs_retry || now >= workload->plan.next_boundary;
    if (all)
        workload->plan.next_boundary = next_boundary(cluster->site, now);
    if (!all && !cluster->has_news && !workload->limits.have_eased)
        return;
    for (Shape *shape = lines->shapes; shape; shape = shape->hh.next) {
        bool gained = cluster->has_news && has_gained(cluster, shape);
        if (gained && shape->room == ROOM_NONE) {
            shape->room = ROOM_IF_GAINED;
            shape->gain_round = workload->plan.gain_round;
        }
        shape->room = all ? ROOM_UNKNOWN : shape->room;
        if (all || gained || shape->is_limited)
            shape_try_up_to(lines, shape, NEVER);
        shape->is_limited = false;
    }
    lines->needs_retry = cluster->has_news = workload->limits.have_eased = false;
    workload->plan.is_stale = true;
}

Millis schedule(Workload *workload, Millis now)
{
    Pass pass = {workload, now};
    Lines *lines = &workload->lines;
    if (lines->by_user != workload->cluster.has_personal_nodes)
        lines_reform(workload);
    gates_review(workload, now);
    if (workload->plan.is_stale || workload->cluster.has_news)
        lines_refresh(workload, now);
    workload->plan.forecast.is_fresh &= !workload->changed && !workload->plan.is_stale &&
                                        !lines->needs_retry && now < workload->plan.next_boundary;

    Shape *shape;
    size_t releases = MIN(workload->cluster.releases, RELEASES_PER_TURN),
           allowed = STARTS_PER_RELEASE * releases;
    for (size_t tries = 0;; tries++) {
        take_news(workload, now);
        if (next_planning(workload, now) <= now)
            start_planning(&pass);
        shape = lines_foremost_untried(lines);
        if (!shape || tries >= TRIES_PER_TURN + allowed ||
            (!pass.is_planning && pass.starts >= STARTS_PER_TURN + allowed))
            break;
        try_shape(&pass, shape);
        gates_review(workload, now);
    }
    /* A plan that was cut short before it had begun is made in the next turn. */
    workload->plan.is_stale |= shape && pass.is_planning && !pass.attempts && pass.has_stopped_lines;
    finish_planning(&pass);
    workload->cluster.releases = shape ? minus_or_zero(workload->cluster.releases, releases) : 0;
    if (shape)
        return now;
    cluster_forget_gainers(&workload->cluster);
    workload->plan.gain_round++;
    return MIN(MIN(next_planning(workload, now), workload->plan.next_boundary), gates_next_alarm(workload));
}

void schedule_afresh(Workload *workload, Millis now)
{
    workload->plan.is_stale = true;
    schedule(workload, now);
}
