#include "agent/health.h"

#include "base/typed.h"
#include "base/usage.h"
#include "base/xid.h"

static Trouble *add_trouble(Arena *arena, Health *health, const char *uuid, const char *reason)
{
    Trouble *trouble = NEW(arena, trouble);
    trouble->uuid = copy_text(arena, uuid);
    trouble->reason = copy_text(arena, reason);
    ADD(arena, health, troubles, trouble);
    return trouble;
}

static bool has_process(const CardReading *card, uint32_t pid)
{
    for (size_t i = 0; card && i < card->n_processes; i++)
        if (card->processes[i]->pid == pid && !*card->processes[i]->run)
            return true;
    return false;
}

static void add_intruders(Arena *arena, Health *health, const CardReading *card, const GpuReadings *before,
                          bool has_runs)
{
    Trouble *trouble = NULL;
    for (size_t i = 0; i < card->n_processes; i++) {
        const GpuProcess *process = card->processes[i];
        if (*process->run || (!*process->name && has_runs) ||
            (before && !has_process(reading_of(before, card->uuid), process->pid)))
            continue;
        const char *name = or_else(process->name, "unknown");
        trouble = trouble
                      ?: add_trouble(arena, health, card->uuid,
                                     format(arena, "process %u (%s) holds it from outside any job",
                                            process->pid, printable(arena, name)));
        ADD(arena, trouble, intruders, copy_text(arena, name));
    }
}

static bool is_watched(const Item *item)
{
    return item->vendor == VENDOR__NVIDIA && *item->uuid;
}

Health *health_of(Arena *arena, const Inventory *inventory, const GpuReadings *readings,
                  const GpuReadings *before, bool has_runs)
{
    Health *health = NEW(arena, health);
    for (size_t i = 0; i < inventory->n_items; i++) {
        const Item *item = inventory->items[i];
        if (!is_watched(item))
            continue;
        const CardReading *card = readings ? reading_of(readings, item->uuid) : NULL;
        if (!card || *card->fault)
            add_trouble(arena, health, item->uuid,
                        card       ? card->fault
                        : readings ? "the driver cannot reach it"
                                   : "the driver does not answer");
        else
            add_intruders(arena, health, card, before, has_runs);
        if (card && xid_meaning(card->xid))
            add_trouble(arena, health, item->uuid,
                        format(arena, "Xid %u: %s", card->xid, xid_meaning(card->xid)))
                ->passing = true;
    }
    return health;
}

bool shows_other_cards(const Inventory *inventory, const GpuReadings *readings)
{
    size_t known = 0, found = 0;
    for (size_t i = 0; i < inventory->n_items; i++) {
        known += is_watched(inventory->items[i]);
        found += is_watched(inventory->items[i]) && reading_of(readings, inventory->items[i]->uuid);
    }
    return found < readings->n_cards || (readings->complete && found < known);
}
