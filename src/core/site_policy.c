#include "core/site_policy.h"

#include "base/bounds.h"
#include "base/config.h"
#include "base/hostlist.h"
#include "base/message.h"
#include "base/request.h"

static SiteAccount *find_account(const Site *site, const char *name)
{
    SiteAccount *account;
    HASH_FIND_STR(site->accounts, name, account);
    return account;
}

static SiteUser *find_user(const Site *site, const char *name)
{
    SiteUser *user;
    HASH_FIND_STR(site->users, name, user);
    return user;
}

static SiteUser *ensure_user(Site *site, const char *name)
{
    SiteUser *user = find_user(site, name);
    if (!user) {
        user = arena_allocate(&site->arena, sizeof *user);
        HASH_ADD_KEYPTR(hh, site->users, name, strlen(name), user);
    }
    return user;
}

static void keep_account(Site *site, const AccountSettings *settings, const SiteAccount *parent)
{
    SiteAccount *account = arena_copy(&site->arena, &(SiteAccount){settings, parent}, sizeof *account);
    HASH_ADD_KEYPTR(hh, site->accounts, settings->name, strlen(settings->name), account);
}

/* A parent comes before its children, so there can be no ring. */
static bool add_account(Site *site, const AccountSettings *account, Error *error)
{
    const SiteAccount *parent = find_account(site, or_else(account->parent, ROOT_ACCOUNT)),
                      *twin = find_account(site, account->name);
    if (twin && twin->settings != account)
        return fail(error, "there are two accounts called %s", account->name);
    if (!parent)
        return fail(error, "the parent of account %s, %s, is not an account before it", account->name,
                    account->parent);
    for (size_t i = 0; i < account->n_default_for; i++) {
        SiteUser *user = ensure_user(site, account->default_for[i]);
        if (user->default_account)
            return fail(error, "%s has two default accounts, %s and %s", account->default_for[i],
                        user->default_account, account->name);
        user->default_account = account->name;
    }
    if (!twin)
        keep_account(site, account, parent);
    return site_check_name(account->name, "account", error);
}

static bool add_accounts(Site *site, Error *error)
{
    const Config *config = site->config;
    AccountSettings *root = config_account(config, ROOT_ACCOUNT) ?: NEW(&site->arena, account_settings);
    root->name = ROOT_ACCOUNT;
    keep_account(site, root, NULL);
    for (size_t i = 0; i < config->n_accounts; i++)
        if (!add_account(site, config->accounts[i], error))
            return fail_at_line(error, site, config->accounts[i]->line);
    for (size_t i = 0; i < config->n_users; i++)
        ensure_user(site, config->users[i]->name)->settings = config->users[i];
    return true;
}

static Qos *find_qos(const Site *site, const char *name)
{
    for (size_t i = 0; i < site->qos_count; i++)
        if (equal(site->qos[i].settings->name, name))
            return &site->qos[i];
    return NULL;
}

static bool add_qos(Site *site, Error *error)
{
    const Config *config = site->config;
    QosSettings *usual = config_qos(config, DEFAULT_QOS) ?: NEW(&site->arena, qos_settings);
    usual->name = DEFAULT_QOS;
    APPEND(&site->arena, site->qos, site->qos_count, (Qos){usual});
    for (size_t i = 0; i < config->n_qos; i++) {
        if (!site_check_name(config->qos[i]->name, "quality of service", error))
            return fail_at_line(error, site, config->qos[i]->line);
        if (config->qos[i] != usual)
            APPEND(&site->arena, site->qos, site->qos_count, (Qos){config->qos[i]});
    }
    return true;
}

/* A queue or a quality of service. */
typedef struct {
    const char *name;
    uint32_t line;
    Strings preempts;
    uint32_t *tier;
    size_t predators; /* that have yet to be given their tier */
} Rung;

static Rung *find_rung(Rung *rungs, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (equal(rungs[i].name, name))
            return &rungs[i];
    return NULL;
}

static bool set_tiers(Arena *arena, const Site *site, Rung *rungs, size_t count, const char *kind,
                      Error *error)
{
    for (const Rung *rung = rungs; rung < rungs + count; rung++) {
        for (size_t i = 0; i < rung->preempts.count; i++) {
            Rung *prey = find_rung(rungs, count, rung->preempts.items[i]);
            if (!prey)
                return fail(error, "%s:%u: there is no %s %s to pre-empt", site->config->source, rung->line,
                            kind, rung->preempts.items[i]);
            prey->predators++;
        }
    }
    Rung **ready = NULL;
    size_t ready_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!rungs[i].predators)
            APPEND(arena, ready, ready_count, &rungs[i]);
    for (size_t next = 0; next < ready_count; next++) {
        for (size_t i = 0; i < ready[next]->preempts.count; i++) {
            Rung *prey = find_rung(rungs, count, ready[next]->preempts.items[i]);
            *prey->tier = MAX(*prey->tier, *ready[next]->tier + 1);
            if (!--prey->predators)
                APPEND(arena, ready, ready_count, prey);
        }
    }
    for (const Rung *rung = rungs; rung < rungs + count; rung++)
        if (rung->predators && rung->preempts.count)
            return fail(error, "%s:%u: pre-emption goes round in a circle, at or above %s %s",
                        site->config->source, rung->line, kind, rung->name);
    return true;
}

static bool rank_preemption(Site *site, Error *error)
{
    SCRATCH(scratch);
    Rung *rungs = arena_allocate(&scratch, MAX(site->queue_count, site->qos_count) * sizeof *rungs);
    for (size_t i = 0; i < site->queue_count; i++) {
        const QueueSettings *queue = site->queues[i].settings;
        rungs[i] = (Rung){queue->name, queue->line, STRINGS_OF(queue, preempts), &site->queues[i].tier};
    }
    if (!set_tiers(&scratch, site, rungs, site->queue_count, "queue", error))
        return false;
    for (size_t i = 0; i < site->qos_count; i++) {
        const QosSettings *qos = site->qos[i].settings;
        rungs[i] = (Rung){qos->name, qos->line, STRINGS_OF(qos, preempts), &site->qos[i].tier};
    }
    return set_tiers(&scratch, site, rungs, site->qos_count, "qos", error);
}

bool reservation_has_node(const Reservation *reservation, const char *name)
{
    return !reservation->nodes.count || hostlist_has(reservation->nodes, name);
}

static bool clash(const Reservation *a, const Reservation *b)
{
    if (a->settings->maintenance || b->settings->maintenance || a->end <= b->start || b->end <= a->start)
        return false;
    for (size_t i = 0; i < a->nodes.count; i++)
        if (reservation_has_node(b, a->nodes.items[i]))
            return true;
    return !a->nodes.count;
}

static bool add_reservation(Site *site, const ReservationSettings *settings, Error *error)
{
    Reservation reservation = {settings, .start = settings->start, .end = settings->end ?: NEVER};
    if (!site_check_name(settings->name, "reservation", error) ||
        !hostlist_set(&site->arena, settings->nodes, &reservation.nodes, error))
        return false;
    if (reservation.start < 0 || reservation.end <= reservation.start)
        return fail(error, "reservation %s does not end after it starts", settings->name);
    for (size_t i = 0; i < site->reservation_count; i++)
        if (clash(&reservation, &site->reservations[i]))
            return fail(error, "reservations %s and %s would have the same node at the same time",
                        site->reservations[i].settings->name, settings->name);
    APPEND(&site->arena, site->reservations, site->reservation_count, reservation);
    return true;
}

bool site_resolve_policy(Site *site, Error *error)
{
    const Config *config = site->config;
    if (config->n_accounts > MAX_ACCOUNTS || config->n_qos > MAX_RESOURCES ||
        config->n_reservations > MAX_RESOURCES)
        return fail(
            error,
            "%s: a cluster can have at most %d accounts, %d qualities of service and as many reservations",
            config->source, MAX_ACCOUNTS, MAX_RESOURCES);
    for (size_t i = 0; i < config->n_reservations; i++)
        if (!add_reservation(site, config->reservations[i], error))
            return fail_at_line(error, site, config->reservations[i]->line);
    return add_accounts(site, error) && add_qos(site, error) && rank_preemption(site, error);
}

const char *site_default_account(const Site *site, const char *user)
{
    const SiteUser *entry = find_user(site, user);
    return or_else(entry ? entry->default_account : NULL, "");
}

const UserSettings *site_user(const Site *site, const char *user)
{
    const SiteUser *entry = find_user(site, user);
    return entry ? entry->settings : NULL;
}

const Reservation *site_reservation(const Site *site, const char *name)
{
    for (size_t i = 0; *name && i < site->reservation_count; i++)
        if (equal(site->reservations[i].settings->name, name))
            return &site->reservations[i];
    return NULL;
}

const SiteAccount *site_account(const Site *site, const char *user, const char *account)
{
    const SiteAccount *named =
        equal(account, ROOT_ACCOUNT) && !equal(user, "root") ? NULL : find_account(site, account);
    return named ?: find_account(site, or_else(site_default_account(site, user), ROOT_ACCOUNT));
}

const Qos *site_qos(const Site *site, const char *name)
{
    return find_qos(site, name) ?: &site->qos[0];
}
