/* Allocation. Running out of memory ends the process: a restarted daemon has lost nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(pattern) __attribute__((format(printf, pattern, (pattern) + 1)))

__attribute__((noreturn)) void out_of_memory(void);

/* For library calls that fail only when memory has run out. */
static inline void insist(bool succeeded)
{
    if (!succeeded)
        out_of_memory();
}

/* Zeroed; released with free(). */
__attribute__((returns_nonnull)) void *allocate(size_t size);

/* Owns many allocations that end together. A zeroed Arena is empty and ready. */
typedef struct {
    struct Block *blocks;
} Arena;

__attribute__((returns_nonnull)) void *arena_allocate(Arena *arena, size_t size);
__attribute__((returns_nonnull)) void *arena_copy(Arena *arena, const void *data, size_t size);

/* `memory` is NULL or from an arena. Returns it, or a copy, with room for `size` bytes. */
__attribute__((returns_nonnull)) void *arena_grow(Arena *arena, void *memory, size_t size);

void arena_clear(Arena *arena);

/* An arena that is one of very many can be given just the room that its next allocations will cost. */
#define ARENA_COST(size) (sizeof(size_t) + ((size) + 7) / 8 * 8)
void arena_reserve(Arena *arena, size_t size);
size_t arena_used(const Arena *arena);

/* An arena that is cleared when the enclosing block is left. */
#define SCRATCH(name) __attribute__((cleanup(arena_clear))) Arena name = {0}

#define APPEND(arena, array, count, ...)                                                                     \
    do {                                                                                                     \
        (array) = arena_grow(arena, array, ((count) + 1) * sizeof *(array));                                 \
        (array)[count] = (__VA_ARGS__);                                                                      \
        (count)++;                                                                                           \
    } while (0)
