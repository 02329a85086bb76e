/* What a configuration means where it is silent, and finding its sections. */
#pragma once

#include "cluster.pb-c.h"

#define DEFAULT_KILL_WAIT_S 30
#define DEFAULT_PROLOG_TIMEOUT_S 300
#define DEFAULT_NODE_TIMEOUT_S 300
#define DEFAULT_TMP_DIRECTORY "/tmp"

/* How long finished jobs stay in memory and in listings. */
#define KEEP_FINISHED_S 300

/* NULL if there is none of that name. */
QueueSettings *config_queue(const Config *config, const char *name);
AccountSettings *config_account(const Config *config, const char *name);
