#include "core/room.h"

#include "core/workload.h"

bool promise_hinders(const Promise *promise, const View *view)
{
    if (promise->job == view->job && view->kind == VIEW_NOW)
        return false;
    if (rank_precedes(view->rank, promise->rank))
        return false;
    if (view->kind == VIEW_EVENTUALLY)
        return promise->end == NEVER;
    return promise->start == NEVER ? view->end == NEVER
                                   : promise->start < view->end && view->start < promise->end;
}

const Reservation *node_closed_by(const Node *node, const View *view)
{
    for (size_t i = 0; i < node->reservation_count; i++) {
        const Reservation *reservation = node->reservations[i];
        bool overlaps = view->kind == VIEW_EVENTUALLY
                            ? reservation->end == NEVER
                            : reservation->start < view->end && view->start < reservation->end;
        if (overlaps && reservation != view->within && !(view->within && view->within->settings->maintenance))
            return reservation;
    }
    return NULL;
}

static bool is_back_by(const Holding *holding, Millis time, const View *view)
{
    if (view->kind == VIEW_EVENTUALLY)
        return holding->share->state == SHARE_STATE__HELD;
    return holding->end <= time || (view->kind == VIEW_LATER && holding->job->is_victim);
}

/* What is neither held nor promised at that moment. */
static Capacity spare_at(const Node *node, Millis time, const View *view)
{
    Capacity spare = node->hardware.total;
    for (const Holding *holding = node->holdings; holding; holding = holding->next)
        if (!is_back_by(holding, time, view))
            capacity_subtract(&spare, &holding->held);
    for (const Claim *claim = node->claims; claim; claim = claim->next) {
        const Promise *promise = claim->promise;
        bool is_in_force = view->kind == VIEW_EVENTUALLY || promise->start == NEVER ||
                           (promise->start <= time && time < promise->end);
        if (is_in_force && promise_hinders(promise, view))
            capacity_subtract(&spare, &claim->capacity);
    }
    return spare;
}

static Capacity room_before_claims(const Node *node, const View *view)
{
    if (view->kind <= VIEW_IDLE_UP) {
        Capacity room = node->hardware.total;
        if (view->kind == VIEW_IDLE)
            room.items = bitset_union(&room.items, &node->hardware.withheld);
        return room;
    }
    if (view->kind != VIEW_FREE && node_closed_by(node, view))
        return (Capacity){0};
    if (view->kind == VIEW_FREE || (view->kind == VIEW_NOW && !node->claims))
        return node->free;
    Capacity room = spare_at(node, view->start, view);
    if (view->kind == VIEW_NOW)
        capacity_limit(&room, &node->free);
    for (const Claim *claim = node->claims; claim && view->kind != VIEW_EVENTUALLY; claim = claim->next) {
        Millis start = claim->promise->start;
        if (start > view->start && start != NEVER && promise_hinders(claim->promise, view)) {
            Capacity then = spare_at(node, start, view);
            capacity_limit(&room, &then);
        }
    }
    return room;
}

Capacity node_room(const Node *node, const View *view)
{
    Capacity room = room_before_claims(node, view);
    if (node->claimed)
        capacity_subtract(&room, node->claimed);
    return room;
}

Millis node_next_opening(const Node *node, Millis after)
{
    const Holding *holding = node->holdings;
    while (holding && holding->end <= after)
        holding = holding->next;
    Millis next = holding ? holding->end : NEVER;
    for (const Claim *claim = node->claims; claim; claim = claim->next)
        next = claim->promise->end > after ? MIN(next, claim->promise->end) : next;
    for (size_t i = 0; i < node->reservation_count; i++)
        next = node->reservations[i]->end > after ? MIN(next, node->reservations[i]->end) : next;
    return next;
}
