/* What makes an emulated node look like a machine of its own to its jobs. */
#pragma once

#include "rosterd/spool.h"

/* Moves this process into namespaces in which its host name is `node` and every node's name resolves
 * to loopback. It needs root. */
MUST_CHECK bool take_host_name(const Spool *spool, const Setup *setup, const char *node, Error *error);
