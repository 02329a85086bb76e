/* Reading the state of a machine's NVIDIA cards. A card that is cut into slices is read as each of them. */
#pragma once

#include "discovery/nvml.h"
#include "link.pb-c.h"

typedef struct {
    const char *uuid;
    NvmlDevice device, card; /* they differ for a slice */
    const char *fault;
    uint32_t xid;
} Unit;

typedef struct {
    Arena arena;
    Unit *units;
    size_t count;
    bool complete;
} Cards;

/* Finds them afresh, and looks for lasting faults. */
void cards_survey(Cards *cards, const Nvml *nvml);
/* Notes it if it is serious, and returns whether it is. */
bool cards_note_event(Cards *cards, const NvmlEvent *event);
/* `spool` is the node's. The events that have been noted are reported once. */
GpuReadings *cards_read(Arena *arena, Cards *cards, const Nvml *nvml, const char *spool);
