/* What each user's jobs have held, by account. A run is entered as it leaves memory. */
#pragma once

#include "base/units.h"
#include "store.pb-c.h"

typedef struct {
    Arena arena;
    struct LedgerEntry *entries;
} Ledger;

/* Returns the entry, which lasts as long as the ledger. */
Charge *ledger_charge(Ledger *ledger, const Job *job, Millis now);

void ledger_restore(Ledger *ledger, const Charge *charge);
void ledger_destroy(Ledger *ledger);
