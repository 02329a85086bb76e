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

static Charge *add_totals(Ledger *ledger, const Job *job, Millis now)
{
    Charge *charge = entry_for(ledger, job->owner->user, job->request->account);
    uint64_t elapsed = (uint64_t)job_elapsed(job, now);
    charge->cpu_s += (elapsed * job_held_cpus(job) + 500) / 1000;
    charge->gpu_s += (elapsed * job_held_gpu_thousandths(job) / WHOLE + 500) / 1000;
    return charge;
}

static Use recent_use(const Charge *charge)
{
    return (Use){.gpu_s = charge->recent_gpu_s, .cpu_s = charge->recent_cpu_s, .time = charge->recent_time};
}

Charge *ledger_charge(Controller *controller, const Job *job)
{
    uint32_t half_life_s = controller->workload.standings.half_life_s;
    Charge *charge = add_totals(&controller->ledger, job, controller->now);
    Use recent = recent_use(charge);
    use_add(&recent, use_of_run(job, controller->now, half_life_s), half_life_s);
    charge->recent_gpu_s = recent.gpu_s;
    charge->recent_cpu_s = recent.cpu_s;
    charge->recent_time = recent.time;
    return charge;
}

static void copy_entry(Ledger *ledger, const Charge *charge)
{
    Charge *entry = entry_for(ledger, charge->user, charge->account), names = *entry;
    *entry = *charge;
    entry->base = names.base;
    entry->user = names.user;
    entry->account = names.account;
}

void ledger_restore(Controller *controller, const Charge *charge)
{
    Workload *workload = &controller->workload;
    copy_entry(&controller->ledger, charge);
    standing_add(&workload->standings,
                 standing_of(&workload->standings, workload->cluster.site, charge->user, charge->account),
                 recent_use(charge));
}

void ledger_destroy(Ledger *ledger)
{
    HASH_CLEAR(hh, ledger->entries);
    arena_clear(&ledger->arena);
}

/* Every user whom an account lists is given a standing, too. */
static void add_fair_shares(Visit *visit)
{
    Workload *workload = &visit->controller->workload;
    const Site *site = workload->cluster.site;
    for (const SiteAccount *account = site->accounts; account; account = account->hh.next)
        for (size_t i = 0; i < account->settings->n_users; i++)
            standing_of(&workload->standings, site, account->settings->users[i], account->settings->name);
    for (const Standing *standing = workload->standings.standings; standing; standing = standing->hh.next) {
        Use use = standing->use;
        use_advance(&use, visit->controller->now, workload->standings.half_life_s);
        FairShare *share = NEW(visit->arena, fair_share);
        share->account = (char *)standing->account;
        share->user = (char *)standing->user;
        share->recent_s = MAX(workload->cluster.has_gpus ? use.gpu_s : use.cpu_s, 0);
        share->factor = standing_factor(&workload->standings, standing, visit->controller->now);
        ADD(visit->arena, visit->reply, fair_shares, share);
    }
}

bool serve_list_usage(Visit *visit, Error *error)
{
    const Controller *controller = visit->controller;
    Ledger total = {0};
    for (const LedgerEntry *entry = controller->ledger.entries; entry; entry = entry->hh.next)
        copy_entry(&total, &entry->charge);
    for (const LiveJob *job = controller->workload.active; job; job = job->next)
        add_totals(&total, job->record, controller->now);
    for (const LiveJob *job = controller->workload.finished; job; job = job->next)
        add_totals(&total, job->record, controller->now);
    for (const Family *family = controller->workload.kin.families; family; family = family->hh.next)
        if (family->first->is_parked)
            add_totals(&total, family->first->record, controller->now);
    for (const LedgerEntry *entry = total.entries; entry; entry = entry->hh.next) {
        Charge *charge = message_copy(visit->arena, &entry->charge.base);
        charge->account =
            site_account(controller->workload.cluster.site, charge->user, charge->account)->settings->name;
        ADD(visit->arena, visit->reply, charges, charge);
    }
    ledger_destroy(&total);
    add_fair_shares(visit);
    return true;
}
