/* Becoming a job's owner. */
#pragma once

#include "base/error.h"
#include "link.pb-c.h"

/* The owner as this machine knows them. Their id must not be someone else's here. */
MUST_CHECK Account *account_find(Arena *arena, const Identity *owner, Error *error);

/* For good. */
MUST_CHECK bool account_become(const Account *account, Error *error);
