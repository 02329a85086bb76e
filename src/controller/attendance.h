/* An interactive job lasts only while its command is there. */
#pragma once

#include "controller/state.h"

/* The job, if it is such a one, is cancelled unless its command has called within `patience`. */
void attendance_expect(Controller *controller, const Job *job, Millis patience);

void attendance_arrived(Controller *controller, uint64_t job);

/* `for_good` if the command itself has gone, rather than the link to its machine. */
void attendance_left(Controller *controller, uint64_t job, bool for_good);

void attendance_forget(Controller *controller, uint64_t job);
void attendance_check(Controller *controller);
void attendance_postpone(Controller *controller, Millis by);
void attendance_destroy(Controller *controller);
