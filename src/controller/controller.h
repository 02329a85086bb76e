/* The controller as a state machine: events and the time go in, a Turn comes out. It touches no
 * clock, disk or socket.
 *
 * After any number of events the host calls controller_end_turn, commits the turn's rows, and only
 * then sends its messages. Events may go on meanwhile, but the next turn ends only after that.
 * If the commit fails it sends none, frees the controller and loads another. */
#pragma once

#include "base/message.h"
#include "base/protocol.h"
#include "core/workload.h"
#include "store.pb-c.h"

typedef struct Controller Controller;

/* The host's name for one connection; never 0, and never used twice. */
typedef uint64_t PeerId;

typedef struct {
    PeerId peer;
    Bytes order;
    uint64_t call; /* the one that this answers, or 0 */
    bool then_close;
} Outgoing;

/* A call that needs jobs that have left memory. The host looks for them in the store, and passes
 * what it finds to controller_recalled. */
typedef struct {
    PeerId peer;
    Call *call;
    Search *search;
} Recall;

typedef struct {
    const Job *job;
    MailEvent event;
    bool for_array; /* rather than for this task of it */
} Letter;

typedef struct {
    Arena arena;
    Rows rows; /* valid until the next event */
    bool has_rows;
    Outgoing *outgoing;
    size_t outgoing_count;
    Recall *recalls;
    size_t recall_count;
    Letter *letters;
    size_t letter_count;
    Strings notes;  /* for the log */
    Millis wake_at; /* when to end another turn even without an event */
} Turn;

/* `owner` is the user who started the cluster; they and root are its operators. */
Controller *controller_new(const Tenure *tenure, uint32_t owner, Millis now);
void controller_free(Controller *controller);

/* From then on, a job that asks for mail is warned that it will get none. */
void controller_lacks_mailer(Controller *controller);
/* From then on, agents notice within seconds if it has stopped. */
void controller_has_standbys(Controller *controller);
/* While the store cannot be written. It then shows what is stored, changes nothing, and refuses work for that
 * reason. It is replaced when the store recovers. */
void controller_freeze(Controller *controller, const char *why);
/* So that a change of the date is not taken for the silence of a node or a command, or for a job that will
 * not die. */
void controller_date_moved(Controller *controller, Millis by);

/* For store_load, with the controller as its context. Takes stored rows, before any event: the configuration,
 * nodes and blobs, then jobs by id, then steps. */
MUST_CHECK bool controller_restore(void *context, const Rows *rows, Error *error);

void controller_connected(Controller *controller, PeerId peer, const Credentials *credentials);
void controller_received(Controller *controller, PeerId peer, const Report *report, Millis now);
void controller_disconnected(Controller *controller, PeerId peer, Millis now);
void controller_recalled(Controller *controller, const Recall *recall, const Rows *found, Millis now);

/* The caller owns the turn, and ends it with arena_clear. */
Turn controller_end_turn(Controller *controller, Millis now);

const Workload *controller_workload(const Controller *controller);
