#include "launch/gpus.h"

#include "base/bitset.h"
#include "base/bounds.h"
#include "base/request.h"
#include "launch/confinement.h"
#include "launch/fence.h"

static const char *const variables[] = {
    [VENDOR__NVIDIA] = "CUDA_VISIBLE_DEVICES",
    [VENDOR__AMD] = "ROCR_VISIBLE_DEVICES",
    [VENDOR__INTEL] = "ZE_AFFINITY_MASK",
};

/* These would narrow the job's GPUs a second time. */
static const char *const stale_variables[] = {"HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"};

static Vendor vendor_of(const Item *item)
{
    return item->vendor && item->vendor < LENGTH(variables) ? item->vendor : VENDOR__NVIDIA;
}

static bool is_fenced_off(const Assignment *assignment, const char *file)
{
    const Launch *launch = assignment->launch;
    for (size_t i = 0; i < launch->n_granted; i++)
        if (strings_contain(STRINGS_OF(launch->items[launch->granted[i]], files), file))
            return false;
    return means_include(assignment->means, CONTROL_DEVICES) && is_device(file);
}

Strings gpus_files_to_fence(Arena *arena, const Assignment *assignment)
{
    Strings files = {0};
    for (size_t i = 0; i < assignment->launch->n_items; i++) {
        const Item *item = assignment->launch->items[i];
        for (size_t f = 0; f < item->n_files; f++)
            if (is_fenced_off(assignment, item->files[f]))
                strings_add(arena, &files, item->files[f]);
    }
    return files;
}

/* A runtime counts only the cards that it can open. Where it can see slices, only a UUID is safe. */
static const char *name_inside_job(Arena *arena, const Assignment *assignment, const Item *gpu)
{
    Bitset hidden_before = {0};
    for (size_t i = 0; i < assignment->launch->n_items; i++) {
        const Item *other = assignment->launch->items[i];
        bool hidden = other->n_files && is_fenced_off(assignment, other->files[0]);
        if (!equal(other->map, RESOURCE_GPU) || vendor_of(other) != vendor_of(gpu))
            continue;
        if (other->slice && !hidden && *gpu->uuid)
            return gpu->uuid;
        if (hidden && other->number < MIN(gpu->number, BITSET_SIZE))
            bitset_add(&hidden_before, other->number);
    }
    return format(arena, "%u", gpu->number - bitset_count(&hidden_before));
}

/* JAX and TensorFlow take most of a card at once unless told
 * otherwise. */
void gpus_set_part_variables(Environment *environment, const Launch *launch)
{
    const Share *share = launch->job->shares[launch->share];
    environment_unset(environment, "ROSTER_GPU_FRACTION");
    environment_unset(environment, "ROSTER_GPU_MEMORY_MIB");
    for (size_t i = 0; i < MIN(share->n_items, launch->n_granted); i++) {
        uint32_t thousandths = share->items[i]->thousandths;
        uint64_t memory_mib = launch->items[launch->granted[i]]->memory_mib * thousandths / WHOLE;
        if (thousandths == WHOLE)
            continue;
        environment_set(environment, "ROSTER_GPU_FRACTION", "%s",
                        format_thousandths(environment->arena, thousandths));
        if (memory_mib)
            environment_set(environment, "ROSTER_GPU_MEMORY_MIB", "%" PRIu64, memory_mib);
        const Setting growing[] = {{"XLA_PYTHON_CLIENT_PREALLOCATE", "false"},
                                   {"TF_FORCE_GPU_ALLOW_GROWTH", "true"}};
        for (size_t s = 0; s < LENGTH(growing); s++)
            if (!environment_get(environment, growing[s].name))
                environment_apply(environment, &growing[s], 1);
    }
}

void gpus_set_variables(Environment *environment, const Assignment *assignment, const Bitset *chosen)
{
    Arena *arena = environment->arena;
    const Launch *launch = assignment->launch;
    Strings names[LENGTH(variables)] = {0}, uuids = {0};
    bool on_node[LENGTH(variables)] = {0};
    for (size_t i = 0; i < launch->n_items; i++)
        on_node[vendor_of(launch->items[i])] |= equal(launch->items[i]->map, RESOURCE_GPU);
    for (size_t i = 0; i < launch->n_granted; i++) {
        const Item *gpu = launch->items[launch->granted[i]];
        if (!equal(gpu->map, RESOURCE_GPU) || (chosen && !bitset_has(chosen, i)))
            continue;
        const char *name = name_inside_job(arena, assignment, gpu);
        if (strings_contain(names[vendor_of(gpu)], name)) /* two shares of one card */
            continue;
        strings_add(arena, &names[vendor_of(gpu)], name);
        if (*gpu->uuid)
            strings_add(arena, &uuids, gpu->uuid);
    }

    /* AMD's runtime obeys CUDA's variable too, so an empty one would hide a job's AMD cards. */
    on_node[VENDOR__NVIDIA] = names[VENDOR__NVIDIA].count || !names[VENDOR__AMD].count;
    for (Vendor vendor = VENDOR__NVIDIA; vendor < LENGTH(variables); vendor++) {
        environment_unset(environment, variables[vendor]);
        if (on_node[vendor])
            environment_set(environment, variables[vendor], "%s", strings_join(arena, names[vendor], ","));
    }
    for (size_t i = 0; i < LENGTH(stale_variables); i++)
        environment_unset(environment, stale_variables[i]);

    environment_put(environment, "CUDA_DEVICE_ORDER=PCI_BUS_ID");
    environment_set(environment, "ROSTER_GPU_UUIDS", "%s", strings_join(arena, uuids, ","));
}

void gpus_describe(Arena *arena, const Assignment *assignment, JobOnNode *place)
{
    const Launch *launch = assignment->launch;
    for (size_t i = 0; i < launch->n_granted; i++) {
        const Item *item = launch->items[launch->granted[i]];
        bool is_gpu = equal(item->map, RESOURCE_GPU);
        const char *inside = is_gpu ? name_inside_job(arena, assignment, item) : item->id;
        strings_add(arena, &place->item_names, or_else(item->label, inside));
        if (is_gpu && !strings_contain(place->gpu_numbers, inside))
            strings_add(arena, &place->gpu_numbers, inside);
        place->is_fenced |=
            item->n_files && means_include(assignment->means, CONTROL_DEVICES) && is_device(item->files[0]);
    }
}
