/* Users' requests: who may make each, and the function that serves it. */
#pragma once

#include "controller/state.h"

typedef struct {
    Controller *controller;
    Peer *peer;
    const Call *call;
    const Identity *caller;
    const Rows *recalled; /* NULL until the store has been asked */
    Arena *arena;         /* lasts until the reply is sent */
    Reply *reply;
    bool answer_later;
} Visit;

void call_handle(Controller *controller, Peer *peer, const Call *call, const Rows *recalled);

/* A handler fills in the reply or fails; a failure has changed nothing. */
typedef bool CallHandler(Visit *visit, Error *error);
CallHandler serve_submit, serve_cancel, serve_list_jobs, serve_wait, serve_list_nodes, serve_show_config,
    serve_apply_config, serve_start_step, serve_check_step, serve_farewell, serve_suspend, serve_drain;

/* Whether the caller may cancel or signal the job. */
bool visit_may_manage(const Visit *visit, const Job *job);

/* For what runs as the job's owner, or stands for them: not even an operator may. */
MUST_CHECK bool visit_check_owner(const Visit *visit, const Job *job, Error *error);

/* A job that is in memory. */
MUST_CHECK LiveJob *visit_find_job(const Visit *visit, uint64_t id, Error *error);

/* Has the call made again, with whichever of those jobs the store holds in `recalled`. */
void visit_recall(Visit *visit, const uint64_t *ids, size_t id_count, const char *token);
