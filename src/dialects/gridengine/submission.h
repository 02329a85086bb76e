/* What qsub, qrsh and qlogin do alike. */
#pragma once

#include "base/environment.h"
#include "dialects/gridengine/job_options.h"

/* Reads the configuration, and completes the request from the options and the submitter's surroundings. */
MUST_CHECK bool ge_propose(Translation *translation, const GeOptions *options, Strings words, Error *error);
/* A job that names no queue goes to the default one, or if it could never run there, to any other. With a
 * NULL `environment` it is only tried. */
MUST_CHECK const Reply *ge_submit(Translation *translation, Bytes script, const Environment *environment,
                                  Error *error);
/* Says why it was refused, and returns the exit code. */
int ge_refuse_job(const Error *error);
