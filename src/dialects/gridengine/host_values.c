#include "dialects/gridengine/host_values.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/config.h"
#include "base/hostlist.h"
#include "base/maps.h"
#include "base/request.h"
#include "client/command.h"
#include "client/nodes.h"
#include "dialects/common/queries.h"
#include "dialects/common/terms.h"
#include "dialects/gridengine/hosts.h"
#include "dialects/gridengine/shape.h"

char *topology_mask(Arena *arena, const Inventory *inventory, const Bitset *cores)
{
    Text mask = text_new(arena);
    for (size_t i = 0; i < inventory->n_cores; i++)
        text_format(&mask, "%s%c",
                    !i || inventory->cores[i]->socket != inventory->cores[i - 1]->socket ? "S" : "",
                    bitset_has(cores, i) ? 'C' : 'c');
    return mask.data;
}

/* Three or more numbers in a row become a range. */
static char *fold_ranges(Arena *arena, Strings ids)
{
    Strings folded = {0};
    for (size_t first = 0, end; first < ids.count; first = end) {
        unsigned long start = strtoul(ids.items[first], NULL, 10);
        for (end = first;
             end < ids.count && equal(ids.items[end], format(arena, "%lu", start + end - first));)
            end++;
        end = end - first < 3 ? first + 1 : end;
        strings_add(arena, &folded,
                    end - first > 1 ? format(arena, "%lu-%s", start, ids.items[end - 1]) : ids.items[first]);
    }
    return strings_join(arena, folded, " ");
}

static char *format_map(Arena *arena, const Config *config, const Inventory *inventory, const char *name)
{
    const ResourceSettings *resource = config_resource(config, name);
    Strings ids = {0};
    for (size_t i = 0; i < inventory->n_items; i++) {
        const Item *item = inventory->items[i];
        Bitset cores = bitset_of(item->near_cores);
        if (!item->off && equal(item->map, config_map_name(config, name)))
            strings_add(arena, &ids,
                        format(arena, "%s%s%s", item_name(item), item->masked ? ":" : "",
                               item->masked ? topology_mask(arena, inventory, &cores) : ""));
    }
    bool is_count =
        resource && (resource->meaning == MEANING__MEANS_COUNT || equal(resource->value_type, "INT"));
    return is_count ? format(arena, "%s=%zu", name, ids.count)
                    : format(arena, "%s=%zu(%s)", name, ids.count, fold_ranges(arena, ids));
}

char *complex_values_format(Arena *arena, const Config *config, const NodeView *node)
{
    Strings entries = {0}, maps = node ? ge_map_names(arena, config, node) : (Strings){0};
    for (size_t i = 0; !node && i < config->n_licences; i++)
        strings_add(arena, &entries,
                    format(arena, "%s=%u", config->licences[i]->name, config->licences[i]->count));
    for (size_t i = 0; node && i < maps.count; i++)
        strings_add(arena, &entries, format_map(arena, config, node->machine->inventory, maps.items[i]));
    for (size_t i = 0; node && i < node->n_features; i++) {
        char *value = copy_text(arena, node->features[i]), *name = strsep(&value, ".");
        strings_add(arena, &entries,
                    value && config_resource(config, name) ? format(arena, "%s=%s", name, value)
                                                           : format(arena, "%s=TRUE", node->features[i]));
    }
    return entries.count ? strings_join(arena, entries, ",") : "NONE";
}

Strings complex_values_split(Arena *arena, const char *text)
{
    char *list = copy_text(arena, strcasecmp(text, "NONE") == 0 ? "" : text);
    int depth = 0;
    for (char *at = list; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        *at = (char)(*at == ' ' && depth <= 0 ? ',' : *at);
    }
    return split_list(arena, list);
}

typedef struct {
    Arena *arena;
    Config *config;
    const NodeView *node;
} Host;

/* Takes the node out of each section that gives it maps or features along with others, into a copy of that.
 * Returns the last section that is its alone. */
static NodeSettings *own_sections(const Host *host, Error *error)
{
    Config *config = host->config;
    NodeSettings **sections = config->nodes, *own = NULL;
    size_t count = config->n_nodes;
    config->nodes = NULL;
    config->n_nodes = 0;
    for (size_t s = 0; s < count; s++) {
        NodeSettings *section = sections[s];
        Strings names;
        if (!hostlist_set(host->arena, section->names, &names, error))
            return NULL;
        ADD(host->arena, config, nodes, section);
        size_t at = hostlist_position(names, host->node->name);
        if (at < names.count && names.count > 1 && (section->n_maps || section->n_features)) {
            memmove(&names.items[at], &names.items[at + 1], (--names.count - at) * sizeof *names.items);
            section->names = hostlist_format(host->arena, names);
            ADD(host->arena, config, nodes, section = message_copy(host->arena, &section->base));
            section->names = host->node->name;
        }
        own = equal(section->names, host->node->name) ? section : own;
    }
    if (!own) {
        ADD(host->arena, config, nodes, own = NEW(host->arena, node_settings));
        own->names = host->node->name;
    }
    return own;
}

static void forget_in(NodeSettings *section, const Config *config, const char *name, bool with_aliases)
{
    size_t maps = 0, features = 0;
    for (size_t i = 0; i < section->n_maps; i++) {
        const char *own = section->maps[i]->name;
        if (!equal(own, name) &&
            !(with_aliases && equal(config_map_name(config, own), config_map_name(config, name))))
            section->maps[maps++] = section->maps[i];
    }
    for (size_t i = 0; i < section->n_features; i++) {
        const char *rest = after_prefix(section->features[i], name);
        if (!rest || (*rest && *rest != '.'))
            section->features[features++] = section->features[i];
    }
    section->n_maps = maps;
    section->n_features = features;
}

static void forget(const Host *host, const char *name, bool with_aliases)
{
    Config *config = host->config;
    size_t kept = 0;
    for (size_t i = 0; i < config->n_licences; i++)
        if (host->node || !equal(config->licences[i]->name, name))
            config->licences[kept++] = config->licences[i];
    config->n_licences = kept;
    for (size_t s = 0; host->node && s < config->n_nodes; s++)
        if (equal(config->nodes[s]->names, host->node->name))
            forget_in(config->nodes[s], config, name, with_aliases);
}

/* "GPU1:SCCCCScccc" becomes "GPU1:0-3". */
static char *read_mask(const Host *host, char *mask, Error *error)
{
    const Inventory *inventory = host->node->machine->inventory;
    char *id = strsep(&mask, ":");
    Bitset cores = {0}, all = bitset_below(inventory->n_cores);
    size_t count = 0;
    for (const char *at = mask; at && *at && count < BITSET_SIZE;
         count += tolower((unsigned char)*at++) == 'c')
        if (*at == 'C')
            bitset_add(&cores, count);
    if (mask && (mask[strspn(mask, "SCTsct")] || !bitset_count(&cores) ||
                 (inventory->n_cores && count != inventory->n_cores)))
        return fail_null(error,
                         "the mask of %s must spell the topology of %s, %s, with its own cores in upper case",
                         id, host->node->name, topology_mask(host->arena, inventory, &all));
    return mask ? format(host->arena, "%s:%s", id, bitset_format(host->arena, &cores)) : id;
}

/* "4", or "4(0-3)". */
static bool set_map(const Host *host, NodeSettings *section, const char *name, const char *value,
                    Error *error)
{
    Arena *arena = host->arena;
    char *list = copy_text(arena, value), *amount = strsep(&list, "(");
    uint32_t count;
    if (!parse_count(amount, 0, BITSET_SIZE - 1, &count, error) ||
        (list && !(strchr(list, ')') || fail(error, "a closing ) is missing"))))
        return fail_within(error, "%s", name);
    MapSettings *map = NEW(arena, map_settings);
    Strings words = split(arena, list ?: count ? format(arena, "0-%u", count - 1) : "", " ),");
    MapIds ids;
    for (size_t i = 0; i < words.count; i++)
        if (!(words.items[i] = read_mask(host, words.items[i], error)))
            return false;
    if (!map_expand(arena, words, &ids, error))
        return false;
    if (ids.count != count)
        return fail(error, "RSMAP \"%s\" value \"%s\" has amount %u but %zu elements", name, value, count,
                    ids.count);
    if (!count && equal(config_map_name(host->config, name), RESOURCE_GPU) &&
        node_items(host->node, RESOURCE_GPU).all)
        return fail(error,
                    "%s has GPUs; to withhold all of them, write gpu = NUMBERS off in its [node] section",
                    host->node->name);
    map->name = (char *)name;
    map->entries = words.items;
    map->n_entries = words.count;
    if (count)
        ADD(arena, section, maps, map);
    return true;
}

static bool set_value(const Host *host, NodeSettings *section, const char *name, const char *value,
                      Error *error)
{
    Arena *arena = host->arena;
    const ResourceSettings *resource =
        find_resource(&(Translation){.arena = arena, .config = host->config}, &ge_notation, name, error);
    if (!resource)
        return fail(error, "denied: attribute \"%s\" is not a complex attribute", name);
    Meaning meaning = resource->meaning;
    bool truth;
    forget(host, resource->name, true);
    if (!host->node)
        return meaning == MEANING__MEANS_COUNT
                   ? parse_licences(arena, format(arena, "%s:%s", resource->name, value),
                                    &host->config->licences, &host->config->n_licences, error)
                   : fail(error,
                          "only an INT consumable can be set for the whole cluster; set %s on its hosts",
                          name);
    if (meaning == MEANING__MEANS_GPU || meaning == MEANING__MEANS_MAP || meaning == MEANING__MEANS_COUNT)
        return set_map(host, section, resource->name, value, error);
    if (meaning != MEANING__MEANS_FEATURE)
        say("warning: %s needs no value on a host, so none is kept", name);
    else if (!parse_truth(value, &truth, error))
        ADD(arena, section, features, format(arena, "%s.%s", resource->name, value));
    else if (truth)
        ADD(arena, section, features, resource->name);
    return true;
}

bool complex_values_load(Arena *arena, Config *config, const NodeView *node, const char *text, Error *error)
{
    Host host = {arena, config, node};
    Strings before = complex_values_split(arena, complex_values_format(arena, config, node)),
            after = complex_values_split(arena, text);
    NodeSettings *section = node ? own_sections(&host, error) : NULL;
    if (node && !section)
        return false;
    for (size_t i = 0; i < before.count; i++) {
        const char *name = copy_bytes(arena, before.items[i], strcspn(before.items[i], "="));
        if (!setting_of(after, name))
            forget(&host, name, false);
    }
    for (size_t i = 0; i < after.count; i++) {
        char *value = copy_text(arena, after.items[i]), *name = strsep(&value, "=");
        if (!strings_contain(before, after.items[i]) &&
            !set_value(&host, section, name, value ?: "TRUE", error))
            return false;
    }
    return true;
}
