#include "core/lines.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/request.h"
#include "base/tables.h"
#include "core/workload.h"

static bool is_ahead(const LiveJob *a, const LiveJob *b)
{
    return job_order(a->record, b->record) < 0;
}

static bool precedes(const HeapEntry *a, const HeapEntry *b)
{
    return is_ahead(HEAP_MEMBER(Line, untried, a)->jobs, HEAP_MEMBER(Line, untried, b)->jobs);
}

void lines_init(Lines *lines)
{
    *lines = (Lines){.untried.precedes = precedes, .round = 1};
}

Line *lines_foremost_untried(const Lines *lines)
{
    return lines->untried.count ? HEAP_MEMBER(Line, untried, heap_top(&lines->untried)) : NULL;
}

void lines_block(Lines *lines, Line *line)
{
    heap_remove(&lines->untried, &line->untried);
    DL_APPEND(lines->blocked, line);
}

void lines_retry(Lines *lines)
{
    for (Line *line = lines->blocked; line; line = line->next)
        heap_put(&lines->untried, &line->untried);
    lines->blocked = NULL;
    lines->reservations_stale |= lines->reserved_count > 0;
    lines->reserved_count = 0;
    lines->round++;
}

static void line_free(Line *line)
{
    arena_clear(&line->arena);
    free(line);
}

static Bytes shape_of(Arena *arena, const Job *job)
{
    const Request *request = job->request;
    Request matters = REQUEST__INIT;
    matters.queue = request->queue;
    matters.parts = request->parts;
    matters.n_parts = request->n_parts;
    matters.choices = request->choices;
    matters.n_choices = request->n_choices;
    matters.licences = request->licences;
    matters.n_licences = request->n_licences;
    matters.throttle = request->throttle;
    Identity owner = IDENTITY__INIT;
    owner.uid = job->owner->uid;
    Job shape = JOB__INIT;
    shape.id = request->throttle ? job_submitted_id(job) : 0;
    shape.owner = &owner;
    shape.request = &matters;
    return message_pack(arena, &shape.base);
}

static Line *line_new(Lines *lines, const Job *job, Bytes shape, Error *error)
{
    const Request *request = job->request;
    Line *line = allocate(sizeof *line);
    line->prospect_count = MAX(request->n_choices, 1);
    line->prospects = arena_allocate(&line->arena, line->prospect_count * sizeof(Prospect));
    for (size_t i = 0; i < line->prospect_count; i++) {
        const QueueChoice *choice = request->n_choices ? request->choices[i] : NULL;
        line->prospects[i].queue = copy_text(&line->arena, choice ? choice->queue : request->queue);
        if (!demand_from_parts(&line->arena, choice ? choice->parts : request->parts, request->n_parts,
                               job->owner->uid, &line->prospects[i].demand, error)) {
            line_free(line);
            return NULL;
        }
    }
    const void *key = arena_copy(&line->arena, shape.data, shape.len);
    HASH_ADD_KEYPTR(hh, lines->by_shape, key, shape.len, line);
    return line;
}

static void take_place(Line *line, LiveJob *job)
{
    if (!line->jobs || !is_ahead(job, line->jobs->prev)) {
        DL_APPEND(line->jobs, job);
    } else {
        LiveJob *behind = line->newest && is_ahead(line->newest, job) ? line->newest : line->jobs;
        while (!is_ahead(job, behind))
            behind = behind->next;
        DL_PREPEND_ELEM(line->jobs, behind, job);
    }
    line->newest = job;
}

bool lines_join(Lines *lines, LiveJob *job, Error *error)
{
    SCRATCH(scratch);
    Bytes shape = shape_of(&scratch, job->record);
    Line *line;
    HASH_FIND(hh, lines->by_shape, shape.data, shape.len, line);
    line = line ?: line_new(lines, job->record, shape, error);
    if (!line)
        return false;
    bool leads = !line->jobs || is_ahead(job, line->jobs);
    bool overtakes = line->jobs || (lines->blocked && is_ahead(job, lines->blocked->prev->jobs));
    if (leads && overtakes)
        lines_retry(lines);
    job->line = line;
    take_place(line, job);
    if (leads)
        heap_put(&lines->untried, &line->untried);
    return true;
}

void lines_leave(Lines *lines, LiveJob *job)
{
    Line *line = job->line;
    if (!line)
        return;
    job->line = NULL;
    line->newest = line->newest == job ? NULL : line->newest;
    if (job != line->jobs) {
        DL_DELETE(line->jobs, job);
        return;
    }
    if (!line->untried.place)
        lines_retry(lines);
    heap_remove(&lines->untried, &line->untried);
    DL_DELETE(line->jobs, job);
    line->expected_start = 0;
    if (line->jobs) {
        heap_put(&lines->untried, &line->untried);
    } else {
        HASH_DELETE(hh, lines->by_shape, line);
        line_free(line);
    }
}

void lines_destroy(Lines *lines)
{
    HASH_FREE_ALL(lines->by_shape, line_free);
    arena_clear(&lines->untried.arena);
}
