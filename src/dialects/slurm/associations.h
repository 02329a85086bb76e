/* Which users belong to which accounts, as sacctmgr and sshare list it. */
#pragma once

#include "client/columns.h"
#include "cluster.pb-c.h"

typedef struct {
    const Config *config;
    const AccountSettings *account;
    const char *user; /* "" for the account itself */
    uint64_t cpu_s, gpu_s, all_cpu_s;
} Association;

/* Each account, its users, and then the accounts beneath it. The root account is always there, with the user
 * root. So is any account that a job has named, with its user, if `charges` are given. */
Listing list_associations(Arena *arena, Config *config, Charge *const *charges, size_t charge_count);

ColumnTable association_columns(void);
