/* What a node has for a job, now or later. The same code admits a job, starts it, plans for it and explains
 * its wait; only the view of the cluster differs. */
#pragma once

#include "core/cluster.h"
#include "core/rank.h"

/* A waiting job's place in the plan. Jobs behind it may use its resources only if they will be gone by then.
 */
typedef struct Promise {
    Arena arena;
    const LiveJob *job;
    struct Ticket *ticket;
    const Queue *queue;
    Rank rank;
    Millis start, end; /* NEVER where that depends on a job with no limit */
    struct Claim *claims;
    size_t claim_count;
    struct Promise *prev, *next;
} Promise;

typedef struct Claim {
    const Promise *promise;
    Node *node;
    struct Claim *prev, *next;
    Capacity capacity;
} Claim;

typedef enum {
    VIEW_IDLE,       /* every node, with nothing running and nothing wrong */
    VIEW_IDLE_UP,    /* the same, without the nodes that are down and the cards that are withheld */
    VIEW_FREE,       /* what is free now */
    VIEW_NOW,        /* the same, without what reservations and the jobs ahead need before `end` */
    VIEW_LATER,      /* likewise from `start`, if jobs end at their limits */
    VIEW_EVENTUALLY, /* once the jobs with no limit have ended, too */
} ViewKind;

typedef struct {
    ViewKind kind;
    Millis start, end;
    Rank rank;
    const LiveJob *job;        /* which its own promises do not hinder */
    const Reservation *within; /* it may use only those nodes, and they are not closed to it */
    /* Unless NULL, a number for each node. Those above the ceiling are left out, and low ones are preferred.
     */
    const int64_t *costs;
    int64_t ceiling;
    bool prefers_costly;
} View;

/* A ceiling that lets in every node whose cost is known. */
#define ANY_COST (INT64_MAX - 1)

#define VIEW(which) (&(View){.kind = VIEW_##which})

Capacity node_room(const Node *node, const View *view);
bool promise_hinders(const Promise *promise, const View *view);
/* A reservation of the node that stands in the way; or NULL. */
const Reservation *node_closed_by(const Node *node, const View *view);
/* The first time after that at which the node's room may grow; or NEVER. */
Millis node_next_opening(const Node *node, Millis after);

static inline Millis time_after(Millis start, Millis span)
{
    return start == NEVER || span == NEVER ? NEVER : start + span;
}
