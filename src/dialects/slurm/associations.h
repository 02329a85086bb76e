/* Which users belong to which accounts, as sacctmgr and sshare list it. */
#pragma once

#include "client/columns.h"
#include "cluster.pb-c.h"

typedef struct {
    const Config *config;
    const AccountSettings *account;
    const char *user; /* "" for the account itself */
    uint64_t cpu_s, gpu_s;
    const FairShare *fair_share; /* or NULL */
    double all_recent_s;
    const QosSettings *qos; /* in a row that is about one */
} Association;

/* Each account, its users, and then the accounts beneath it. The root account is always there, with the user
 * root. So is every user who has had a job, unless `usage` is NULL. */
Listing list_associations(Arena *arena, Config *config, const Reply *usage);
Listing list_qos(Arena *arena, Config *config);
ColumnTable association_columns(void);
