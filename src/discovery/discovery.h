/* Finding out what a machine has. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* This machine, as far as this process may use it. `notes` gains what could not be found out, and why. */
MUST_CHECK Inventory *discover_machine(Arena *arena, Strings *notes, Error *error);

/* From now on this process may use only what a host cluster has given out, as if a cgroup kept it there. NULL
 * lifts that. It must outlive the discoveries. */
void discovery_keep_to(const Allotment *allotment);

/* What an emulated node starts from: as many cores and as much memory, but none of it hardware. */
MUST_CHECK Inventory *discover_stand_in(Arena *arena, Error *error);

/* The machine that an hwloc XML file describes. Its cores are not hardware and its GPUs have no files. */
MUST_CHECK Inventory *discover_described(Arena *arena, const char *xml_path, Error *error);
