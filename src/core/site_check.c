/* Whether a configuration goes with the nodes that there are, and with their jobs. */
#include <utlist.h>

#include "core/cluster.h"
#include "core/site_maps.h"

static bool check_described(const Site *site, const NamedNode *named, const Node *node, Error *error)
{
    SCRATCH(scratch);
    const NodeSettings *settings = named->settings;
    Hardware hardware = hardware_describe(&scratch, node_discovered(node), settings);
    bool cores_known =
        node_discovered(node) || settings->topology || (settings->sockets && settings->cores_per_socket);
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
        settings->n_maps ? hardware_describe(&scratch, node_discovered(node), &unmapped).inventory : NULL;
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
    Hardware hardware = hardware_describe(&scratch, node_discovered(node), settings);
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

static bool check_names(const Cluster *cluster, const Site *site, Strings names, Error *error)
{
    for (size_t i = 0; i < names.count; i++)
        if (!site_node(site, names.items[i]) && !cluster_node(cluster, names.items[i]))
            return fail(error, "there is no node %s; if it will join later, add a [node %s] section",
                        names.items[i], names.items[i]);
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
    for (const Queue *queue = site->queues; queue < site->queues + site->queue_count; queue++)
        if (!check_names(cluster, site, queue->nodes, error))
            return fail_at_line(error, site, queue->settings->nodes_line);
    for (size_t i = 0; i < site->reservation_count; i++)
        if (!check_names(cluster, site, site->reservations[i].nodes, error))
            return fail_at_line(error, site, site->reservations[i].settings->line);
    return true;
}
