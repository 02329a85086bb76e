#include "base/cpus.h"

#include <stdlib.h>

#include "base/units.h"

Cpus cpus_of_cores(Arena *arena, Core *const *cores, size_t count, const Bitset *chosen, bool one_thread)
{
    Cpus cpus = {0};
    for (uint32_t index = 0, id = 0; index < count; id += cores[index++]->threads) {
        const Core *core = cores[index];
        uint32_t threads = !bitset_has(chosen, index) ? 0 : one_thread ? 1 : core->threads;
        for (uint32_t thread = 0; thread < threads; thread++)
            APPEND(arena, cpus.items, cpus.count,
                   (Cpu){id + thread, index, core->socket, thread,
                         core->n_os_cpus ? core->os_cpus[thread % core->n_os_cpus] : NOT_HARDWARE});
    }
    return cpus;
}

bool cpus_are_hardware(Cpus cpus)
{
    for (size_t i = 0; i < cpus.count; i++)
        if (cpus.items[i].os_cpu == NOT_HARDWARE)
            return false;
    return cpus.count > 0;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static char *describe(Arena *arena, Cpus cpus, bool os_numbers)
{
    SCRATCH(scratch);
    uint32_t *numbers = arena_allocate(&scratch, cpus.count * sizeof *numbers);
    for (size_t i = 0; i < cpus.count; i++)
        numbers[i] = os_numbers ? cpus.items[i].os_cpu : cpus.items[i].id;
    qsort(numbers, cpus.count, sizeof *numbers, ascending);
    size_t distinct = 0;
    for (size_t i = 0; i < cpus.count; i++)
        if (!distinct || numbers[i] != numbers[distinct - 1])
            numbers[distinct++] = numbers[i];
    return ranges_format(arena, numbers, distinct);
}

char *cpus_ids(Arena *arena, Cpus cpus)
{
    return describe(arena, cpus, false);
}

char *cpus_os_numbers(Arena *arena, Cpus cpus)
{
    return describe(arena, cpus, true);
}
