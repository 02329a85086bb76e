#include "controller/ledger.h"

#include "base/request.h"
#include "controller/calls.h"

typedef struct LedgerEntry {
    Charge charge;
    UT_hash_handle hh;
} LedgerEntry;

static Charge *entry_for(Ledger *ledger, const char *user, const char *account)
{
    SCRATCH(scratch);
    const char *key = format(&scratch, "%s %s", user, account);
    LedgerEntry *entry;
    HASH_FIND_STR(ledger->entries, key, entry);
    if (!entry) {
        entry = arena_allocate(&ledger->arena, sizeof *entry);
        charge__init(&entry->charge);
        entry->charge.user = copy_text(&ledger->arena, user);
        entry->charge.account = copy_text(&ledger->arena, account);
        key = copy_text(&ledger->arena, key);
        HASH_ADD_KEYPTR(hh, ledger->entries, key, strlen(key), entry);
    }
    return &entry->charge;
}

Charge *ledger_charge(Ledger *ledger, const Job *job, Millis now)
{
    Charge *charge = entry_for(ledger, job->owner->user, job->request->account);
    uint64_t elapsed = (uint64_t)job_elapsed(job, now);
    charge->cpu_s += (elapsed * job_held_cpus(job) + 500) / 1000;
    charge->gpu_s += (elapsed * job_held_gpus(job) + 500) / 1000;
    return charge;
}

void ledger_restore(Ledger *ledger, const Charge *charge)
{
    Charge *entry = entry_for(ledger, charge->user, charge->account);
    entry->cpu_s = charge->cpu_s;
    entry->gpu_s = charge->gpu_s;
}

void ledger_destroy(Ledger *ledger)
{
    HASH_CLEAR(hh, ledger->entries);
    arena_clear(&ledger->arena);
}

bool serve_list_usage(Visit *visit, Error *error)
{
    const Controller *controller = visit->controller;
    Ledger total = {0};
    for (const LedgerEntry *entry = controller->ledger.entries; entry; entry = entry->hh.next)
        ledger_restore(&total, &entry->charge);
    for (const LiveJob *job = controller->workload.by_id; job; job = job->hh.next)
        ledger_charge(&total, job->record, controller->now);
    for (const LedgerEntry *entry = total.entries; entry; entry = entry->hh.next)
        ADD(visit->arena, visit->reply, charges, message_copy(visit->arena, &entry->charge.base));
    ledger_destroy(&total);
    return true;
}
