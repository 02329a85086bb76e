#include "core/lines.h"

#include <stdlib.h>
#include <utlist.h>

#include "core/workload.h"

#define NOT_IN_HEAP SIZE_MAX

static bool is_older(const Line *a, const Line *b)
{
    return a->jobs->record->id < b->jobs->record->id;
}

static void heap_put(Lines *lines, size_t slot, Line *line)
{
    lines->untried[slot] = line;
    line->heap_slot = slot;
}

static void heap_settle(Lines *lines, Line *line)
{
    Line **heap = lines->untried;
    size_t slot = line->heap_slot;
    for (; slot && is_older(line, heap[(slot - 1) / 2]); slot = (slot - 1) / 2)
        heap_put(lines, slot, heap[(slot - 1) / 2]);
    for (size_t child; (child = 2 * slot + 1) < lines->untried_count; slot = child) {
        child += child + 1 < lines->untried_count && is_older(heap[child + 1], heap[child]);
        if (!is_older(heap[child], line))
            break;
        heap_put(lines, slot, heap[child]);
    }
    heap_put(lines, slot, line);
}

static void heap_add(Lines *lines, Line *line)
{
    line->heap_slot = lines->untried_count;
    APPEND(&lines->arena, lines->untried, lines->untried_count, line);
    heap_settle(lines, line);
}

static void heap_remove(Lines *lines, Line *line)
{
    Line *last = lines->untried[--lines->untried_count];
    if (last != line) {
        last->heap_slot = line->heap_slot;
        heap_settle(lines, last);
    }
    line->heap_slot = NOT_IN_HEAP;
}

Line *lines_oldest_untried(const Lines *lines)
{
    return lines->untried_count ? lines->untried[0] : NULL;
}

void lines_block(Lines *lines, Line *line)
{
    heap_remove(lines, line);
    DL_APPEND(lines->blocked, line);
}

void lines_retry(Lines *lines)
{
    for (Line *line = lines->blocked; line; line = line->next)
        heap_add(lines, line);
    lines->blocked = NULL;
    lines->reservations_stale |= lines->reserved_count > 0;
    lines->reserved_count = 0;
}

static void line_free(Line *line)
{
    arena_clear(&line->arena);
    free(line);
}

static Text shape_of(Arena *arena, const Job *job)
{
    Bytes part = message_pack(arena, &job->request->parts[0]->base);
    Text shape = text_new(arena);
    text_format(&shape, "%u %s ", job->owner->uid, job->request->queue);
    text_add_bytes(&shape, (const char *)part.data, part.len);
    return shape;
}

static Line *line_new(Lines *lines, const Job *job, Text shape, Error *error)
{
    Line *line = allocate(sizeof *line);
    line->queue = copy_text(&line->arena, job->request->queue);
    if (!demand_from_part(&line->arena, job->request->parts[0], job->owner->uid, &line->demand, error)) {
        line_free(line);
        return NULL;
    }
    const void *key = arena_copy(&line->arena, shape.data, shape.length);
    HASH_ADD_KEYPTR(hh, lines->by_shape, key, shape.length, line);
    return line;
}

static int by_id(const LiveJob *a, const LiveJob *b)
{
    return COMPARE(a->record->id, b->record->id);
}

bool lines_join(Lines *lines, LiveJob *job, Error *error)
{
    SCRATCH(scratch);
    Text shape = shape_of(&scratch, job->record);
    Line *line;
    HASH_FIND(hh, lines->by_shape, shape.data, shape.length, line);
    line = line ?: line_new(lines, job->record, shape, error);
    if (!line)
        return false;
    job->line = line;
    if (!line->jobs) {
        DL_APPEND(line->jobs, job);
        heap_add(lines, line);
    } else if (by_id(line->jobs->prev, job) < 0) {
        DL_APPEND(line->jobs, job);
    } else { /* it is running again, and keeps its place */
        lines_retry(lines);
        DL_INSERT_INORDER(line->jobs, job, by_id);
        heap_settle(lines, line);
    }
    return true;
}

void lines_leave(Lines *lines, LiveJob *job)
{
    Line *line = job->line;
    job->line = NULL;
    if (job != line->jobs) {
        DL_DELETE(line->jobs, job);
        return;
    }
    if (line->heap_slot == NOT_IN_HEAP)
        lines_retry(lines);
    heap_remove(lines, line);
    DL_DELETE(line->jobs, job);
    if (line->jobs) {
        heap_add(lines, line);
    } else {
        HASH_DELETE(hh, lines->by_shape, line);
        line_free(line);
    }
}

void lines_destroy(Lines *lines)
{
    Line *line = lines->by_shape;
    HASH_CLEAR(hh, lines->by_shape);
    for (Line *next; line; line = next) {
        next = line->hh.next;
        line_free(line);
    }
    arena_clear(&lines->arena);
}
