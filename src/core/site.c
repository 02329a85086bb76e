#include "core/site.h"

#include <stdlib.h>

#include "base/bounds.h"
#include "base/config.h"
#include "base/hostlist.h"
#include "base/maps.h"
#include "base/message.h"
#include "base/request.h"
#include "base/units.h"
#include "core/hardware.h"
#include "core/site_policy.h"

#define DEFAULT_NAME "roster"
#define DEFAULT_QUEUE "all"

bool site_check_name(const char *name, const char *kind, Error *error)
{
    return is_name(name) ||
           fail(error, "\"%s\" cannot be the name of a %s: use up to %d letters, digits, and . _ - +", name,
                kind, MAX_NAME_LENGTH);
}

static bool check_gpus(const ItemSettings *gpus, Error *error)
{
    SCRATCH(scratch);
    Bitset ids, cores;
    Strings files;
    if (!bitset_parse(gpus->ids, &ids, error) || !bitset_parse(gpus->cores, &cores, error) ||
        !hostlist_expand(&scratch, gpus->files, &files, error))
        return false;
    if (files.count && files.count != bitset_count(&ids))
        return fail(error, "%u GPU%s but %zu file%s; write one for each, as in file=/dev/nvidia[0-3]",
                    bitset_count(&ids), plural(bitset_count(&ids)), files.count, plural(files.count));
    for (size_t i = 0; i < files.count; i++)
        if (files.items[i][0] != '/')
            return fail(error, "the device file %s needs its full path", files.items[i]);
    return !*gpus->type || site_check_name(gpus->type, "GPU type", error);
}

/* A later line for the same map replaces the earlier. */
static void add_map(Site *site, NodeSettings *sum, const MapSettings *map)
{
    MapSettings *own = arena_copy(&site->arena, map, sizeof *map);
    own->name = (char *)config_map_name(site->config, map->name);
    size_t at = 0;
    while (at < sum->n_maps && !equal(sum->maps[at]->name, own->name))
        at++;
    if (at == sum->n_maps)
        ADD(&site->arena, sum, maps, own);
    sum->maps[at] = own;
}

static bool check_map(const MapSettings *map, Error *error)
{
    SCRATCH(scratch);
    MapIds ids;
    if (equal(map->name, RESOURCE_CPU) || equal(map->name, RESOURCE_MEMORY))
        return fail(error, "%s cannot be a map", map->name);
    return site_check_name(map->name, "map", error) &&
           map_expand(&scratch, STRINGS_OF(map, entries), &ids, error);
}

static bool add_up(Site *site, NodeSettings *sum, const NodeSettings *section, Error *error)
{
    Arena *arena = &site->arena;
    sum->line = section->line;
    sum->sockets = section->sockets ?: sum->sockets;
    sum->cores_per_socket = section->cores_per_socket ?: sum->cores_per_socket;
    sum->threads_per_core = section->threads_per_core ?: sum->threads_per_core;
    sum->memory_mib = section->memory_mib ?: sum->memory_mib;
    sum->topology = section->topology ?: sum->topology;
    if ((uint64_t)MAX(sum->sockets, 1) * MAX(sum->cores_per_socket, 1) > BITSET_SIZE)
        return fail(error, "a node can have at most %u cores", BITSET_SIZE);
    if (sum->n_features + section->n_features > BITSET_SIZE || sum->n_gpus + section->n_gpus > BITSET_SIZE ||
        sum->n_maps + section->n_maps > BITSET_SIZE)
        return fail(error, "a node can have at most %u features, and as many gpu and map lines", BITSET_SIZE);
    for (size_t i = 0; i < section->n_features; i++)
        if (!strings_contain(STRINGS_OF(sum, features), section->features[i]))
            ADD(arena, sum, features, section->features[i]);
    for (size_t i = 0; i < section->n_gpus; i++)
        ADD(arena, sum, gpus, section->gpus[i]);
    for (size_t i = 0; i < section->n_maps; i++)
        add_map(site, sum, section->maps[i]);
    return true;
}

static bool add_nodes(Site *site, const NodeSettings *section, Error *error)
{
    SCRATCH(scratch);
    Strings names;
    if (!hostlist_set(&scratch, section->names, &names, error) ||
        (section->topology && !inventory_check(section->topology, error)))
        return false;
    if (section->threads_per_core > MAX_THREADS_PER_CORE || section->memory_mib > MAX_MEMORY_MIB)
        return fail(error, "no machine has that many threads to a core, or that much memory");
    for (size_t i = 0; i < section->n_features; i++)
        if (!site_check_name(section->features[i], "feature", error))
            return false;
    for (size_t i = 0; i < names.count; i++) {
        NamedNode *node;
        HASH_FIND_STR(site->nodes, names.items[i], node);
        if (!site_check_name(names.items[i], "node", error))
            return false;
        if (!node && HASH_COUNT(site->nodes) == MAX_HOSTS)
            return fail(error, "a cluster can have at most %d nodes", MAX_HOSTS);
        if (!node) {
            node = arena_allocate(&site->arena, sizeof *node);
            node->name = copy_text(&site->arena, names.items[i]);
            node->settings = NEW(&site->arena, node_settings);
            HASH_ADD_KEYPTR(hh, site->nodes, node->name, strlen(node->name), node);
        }
        if (!add_up(site, node->settings, section, error))
            return false;
    }
    return true;
}

static bool check_queue(const Site *site, const QueueSettings *queue, Error *error)
{
    if (site->queue_count == BITSET_SIZE)
        return fail(error, "a cluster can have at most %u queues", BITSET_SIZE);
    if (site_queue(site, queue->name))
        return fail(error, "there are two queues called %s", queue->name);
    if (queue->is_default && site->default_queue)
        return fail(error, "queues %s and %s cannot both be the default", site->default_queue->settings->name,
                    queue->name);
    if (queue->max_time_s && queue->default_time_s > queue->max_time_s)
        return fail(error, "the default_time of queue %s is over its max_time", queue->name);
    return site_check_name(queue->name, "queue", error);
}

static bool add_queue(Site *site, const QueueSettings *settings, Error *error)
{
    if (!check_queue(site, settings, error))
        return fail_at_line(error, site, settings->line);
    Queue *queue = &site->queues[site->queue_count];
    *queue = (Queue){.settings = settings, .index = site->queue_count++};
    if (settings->is_default)
        site->default_queue = queue;
    return hostlist_set(&site->arena, settings->nodes, &queue->nodes, error) ||
           fail_at_line(error, site, settings->nodes_line);
}

static bool check_licences(const Config *config, Error *error)
{
    if (config->n_licences > MAX_LICENCES)
        return fail(error, "a cluster can have at most %d kinds of licence", MAX_LICENCES);
    for (size_t i = 0; i < config->n_licences; i++)
        if (!site_check_name(config->licences[i]->name, "licence", error))
            return false;
    return true;
}

static bool check_resource(const Config *config, const ResourceSettings *resource, Error *error)
{
    if (config_resource(config, resource->name) != resource)
        return fail(error, "there are two resources called %s", resource->name);
    if (equal(resource->name, RESOURCE_GPU) && resource->meaning != MEANING__MEANS_GPU)
        return fail(error, "the resource gpu always stands for the GPUs; write is = gpu");
    return site_check_name(resource->name, "resource", error);
}

static bool check_vocabulary(const Site *site, Error *error)
{
    const Config *config = site->config;
    if (config->n_resources > MAX_RESOURCES || config->n_pes > MAX_RESOURCES)
        return fail(error, "%s: a cluster can have at most %d resources, and as many parallel environments",
                    config->source, MAX_RESOURCES);
    for (size_t i = 0; i < config->n_resources; i++)
        if (!check_resource(config, config->resources[i], error))
            return fail_at_line(error, site, config->resources[i]->line);
    for (size_t i = 0; i < config->n_pes; i++)
        if (!site_check_name(config->pes[i]->name, "parallel environment", error))
            return fail_at_line(error, site, config->pes[i]->line);
    return true;
}

static bool resolve(Site *site, Error *error)
{
    const Config *config = site->config;
    site->name = or_else(config->name, DEFAULT_NAME);
    site->kill_wait_s = config->kill_wait_s ?: DEFAULT_KILL_WAIT_S;
    site->node_timeout_s = config->node_timeout_s ?: DEFAULT_NODE_TIMEOUT_S;
    node_chores__init(&site->chores);
    site->chores.prolog = config->prolog;
    site->chores.epilog = config->epilog;
    site->chores.timeout_s = config->prolog_timeout_s ?: DEFAULT_PROLOG_TIMEOUT_S;
    site->chores.tmp_directory = (char *)or_else(config->tmp_directory, DEFAULT_TMP_DIRECTORY);
    site->chores.script_prolog = config->script_prolog;
    site->chores.script_epilog = config->script_epilog;
    site->chores.first_job_group = config->first_job_group ?: DEFAULT_FIRST_JOB_GROUP;
    site->chores.idle_gpu_warning_s = config->idle_gpu_warning_s ?: DEFAULT_IDLE_GPU_WARNING_S;
    site->chores.idle_gpu_limit_s = config->idle_gpu_limit_s;
    if (!site_check_name(site->name, "cluster", error) || !check_licences(config, error) ||
        !hostlist_set(&site->arena, config->operator_hosts, &site->operator_hosts, error))
        return fail_within(error, "%s", config->source);
    if (!check_vocabulary(site, error))
        return false;

    for (size_t i = 0; i < config->n_nodes; i++) {
        const NodeSettings *section = config->nodes[i];
        for (size_t g = 0; g < section->n_gpus; g++)
            if (!check_gpus(section->gpus[g], error))
                return fail_at_line(error, site, section->gpus[g]->line);
        for (size_t m = 0; m < section->n_maps; m++)
            if (!check_map(section->maps[m], error))
                return fail_at_line(error, site, section->maps[m]->line);
        if (!add_nodes(site, section, error))
            return fail_at_line(error, site, section->line);
    }

    site->queues = arena_allocate(&site->arena, (config->n_queues + 1) * sizeof(Queue));
    for (size_t i = 0; i < config->n_queues; i++)
        if (!add_queue(site, config->queues[i], error))
            return false;
    if (!site->queue_count) {
        QueueSettings *only = NEW(&site->arena, queue_settings);
        only->name = DEFAULT_QUEUE;
        site->queues[site->queue_count++].settings = only;
    }
    site->default_queue = site->default_queue ?: &site->queues[0];
    return site_resolve_policy(site, error);
}

Site *site_new(const Config *config, Error *error)
{
    Site *site = allocate(sizeof *site);
    site->config = message_copy(&site->arena, &config->base);
    if (resolve(site, error))
        return site;
    site_free(site);
    return NULL;
}

void site_free(Site *site)
{
    if (!site)
        return;
    HASH_CLEAR(hh, site->nodes);
    HASH_CLEAR(hh, site->users);
    HASH_CLEAR(hh, site->accounts);
    arena_clear(&site->arena);
    free(site);
}

const NodeSettings *site_node(const Site *site, const char *name)
{
    NamedNode *node;
    HASH_FIND_STR(site->nodes, name, node);
    return node ? node->settings : NULL;
}

const Queue *site_queue(const Site *site, const char *name)
{
    for (size_t i = 0; i < site->queue_count; i++)
        if (equal(site->queues[i].settings->name, name))
            return &site->queues[i];
    return NULL;
}

bool queue_has_node(const Queue *queue, const char *name)
{
    return !queue->nodes.count || hostlist_has(queue->nodes, name);
}

uint32_t site_licences(const Site *site, const char *name)
{
    for (size_t i = 0; i < site->config->n_licences; i++)
        if (equal(site->config->licences[i]->name, name))
            return site->config->licences[i]->count;
    return 0;
}
