/* A cluster inside an allocation of someone else's Slurm, the host.
 *
 * The head is where `roster up` runs: the controller, an agent that only takes submissions, and the keeper.
 * The keeper has the host's srun start a guest on each node, which runs that node's agent. srun passes its
 * input on to every guest: first the cluster's key, and then an end of file that tells them to leave. When
 * srun ends, the keeper stops the head. */
#pragma once

#include "base/text.h"
#include "net/key.h"

/* The head may be one of the nodes too, so its agent cannot have the machine's name. */
#define ALLOCATION_HEAD "roster-head"

/* The hidden options of `roster up` that make it the keeper or a guest. */
#define KEEPER_OPTION "roster-keeper"
#define GUEST_OPTION "roster-guest"

/* Guests get the allocation's amounts under this prefix, since a step's own say less. */
#define AMOUNT_PREFIX "ROSTER_HOST_"

/* The usual directory for the allocation that this process is in. NULL if it is in none, or ROSTER_DIR names
 * a directory; and for the second, also if no cluster has been made there. */
const char *allocation_directory(Arena *arena);
const char *allocation_in_use(Arena *arena);

/* The names of those in this process's environment that describe the host's job, or steer its commands. */
Strings host_variables(Arena *arena);
void forget_host_variables(void);

/* The one that this process is in, or else the one that the directory remembers. */
MUST_CHECK HostJob *allocation_find(Arena *arena, const char *directory, Error *error);
/* `listen` may be NULL. */
void allocation_revise_setup(Arena *arena, Setup *setup, HostJob *allocation, const char *listen);
/* For a head that is up. It returns once every node has joined. */
MUST_CHECK bool allocation_start(Arena *arena, const char *directory, Setup *setup, Error *error);

/* The keeper's life. */
MUST_CHECK bool allocation_keep(Arena *arena, const char *directory, Error *error);

typedef struct {
    const char *node, *directory, *controller;
    Key key;
    Allotment *allotment;
    int signals;
} Guest;

/* `head` is the head's directory. An `address` of only ":PORT" is on the machine where srun runs. */
MUST_CHECK bool guest_arrive(Arena *arena, const char *head, const char *address, Guest *guest, Error *error);
/* Keeps the agent running until it is time to leave. */
MUST_CHECK bool guest_stay(Arena *arena, const Guest *guest, Error *error);
/* Ends the agent and every job. */
void guest_leave(const Guest *guest);
