#include "core/lines.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/tables.h"
#include "core/line_tree.h"
#include "core/workload.h"

#define FEW_LINES 128
#define REFRESHES_PER_MS 5
#define MOST_REFRESHES 512
#define STARTS_PER_MARK 2
#define AGE_ALWAYS_KEPT SECONDS(4 * 3600)

static bool shape_precedes(const HeapEntry *a, const HeapEntry *b)
{
    return rank_precedes(HEAP_MEMBER(Shape, untried, a)->rank, HEAP_MEMBER(Shape, untried, b)->rank);
}

static bool ticket_precedes(const HeapEntry *a, const HeapEntry *b)
{
    return rank_precedes(HEAP_MEMBER(Ticket, place, a)->rank, HEAP_MEMBER(Ticket, place, b)->rank);
}

void lines_init(Lines *lines)
{
    *lines = (Lines){.untried.precedes = shape_precedes};
}

static void line_free(Line *line)
{
    heap_destroy(&line->tickets);
    free(line);
}

static void shape_free(Shape *shape)
{
    arena_clear(&shape->arena);
    free(shape);
}

void lines_destroy(Lines *lines)
{
    HASH_FREE_ALL(lines->lines, line_free);
    HASH_FREE_ALL(lines->shapes, shape_free);
    heap_destroy(&lines->untried);
}

Shape *lines_foremost_untried(const Lines *lines)
{
    return lines->untried.count ? HEAP_MEMBER(Shape, untried, heap_top(&lines->untried)) : NULL;
}

void shape_try_up_to(Lines *lines, Shape *shape, Millis longest)
{
    shape->longest = longest;
    shape->next = line_tree_foremost(shape->tree, longest);
    if (shape->next)
        shape->rank = shape->next->rank;
    (shape->next ? heap_put : heap_remove)(&lines->untried, &shape->untried);
}

void lines_retry(Lines *lines)
{
    lines->needs_retry = true;
    lines->retries++;
}

Millis request_span(const Request *request, size_t ticket)
{
    return SECONDS(request->n_choices ? request->choices[ticket]->time_limit_s : request->time_limit_s)
               ?: NEVER;
}

Millis ticket_since(const Ticket *ticket)
{
    return MAX(ticket->job->record->eligible_time, ticket->line->aged_from);
}

Credit ticket_credit(const Workload *workload, const Ticket *ticket)
{
    const Site *site = workload->cluster.site;
    return (Credit){ticket->line->fair_share, ticket->job->has_led
                                                  ? most_brevity_credit(site)
                                                  : brevity_credit(site, ticket->line->key.span)};
}

Rank ticket_rank(const Workload *workload, const Ticket *ticket)
{
    Rank rank = rank_of(ticket->job->record, ticket->line->key.shape->terms, ticket_credit(workload, ticket),
                        ticket_since(ticket));
    rank.choice = (uint16_t)(ticket - ticket->job->tickets);
    return rank;
}

/* Every change to a line lies between these two. */
static void withdraw(Line *line)
{
    if (line->tickets.count && !line->stopped_by)
        line_tree_remove(&line->key.shape->tree, line);
}

static void enter(Workload *workload, Line *line)
{
    Shape *shape = line->key.shape;
    if (line->tickets.count && !line->stopped_by) {
        line->rank = ticket_rank(workload, line_first(line));
        line_tree_insert(&shape->tree, line);
    }
    if (shape->untried.place)
        shape_try_up_to(&workload->lines, shape, shape->longest);
}

void ticket_set_aside(Workload *workload, Ticket *ticket, bool aside)
{
    withdraw(ticket->line);
    (aside ? heap_remove : heap_put)(&ticket->line->tickets, &ticket->place);
    enter(workload, ticket->line);
}

void lines_set_lead(Workload *workload, LiveJob *job, bool leads)
{
    if (job->has_led == leads)
        return;
    job->has_led = leads;
    for (size_t i = 0; i < job->ticket_count; i++)
        ticket_set_aside(workload, &job->tickets[i], !job->tickets[i].place.place);
    workload->plan.is_stale = true;
}

static void offer(Workload *workload, Shape *shape)
{
    shape_try_up_to(&workload->lines, shape, NEVER);
    workload->plan.is_stale = true;
}

void line_stop(Workload *workload, Line *line, Counter *counter)
{
    withdraw(line);
    if (line->stopped_by)
        DL_DELETE(line->stopped_by->stopped, line);
    if (counter)
        DL_APPEND(counter->stopped, line);
    line->stopped_by = counter;
    enter(workload, line);
    if (!counter)
        offer(workload, line->key.shape);
}

static Shape *shape_new(Workload *workload, const Request *matters, uint32_t uid, Bytes key, Error *error)
{
    Shape *shape = allocate(sizeof *shape);
    Request *request = shape->request = message_copy(&shape->arena, &matters->base);
    if (!demand_from_parts(&shape->arena, request->parts, request->n_parts, uid, &shape->demand, error)) {
        shape_free(shape);
        return NULL;
    }
    shape->terms = terms_of(workload->cluster.site, request, request->queue);
    shape->needed =
        shape->demand.next ? (Vacancy){0} : vacancy_needed(&shape->demand, least_load(&shape->demand));
    const void *own_key = arena_copy(&shape->arena, key.data, key.len);
    HASH_ADD_KEYPTR(hh, workload->lines.shapes, own_key, key.len, shape);
    return shape;
}

static Shape *shape_for(Workload *workload, const Job *job, size_t choice, Error *error)
{
    SCRATCH(scratch);
    const Request *request = job->request;
    Request matters = REQUEST__INIT;
    matters.queue = request->n_choices ? request->choices[choice]->queue : request->queue;
    matters.parts = request->n_choices ? request->choices[choice]->parts : request->parts;
    matters.n_parts = request->n_parts;
    matters.licences = request->licences;
    matters.n_licences = request->n_licences;
    matters.qos = request->qos;
    matters.reservation = request->reservation;
    uint32_t uid = workload->lines.by_user ? job->owner->uid : 0;
    matters.comment = workload->lines.by_user ? format(&scratch, "%u", uid) : "";
    Bytes key = message_pack(&scratch, &matters.base);
    Shape *shape;
    HASH_FIND(hh, workload->lines.shapes, key.data, key.len, shape);
    return shape ?: shape_new(workload, &matters, uid, key, error);
}

static Line *line_for(Workload *workload, const LiveJob *job, Shape *shape, size_t choice, Millis now)
{
    const Job *record = job->record;
    uint32_t throttle = record->array ? record->request->throttle : 0;
    Line wanted = {.key = {shape, job->owner, request_span(record->request, choice),
                           throttle ? record->array->id : 0, record->owner->uid, throttle},
                   .tickets.precedes = ticket_precedes},
         *line;
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it reads the key as bytes */
    HASH_FIND(hh, workload->lines.lines, &wanted.key, sizeof wanted.key, line);
    if (line)
        return line;
    line = allocate(sizeof *line);
    *line = wanted;
    line->serial = ++workload->lines.last_serial;
    line->fair_share = fair_share_credit(workload->cluster.site, &workload->standings, job->owner, now);
    shape->line_count++;
    HASH_ADD(hh, workload->lines.lines, key, sizeof line->key, line);
    return line;
}

static void take_place(Workload *workload, Ticket *ticket)
{
    const Job *job = ticket->job->record;
    Line *line = ticket->line;
    ticket->rank = rank_of(job, line->key.shape->terms, (Credit){0}, job->eligible_time);
    line->members++;
    if (line->tickets.count && !ticket_precedes(&ticket->place, heap_top(&line->tickets))) {
        heap_put(&line->tickets, &ticket->place);
        workload->plan.is_stale |= line->members <= MAX_QUEUE_PROMISES;
    } else {
        ticket_set_aside(workload, ticket, false);
        offer(workload, line->key.shape);
    }
}

bool lines_join(Workload *workload, LiveJob *job, Millis now, Error *error)
{
    size_t count = MAX(job->record->request->n_choices, 1);
    job->tickets = allocate(count * sizeof(Ticket));
    for (; job->ticket_count < count; job->ticket_count++) {
        Memo *known = count == 1 && job->record->request == job->shared_request && !workload->lines.by_user
                          ? pool_memo(job->shared_request)
                          : &(Memo){0};
        if (!known->value || known->stamp != workload->lines.shapes_freed)
            *known = (Memo){shape_for(workload, job->record, job->ticket_count, error),
                            workload->lines.shapes_freed};
        Shape *shape = known->value;
        if (!shape)
            return false;
        Ticket *ticket = &job->tickets[job->ticket_count];
        *ticket = (Ticket){job, line_for(workload, job, shape, job->ticket_count, now)};
        take_place(workload, ticket);
    }
    if (!job->is_in_mix)
        mix_note(&workload->cluster.mix, &job->tickets->line->key.shape->demand, job->record);
    job->is_in_mix = true;
    return true;
}

static void close_line(Workload *workload, Line *line)
{
    Lines *lines = &workload->lines;
    Shape *shape = line->key.shape;
    if (line->stopped_by)
        DL_DELETE(line->stopped_by->stopped, line);
    lines->next_to_refresh = lines->next_to_refresh == line ? line->hh.next : lines->next_to_refresh;
    HASH_DELETE(hh, lines->lines, line);
    line_free(line);
    if (!--shape->line_count) {
        HASH_DELETE(hh, lines->shapes, shape);
        lines->shapes_freed++;
        shape_free(shape);
    }
}

void lines_leave(Workload *workload, LiveJob *job)
{
    limits_forget(workload, job);
    for (Ticket *ticket = job->tickets; ticket && ticket < job->tickets + job->ticket_count; ticket++) {
        Line *line = ticket->line;
        while (ticket->promised)
            plan_release(workload, ticket);
        if (ticket->place.place == 1)
            ticket_set_aside(workload, ticket, true);
        else
            heap_remove(&line->tickets, &ticket->place);
        if (!--line->members)
            close_line(workload, line);
    }
    free(job->tickets);
    job->tickets = NULL;
    job->ticket_count = 0;
}

static void refresh(Workload *workload, Line *line, Millis now)
{
    withdraw(line);
    line->fair_share = fair_share_credit(workload->cluster.site, &workload->standings, line->key.owner, now);
    enter(workload, line);
}

/* The jobs of a long sweep have been waiting for each other, so they keep only the age since its last few
 * starts. Otherwise an old sweep would outrank every newcomer, whatever their shares. */
void lines_note_start(Workload *workload, Line *line, Millis now)
{
    if (!workload->cluster.site->config->policy && ++line->starts % STARTS_PER_MARK == 0) {
        line->aged_from = MIN(line->last_mark, now - AGE_ALWAYS_KEPT);
        line->last_mark = now;
    }
    refresh(workload, line, now);
}

void lines_refresh(Workload *workload, Millis now)
{
    Lines *lines = &workload->lines;
    Millis count = HASH_COUNT(lines->lines),
           allowed =
               MIN(MIN(llabs(now - lines->refreshed), MOST_REFRESHES) * REFRESHES_PER_MS, MOST_REFRESHES);
    lines->refreshed = now;
    for (Millis left = count <= FEW_LINES ? count : MIN(count, allowed); left && lines->lines; left--) {
        Line *line = lines->next_to_refresh ?: lines->lines;
        lines->next_to_refresh = line->hh.next;
        if (fair_share_credit(workload->cluster.site, &workload->standings, line->key.owner, now) !=
            line->fair_share)
            refresh(workload, line, now);
    }
}

void lines_reform(Workload *workload)
{
    workload->lines.by_user = workload->cluster.has_personal_nodes;
    JOBS_FOREACH (job, workload, 0) {
        if (job->tickets)
            job_ask_review(workload, job);
        lines_leave(workload, job);
    }
}
