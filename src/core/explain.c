#include "core/explain.h"

#include <stdlib.h>

#include "base/hostlist.h"
#include "core/gates.h"
#include "core/parts.h"
#include "core/spread.h"

#define MOST_VERDICTS 24
#define MOST_NAMED 8

static bool is_in_the_way(const Promise *promise, const Quest *quest)
{
    if (promise->job == quest->view.job || !rank_precedes(promise->rank, quest->view.rank))
        return false;
    for (size_t i = 0; i < promise->claim_count; i++)
        for (const Demand *part = quest->demand; part; part = part->next)
            if (node_could_serve(promise->claims[i].node, quest->queue, part, &quest->view))
                return true;
    return false;
}

/* A job that goes before it, for nodes that it could use; or 0. */
static uint64_t job_ahead(const Workload *workload, const Ticket *ticket, const Quest *quest)
{
    for (const Promise *promise = workload->plan.promises; promise; promise = promise->next)
        if (is_in_the_way(promise, quest) || promise == plan_barrier(workload, quest))
            return promise->job->record->id;
    return line_first(ticket->line) == ticket ? 0 : line_first(ticket->line)->job->record->id;
}

static bool fits_in(const Quest *quest, ViewKind kind, Error *why)
{
    SCRATCH(scratch);
    View view = quest->view;
    view.kind = kind;
    return place(&scratch, quest->cluster, quest->queue, quest->demand, &view, &(Placement){0}, why);
}

/* One that keeps it off nodes without which it does not fit now, promises aside; or NULL. */
static const Reservation *reservation_in_the_way(Quest quest)
{
    quest.view.rank = (Rank){.time = INT64_MIN};
    if (!quest.cluster->site->reservation_count || fits_in(&quest, VIEW_NOW, NULL))
        return NULL;
    for (size_t i = 0; i < quest.cluster->node_count; i++) {
        const Node *node = quest.cluster->nodes[i];
        if (node_closed_by(node, &quest.view) &&
            node_could_serve(node, quest.queue, quest.demand, &quest.view))
            return node_closed_by(node, &quest.view);
    }
    return NULL;
}

static const char *span_text(Arena *arena, Millis span)
{
    return format_duration(arena, (uint64_t)MAX(span, 0) / 1000);
}

static const char *reservation_text(Arena *arena, const Reservation *reservation, Millis now)
{
    return format(arena, "reserved for %s%s%s", reservation->settings->maintenance ? "maintenance as " : "",
                  reservation->settings->name,
                  reservation->start > now ? format(arena, " in %s, before it would end",
                                                    span_text(arena, reservation->start - now))
                                           : "");
}

/* Whether it would fit if its nodes were idle. Without words, the answer holds until the cluster changes. */
static WaitReason judge_size(const Lines *lines, Shape *shape, const Quest *quest, Error *why)
{
    if (why || shape->judged_at != lines->retries + 1)
        shape->size_reason =
            fits_in(quest, VIEW_IDLE_UP, why) ? WAIT_REASON__NOT_WAITING
            : !fits_in(quest, VIEW_IDLE, why)
                ? WAIT_REASON__IMPOSSIBLE
                : BECAUSE(NODES_DOWN, "it needs nodes that are down, or GPUs that are withheld: %s",
                          why->message);
    shape->judged_at = lines->retries + 1;
    return shape->size_reason;
}

static WaitReason explain_ticket(const Workload *workload, const Ticket *ticket, Millis now, Error *why)
{
    SCRATCH(scratch);
    Quest quest = ticket_quest(workload, ticket, now);
    Error limit_words;
    WaitReason limit =
        limits_obstacle(workload, ticket_applicant(ticket, quest.view.rank), now, why ? &limit_words : NULL)
            .reason;
    WaitReason size = limit == WAIT_REASON__IMPOSSIBLE
                          ? WAIT_REASON__NOT_WAITING
                          : judge_size(&workload->lines, ticket->line->key.shape, &quest, why);
    if (size)
        return size;
    if (limit && why)
        *why = limit_words;
    if (limit)
        return limit;
    uint64_t ahead = job_ahead(workload, ticket, &quest);
    if (ahead && !why && !workload->cluster.site->reservation_count)
        return WAIT_REASON__PRIORITY;
    if (!fits_in(&quest, VIEW_FREE, why))
        return ahead ? BECAUSE(PRIORITY, "job %" PRIu64 " is ahead of it, and it %s", ahead, why->message)
                     : WAIT_REASON__RESOURCES;
    const Reservation *reservation = reservation_in_the_way(quest);
    if (reservation)
        return BECAUSE(NODES_RESERVED, "nodes that it needs are %s",
                       reservation_text(&scratch, reservation, now));
    if (ahead)
        return BECAUSE(PRIORITY, "what is free is being saved for job %" PRIu64 ", which is ahead of it",
                       ahead);
    return BECAUSE(PRIORITY, "it is about to be considered");
}

WaitReason explain_wait(const Workload *workload, const LiveJob *job, Millis now, Error *why)
{
    if (!job->tickets)
        return gate_of(job->record, now, why) ?: BECAUSE(PRIORITY, "it is about to be considered");
    WaitReason reason = WAIT_REASON__IMPOSSIBLE;
    for (size_t i = 0; reason == WAIT_REASON__IMPOSSIBLE && i < job->ticket_count; i++)
        reason = explain_ticket(workload, &job->tickets[i], now, why);
    return reason;
}

Priority explain_priority(const Workload *workload, const LiveJob *job, Millis now)
{
    const Ticket *ticket = job->tickets;
    Credit credit = ticket_credit(workload, ticket);
    credit.fair_share = fair_share_credit(workload->cluster.site, &workload->standings, job->owner, now);
    return priority_of(job->record, ticket->line->key.shape->terms, credit, ticket_since(ticket), now);
}

/* "2 GPUs and 4G of memory". `distance` gains, for each, how much of it is lacking. */
static const char *shortages_on(Arena *arena, const Demand *demand, const Node *node, double *distance)
{
    const Hardware *hardware = &node->hardware;
    Capacity room = node->free;
    Strings lacks = {0};
    for (Lack past = SHORT_OF_ITEMS; past < SHORT_OF_NOTHING; past++) {
        Shortage shortage = fit_shortage(demand, hardware, &room, least_load(demand));
        if (shortage.lack != past)
            continue;
        if (past >= SHORT_OF_CORES_TO_REACH) {
            strings_add(arena, &lacks,
                        past == SHORT_OF_WHOLE_NODE ? "being idle" : "a core next to each GPU");
            *distance += 1;
            break;
        }
        uint64_t missing = MAX(minus_or_zero(shortage.wanted, shortage.available), 1);
        strings_add(arena, &lacks,
                    format(arena, "%s (%s free)", shortage_phrase(arena, shortage, missing),
                           shortage_amount(arena, shortage, shortage.available)));
        *distance += (double)missing / (double)MAX(shortage.wanted, 1);
        room.items = past == SHORT_OF_ITEMS ? hardware->total.items : room.items;
        room.cores = past == SHORT_OF_CPUS ? hardware->total.cores : room.cores;
        room.memory_mib = past == SHORT_OF_MEMORY ? hardware->total.memory_mib : room.memory_mib;
    }
    return lacks.count ? format(arena, "short of %s", strings_join(arena, lacks, " and ")) : NULL;
}

static const char *hindrance_on(Arena *arena, const Quest *quest, const Node *node)
{
    const View *view = &quest->view;
    const Demand *demand = quest->demand;
    Capacity room = node_room(node, view);
    if (fits(demand, &node->hardware, &room, least_load(demand))) {
        uint32_t tasks =
            demand->job_need || demand->max_nodes == 1 ? 0 : most_tasks_in(demand, &node->hardware, &room);
        return tasks                    ? format(arena, "has room for %u of its tasks", tasks)
               : demand->max_nodes == 1 ? "has room"
                                        : "has room for a part of it";
    }
    if (node_closed_by(node, view))
        return reservation_text(arena, node_closed_by(node, view), view->start);
    const Claim *claim = node->claims;
    while (claim && !promise_hinders(claim->promise, view))
        claim = claim->next;
    if (!claim)
        return "is busy";
    Millis start = claim->promise->start;
    return format(arena, "saved for job %" PRIu64 ", %s", claim->promise->job->record->id,
                  start == NEVER ? "and lent meanwhile only to jobs with a time limit"
                                 : format(arena, "which should start there in %s",
                                          span_text(arena, start - view->start)));
}

const char *explain_withheld(Arena *arena, const Node *node)
{
    Text text = text_new(arena);
    BITSET_FOREACH (item, &node->hardware.withheld) {
        const Item *gpu = node->hardware.inventory->items[item];
        text_separate(&text, "; ");
        text_format(&text, "GPU %s is withheld: %s", gpu->id, node_trouble(node, gpu)->reason);
    }
    for (const Holding *holding = node->holdings; holding; holding = holding->next) {
        if (holding->share->state != SHARE_STATE__ABANDONED)
            continue;
        text_separate(&text, "; ");
        text_format(&text, "processes of job %" PRIu64 " will not die", holding->job->record->id);
    }
    return text.data;
}

typedef struct {
    const Node *node;
    const char *verdict;
    double distance;
} Finding;

static Finding examine(Arena *arena, const Quest *quest, const Node *node)
{
    enum {
        DOWN = 10,
        UNSUITED
    };
    Finding finding = {node};
    Quest part = *quest;
    while (part.demand && !node_could_serve(node, quest->queue, part.demand, &quest->view))
        part.demand = part.demand->next;
    if (!part.demand)
        finding = (Finding){node, "not of the size or kind that it asks for", UNSUITED};
    else if (!node_takes_jobs(node))
        finding = (Finding){
            node,
            *node->record->drain_reason ? format(arena, "drained: %s", node->record->drain_reason) : "down",
            DOWN};
    else
        finding.verdict =
            shortages_on(arena, part.demand, node, &finding.distance) ?: hindrance_on(arena, &part, node);
    const char *withheld = explain_withheld(arena, node);
    finding.verdict = format(arena, "%s%s%s", finding.verdict, *withheld ? "; " : "", withheld);
    return finding;
}

static int closest_first(const void *first, const void *second)
{
    const Finding *a = first, *b = second;
    return COMPARE(a->distance, b->distance) ?: strcmp(a->verdict, b->verdict) ?: COMPARE(a->node->index, b->node->index);
}

/* Of nodes with the same verdict. */
static NodeVerdict *sum_up(Arena *arena, const Finding *findings, size_t count)
{
    NodeVerdict *verdict = NEW(arena, node_verdict);
    Strings names = {0};
    for (const Finding *finding = findings; finding < findings + count; finding++) {
        APPEND(arena, names.items, names.count, (char *)finding->node->name);
        bool is_short = after_prefix(finding->verdict, "short of") != NULL;
        for (const Holding *holding = finding->node->holdings;
             is_short && holding && verdict->n_holders < MOST_NAMED; holding = holding->next) {
            size_t at = 0;
            while (at < verdict->n_holders && verdict->holders[at] != holding->job->record->id)
                at++;
            if (at == verdict->n_holders)
                ADD(arena, verdict, holders, holding->job->record->id);
        }
    }
    verdict->nodes = hostlist_format(arena, names);
    verdict->verdict = (char *)findings->verdict;
    return verdict;
}

void explain_nodes(Arena *arena, const Workload *workload, const LiveJob *job, Millis now,
                   Diagnosis *diagnosis)
{
    const Cluster *cluster = &workload->cluster;
    Finding *findings = NULL;
    size_t count = 0;
    for (size_t i = 0; i < cluster->node_count; i++) {
        for (const Ticket *ticket = job->tickets; ticket < job->tickets + job->ticket_count; ticket++) {
            const Queue *queue = ticket->line->key.shape->terms.queue;
            if (queue && bitset_has(&cluster->nodes[i]->queues, queue->index)) {
                Quest quest = ticket_quest(workload, ticket, now);
                APPEND(arena, findings, count, examine(arena, &quest, cluster->nodes[i]));
                break;
            }
        }
    }
    if (!count)
        return;
    qsort(findings, count, sizeof *findings, closest_first);
    size_t first = 0;
    for (size_t end = 0; first < count && diagnosis->n_nodes < MOST_VERDICTS; first = end) {
        while (end < count && equal(findings[end].verdict, findings[first].verdict))
            end++;
        ADD(arena, diagnosis, nodes, sum_up(arena, findings + first, end - first));
    }
    diagnosis->other_nodes = (uint32_t)(count - first);

    Quest quest = ticket_quest(workload, job->tickets, now);
    for (const Promise *promise = workload->plan.promises; quest.queue && promise; promise = promise->next)
        if (is_in_the_way(promise, &quest) &&
            (!diagnosis->n_ahead || diagnosis->ahead[diagnosis->n_ahead - 1] != promise->job->record->id))
            ADD(arena, diagnosis, ahead, promise->job->record->id);
}
