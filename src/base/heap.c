#include "base/heap.h"

#include <stdlib.h>

static void seat(Heap *heap, size_t slot, HeapEntry *entry)
{
    heap->entries[slot] = entry;
    entry->place = slot + 1;
}

void heap_put(Heap *heap, HeapEntry *entry)
{
    if (!entry->place) {
        if (heap->count == heap->room) {
            heap->room = 2 * heap->room + 1;
            heap->entries = reallocarray(heap->entries, heap->room, sizeof(HeapEntry *));
            insist(heap->entries != NULL);
        }
        seat(heap, heap->count++, entry);
    }
    HeapEntry **entries = heap->entries;
    size_t slot = entry->place - 1;
    for (; slot && heap->precedes(entry, entries[(slot - 1) / 2]); slot = (slot - 1) / 2)
        seat(heap, slot, entries[(slot - 1) / 2]);
    for (size_t child; (child = 2 * slot + 1) < heap->count; slot = child) {
        child += child + 1 < heap->count && heap->precedes(entries[child + 1], entries[child]);
        if (!heap->precedes(entries[child], entry))
            break;
        seat(heap, slot, entries[child]);
    }
    seat(heap, slot, entry);
}

void heap_remove(Heap *heap, HeapEntry *entry)
{
    if (!entry->place)
        return;
    HeapEntry *last = heap->entries[--heap->count];
    if (last != entry) {
        last->place = entry->place;
        heap_put(heap, last);
    }
    entry->place = 0;
}

void heap_destroy(Heap *heap)
{
    free(heap->entries);
}
