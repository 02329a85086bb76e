/* Lists the queues, and the nodes a page at a time. */
#include "controller/calls.h"
#include "core/explain.h"

#define PAGE_NODES 100

static const char *reason_for(Arena *arena, const Node *node)
{
    if (*node->record->drain_reason)
        return node->record->drain_reason;
    if (!node->record->machine)
        return "Has not joined";
    if (!node->peer)
        return "Not responding";
    return node->strays ? "Ending jobs that were given up" : explain_withheld(arena, node);
}

static NodeView *view_of(Visit *visit, const Node *node)
{
    Arena *arena = visit->arena;
    const Hardware *hardware = &node->hardware;
    const Site *site = visit->controller->workload.cluster.site;
    NodeView *view = NEW(arena, node_view);
    view->name = (char *)node->name;
    view->up = node->peer && !node->strays;
    view->drained = *node->record->drain_reason != '\0';
    view->set_down = node->record->set_down;
    view->reason = (char *)reason_for(arena, node);
    view->since = node->record->drain_time ?: node->since ?: visit->controller->started;
    view->machine = node->record->machine ? arena_copy(arena, node->record->machine, sizeof(Machine))
                                          : NEW(arena, machine);
    view->machine->inventory = bitset_count(&hardware->withheld)
                                   ? message_copy(arena, &hardware->inventory->base)
                                   : hardware->inventory;
    BITSET_FOREACH (item, &hardware->withheld) {
        view->machine->inventory->items[item]->off = true;
        ADD(arena, view, troubles, (Trouble *)node_trouble(node, hardware->inventory->items[item]));
    }
    view->change = node->record->change;
    const Peer *peer = find_peer(visit->controller, node->peer);
    if (peer && peer->card_uses) {
        view->card_uses = peer->card_uses->cards;
        view->n_card_uses = peer->card_uses->n_cards;
    }
    view->change_time = node->record->change_time;
    const Reservation *reservation =
        node_closed_by(node, &(View){VIEW_NOW, visit->controller->now, visit->controller->now + 1});
    view->reserved = reservation != NULL;
    view->in_maintenance = reservation && reservation->settings->maintenance;
    view->features = hardware->features.items;
    view->n_features = hardware->features.count;
    BITSET_FOREACH (index, &node->queues)
        ADD(arena, view, queues, site->queues[index].settings->name);

    Capacity used = hardware->total;
    capacity_subtract(&used, &node->free);
    Capacity touched = capacity_rounded_up(&used);
    view->used_cpus = hardware_cpus(hardware, &touched.cores);
    view->used_memory_mib = used.memory_mib;
    BITSET_FOREACH (index, &touched.items) {
        ADD(arena, view, used_items, index);
        ADD(arena, view, used_thousandths, capacity_amount(&used, index));
    }
    for (const Holding *holding = node->holdings; holding; holding = holding->next)
        view->ending_jobs |= holding->job->record->state != JOB_STATE__RUNNING;
    return view;
}

bool serve_list_nodes(Visit *visit, Error *error)
{
    const Cluster *cluster = &visit->controller->workload.cluster;
    Reply *reply = visit->reply;
    for (size_t i = 0; i < cluster->site->queue_count; i++) {
        const Queue *queue = &cluster->site->queues[i];
        QueueSettings *settings = arena_copy(visit->arena, queue->settings, sizeof *settings);
        settings->is_default = queue == cluster->site->default_queue;
        ADD(visit->arena, reply, queues, settings);
    }
    size_t next = visit->call->cursor;
    for (; next < cluster->node_count && reply->n_nodes < PAGE_NODES; next++)
        if (!node_is_login(cluster->nodes[next]))
            ADD(visit->arena, reply, nodes, view_of(visit, cluster->nodes[next]));
    reply->cursor = next < cluster->node_count ? next : 0;
    return true;
}
