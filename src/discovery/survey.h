/* What the sources of a discovery share. */
#pragma once

#include <hwloc.h>

#include "base/bitset.h"
#include "base/message.h"
#include "base/text.h"

typedef struct {
    Arena *arena;
    hwloc_topology_t topology;
    const char *root; /* put before /sys and /proc; NULL for a machine that is only described */
    Inventory *inventory;
    Strings *notes;
} Survey;

/* Opens a description, or with NULL this machine. */
MUST_CHECK bool survey_open(Survey *survey, const char *xml_path, bool with_devices, Error *error);
void survey_close(Survey *survey);

void survey_cores(Survey *survey, bool are_hardware);
void survey_nvml(Survey *survey);
void survey_pci(Survey *survey);
/* Drops the cores, memory and GPUs that a host cluster has kept for others. */
void survey_keep_allotted(Survey *survey, const Allotment *allotment);

/* The next GPU of the node, with a type made from its model. */
Item *survey_add_gpu(Survey *survey, Vendor vendor, uint32_t number, const char *model);

/* The cores that have any of those hardware threads, as an item's `near_cores`. */
char *survey_near_cores(Survey *survey, hwloc_const_cpuset_t cpus);

void survey_link(Survey *survey, Item *from, const Item *to, uint64_t mb_per_s);

char *pci_address(Arena *arena, unsigned domain, unsigned bus, unsigned device, unsigned function);
