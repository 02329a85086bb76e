/* The cluster at a glance: its nodes, their cards, who holds them, and the head of the queue. Its size, and
 * the number of jobs that the controller has to describe, do not grow with the queue. */
#pragma once

#include "client/client.h"
#include "everyday/job_row.h"

typedef struct {
    const JobRow *job;
    uint32_t thousandths;
} Holder;

typedef enum {
    CARD_FREE,
    CARD_SHARED, /* a part of it is free */
    CARD_HELD,
    CARD_FAULTY,
    CARD_UNAVAILABLE, /* it is off, or its node takes no jobs */
    CARD_STATES
} CardState;

typedef struct {
    const Item *item;
    CardState state;
    const char *trouble; /* why it is given to no further job; or "" */
    uint32_t held_thousandths;
    Holder *holders;
    size_t holder_count;
    const CardUse *use; /* NULL unless it is watched */
} Card;

typedef enum {
    NODE_UP,
    NODE_RESERVED,
    NODE_DRAINED,
    NODE_DOWN,
    NODE_STATES
} NodeState;

typedef struct {
    const NodeView *view;
    NodeState state;
    Card *cards;
    size_t card_count;
} NodeRow;

typedef struct {
    JobRow **items;
    size_t count;
    uint64_t jobs, gpu_thousandths; /* of all that were counted, whether or not they have a row */
} JobRows;

typedef struct {
    const char *cluster;
    Millis time, fetch_span;
    NodeRow *nodes; /* in natural order */
    size_t node_count;
    JobRows running;
    JobRows waiting;       /* in the order in which they are tried */
    bool more_are_waiting; /* than were counted */
    uint64_t cards[CARD_STATES], card_count, held_thousandths;
    uint64_t watched_cards, busy_thousandths;
} Overview;

typedef enum {
    CARDS_ONLY,
    WITH_QUEUE
} Extent;

MUST_CHECK Overview *overview_fetch(Arena *arena, Route route, Extent extent, Error *error);
/* How long to leave the controller alone before the next: longer, if it is slow to answer. */
Millis overview_pause(const Overview *overview, Millis interval);

extern const char *const card_state_names[CARD_STATES], *const node_state_names[NODE_STATES];
