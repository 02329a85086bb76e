/* Narrowing a machine to what a host cluster has given out. */
#include <errno.h>
#include <unistd.h>

#include "base/bitset.h"
#include "base/message.h"
#include "base/request.h"
#include "base/units.h"
#include "discovery/survey.h"

/* A host that binds has chosen the cores, and may count each as one CPU whatever its threads. One that does
 * not has only said how many. */
static void keep_cores(Arena *arena, Inventory *inventory, const Allotment *allotment)
{
    if (allotment->bound && inventory->n_cores <= allotment->cpus)
        return;
    size_t kept = 0;
    for (uint32_t left = allotment->cpus; kept < inventory->n_cores && left; kept++) {
        Core *core = inventory->cores[kept];
        core->threads = MIN(core->threads, left);
        core->n_os_cpus = MIN(core->n_os_cpus, core->threads);
        left -= core->threads;
    }
    inventory->n_cores = kept;
    Bitset all = bitset_below(MIN(kept, BITSET_SIZE));
    for (size_t i = 0; i < inventory->n_items; i++) {
        Bitset near = bitset_of(inventory->items[i]->near_cores);
        near = bitset_common(&near, &all);
        inventory->items[i]->near_cores = bitset_within(&all, &near) ? "" : bitset_format(arena, &near);
    }
}

/* Sysfs lists the cards that a cgroup hides, which the host's numbers and the runtimes leave out. */
static bool is_fenced_off(const Item *gpu)
{
    return gpu->n_files && access(gpu->files[0], R_OK) != 0 && errno == EPERM;
}

static void drop_links_to_others(Inventory *inventory, Strings ids)
{
    for (size_t i = 0; i < inventory->n_items; i++) {
        Item *gpu = inventory->items[i];
        size_t kept = 0;
        for (size_t l = 0; l < gpu->n_links; l++)
            if (strings_contain(ids, gpu->links[l]->peer))
                gpu->links[kept++] = gpu->links[l];
        gpu->n_links = kept;
    }
}

static void keep_gpus(Arena *arena, Inventory *inventory, Strings allotted)
{
    Strings ids = {0};
    uint32_t hidden[VENDOR__INTEL + 1] = {0};
    for (size_t i = 0; i < inventory->n_items; i++) {
        Item *gpu = inventory->items[i];
        if (is_fenced_off(gpu)) {
            hidden[gpu->vendor] += !gpu->slice;
            continue;
        }
        gpu->number -= MIN(hidden[gpu->vendor], gpu->number);
        if (strings_contain(allotted, gpu->uuid) ||
            (!gpu->slice && strings_contain(allotted, format(arena, "%u", gpu->number)))) {
            inventory->items[ids.count] = gpu;
            strings_add(arena, &ids, gpu->id);
        }
    }
    inventory->n_items = ids.count;
    drop_links_to_others(inventory, ids);
}

/* With no driver to ask, the host's word is taken, as a configuration's would be. */
static void assume_gpus(Arena *arena, Inventory *inventory, Strings allotted)
{
    for (size_t i = 0; i < allotted.count; i++) {
        Item *gpu = NEW(arena, item);
        Error not_a_number;
        gpu->map = RESOURCE_GPU;
        gpu->id = allotted.items[i];
        if (parse_count(gpu->id, 0, BITSET_SIZE - 1, &gpu->number, &not_a_number))
            ADD(arena, inventory, items, gpu);
    }
}

void survey_keep_allotted(Survey *survey, const Allotment *allotment)
{
    Arena *arena = survey->arena;
    Inventory *inventory = survey->inventory;
    Strings gpus = STRINGS_OF(allotment, gpus);
    if (inventory->n_items)
        keep_gpus(arena, inventory, gpus);
    else
        assume_gpus(arena, inventory, gpus);
    if (inventory->n_items != gpus.count)
        strings_add(arena, survey->notes,
                    format(arena, "the allocation has the GPUs %s, but only %zu of them can be found",
                           strings_join(arena, gpus, ","), inventory->n_items));
    keep_cores(arena, inventory, allotment);
    inventory->memory_mib = MIN(inventory->memory_mib, allotment->memory_mib ?: UINT64_MAX);
}
