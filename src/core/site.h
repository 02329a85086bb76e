/* A configuration that has been checked, with its sections resolved node by node. */
#pragma once

#include <uthash.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

typedef struct {
    const QueueSettings *settings;
    Strings nodes; /* sorted; empty for every node */
    size_t index;
    uint32_t tier;
} Queue;

typedef struct {
    const QosSettings *settings;
    uint32_t tier; /* how long the longest chain of others is that can pre-empt it */
} Qos;

typedef struct {
    const ReservationSettings *settings;
    Strings nodes; /* sorted; empty for every node */
    Millis start, end;
} Reservation;

typedef struct SiteAccount {
    const AccountSettings *settings;
    const struct SiteAccount *parent; /* NULL for the root */
    UT_hash_handle hh;
} SiteAccount;

typedef struct {
    const char *name;
    NodeSettings *settings; /* every section that names it, added up */
    UT_hash_handle hh;
} NamedNode;

typedef struct {
    const char *default_account;
    const UserSettings *settings;
    UT_hash_handle hh;
} SiteUser;

typedef struct {
    Arena arena;
    Config *config; /* as it was given */
    const char *name;
    uint32_t kill_wait_s;
    uint32_t node_timeout_s;
    NodeChores chores;
    Strings operator_hosts;
    NamedNode *nodes;
    SiteUser *users;
    SiteAccount *accounts;
    Qos *qos;
    size_t qos_count;
    Reservation *reservations;
    size_t reservation_count;
    Queue *queues;
    size_t queue_count;
    const Queue *default_queue;
} Site;

/* Errors name the file and line. */
MUST_CHECK Site *site_new(const Config *config, Error *error);
void site_free(Site *site);

const NodeSettings *site_node(const Site *site, const char *name);
const Queue *site_queue(const Site *site, const char *name);
bool queue_has_node(const Queue *queue, const char *name);

#define fail_at_line(error, site, line) fail_within(error, "%s:%u", (site)->config->source, line)

/* How many of it the cluster has. */
uint32_t site_licences(const Site *site, const char *name);

/* For the files that make a site. */
MUST_CHECK bool site_check_name(const char *name, const char *kind, Error *error);
