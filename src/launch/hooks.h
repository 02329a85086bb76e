/* The site's prolog and epilog. They run as the agent's user, with nothing of the job owner's environment. */
#pragma once

#include "base/environment.h"
#include "base/error.h"
#include "link.pb-c.h"

/* Each waits for its script, if the site has one, up to the site's limit. SIGCHLD must be blocked. The
 * variables that the prolog prints are added to the assignment. A failure is the node's fault, unless it sets
 * a sequel. */
MUST_CHECK bool run_prolog(Arena *arena, Assignment *assignment, Sequel *sequel, Error *error);
MUST_CHECK bool run_epilog(const Assignment *assignment, Sequel *sequel, Error *error);

/* The parts of that which the script's own prolog and epilog share. `kind` is "prolog" or "epilog". */
Environment hook_variables(Arena *arena, const Assignment *assignment, const char *kind);
/* `errors` is the file that the child complains to. */
MUST_CHECK bool hook_await(const Assignment *assignment, const char *kind, pid_t child, int errors,
                           Sequel *sequel, Error *error);
/* From lines of NAME=value. */
void hook_take_variables(Arena *arena, Assignment *assignment, const char *text);
