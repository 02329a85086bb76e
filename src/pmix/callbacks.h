/* What the PMIx library asks of its host, and the runner's answers. The library calls on a thread of its own.
 */
#pragma once

#include <pmix_server.h>

#include "base/protocol.h"

/* `setup` must outlive the server. */
pmix_server_module_t *callbacks_for(const PmixSetup *setup);

void callbacks_take(const Note *note);
