/* The errors that NVIDIA's driver reports by number. */
#pragma once

#include <stdint.h>

/* NULL unless it is the card that is at fault, rather than a program. */
const char *xid_meaning(uint64_t xid);
