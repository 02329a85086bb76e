/* A shepherd confines and watches one job on one node. It needs neither its agent nor the controller:
 * it keeps the time limit itself, and leaves the ending in the spool once every process is gone. */
#pragma once

#include "base/error.h"
#include "base/layout.h"
#include "link.pb-c.h"

/* The run's listening socket. */
#define SHEPHERD_SOCKET 3

MUST_CHECK bool shepherd_run(Assignment *assignment, Error *error);
