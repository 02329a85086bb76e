/* A job that lasts only while the command that asked for it is there. */
#pragma once

#include "client/errand.h"

/* With `attend`, the job is cancelled when this command goes. */
Errand *wait_in_background(uint64_t id, Milestone milestone, bool attend);
/* Ends it as its command ended. A failure is only reported: the job goes when this process does. */
void give_job_back(uint64_t id, const Ending *ending);
