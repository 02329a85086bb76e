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
    bool is_woken; /* it has waited for a job to change */
    bool answer_later;
} Visit;

/* Why a call is being served again, if it is. */
typedef struct {
    const Rows *recalled;
    bool is_woken;
} Occasion;

#define FIRST_VISIT ((Occasion){0})

void call_handle(Controller *controller, Peer *peer, const Call *call, Occasion occasion);

/* A handler fills in the reply or fails; a failure has changed nothing. */
typedef bool CallHandler(Visit *visit, Error *error);
CallHandler serve_submit, serve_cancel, serve_list_jobs, serve_wait, serve_list_nodes, serve_show_config,
    serve_apply_config, serve_start_step, serve_check_step, serve_farewell, serve_amend, serve_drain,
    serve_show_script, serve_measure, serve_list_usage, serve_diagnose;

/* What a caller may be refused. controller/rights.c says who may do each. */
typedef enum {
    USE_CLUSTER,
    CONFIGURE,
    DRAIN_NODES,
    JUMP_QUEUE,
    MANAGE_JOB,
    READ_JOB,
    ACT_AS_JOB,
    HOLD_FOR_GOOD,
    EXTEND_JOB,
    SUSPEND_JOB,
} Deed;

/* `job` is NULL for a deed that is not done to one. */
MUST_CHECK bool visit_may(const Visit *visit, Deed deed, const Job *job, Error *error);
/* For what has to be stored. */
MUST_CHECK bool visit_check_store(const Visit *visit, Error *error);
/* A job that is in memory. */
MUST_CHECK LiveJob *visit_find_job(const Visit *visit, uint64_t id, Error *error);

/* From memory, or else from what has been recalled; NULL if it is in neither. */
const Job *visit_known_job(const Visit *visit, uint64_t id);

/* Has the call made again, with what the store holds of that in `recalled`. */
void visit_recall(Visit *visit, const Search *search);

/* The same for the jobs that a request depends on and that have left memory, as well as one with `token`
 * unless that is empty. Returns false if there is nothing to look for, or it has been looked for. */
bool visit_recall_dependencies(Visit *visit, const Request *request, const char *token);
