/* What sacctmgr does to the configuration's accounts. */
#pragma once

#include "base/text.h"
#include "client/settings.h"

/* What its KEY=VALUE words say. */
typedef struct {
    Strings names, accounts, users, fields;
    const char *description, *organization, *parent, *default_account;
    uint32_t shares;
} AccountWords;

/* The context of each edit. */
typedef struct {
    AccountWords chosen, values;
} AccountEdit;

ConfigEdit add_accounts, modify_accounts, delete_accounts, add_users, modify_users, delete_users;
