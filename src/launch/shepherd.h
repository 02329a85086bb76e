/* A shepherd confines and watches one job on one node. It needs neither its agent nor the controller:
 * it keeps the time limit itself, and leaves the ending in the spool once every process is gone. */
#pragma once

#include "base/error.h"
#include "base/layout.h"
#include "link.pb-c.h"

/* It is started with its Assignment on standard input, and the run's listening socket here. */
#define SHEPHERD_SOCKET 3

MUST_CHECK bool shepherd_run(Assignment *assignment, Error *error);
