/* The limits on how many jobs there are, and how fast one user adds to them. */
#pragma once

#include "controller/state.h"

/* Counts a submission, unless it is one too many. */
MUST_CHECK bool throttle_submission(Controller *controller, uint32_t uid, Error *error);
void throttle_destroy(Controller *controller);
