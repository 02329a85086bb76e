#include "core/cluster.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/hostlist.h"
#include "base/message.h"
#include "base/tables.h"
#include "core/site_policy.h"
#include "core/wiring.h"

typedef struct Kind {
    uint32_t number;
    UT_hash_handle hh;
    char key[];
} Kind;

void cluster_init(Cluster *cluster)
{
    static const Config empty = CONFIG__INIT;
    Error error;
    *cluster = (Cluster){.site = site_new(&empty, &error)};
    assert(cluster->site);
}

static void node_free(Node *node)
{
    free(node->cluster->openings[node->index].items);
    node_drop_record(node);
    arena_clear(&node->hardware_arena);
    free(node);
}

void cluster_destroy(Cluster *cluster)
{
    for (size_t i = 0; i < cluster->node_count; i++)
        node_free(cluster->nodes[i]);
    HASH_FREE_ALL(cluster->kinds, free);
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

const Inventory *node_discovered(const Node *node)
{
    return node && node->record->machine ? node->record->machine->inventory : NULL;
}

static void sum_up_block(Cluster *cluster, size_t block)
{
    const Glance *first = &cluster->glances[block * BLOCK_NODES],
                 *end = &cluster->glances[MIN((block + 1) * BLOCK_NODES, cluster->node_count)];
    Glance sum = *first;
    for (const Glance *glance = first + 1; glance < end; glance++) {
        sum.vacancy.memory_mib = MAX(sum.vacancy.memory_mib, glance->vacancy.memory_mib);
        sum.vacancy.cpus = MAX(sum.vacancy.cpus, glance->vacancy.cpus);
        sum.vacancy.gpus = MAX(sum.vacancy.gpus, glance->vacancy.gpus);
        sum.kind = sum.kind == glance->kind ? sum.kind : MIXED_KINDS;
        sum.is_idle |= glance->is_idle;
    }
    cluster->blocks[block] = sum;
}

static void sum_up_from(Cluster *cluster, size_t node)
{
    for (size_t block = node / BLOCK_NODES; block * BLOCK_NODES < cluster->node_count; block++)
        sum_up_block(cluster, block);
}

/* Brings up to date all that follows from its holdings. */
static void recount(Node *node)
{
    const Hardware *hardware = &node->hardware;
    Openings *openings = &node->cluster->openings[node->index];
    size_t count = 0;
    node->free = hardware->total;
    for (const Holding *holding = node->holdings; holding; holding = holding->next, count++)
        capacity_subtract(&node->free, &holding->held);
    Glance *glance = &node->cluster->glances[node->index];
    glance->vacancy = vacancy_of(hardware, &node->free);
    glance->is_idle = !node->holdings;
    sum_up_block(node->cluster, node->index / BLOCK_NODES);

    free(openings->items);
    *openings = (Openings){count ? allocate(count * sizeof(Opening)) : NULL, 0};
    Capacity later = node->free;
    for (const Holding *holding = node->holdings; holding && holding->end != NEVER; holding = holding->next) {
        capacity_add(&later, &holding->held);
        openings->items[openings->count++] = (Opening){holding->end, vacancy_of(hardware, &later)};
    }
}

static void locate(Holding *holding)
{
    bool complete;
    holding->held = hardware_find_share(&holding->node->hardware, holding->share, &complete);
}

static void insert(Node *node, Holding *holding)
{
    Holding *later = node->holdings;
    while (later && later->end <= holding->end)
        later = later->next;
    DL_PREPEND_ELEM(node->holdings, later, holding);
    recount(node);
}

void node_book(Node *node, Holding *holding)
{
    holding->node = node;
    locate(holding);
    insert(node, holding);
}

void holding_set_end(Holding *holding, Millis end)
{
    DL_DELETE(holding->node->holdings, holding);
    holding->end = end;
    insert(holding->node, holding);
}

void node_release(Holding *holding)
{
    Node *node = holding->node;
    DL_DELETE(node->holdings, holding);
    recount(node);
    holding->node = NULL;
    node->cluster->releases++;
    if (!node->has_gained)
        APPEND(&node->cluster->arena, node->cluster->gainers, node->cluster->gainer_count, node);
    node->has_gained = node->cluster->has_news = true;
}

void cluster_forget_gainers(Cluster *cluster)
{
    while (cluster->gainer_count)
        cluster->gainers[--cluster->gainer_count]->has_gained = false;
}

const Trouble *node_trouble(const Node *node, const Item *item)
{
    Strings tolerated = STRINGS_OF(node->cluster->site->config, tolerated_gpu_processes);
    for (size_t i = 0; *item->uuid && i < node->record->n_troubles; i++) {
        const Trouble *trouble = node->record->troubles[i];
        bool matters = !trouble->n_intruders;
        for (size_t p = 0; p < trouble->n_intruders; p++)
            matters |= !strings_contain(tolerated, trouble->intruders[p]);
        if (matters && equal(trouble->uuid, item->uuid))
            return trouble;
    }
    return NULL;
}

/* All that decides whether a job fits on it while it is idle. */
static Text traits_of(Arena *arena, const Node *node)
{
    const Hardware *hardware = &node->hardware;
    const Inventory *inventory = hardware->inventory;
    Text text = text_new(arena);
    text_format(&text, "%u %" PRIu64 " %s", node->record->agent_uid, inventory->memory_mib,
                strings_join(arena, hardware->features, ","));
    text_add_bytes(&text, (const char *)&node->queues, sizeof node->queues);
    text_add_bytes(&text, (const char *)&hardware->withheld, sizeof hardware->withheld);
    for (size_t i = 0; i < inventory->n_cores; i++)
        text_add_bytes(&text,
                       (const char *)(uint32_t[]){inventory->cores[i]->socket, inventory->cores[i]->threads},
                       2 * sizeof(uint32_t));
    for (size_t i = 0; i < inventory->n_items; i++) {
        const Item *item = inventory->items[i];
        text_format(&text, "\n%s %s %s %" PRIu64 " %u %u %d%d%d%d", item->map, item->type, item->near_cores,
                    item->memory_mib, item->shards, item->copy, item->off, item->masked, item->slice,
                    item->type_is_model);
    }
    return text;
}

static uint32_t kind_of(Cluster *cluster, const Node *node)
{
    SCRATCH(scratch);
    Text traits = traits_of(&scratch, node);
    Kind *kind;
    HASH_FIND(hh, cluster->kinds, traits.data, traits.length, kind);
    if (!kind) {
        kind = allocate(sizeof *kind + traits.length);
        kind->number = cluster->kind_count++;
        HASH_ADD_KEYPTR(hh, cluster->kinds, memcpy(kind->key, traits.data, traits.length), traits.length,
                        kind);
    }
    return kind->number;
}

static void describe(Cluster *cluster, Node *node)
{
    const Site *site = cluster->site;
    bool login = node_is_login(node);
    arena_clear(&node->hardware_arena);
    node->descriptions++;
    Hardware *hardware = &node->hardware;
    *hardware = hardware_describe(&node->hardware_arena, node_discovered(node),
                                  login ? NULL : site_node(site, node->name));
    BITSET_FOREACH (item, &hardware->total.items)
        if (node_trouble(node, hardware->inventory->items[item]))
            bitset_add(&hardware->withheld, item);
    hardware->total.items = bitset_without(&hardware->total.items, &hardware->withheld);
    node->queues = (Bitset){0};
    for (size_t i = 0; !login && i < site->queue_count; i++)
        if (queue_has_node(&site->queues[i], node->name))
            bitset_add(&node->queues, i);
    node->reservations = NULL;
    node->reservation_count = 0;
    for (size_t i = 0; i < site->reservation_count; i++)
        if (reservation_has_node(&site->reservations[i], node->name))
            APPEND(&node->hardware_arena, node->reservations, node->reservation_count,
                   &site->reservations[i]);
    cluster->glances[node->index].kind = kind_of(cluster, node);
    cluster->has_gpus |= bitset_count(&hardware->gpus) > 0;
    cluster->has_personal_nodes |= node->record->agent_uid != 0;
    Holding *holding;
    DL_FOREACH (node->holdings, holding)
        locate(holding);
    recount(node);
}

static void move_node(Cluster *cluster, size_t from, size_t to)
{
    cluster->nodes[to] = cluster->nodes[from];
    cluster->glances[to] = cluster->glances[from];
    cluster->openings[to] = cluster->openings[from];
    cluster->nodes[to]->index = to;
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
    node->cluster = cluster;
    node->index = position_of(cluster, name);
    cluster->glances =
        arena_grow(&cluster->arena, cluster->glances, (cluster->node_count + 1) * sizeof(Glance));
    cluster->openings =
        arena_grow(&cluster->arena, cluster->openings, (cluster->node_count + 1) * sizeof(Openings));
    cluster->blocks = arena_grow(&cluster->arena, cluster->blocks,
                                 (cluster->node_count / BLOCK_NODES + 1) * sizeof(Glance));
    APPEND(&cluster->arena, cluster->nodes, cluster->node_count, node);
    for (size_t i = cluster->node_count - 1; i > node->index; i--)
        move_node(cluster, i - 1, i);
    cluster->nodes[node->index] = node;
    cluster->openings[node->index] = (Openings){0};
    describe(cluster, node);
    sum_up_from(cluster, node->index);
    return node;
}

void cluster_adopt_record(Cluster *cluster, Node *node, const NodeRecord *record)
{
    node_keep_record(node, record);
    describe(cluster, node);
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
    cluster_forget_gainers(cluster);
    HASH_FREE_ALL(cluster->kinds, free);
    cluster->kind_count = 0;
    cluster->has_gpus = false;
    size_t kept = 0;
    for (size_t i = 0; i < cluster->node_count; i++) {
        Node *node = cluster->nodes[i];
        if (is_wanted(site, node)) {
            move_node(cluster, i, kept++);
            describe(cluster, node);
        } else {
            strings_add(arena, dropped, node->name);
            node_free(node);
        }
    }
    cluster->node_count = kept;
    sum_up_from(cluster, 0);
    for (const NamedNode *named = site->nodes; named; named = named->hh.next)
        cluster_ensure_node(cluster, named->name);
}
