/* Exclusive compute mode for a job's NVIDIA cards. The modes that they had are kept in the job's spool. */
#pragma once

#include "base/error.h"
#include "link.pb-c.h"

/* Does nothing unless the job asks for it. */
MUST_CHECK bool compute_mode_claim(const Assignment *assignment, Error *error);
/* Does nothing unless a mode was changed. */
MUST_CHECK bool compute_mode_restore(const char *spool, Error *error);
