#include "client/sorter.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/heap.h"
#include "base/units.h"

#define RUN_BYTES (8 * MIB)
#define READ_BYTES 32768

/* A sorted stretch of the file, in which each record follows its length. */
typedef struct {
    HeapEntry place;
    const Sorter *sorter;
    off_t next, end;
    uint8_t *buffer;
    size_t at, filled;
    Bytes record;
} Run;

static int in_order(const void *a, const void *b, void *context)
{
    const Sorter *sorter = context;
    return sorter->compare(*(const Bytes *)a, *(const Bytes *)b, sorter->context);
}

static void sort_memory(Sorter *sorter)
{
    if (sorter->count)
        qsort_r(sorter->records, sorter->count, sizeof(Bytes), in_order, sorter);
}

static void clear_memory(Sorter *sorter)
{
    arena_clear(&sorter->arena);
    sorter->records = NULL;
    sorter->count = sorter->bytes = 0;
}

void sorter_clear(Sorter *sorter)
{
    clear_memory(sorter);
    arena_clear(&sorter->lasting);
    if (sorter->spill)
        fclose(sorter->spill);
    *sorter = (Sorter){sorter->compare, sorter->context};
}

static bool spill(Sorter *sorter, Error *error)
{
    sort_memory(sorter);
    FILE *file = sorter->spill = sorter->spill ?: tmpfile();
    for (const Bytes *record = sorter->records; file && record && record < sorter->records + sorter->count;
         record++) {
        fwrite_unlocked(&record->len, sizeof record->len, 1, file);
        fwrite_unlocked(record->data, 1, record->len, file);
    }
    clear_memory(sorter);
    if (!file || fflush(file) != 0 || ferror(file))
        return fail(error, "cannot sort so long a listing in " P_tmpdir ": %m");
    APPEND(&sorter->lasting, sorter->run_ends, sorter->run_count, ftello(file));
    return true;
}

bool sorter_add(Sorter *sorter, Bytes record, Error *error)
{
    APPEND(&sorter->arena, sorter->records, sorter->count,
           (Bytes){record.len, arena_copy(&sorter->arena, record.data, record.len)});
    sorter->bytes += record.len + 4 * sizeof record;
    return sorter->bytes < RUN_BYTES || spill(sorter, error);
}

/* NULL if the file cannot be read. */
static uint8_t *take_bytes(Arena *arena, Run *run, size_t count)
{
    size_t left = run->filled - run->at;
    if (left < count) {
        size_t wanted = MIN(MAX(count, READ_BYTES) - left, (size_t)(run->end - run->next));
        run->buffer = arena_grow(arena, run->buffer, left + wanted);
        memmove(run->buffer, run->buffer + run->at, left);
        if (left + wanted < count ||
            pread(fileno(run->sorter->spill), run->buffer + left, wanted, run->next) != (ssize_t)wanted)
            return NULL;
        run->next += (off_t)wanted;
        run->at = 0;
        run->filled = left + wanted;
    }
    run->at += count;
    return run->buffer + run->at - count;
}

static bool advance(Arena *arena, Heap *heap, Run *run)
{
    if (run->at == run->filled && run->next == run->end) {
        heap_remove(heap, &run->place);
        return true;
    }
    const uint8_t *length = take_bytes(arena, run, sizeof run->record.len);
    if (!length)
        return false;
    memcpy(&run->record.len, length, sizeof run->record.len);
    run->record.data = take_bytes(arena, run, run->record.len);
    if (run->record.data)
        heap_put(heap, &run->place);
    return run->record.data != NULL;
}

static bool run_precedes(const HeapEntry *first, const HeapEntry *second)
{
    const Run *a = HEAP_MEMBER(Run, place, first), *b = HEAP_MEMBER(Run, place, second);
    return (a->sorter->compare(a->record, b->record, a->sorter->context) ?: COMPARE(a->end, b->end)) < 0;
}

static bool merge(Sorter *sorter, RecordTaker *take, void *context, Error *error)
{
    SCRATCH(scratch);
    Heap heap = {.precedes = run_precedes};
    Run *runs = arena_allocate(&scratch, sorter->run_count * sizeof *runs);
    bool read = true;
    for (size_t i = 0; read && i < sorter->run_count; i++) {
        runs[i] =
            (Run){.sorter = sorter, .next = i ? sorter->run_ends[i - 1] : 0, .end = sorter->run_ends[i]};
        read = advance(&scratch, &heap, &runs[i]);
    }
    while (read && heap.count) {
        Run *run = HEAP_MEMBER(Run, place, heap_top(&heap));
        take(run->record, context);
        read = advance(&scratch, &heap, run);
    }
    heap_destroy(&heap);
    return read || fail(error, "cannot read back a temporary file: %m");
}

bool sorter_drain(Sorter *sorter, RecordTaker *take, void *context, Error *error)
{
    bool drained = !sorter->spill || (spill(sorter, error) && merge(sorter, take, context, error));
    sort_memory(sorter);
    for (size_t i = 0; i < sorter->count; i++)
        take(sorter->records[i], context);
    sorter_clear(sorter);
    return drained;
}
