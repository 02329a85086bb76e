/* How commands call the cluster, through this machine's agent. */
#pragma once

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"

#define CALL(kind, ...)                                                                                      \
    (&(Call){PROTOBUF_C_MESSAGE_INIT(&call__descriptor), .body_case = CALL__BODY_##kind, __VA_ARGS__})
#define NO_DETAILS (&(Nothing)NOTHING__INIT)

typedef struct {
    const char *socket;
    Millis patience; /* for a daemon that is restarting; with NEVER, also for a cluster that is down */
    bool quiet;      /* otherwise a long wait is mentioned on standard error */
} Route;

/* To the cluster in `directory`, or with NULL to the one that the environment names. */
Route route_to(Arena *arena, const char *directory);

/* A refusal is a failure, of the reply's kind. A listing comes back whole. */
MUST_CHECK Reply *call_via(Arena *arena, Route route, Call *call, Error *error);
/* The same a page at a time, for a listing of any length. A page lasts only while it is being read. */
typedef bool PageReader(const Reply *page, void *context, Error *error);
MUST_CHECK bool call_for_pages(Route route, Call *call, PageReader *read, void *context, Error *error);
MUST_CHECK Reply *call_cluster(Arena *arena, Call *call, Error *error);

/* The reply has the job. If it has yet to get there, this waits, however long that takes. */
MUST_CHECK Reply *await_milestone(Arena *arena, uint64_t id, Milestone milestone, Error *error);
