#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One malloc for each allocation, so that the sanitizers see its bounds. */
typedef struct Block {
    struct Block *next;
    size_t size;
    max_align_t data[];
} Block;

void out_of_memory(void)
{
    fputs("roster: out of memory\n", stderr);
    abort();
}

void *allocate(size_t size)
{
    void *memory = calloc(1, MAX(size, 1));
    insist(memory != NULL);
    return memory;
}

void *arena_allocate(Arena *arena, size_t size)
{
    Block *block = allocate(sizeof *block + size);
    block->next = arena->blocks;
    block->size = size;
    arena->blocks = block;
    return block->data;
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

void *arena_grow(Arena *arena, void *memory, size_t size)
{
    if (!memory)
        return arena_allocate(arena, size);
    const Block *block = (Block *)((char *)memory - offsetof(Block, data));
    if (size <= block->size)
        return memory;
    return memcpy(arena_allocate(arena, MAX(size, 2 * block->size)), memory, block->size);
}

void arena_clear(Arena *arena)
{
    for (Block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    arena->blocks = NULL;
}
