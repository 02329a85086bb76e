/* What the parts of the controller's state machine share. */
#pragma once

#include "controller/blobs.h"
#include "controller/controller.h"
#include "controller/ledger.h"

typedef struct Waiter Waiter;
typedef struct WaitList WaitList;
typedef struct Attendance Attendance;

typedef struct {
    PeerId id;
    Credentials credentials;
    Node *node;    /* NULL until it has been welcomed */
    bool rejected; /* or dismissed: its link is to be closed */
    Millis heard, pulse;
    uint64_t told_hardware;             /* which of its node's descriptions */
    uint64_t launches, last_submission; /* a count, and a call's id */
    Arena arena, uses_arena;
    CardUses *card_uses;
    RunId **strays; /* as many as the node's count says */
    Waiter *waiters;
    UT_hash_handle hh;
} Peer;

struct Controller {
    Workload workload;
    Blobs blobs;
    Peer *peers;
    WaitList *waits;
    Attendance *attendances;
    uint64_t epoch;
    Ledger ledger;
    bool lacks_mailer, has_standbys;
    Error *frozen; /* owned; or NULL */
    struct Submitter *submitters;
    uint32_t owner;
    Millis started;
    Millis now;
    Millis next_silence_check, next_attendance_check, next_health_check;
    Turn turn;
};

Peer *find_peer(const Controller *controller, PeerId id);

/* Both take effect after this turn's commit. */
Outgoing *send_order(Controller *controller, const Peer *peer, const Order *order);
void send_reply(Controller *controller, const Peer *peer, uint64_t call, const Reply *reply);

/* The rows of this turn's commit, to be added to. */
Rows *rows_to_commit(Controller *controller);

#define note(controller, ...)                                                                                \
    strings_add(&(controller)->turn.arena, &(controller)->turn.notes,                                        \
                format(&(controller)->turn.arena, __VA_ARGS__))
