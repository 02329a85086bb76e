/* Becoming a job's owner. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "job.pb-c.h"

typedef struct {
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    int group_count;
} Account;

/* The owner as this machine knows them. Their id must not be someone else's here. */
MUST_CHECK bool account_find(Arena *arena, const Identity *owner, Account *account, Error *error);

/* For good. */
MUST_CHECK bool account_become(const Account *account, Error *error);
