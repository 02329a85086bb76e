/* A priority queue whose members carry their own place in it, so that any can be moved or taken out. */
#pragma once

#include "base/memory.h"

typedef struct {
    size_t place; /* from 1; 0 while it is in no heap */
} HeapEntry;

typedef struct {
    bool (*precedes)(const HeapEntry *a, const HeapEntry *b);
    HeapEntry **entries; /* owned */
    uint32_t count, room;
} Heap;

#define HEAP_MEMBER(type, field, entry) ((type *)(void *)((char *)(entry)-offsetof(type, field)))

/* Adds it, or moves it to where it now belongs. */
void heap_put(Heap *heap, HeapEntry *entry);

/* Does nothing if it is not there. */
void heap_remove(Heap *heap, HeapEntry *entry);

void heap_destroy(Heap *heap);

static inline HeapEntry *heap_top(const Heap *heap)
{
    return heap->count ? heap->entries[0] : NULL;
}
