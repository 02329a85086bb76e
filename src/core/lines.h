/* The jobs that are ready to start. Those that need the same in the same queue have one shape, so that one
 * failed fit answers for all of them. Within it, one owner's jobs with one time limit stand in one line. */
#pragma once

#include "base/heap.h"
#include "core/placement.h"
#include "core/priority.h"

typedef struct Workload Workload;
typedef struct Line Line;
typedef struct Shape Shape;

/* A job has one for each queue that it may start in. */
typedef struct Ticket {
    LiveJob *job;
    Line *line;
    HeapEntry place;   /* it is set aside while the plan goes past it */
    Rank rank;         /* within its line */
    uint32_t promised; /* how many of its tasks have promises */
} Ticket;

struct Line {
    struct {
        Shape *shape;
        Standing *owner;
        Millis span;    /* the time limit, or NEVER */
        uint64_t array; /* if that has a throttle */
        uint32_t uid, throttle;
    } key;
    Rank rank;                     /* of its first */
    Line *left, *right, *foremost; /* see core/line_tree.h */
    uint64_t serial;
    Heap tickets;
    uint32_t members, starts;
    Millis fair_share;
    Millis aged_from, last_mark; /* see lines_note_start */
    struct Counter *stopped_by;  /* it waits for that limit, outside the tree */
    Line *prev, *next;           /* of those that do */
    UT_hash_handle hh;
};

struct Shape {
    Vacancy needed; /* on any node that it uses */
    enum {
        ROOM_UNKNOWN,
        ROOM_NONE,
        ROOM_IF_GAINED
    } room;
    uint64_t gain_round; /* in which that last value holds */
    bool is_limited;
    WaitReason size_reason; /* see core/explain.c */
    uint64_t judged_at;
    Line *tree;
    /* While it is among the untried: */
    HeapEntry untried;
    Millis longest; /* no job with a longer limit can start now */
    Line *next;     /* the foremost that is no longer */
    Rank rank;      /* that line's */
    uint32_t promised;
    Terms terms;
    Demand demand;
    Request *request; /* with only what makes the shape */
    size_t line_count;
    Arena arena;
    UT_hash_handle hh;
};

typedef struct {
    Shape *shapes;
    Line *lines;
    Heap untried; /* with the shape of the foremost job on top */
    uint64_t last_serial;
    Line *next_to_refresh;
    Millis refreshed;
    bool by_user;     /* since some nodes serve only one */
    bool needs_retry; /* of every shape */
    uint64_t retries;
    uint64_t shapes_freed; /* a pointer to one holds until this changes */
} Lines;

void lines_init(Lines *lines);
void lines_destroy(Lines *lines);

/* The job's request must have passed admission. */
MUST_CHECK bool lines_join(Workload *workload, LiveJob *job, Millis now, Error *error);
/* Does nothing if it stands in none. */
void lines_leave(Workload *workload, LiveJob *job);
/* Something changed that may let any job start. */
void lines_retry(Lines *lines);
/* Has every job join again: when the site changes, or the first node comes that serves only one user. */
void lines_reform(Workload *workload);

static inline Ticket *line_first(const Line *line)
{
    return HEAP_MEMBER(Ticket, place, heap_top(&line->tickets));
}

/* The time limit with which it would start in the queue of that ticket, or NEVER. */
Millis request_span(const Request *request, size_t ticket);
/* When its age counts from. */
Millis ticket_since(const Ticket *ticket);
Credit ticket_credit(const Workload *workload, const Ticket *ticket);
Rank ticket_rank(const Workload *workload, const Ticket *ticket);
/* For the plan to get at the jobs behind it. */
void ticket_set_aside(Workload *workload, Ticket *ticket, bool aside);

/* A job that leads ranks as if its limit were short. */
void lines_set_lead(Workload *workload, LiveJob *job, bool leads);
/* Takes the line out of the running until the limit eases; with NULL, puts it back. */
void line_stop(Workload *workload, Line *line, struct Counter *counter);
void lines_note_start(Workload *workload, Line *line, Millis now);
/* Brings fair shares up to date: of all lines if they are few, and otherwise of as many as the time since the
 * last call allows. */
void lines_refresh(Workload *workload, Millis now);

Shape *lines_foremost_untried(const Lines *lines);
/* Has its jobs tried whose limits are no longer than that; with 0, none. */
void shape_try_up_to(Lines *lines, Shape *shape, Millis longest);
