/* What each user's jobs have held, by account. A run is entered as it leaves memory. */
#pragma once

#include "base/units.h"
#include "controller/controller.h"
#include "store.pb-c.h"

typedef struct {
    Arena arena;
    struct LedgerEntry *entries;
} Ledger;

/* Returns the entry, which lasts as long as the ledger. */
Charge *ledger_charge(Controller *controller, const Job *job);
/* It counts towards fair shares again, too. */
void ledger_restore(Controller *controller, const Charge *charge);
void ledger_destroy(Ledger *ledger);
