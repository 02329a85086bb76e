/* The controller's surroundings: links from agents, the store and the clock. */
#pragma once

#include "controller/controller.h"
#include "net/loop.h"
#include "net/tls.h"
#include "rosterd/lease.h"
#include "rosterd/mailer.h"
#include "rosterd/worker.h"
#include "store/store.h"

/* A connection to the store, and the thread that uses it. */
typedef struct {
    Store *store;
    Worker *worker;
} Clerk;

typedef struct {
    struct event_base *loop;
    uid_t owner;
    Mailer *mailer;

    Controller *controller; /* NULL while another leads, or the store cannot be read */
    Error why_absent;
    uint64_t epoch, loads;
    Millis date_offset; /* from the steady clock */

    Tls *tls;
    Listener *listener;
    struct AgentLink *links, *handshakes;
    size_t handshake_count;
    PeerId last_peer;

    Clerk writer, reader, tidier;
    struct event *turn, *review;
    bool is_writing, wants_turn, is_failing, is_tidying, writer_must_tidy, is_stopping;
    Millis tidied;

    Lease *lease; /* if the store is shared */
    Arena controllers_arena;
    Strings controllers;
} ControllerHost;

/* The time to give the controller. */
Millis host_now(ControllerHost *host);

/* After every other event that is ready, so that one commit covers them all. */
void turns_end_soon(ControllerHost *host);
void turns_on_due(int unused, short what, void *host);

/* Has the controller agree with the store, the lease and the state of the disk. False if the store cannot be
 * read. */
bool tenure_review(ControllerHost *host);
void tenure_on_due(int unused, short what, void *host);
/* Memory may be ahead of the store, so it is thrown away. The agents' greetings bring back what they know.
 * `why` is NULL if it is the lease that has ended. */
void tenure_commit_failed(ControllerHost *host, const Error *why);

/* Returns where other machines reach it. */
MUST_CHECK const char *links_open(Arena *arena, ControllerHost *host, const char *directory,
                                  const Setup *setup, Error *error);
void links_send(ControllerHost *host, const Outgoing *outgoing);
void links_ask_to_retry(const ControllerHost *host, PeerId peer, uint64_t call, const Error *why);
void links_tell_controllers(const ControllerHost *host);
void links_drop_all(ControllerHost *host, void (*let_go)(Channel *));
