/* The site's prolog and epilog. They run as the agent's user, with nothing of the job owner's environment. */
#pragma once

#include "base/error.h"
#include "link.pb-c.h"

/* Each waits for its script, if the site has one, up to the site's limit. SIGCHLD must be blocked. The
 * variables that the prolog prints are added to the assignment. */
MUST_CHECK bool run_prolog(Arena *arena, Assignment *assignment, Error *error);
MUST_CHECK bool run_epilog(const Assignment *assignment, Error *error);
