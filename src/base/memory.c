#include "base/memory.h"

#include <sanitizer/asan_interface.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define SMALLEST_BLOCK 224
#define LARGEST_BLOCK 32768

/* Allocations lie side by side, each after its size. To the sanitizer that word is out of bounds. */
typedef struct Block {
    struct Block *next;
    size_t used, room;
    char data[];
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

static Block *add_block(Block **place, size_t room)
{
    Block *block = malloc(sizeof *block + room);
    insist(block != NULL);
    *block = (Block){.next = *place, .room = room};
    ASAN_POISON_MEMORY_REGION(block->data, room);
    return *place = block;
}

void arena_reserve(Arena *arena, size_t size)
{
    add_block(&arena->blocks, size);
}

size_t arena_used(const Arena *arena)
{
    size_t used = 0;
    for (const Block *block = arena->blocks; block; block = block->next)
        used += block->used;
    return used;
}

/* A large allocation gets a block of its own, behind the one that is being filled. */
static void *take(Arena *arena, size_t size)
{
    insist(size < PTRDIFF_MAX);
    size_t needed = ARENA_COST(size);
    Block *block = arena->blocks;
    if (!block || block->room - block->used < needed) {
        size_t room = MIN(MAX(block ? block->room / 16 * 24 : 0, SMALLEST_BLOCK), LARGEST_BLOCK);
        block = add_block(block && needed > LARGEST_BLOCK / 4 ? &block->next : &arena->blocks,
                          needed > LARGEST_BLOCK / 4 ? needed : MAX(room, needed));
    }
    size_t *header = (size_t *)(void *)(block->data + block->used);
    block->used += needed;
    ASAN_UNPOISON_MEMORY_REGION(header, sizeof *header + size);
    *header = size;
    ASAN_POISON_MEMORY_REGION(header, sizeof *header);
    return header + 1;
}

__attribute__((no_sanitize_address)) static size_t size_of(const void *memory)
{
    return ((const size_t *)memory)[-1];
}

void *arena_allocate(Arena *arena, size_t size)
{
    return memset(take(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = take(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

void *arena_grow(Arena *arena, void *memory, size_t size)
{
    if (!memory)
        return arena_allocate(arena, size);
    size_t before = size_of(memory);
    return size <= before ? memory : memcpy(arena_allocate(arena, MAX(size, 2 * before)), memory, before);
}

void arena_clear(Arena *arena)
{
    for (Block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    arena->blocks = NULL;
}
