/* What Roster's processes agree on beyond the messages themselves. */
#pragma once

#include <stdbool.h>

#include "base/bounds.h"
#include "link.pb-c.h"
#include "stream.pb-c.h"

/* Raised when adding a field is not enough. */
#define PROTOCOL_VERSION 1

/* An agent sends a pulse as often as its welcome says. Either side drops the link when one is this late. */
#define LONGEST_PULSE 60000
#define PULSE_PATIENCE(pulse) ((pulse) > 3000 ? (pulse) : 3000)

/* A cursor over named jobs: which of the names it has reached, and the next id among that one's tasks. */
#define CURSOR(position, id) ((uint64_t)(position) << 40 | (id))
#define CURSOR_POSITION(cursor) ((size_t)((cursor) >> 40))
#define CURSOR_ID(cursor) ((cursor) & ((1ULL << 40) - 1))

/* Who is at the other end of a link, as proved by its key. */
typedef struct {
    char node[MAX_NAME_LENGTH + 1];
    uint32_t uid; /* unless 0, the only user it speaks for */
    bool at_home; /* started from the controller's own directory */
} Credentials;

/* Values of a Brief's `input_rank`. */
#define EVERY_RANK (-1)
#define NO_RANK (-2)

/* A runner proves to its console that it has the key for this name: the step's id and its own position. */
#define RUNNER_IDENTITY "%u.%u"

/* Initialisers for the envelopes: ORDER(STOP, .stop = &stop). */
#define ORDER(kind, ...)                                                                                     \
    (&(Order){PROTOBUF_C_MESSAGE_INIT(&order__descriptor), ORDER__BODY_##kind, {__VA_ARGS__}})
#define NOTE(kind, ...)                                                                                      \
    (&(Note){PROTOBUF_C_MESSAGE_INIT(&note__descriptor), NOTE__BODY_##kind, {__VA_ARGS__}})
#define REPORT(kind, ...)                                                                                    \
    (&(Report){PROTOBUF_C_MESSAGE_INIT(&report__descriptor), REPORT__BODY_##kind, {__VA_ARGS__}})
