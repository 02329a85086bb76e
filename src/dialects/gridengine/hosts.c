#include "dialects/gridengine/hosts.h"

#include "base/config.h"
#include "base/hostlist.h"
#include "base/request.h"
#include "client/nodes.h"
#include "dialects/common/queries.h"
#include "dialects/gridengine/shape.h"
#include "dialects/gridengine/terms.h"

bool ge_node_has_error(const NodeView *node)
{
    return node->drained &&
           (after_prefix(node->reason, "the prolog") || after_prefix(node->reason, "the epilog"));
}

char *ge_instance_state(Arena *arena, const NodeView *node, const QueueSettings *queue)
{
    bool has_error = ge_node_has_error(node);
    return format(arena, "%s%s%s", (node->drained && !has_error) || (queue && queue->stopped) ? "d" : "",
                  node->up ? "" : "u", has_error ? "E" : "");
}

char *ge_slot_counts(Arena *arena, const NodeView *node)
{
    return format(arena, "0/%u/%u", node->used_cpus, node_cpus(node));
}

uint32_t ge_sockets(const NodeView *node)
{
    const Inventory *inventory = node->machine->inventory;
    return inventory->n_cores ? inventory->cores[inventory->n_cores - 1]->socket + 1 : 0;
}

Strings ge_map_names(Arena *arena, const Config *config, const NodeView *node)
{
    const Inventory *inventory = node->machine->inventory;
    Strings names = {0};
    for (size_t i = 0; i < inventory->n_items; i++)
        if (!inventory->items[i]->off && !strings_contain(names, inventory->items[i]->map))
            strings_add(arena, &names, inventory->items[i]->map);
    for (size_t i = 0; strings_contain(names, RESOURCE_GPU) && i < config->n_resources; i++) {
        const ResourceSettings *alias = config->resources[i];
        if (alias->meaning == MEANING__MEANS_GPU && !*alias->gpu_type && !strings_contain(names, alias->name))
            strings_add(arena, &names, alias->name);
    }
    hostlist_sort(&names);
    return names;
}

static bool is_named(const Config *config, Strings names, const char *name)
{
    const Builtin *builtin = find_builtin(&ge_notation, name);
    const ResourceSettings *declared = config_resource(config, name);
    return strings_allow(names, name) || strings_contain(names, or_else(declared  ? declared->shortcut
                                                                        : builtin ? builtin->shortcut
                                                                                  : NULL,
                                                                        name));
}

size_t ge_host_values(Arena *arena, const Config *config, const NodeView *node, Strings names,
                      HostValue **values)
{
    uint64_t memory_mib = node->machine->inventory->memory_mib;
    const HostValue always[] = {
        {"hl", "arch", ge_architecture(arena, node->machine->architecture)},
        {"hl", "num_proc", format(arena, "%u", node_cpus(node))},
        {"hl", "mem_total", ge_format_size(arena, memory_mib)},
        {"hc", "mem_free", ge_format_size(arena, minus_or_zero(memory_mib, node->used_memory_mib))},
        {"qc", "slots", format(arena, "%u", node_cpus(node) - node->used_cpus)},
    };
    size_t count = 0;
    *values = NULL;
    Strings maps = ge_map_names(arena, config, node);
    for (size_t i = 0; i < maps.count; i++) {
        ItemCount items = node_items(node, config_map_name(config, maps.items[i]));
        if (is_named(config, names, maps.items[i]))
            APPEND(arena, *values, count,
                   (HostValue){"hc", maps.items[i], format(arena, "%u", items.all - items.used)});
    }
    for (size_t i = 0; i < LENGTH(always); i++)
        if (is_named(config, names, always[i].name))
            APPEND(arena, *values, count, always[i]);
    return count;
}
