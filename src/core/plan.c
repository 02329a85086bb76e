#include "core/plan.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/hostlist.h"
#include "base/indexes.h"
#include "core/foresight.h"
#include "core/gates.h"
#include "core/parts.h"
#include "core/workload.h"

/* A forecast goes this many jobs deep, and fewer on a large cluster, where each takes longer. */
#define MOST_FORECAST 200
#define LEAST_FORECAST 8
#define FORECAST_NODES 100000

Quest quest_for(const Workload *workload, Terms terms, const Demand *demand, Rank rank, Millis span,
                Millis now)
{
    Quest quest = {
        &workload->cluster, terms.queue, demand, {VIEW_NOW, .rank = rank, .within = terms.reservation}, span};
    quest_start_at(&quest, now);
    return quest;
}

Quest ticket_quest(const Workload *workload, const Ticket *ticket, Millis now)
{
    const Shape *shape = ticket->line->key.shape;
    Quest quest = quest_for(workload, shape->terms, &shape->demand, ticket_rank(workload, ticket),
                            ticket->line->key.span, now);
    quest.view.job = ticket->job;
    return quest;
}

Applicant ticket_applicant(const Ticket *ticket, Rank rank)
{
    return (Applicant){ticket->job->record, ticket->line->key.shape->terms, rank};
}

static bool is_all_promised(const Ticket *ticket)
{
    const Indexes *tasks = ticket->job->record->request->array;
    return ticket->promised >= (tasks ? indexes_count(tasks) : 1);
}

Promise *plan_promise(Workload *workload, Ticket *ticket, Millis now)
{
    SCRATCH(scratch);
    Quest quest = ticket_quest(workload, ticket, now);
    Placement placement = foresee(&scratch, &quest, workload->plan.promises);
    if (!placement.count)
        return NULL;
    Promise *promise = allocate(sizeof *promise);
    *promise = (Promise){{0},
                         ticket->job,
                         ticket,
                         quest.queue,
                         quest.view.rank,
                         quest.view.start,
                         quest.view.end,
                         .claim_count = placement.count};
    promise->claims = arena_allocate(&promise->arena, placement.count * sizeof(Claim));
    for (size_t i = 0; i < placement.count; i++)
        promise->claims[i] = (Claim){promise, placement.seats[i].node,
                                     .capacity = foreseen_claim(&placement.seats[i], &quest.view)};
    for (size_t i = 0; i < placement.count; i++)
        DL_APPEND(promise->claims[i].node->claims, &promise->claims[i]);
    DL_APPEND(workload->plan.promises, promise);
    ticket->promised++;
    if (is_all_promised(ticket))
        ticket_set_aside(workload, ticket, true);
    return promise;
}

static void promise_free(Plan *plan, Promise *promise)
{
    for (size_t i = 0; i < promise->claim_count; i++)
        DL_DELETE(promise->claims[i].node->claims, &promise->claims[i]);
    DL_DELETE(plan->promises, promise);
    promise->ticket->promised--;
    arena_clear(&promise->arena);
    free(promise);
}

void plan_release(Workload *workload, Ticket *ticket)
{
    Promise *promise = workload->plan.promises;
    while (promise->ticket != ticket)
        promise = promise->next;
    promise_free(&workload->plan, promise);
    workload->plan.is_stale = true;
}

void plan_set_aside(Workload *workload, bool aside)
{
    for (const Promise *promise = workload->plan.promises; promise; promise = promise->next)
        if (aside ? is_all_promised(promise->ticket) : !promise->ticket->place.place)
            ticket_set_aside(workload, promise->ticket, aside);
}

void plan_clear(Workload *workload)
{
    plan_set_aside(workload, false);
    while (workload->plan.promises)
        promise_free(&workload->plan, workload->plan.promises);
}

void plan_destroy(Plan *plan)
{
    while (plan->promises)
        promise_free(plan, plan->promises);
    arena_clear(&plan->forecast.arena);
}

const Promise *plan_barrier(const Workload *workload, const Quest *quest)
{
    bool is_strict = workload->cluster.site->config->policy == POLICY__POLICY_FIFO;
    for (const Promise *promise = workload->plan.promises; is_strict && promise; promise = promise->next)
        if (promise->queue == quest->queue && promise->job != quest->view.job &&
            rank_precedes(promise->rank, quest->view.rank))
            return promise;
    return NULL;
}

static Estimate estimate_from(Arena *arena, const Promise *promise)
{
    Strings names = {0};
    for (size_t i = 0; i < promise->claim_count; i++)
        APPEND(arena, names.items, names.count, promise->claims[i].node->name);
    hostlist_sort(&names);
    return (Estimate){promise->job->record->id, promise->start, hostlist_format(arena, names)};
}

static Ticket *foremost_ticket(const Lines *lines)
{
    const Line *best = NULL;
    for (const Shape *shape = lines->shapes; shape; shape = shape->hh.next)
        if (shape->tree && (!best || rank_precedes(shape->tree->foremost->rank, best->rank)))
            best = shape->tree->foremost;
    return best ? line_first(best) : NULL;
}

static bool has_other_promise(const Ticket *ticket)
{
    for (size_t i = 0; i < ticket->job->ticket_count; i++)
        if (ticket->job->tickets[i].promised && &ticket->job->tickets[i] != ticket)
            return true;
    return false;
}

bool plan_may_promise(const Workload *workload, const Ticket *ticket, Millis now)
{
    Applicant applicant = ticket_applicant(ticket, ticket_rank(workload, ticket));
    applicant.after_promises = true;
    return !has_other_promise(ticket) && !limits_obstacle(workload, applicant, now, NULL).reason;
}

/* Goes on making promises, notes them, and takes them back. */
static void make_forecast(Workload *workload, size_t depth, Millis now)
{
    SCRATCH(scratch);
    Plan *plan = &workload->plan;
    const Promise *last = plan->promises ? plan->promises->prev : NULL;
    Ticket **passed = NULL, *ticket;
    size_t passed_count = 0;
    bool was_trying =
        workload->lines.untried.count > 0; /* setting tickets aside takes their shapes out of that */
    plan_set_aside(workload, true);
    for (; depth && (ticket = foremost_ticket(&workload->lines)); depth--) {
        if (plan_may_promise(workload, ticket, now) && plan_promise(workload, ticket, now))
            continue;
        ticket_set_aside(workload, ticket, true);
        APPEND(&scratch, passed, passed_count, ticket);
    }
    arena_clear(&plan->forecast.arena);
    plan->forecast.items = NULL;
    plan->forecast.count = 0;
    for (const Promise *promise = plan->promises; promise; promise = promise->next)
        APPEND(&plan->forecast.arena, plan->forecast.items, plan->forecast.count,
               estimate_from(&plan->forecast.arena, promise));
    plan_set_aside(workload, false);
    while (passed_count)
        ticket_set_aside(workload, passed[--passed_count], false);
    while (plan->promises && plan->promises->prev != last)
        promise_free(plan, plan->promises->prev);
    for (Shape *shape = workload->lines.shapes; was_trying && shape; shape = shape->hh.next)
        shape_try_up_to(&workload->lines, shape, NEVER);
    plan->forecast.is_fresh = true;
}

Estimate plan_estimate(Workload *workload, const LiveJob *job, Millis now)
{
    Plan *plan = &workload->plan;
    const Request *request = job->record->request;
    const Reservation *reservation = site_reservation(workload->cluster.site, request->reservation);
    Estimate estimate = {.nodes = ""};
    WaitReason gate = job->tickets ? WAIT_REASON__NOT_WAITING : gate_of(job->record, now, NULL);
    if (gate == WAIT_REASON__BEGIN_TIME || (!gate && reservation && reservation->start > now))
        estimate.start = MAX(request->begin_time, reservation ? reservation->start : 0);
    if (!job->tickets || estimate.start)
        return estimate;
    if (!plan->forecast.is_fresh)
        make_forecast(
            workload,
            MIN(MAX(FORECAST_NODES / (workload->cluster.node_count + 1), LEAST_FORECAST), MOST_FORECAST),
            now);
    for (size_t i = 0; i < plan->forecast.count; i++)
        if (plan->forecast.items[i].job == job->record->id)
            return (Estimate){job->record->id, MAX(plan->forecast.items[i].start, now),
                              plan->forecast.items[i].nodes};
    return estimate;
}

Estimate plan_estimate_newcomer(Arena *arena, Workload *workload, const Job *job, const Demand *demand,
                                Millis now)
{
    const Site *site = workload->cluster.site;
    Terms terms = terms_of(site, job->request, job->request->queue);
    Millis span = request_span(job->request, 0),
           from = MAX(MAX(now, job->request->begin_time), terms.reservation ? terms.reservation->start : 0);
    const Standing *owner = standing_of(&workload->standings, site, job->owner->user, job->request->account);
    Credit credit = {fair_share_credit(site, &workload->standings, owner, now), brevity_credit(site, span)};
    Quest quest = quest_for(workload, terms, demand, rank_of(job, terms, credit, from), span, from);
    Placement placement;
    if (from > now || !quest_place(arena, &quest, &placement))
        placement = foresee(arena, &quest, workload->plan.promises);
    return (Estimate){job->id, placement.count ? quest.view.start : 0, placement_nodes(arena, placement)};
}
