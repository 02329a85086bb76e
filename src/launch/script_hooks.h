/* The prolog and epilog that run just before and after a script, on its node, with their output in its files.
 * They run as its owner, confined and with its variables; or as a named user, with nothing that the owner
 * chose. */
#pragma once

#include "launch/confinement.h"

/* As run_prolog. A failure of the owner's own has a sequel, so that no user can take a node out. */
MUST_CHECK bool run_script_prolog(Confinement *confinement, Sequel *sequel, Error *error);
/* The confinement has been destroyed, and is again when this returns. */
MUST_CHECK bool run_script_epilog(Confinement *confinement, Sequel *sequel, Error *error);
