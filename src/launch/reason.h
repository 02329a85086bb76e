/* The file in which a job can read why it has been signalled. */
#pragma once

#include "base/protocol.h"

#define REASON_VARIABLE "ROSTER_REASON_FILE"

#define REASON_TIME_NEARLY_UP "time-limit-near"
#define REASON_SIGNALLED "signalled"

/* The word for a job that is being stopped. */
const char *reason_for(Outcome outcome);

/* A failure is logged, since the signal matters more. */
void reason_leave(const Assignment *assignment, const char *reason);
