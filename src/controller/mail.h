/* Deciding which letters a job's owner is due. Each is sent at most once, since the record notes it first. */
#pragma once

#include "controller/state.h"

/* For a job that has changed, before it is committed. */
void mail_consider(Controller *controller, LiveJob *job);
