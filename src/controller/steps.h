/* Booking steps, having their nodes start them, and hearing of their ends. */
#pragma once

#include "controller/state.h"

/* NULL unless some node has yet to finish it. */
LiveStep *find_step(const LiveJob *job, uint32_t id);

MUST_CHECK bool step_restore(Controller *controller, const Step *record, Error *error);

/* Over a new link. A shepherd starts what it has not seen, and says again what has ended. */
void steps_remind(Controller *controller, const Holding *holding);

void steps_hear(Controller *controller, const Holding *holding, StepReport *const *reports, size_t count);

/* The job's processes on that node are gone. */
void steps_conclude(Controller *controller, const Holding *holding);
