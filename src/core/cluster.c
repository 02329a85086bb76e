#include "core/cluster.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/hostlist.h"
#include "base/message.h"
#include "core/site_maps.h"

void cluster_init(Cluster *cluster)
{
    static const Config empty = CONFIG__INIT;
    Error error;
    *cluster = (Cluster){.site = site_new(&empty, &error)};
    assert(cluster->site);
}

static void node_free(Node *node)
{
    arena_clear(&node->record_arena);
    arena_clear(&node->hardware_arena);
    free(node);
}

void cluster_destroy(Cluster *cluster)
{
    for (size_t i = 0; i < cluster->node_count; i++)
        node_free(cluster->nodes[i]);
    site_free(cluster->site);
    arena_clear(&cluster->arena);
}

bool node_is_login(const Node *node)
{
    return node->record->machine && !node->record->machine->inventory;
}

bool node_takes_jobs(const Node *node)
{
    return node->peer && !node->strays && !*node->record->drain_reason;
}

static const Inventory *discovered_on(const Node *node)
{
    return node && node->record->machine ? node->record->machine->inventory : NULL;
}

static void recount(Node *node)
{
    node->free = node->hardware.total;
    Holding *holding;
    DL_FOREACH (node->holdings, holding)
        node->free = capacity_minus(&node->free, &holding->held);
}

static void locate(Holding *holding)
{
    bool complete;
    holding->held = hardware_find_share(&holding->node->hardware, holding->share, &complete);
}

void node_book(Node *node, Holding *holding)
{
    holding->node = node;
    locate(holding);
    DL_APPEND(node->holdings, holding);
    node->free = capacity_minus(&node->free, &holding->held);
}

void node_release(Holding *holding)
{
    DL_DELETE(holding->node->holdings, holding);
    recount(holding->node);
    holding->node = NULL;
}

static void describe(const Site *site, Node *node)
{
    bool login = node_is_login(node);
    arena_clear(&node->hardware_arena);
    node->hardware = hardware_describe(&node->hardware_arena, discovered_on(node),
                                       login ? NULL : site_node(site, node->name));
    node->queues = (Bitset){0};
    for (size_t i = 0; !login && i < site->queue_count; i++)
        if (queue_has_node(&site->queues[i], node->name))
            bitset_add(&node->queues, i);
    Holding *holding;
    DL_FOREACH (node->holdings, holding)
        locate(holding);
    recount(node);
}

/* Where the name is, or where it belongs. */
static size_t position_of(const Cluster *cluster, const char *name)
{
    size_t low = 0;
    for (size_t high = cluster->node_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (host_compare(cluster->nodes[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Node *cluster_node(const Cluster *cluster, const char *name)
{
    size_t at = position_of(cluster, name);
    return at < cluster->node_count && equal(cluster->nodes[at]->name, name) ? cluster->nodes[at] : NULL;
}

Node *cluster_ensure_node(Cluster *cluster, const char *name)
{
    Node *node = cluster_node(cluster, name);
    if (node)
        return node;
    node = allocate(sizeof *node);
    snprintf(node->name, sizeof node->name, "%s", name);
    node->record = NEW(&node->record_arena, node_record);
    node->record->name = node->name;
    describe(cluster->site, node);

    size_t at = position_of(cluster, name);
    APPEND(&cluster->arena, cluster->nodes, cluster->node_count, node);
    memmove(&cluster->nodes[at + 1], &cluster->nodes[at], (cluster->node_count - 1 - at) * sizeof(Node *));
    cluster->nodes[at] = node;
    return node;
}

void cluster_adopt_record(const Cluster *cluster, Node *node, const NodeRecord *record)
{
    arena_clear(&node->record_arena);
    node->record = message_copy(&node->record_arena, &record->base);
    describe(cluster->site, node);
}

static bool check_described(const Site *site, const NamedNode *named, const Node *node, Error *error)
{
    SCRATCH(scratch);
    const NodeSettings *settings = named->settings;
    Hardware hardware = hardware_describe(&scratch, discovered_on(node), settings);
    bool cores_known =
        discovered_on(node) || settings->topology || (settings->sockets && settings->cores_per_socket);
    for (size_t i = 0; cores_known && i < settings->n_gpus; i++) {
        Bitset cores = bitset_of(settings->gpus[i]->cores);
        if (!bitset_within(&cores, &hardware.total.cores))
            return fail(error, "%s:%u: cores=%s, but %s has cores %s", site->config->source,
                        settings->gpus[i]->line, settings->gpus[i]->cores, named->name,
                        bitset_format(&scratch, &hardware.total.cores));
    }
    NodeSettings unmapped = *settings;
    unmapped.n_maps = 0;
    const Inventory *before =
        settings->n_maps ? hardware_describe(&scratch, discovered_on(node), &unmapped).inventory : NULL;
    for (size_t i = 0; i < settings->n_maps; i++)
        if (!inventory_check_map(before, cores_known, settings->maps[i], error))
            return fail_within(error, "%s:%u: on %s", site->config->source, settings->maps[i]->line,
                               named->name);
    return hardware.inventory->n_items < BITSET_SIZE ||
           fail(error, "%s:%u: %s can have at most %u items in all its maps", site->config->source,
                settings->line, named->name, BITSET_SIZE - 1);
}

static bool check_holdings(const Site *site, const Node *node, Error *error)
{
    SCRATCH(scratch);
    const NodeSettings *settings = site_node(site, node->name);
    Hardware hardware = hardware_describe(&scratch, discovered_on(node), settings);
    uint64_t memory_mib = 0;
    const Holding *holding;
    DL_FOREACH (node->holdings, holding) {
        bool complete;
        memory_mib += hardware_find_share(&hardware, holding->share, &complete).memory_mib;
        if (!complete || memory_mib > hardware.total.memory_mib)
            return fail(error,
                        "%s:%u: %s would lose cores, memory or GPUs that its jobs hold; let them end first",
                        site->config->source, settings ? settings->line : 1, node->name);
    }
    return true;
}

bool cluster_check_site(const Cluster *cluster, const Site *site, Error *error)
{
    for (const NamedNode *named = site->nodes; named; named = named->hh.next)
        if (!check_described(site, named, cluster_node(cluster, named->name), error))
            return false;
    for (size_t i = 0; i < cluster->node_count; i++)
        if (cluster->nodes[i]->holdings && !check_holdings(site, cluster->nodes[i], error))
            return false;
    for (const Queue *queue = site->queues; queue < site->queues + site->queue_count; queue++) {
        for (size_t i = 0; i < queue->nodes.count; i++) {
            const char *name = queue->nodes.items[i];
            if (!site_node(site, name) && !cluster_node(cluster, name))
                return fail(error,
                            "%s:%u: there is no node %s; if it will join later, add a [node %s] section",
                            site->config->source, queue->settings->nodes_line, name, name);
        }
    }
    return true;
}

static bool is_wanted(const Site *site, const Node *node)
{
    bool wanted = node->peer || node->holdings || site_node(site, node->name);
    for (size_t i = 0; i < site->queue_count; i++)
        wanted |= hostlist_has(site->queues[i].nodes, node->name);
    return wanted;
}

void cluster_set_site(Cluster *cluster, Site *site, Arena *arena, Strings *dropped)
{
    site_free(cluster->site);
    cluster->site = site;
    size_t kept = 0;
    for (size_t i = 0; i < cluster->node_count; i++) {
        Node *node = cluster->nodes[i];
        if (is_wanted(site, node)) {
            describe(site, node);
            cluster->nodes[kept++] = node;
        } else {
            strings_add(arena, dropped, node->name);
            node_free(node);
        }
    }
    cluster->node_count = kept;
    for (const NamedNode *named = site->nodes; named; named = named->hh.next)
        cluster_ensure_node(cluster, named->name);
}
