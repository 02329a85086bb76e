#include "core/hardware.h"

#include <strings.h>

#include "base/bounds.h"
#include "base/hostlist.h"
#include "base/message.h"
#include "base/units.h"
#include "core/site_maps.h"

bool inventory_check(const Inventory *inventory, Error *error)
{
    if (inventory->n_cores > BITSET_SIZE || inventory->n_items > BITSET_SIZE)
        return fail(error, "a node can have at most %u cores and %u GPUs", BITSET_SIZE, BITSET_SIZE);
    if (inventory->memory_mib > MAX_MEMORY_MIB)
        return fail(error, "no machine has %" PRIu64 " MiB of memory", inventory->memory_mib);
    for (size_t i = 0; i < inventory->n_cores; i++) {
        const Core *core = inventory->cores[i];
        if (core->threads < 1 || core->threads > MAX_THREADS_PER_CORE || core->socket >= BITSET_SIZE)
            return fail(error, "core %zu cannot have %u threads on socket %u", i, core->threads,
                        core->socket);
    }
    return true;
}

static Bitset sockets_of(const Inventory *inventory, const Bitset *cores)
{
    Bitset sockets = {0};
    for (size_t i = 0; i < inventory->n_cores; i++)
        if (bitset_has(cores, i))
            bitset_add(&sockets, inventory->cores[i]->socket);
    return sockets;
}

static const Core *nth_core_of_socket(const Inventory *inventory, uint32_t socket, uint32_t n)
{
    for (size_t i = 0; i < inventory->n_cores; i++)
        if (inventory->cores[i]->socket == socket && n-- == 0)
            return inventory->cores[i];
    return NULL;
}

/* Lays out the sockets and cores that the settings name, on real cores where there are such. */
static void reshape(Arena *arena, Inventory *inventory, const Inventory *base, const NodeSettings *settings)
{
    Bitset all = bitset_below(base->n_cores);
    Bitset base_sockets = sockets_of(base, &all);
    uint32_t sockets = settings->sockets ?: MAX(bitset_count(&base_sockets), 1);
    uint32_t per_socket = settings->cores_per_socket ?: MAX((uint32_t)base->n_cores / sockets, 1);
    for (uint32_t i = 0; i < MIN(sockets * per_socket, BITSET_SIZE); i++) {
        const Core *real = nth_core_of_socket(base, i / per_socket, i % per_socket);
        Core *core = real && real->n_os_cpus ? message_copy(arena, &real->base) : NEW(arena, core);
        core->socket = i / per_socket;
        core->threads = MAX(core->threads, 1);
        ADD(arena, inventory, cores, core);
    }
    for (size_t i = 0; i < inventory->n_items; i++) {
        Bitset was_near = bitset_of(inventory->items[i]->near_cores);
        Bitset near_sockets = sockets_of(base, &was_near);
        Bitset near = {0};
        for (size_t core = 0; core < inventory->n_cores; core++)
            if (bitset_has(&near_sockets, inventory->cores[core]->socket))
                bitset_add(&near, core);
        inventory->items[i]->near_cores = bitset_format(arena, &near);
    }
}

static Item *find_or_add_gpu(Arena *arena, Inventory *inventory, uint32_t number)
{
    char *id = format(arena, "%u", number);
    for (size_t i = 0; i < inventory->n_items; i++)
        if (equal(inventory->items[i]->map, RESOURCE_GPU) && equal(inventory->items[i]->id, id))
            return inventory->items[i];
    if (inventory->n_items == BITSET_SIZE)
        return NULL;
    Item *item = NEW(arena, item);
    item->map = RESOURCE_GPU;
    item->id = id;
    item->number = number;
    ADD(arena, inventory, items, item);
    return item;
}

static void apply_gpu_settings(Arena *arena, Inventory *inventory, const ItemSettings *settings)
{
    Bitset ids = bitset_of(settings->ids);
    Strings files;
    Error checked_earlier;
    if (!hostlist_expand(arena, settings->files, &files, &checked_earlier))
        files.count = 0;
    size_t position = 0;
    BITSET_FOREACH (id, &ids) {
        Item *item = find_or_add_gpu(arena, inventory, id);
        if (!item)
            return;
        item->off |= settings->off;
        item->memory_mib = settings->memory_mib ?: item->memory_mib;
        item->shards = settings->shards ?: item->shards;
        item->near_cores = *settings->cores ? settings->cores : item->near_cores;
        if (*settings->type) {
            item->type = settings->type;
            item->type_is_model = false;
        }
        if (position < files.count) {
            item->files = &files.items[position++];
            item->n_files = 1;
        }
    }
}

static Inventory *merge(Arena *arena, const Inventory *base, const NodeSettings *settings)
{
    Inventory *inventory = NEW(arena, inventory);
    inventory->memory_mib = settings->memory_mib ?: base->memory_mib;
    for (size_t i = 0; i < base->n_items; i++)
        ADD(arena, inventory, items, message_copy(arena, &base->items[i]->base));
    if (settings->sockets || settings->cores_per_socket)
        reshape(arena, inventory, base, settings);
    else
        for (size_t i = 0; i < base->n_cores; i++)
            ADD(arena, inventory, cores, message_copy(arena, &base->cores[i]->base));
    for (size_t i = 0; settings->threads_per_core && i < inventory->n_cores; i++)
        inventory->cores[i]->threads = settings->threads_per_core;
    for (size_t i = 0; i < settings->n_gpus; i++)
        apply_gpu_settings(arena, inventory, settings->gpus[i]);
    for (size_t i = 0; i < settings->n_maps; i++)
        inventory_apply_map(arena, inventory, settings->maps[i]);
    return inventory;
}

static uint32_t *tabulate_links(Arena *arena, const Inventory *inventory)
{
    uint32_t *table = NULL;
    size_t count = inventory->n_items;
    for (size_t from = 0; from < count; from++) {
        const Item *item = inventory->items[from];
        for (size_t i = 0; i < MIN(item->n_links, count); i++) {
            table = table ?: arena_allocate(arena, count * count * sizeof *table);
            for (size_t to = 0; to < count; to++)
                if (equal(item->links[i]->peer, inventory->items[to]->id))
                    table[from * count + to] = item->links[i]->mb_per_s;
        }
    }
    return table;
}

Hardware hardware_describe(Arena *arena, const Inventory *discovered, const NodeSettings *settings)
{
    static const Inventory unknown = INVENTORY__INIT;
    static const NodeSettings none = NODE_SETTINGS__INIT;
    settings = settings ?: &none;
    const Inventory *base = settings->topology ?: discovered ?: &unknown;
    bool is_changed = settings->memory_mib || settings->sockets || settings->cores_per_socket ||
                      settings->threads_per_core || settings->n_gpus || settings->n_maps;
    Inventory *inventory = is_changed ? merge(arena, base, settings) : (Inventory *)base;
    Hardware hardware = {
        .inventory = inventory,
        .near = arena_allocate(arena, inventory->n_items * sizeof(Bitset)),
        .bandwidths = tabulate_links(arena, inventory),
        .features = STRINGS_OF(settings, features),
        .total = {.cores = bitset_below(inventory->n_cores), .memory_mib = inventory->memory_mib},
        .threads = inventory->n_cores ? inventory->cores[0]->threads : 0,
        .all_near = true,
    };
    for (size_t i = 0; i < inventory->n_cores; i++)
        hardware.threads = inventory->cores[i]->threads == hardware.threads ? hardware.threads : 0;
    for (size_t i = 0; i < inventory->n_items; i++) {
        Bitset named = bitset_of(inventory->items[i]->near_cores);
        Bitset near = bitset_common(&named, &hardware.total.cores);
        hardware.near[i] = bitset_count(&near) ? near : hardware.total.cores;
        hardware.all_near &= bitset_within(&hardware.total.cores, &hardware.near[i]);
        if (equal(inventory->items[i]->map, RESOURCE_GPU))
            bitset_add(&hardware.gpus, i);
        if (inventory->items[i]->masked)
            bitset_add(&hardware.masked, i);
        if (!inventory->items[i]->off)
            bitset_add(&hardware.total.items, i);
    }
    return hardware;
}

uint32_t hardware_cpus(const Hardware *hardware, const Bitset *cores)
{
    if (hardware->threads)
        return bitset_count(cores) * hardware->threads;
    uint32_t cpus = 0;
    BITSET_FOREACH (core, cores)
        cpus += hardware->inventory->cores[core]->threads;
    return cpus;
}

static bool is_granted(const Item *item, const GrantedItem *granted)
{
    bool by_uuid = *granted->uuid && *item->uuid;
    return equal(item->map, granted->map) && item->copy == granted->copy &&
           (by_uuid ? equal(item->uuid, granted->uuid) : equal(item->id, granted->id));
}

Capacity hardware_find_share(const Hardware *hardware, const Share *share, bool *complete)
{
    Bitset cores = bitset_of(share->cores);
    Capacity held = {.cores = bitset_common(&cores, &hardware->total.cores), .memory_mib = share->memory_mib};
    if (share->split_thousandths && bitset_has(&held.cores, share->split_core))
        capacity_set(&held, CORE_SLOT(share->split_core), share->split_thousandths);
    size_t found = 0;
    for (uint32_t i = 0; i < hardware->inventory->n_items; i++) {
        for (size_t g = 0; g < share->n_items; g++) {
            if (!is_granted(hardware->inventory->items[i], share->items[g]))
                continue;
            capacity_set(&held, i, share->items[g]->thousandths);
            found++;
        }
    }
    *complete = bitset_within(&cores, &hardware->total.cores) && found == share->n_items;
    return held;
}

bool item_matches(const Item *item, const char *map, const char *type)
{
    if (!equal(item->map, map))
        return false;
    if (!*type || strcasecmp(item->type, type) == 0)
        return true;
    size_t length = strlen(type);
    for (const char *at = item->type; item->type_is_model && (at = strcasestr(at, type)); at++)
        if ((at == item->type || at[-1] == '_') && (!at[length] || at[length] == '_'))
            return true;
    return false;
}
