#include "dialects/slurm/node_terms.h"

#include "base/bitset.h"
#include "base/request.h"
#include "client/nodes.h"

Shape node_shape(const NodeView *node)
{
    const Inventory *inventory = node->machine->inventory;
    Shape shape = {0};
    for (size_t i = 0; i < inventory->n_cores; i++) {
        shape.sockets = MAX(shape.sockets, inventory->cores[i]->socket + 1);
        shape.threads_per_core = MAX(shape.threads_per_core, inventory->cores[i]->threads);
        shape.cpus += inventory->cores[i]->threads;
    }
    shape.cores_per_socket = (uint32_t)inventory->n_cores / MAX(shape.sockets, 1);
    shape.gpus = node_items(node, RESOURCE_GPU).all;
    return shape;
}

StateName node_state_name(const NodeView *node)
{
    if (!node->up)
        return (StateName){"down*", "down*"};
    if (node->set_down)
        return (StateName){"down", "down"};
    if (node->drained)
        return node->used_cpus ? (StateName){"draining", "drng"} : (StateName){"drained", "drain"};
    if (node->reserved && !node->used_cpus)
        return node->in_maintenance ? (StateName){"maint", "maint"} : (StateName){"reserved", "resv"};
    if (node->ending_jobs)
        return (StateName){"completing", "comp"};
    if (!node->used_cpus)
        return (StateName){"idle", "idle"};
    return node->used_cpus < node_shape(node).cpus ? (StateName){"mixed", "mix"}
                                                   : (StateName){"allocated", "alloc"};
}

const char *node_base_state(const NodeView *node)
{
    if (!node->up || node->set_down)
        return "down";
    return !node->used_cpus ? "idle" : node->used_cpus < node_shape(node).cpus ? "mixed" : "allocated";
}

Strings node_state_flags(Arena *arena, const NodeView *node)
{
    return split(arena,
                 format(arena, "%s,%s,%s,%s,%s", node->in_maintenance ? "MAINTENANCE" : "",
                        node->reserved ? "RESERVED" : "", node->ending_jobs ? "COMPLETING" : "",
                        node->drained && !node->set_down ? "DRAIN" : "", node->up ? "" : "NOT_RESPONDING"),
                 ",");
}

char *node_whole_state(Arena *arena, const NodeView *node, int (*change_case)(int))
{
    Strings flags = node_state_flags(arena, node);
    char *state = format(arena, "%s%s%s", node_base_state(node), flags.count ? "+" : "",
                         strings_join(arena, flags, "+"));
    for (char *letter = state; *letter; letter++)
        *letter = (char)change_case((unsigned char)*letter);
    return state;
}

const char *queue_state(const QueueSettings *queue)
{
    return queue->closed ? queue->stopped ? "INACTIVE" : "DRAIN" : queue->stopped ? "DOWN" : "UP";
}

static const char *gpu_tres(Arena *arena, size_t gpus)
{
    return gpus ? format(arena, ",gres/gpu=%zu", gpus) : "";
}

char *node_tres(Arena *arena, const NodeView *node)
{
    Shape shape = node_shape(node);
    return format(arena, "cpu=%u,mem=%s,billing=%u%s", shape.cpus,
                  format_size(arena, node->machine->inventory->memory_mib), shape.cpus,
                  gpu_tres(arena, shape.gpus));
}

const char *node_tres_used(Arena *arena, const NodeView *node)
{
    return !node->used_cpus
               ? ""
               : format(arena, "cpu=%u,mem=%s%s", node->used_cpus, format_size(arena, node->used_memory_mib),
                        gpu_tres(arena, node_items(node, RESOURCE_GPU).used));
}

/* Items of one map and type, with a set of numbers to show after their count. */
typedef struct {
    const char *map, *type;
    uint32_t count;
    Bitset numbers;
} Kind;

typedef struct {
    Arena *arena;
    Kind *items;
    size_t count;
} Kinds;

static Kind *kind_of(Kinds *kinds, const char *map, const char *type)
{
    for (size_t i = 0; i < kinds->count; i++)
        if (equal(kinds->items[i].map, map) && equal(kinds->items[i].type, type))
            return &kinds->items[i];
    APPEND(kinds->arena, kinds->items, kinds->count, (Kind){.map = map, .type = type});
    return &kinds->items[kinds->count - 1];
}

static void count_by_id(Kind *kind, const char *id)
{
    Bitset number = bitset_of(id);
    kind->numbers = bitset_union(&kind->numbers, &number);
    kind->count++;
}

/* `label` may be NULL. Where there are no numbers it shows `none`, or with NULL nothing. */
static char *describe(const Kinds *kinds, const char *label, const char *none)
{
    Text text = text_new(kinds->arena);
    for (size_t i = 0; i < kinds->count; i++) {
        const Kind *kind = &kinds->items[i];
        const char *numbers = or_else(bitset_format(kinds->arena, &kind->numbers), none);
        text_separate(&text, ",");
        text_format(&text, "%s%s%s:%u", kind->map, *kind->type ? ":" : "", kind->type, kind->count);
        if (label && numbers)
            text_format(&text, "(%s:%s)", label, numbers);
    }
    return text.data;
}

char *node_gres(Arena *arena, const NodeView *node)
{
    const Inventory *inventory = node->machine->inventory;
    Kinds kinds = {.arena = arena};
    for (size_t i = 0; i < inventory->n_items; i++) {
        const Item *item = inventory->items[i];
        if (item->off)
            continue;
        Kind *kind = kind_of(&kinds, item->map, item->type);
        kind->count++;
        Bitset near = bitset_of(item->near_cores);
        BITSET_FOREACH (core, &near)
            if (core < inventory->n_cores)
                bitset_add(&kind->numbers, inventory->cores[core]->socket);
    }
    return describe(&kinds, "S", NULL);
}

char *node_gres_used(Arena *arena, const NodeView *node)
{
    const Inventory *inventory = node->machine->inventory;
    Kinds kinds = {.arena = arena};
    for (size_t i = 0; i < inventory->n_items; i++)
        kind_of(&kinds, inventory->items[i]->map, inventory->items[i]->type);
    for (size_t i = 0; i < node->n_used_items; i++) {
        const Item *item = inventory->items[node->used_items[i]];
        count_by_id(kind_of(&kinds, item->map, item->type), item->id);
    }
    return describe(&kinds, "IDX", "N/A");
}

static void count_share(Kinds *kinds, const Share *share)
{
    for (size_t i = 0; i < share->n_items; i++)
        count_by_id(kind_of(kinds, share->items[i]->map, share->items[i]->type), share->items[i]->id);
}

char *share_gres(Arena *arena, const Share *share)
{
    Kinds kinds = {.arena = arena};
    count_share(&kinds, share);
    return describe(&kinds, "IDX", NULL);
}

char *job_gres(Arena *arena, const Job *job)
{
    Kinds kinds = {.arena = arena};
    for (size_t i = 0; i < job->n_shares; i++)
        count_share(&kinds, job->shares[i]);
    return describe(&kinds, NULL, NULL);
}
