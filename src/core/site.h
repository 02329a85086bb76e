/* A configuration that has been checked, with its sections resolved node by node. */
#pragma once

#include <uthash.h>

#include "base/error.h"
#include "base/text.h"

typedef struct {
    const QueueSettings *settings;
    Strings nodes; /* sorted; empty for every node */
    size_t index;
} Queue;

typedef struct {
    const char *name;
    NodeSettings *settings; /* every section that names it, added up */
    UT_hash_handle hh;
} NamedNode;

typedef struct {
    const char *account;
    UT_hash_handle hh; /* by user */
} DefaultAccount;

typedef struct {
    Arena arena;
    Config *config; /* as it was given */
    const char *name;
    uint32_t kill_wait_s;
    uint32_t node_timeout_s;
    NodeChores chores;
    Strings operator_hosts;
    NamedNode *nodes;
    DefaultAccount *default_accounts;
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

/* "" if the user has none. */
const char *site_default_account(const Site *site, const char *user);
