/* What sacctmgr does to the configuration's accounts, users and qualities of service. */
#pragma once

#include "base/request.h"
#include "base/text.h"
#include "client/settings.h"

#define CLEARED LONGEST_ALLOWED

/* What its KEY=VALUE words say. */
typedef struct {
    Strings names, accounts, users, fields;
    const char *description, *organization, *parent, *default_account, *preempts;
    uint32_t shares;
    /* Each is 0 if it is not given, and CLEARED to take it away. */
    uint32_t max_running, max_gpus, max_running_per_user, max_gpus_per_user, priority, grace_s, max_time_s;
} AccountWords;

/* The context of each edit. */
typedef struct {
    AccountWords chosen, values;
} AccountEdit;

ConfigEdit add_accounts, modify_accounts, delete_accounts, add_users, modify_users, delete_users, add_qos,
    modify_qos, delete_qos;
