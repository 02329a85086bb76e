#include "core/fair_share.h"

#include <math.h>

#include "base/bounds.h"
#include "base/config.h"
#include "base/request.h"
#include "base/tables.h"

/* So small that cores count only where no GPUs are held. */
#define CPU_WEIGHT 0.001
/* What is held now counts as if it had been for this long already, so that jobs which start together take
 * turns. */
#define FORESIGHT_S 600
/* How far a member can move from where its account stands. */
#define MEMBER_WEIGHT 0.25

void use_advance(Use *use, Millis time, uint32_t half_life_s)
{
    if (time <= use->time)
        return;
    double mean_life_s = half_life_s / M_LN2, gone = -expm1((double)(use->time - time) / 1000 / mean_life_s);
    use->gpu_s += (use->gpus * mean_life_s - use->gpu_s) * gone;
    use->cpu_s += (use->cpus * mean_life_s - use->cpu_s) * gone;
    use->time = time;
}

static void add_times(Use *use, Use more, double sign, uint32_t half_life_s)
{
    use_advance(use, more.time, half_life_s);
    use_advance(&more, use->time, half_life_s);
    *use = (Use){use->gpu_s + sign * more.gpu_s, use->cpu_s + sign * more.cpu_s, use->gpus + sign * more.gpus,
                 use->cpus + sign * more.cpus, use->time};
}

void use_add(Use *use, Use more, uint32_t half_life_s)
{
    add_times(use, more, 1, half_life_s);
}

Use use_of_run(const Job *job, Millis now, uint32_t half_life_s)
{
    Use use = {.gpus = (double)job_held_gpu_thousandths(job) / WHOLE,
               .cpus = job_held_cpus(job),
               .time = job->start_time};
    use_advance(&use, job->ending ? job->ending->time : now, half_life_s);
    use.gpus = use.cpus = 0;
    return use;
}

static Standing *ensure(Standings *table, const char *account, const char *user)
{
    SCRATCH(scratch);
    Text key = text_new(&scratch);
    text_add_bytes(&key, account, strlen(account) + 1);
    text_add_bytes(&key, user, strlen(user) + 1);
    Standing *standing;
    HASH_FIND(hh, table->standings, key.data, key.length, standing);
    if (!standing) {
        standing = allocate(sizeof *standing + key.length);
        standing->account = memcpy(standing->key, key.data, key.length);
        standing->user = standing->key + strlen(account) + 1;
        standing->shares = 1;
        HASH_ADD_KEYPTR(hh, table->standings, standing->key, key.length, standing);
    }
    return standing;
}

static void link_up(Standings *table, Standing *standing, const SiteAccount *account)
{
    for (; account && !standing->parent; account = account->parent) {
        standing = standing->parent = ensure(table, account->settings->name, "");
        standing->shares = MAX(account->settings->shares, 1);
    }
}

Standing *standing_of(Standings *table, const Site *site, const char *user, const char *account)
{
    const SiteAccount *charged = site_account(site, user, account);
    Standing *standing = ensure(table, charged->settings->name, or_else(user, "?"));
    link_up(table, standing, charged);
    return standing;
}

void standing_count(const Standings *table, Standing *user, int change)
{
    for (Standing *standing = user; standing; standing = standing->parent) {
        standing->busy += (size_t)change;
        if (!standing->busy)
            standing->busy_use = (Use){0}; /* rather than what rounding has left */
        if (standing->busy != (change > 0) || !standing->parent)
            return;
        standing->parent->busy_shares += (uint64_t)((int64_t)change * standing->shares);
        add_times(&standing->parent->busy_use, standing->use, change, table->half_life_s);
    }
}

void standing_add(const Standings *table, Standing *user, Use use)
{
    for (Standing *standing = user; standing; standing = standing->parent) {
        use_add(&standing->use, use, table->half_life_s);
        if (standing->busy && standing->parent)
            use_add(&standing->parent->busy_use, use, table->half_life_s);
    }
}

static double worth(const Standings *table, Use use, Millis now)
{
    use_advance(&use, now, table->half_life_s);
    return MAX(use.gpu_s + FORESIGHT_S * use.gpus + CPU_WEIGHT * (use.cpu_s + FORESIGHT_S * use.cpus), 0);
}

double standing_factor(const Standings *table, const Standing *standing, Millis now)
{
    double topmost = 1, below = 1; /* of the levels at which it has rivals */
    for (; standing->parent; standing = standing->parent) {
        const Standing *parent = standing->parent;
        if (parent->busy == (standing->busy > 0))
            continue;
        double own = worth(table, standing->use, now),
               all = worth(table, parent->busy_use, now) + (standing->busy ? 0 : own);
        double shares = (double)parent->busy_shares + (standing->busy ? 0 : standing->shares);
        below *= 1 + MEMBER_WEIGHT * (topmost - 1);
        topmost = all > CPU_WEIGHT ? MIN(own / all, 1) * shares / standing->shares : 1;
    }
    return exp2(-topmost * below);
}

void standings_reconfigure(Standings *table, const Site *site)
{
    table->half_life_s = site->config->half_life_s ?: DEFAULT_HALF_LIFE_S;
    for (Standing *standing = table->standings; standing; standing = standing->hh.next) {
        standing->parent = NULL;
        standing->busy_use = (Use){0};
        standing->busy_shares = 0;
        standing->use = *standing->user ? standing->use : (Use){0};
        standing->busy = *standing->user ? standing->busy : 0;
    }
    for (Standing *user = table->standings; user; user = user->hh.next) {
        if (!*user->user)
            continue;
        Use use = user->use;
        size_t jobs = user->busy;
        user->use = (Use){0};
        user->busy = 0;
        link_up(table, user, site_account(site, user->user, user->account));
        standing_add(table, user, use);
        if (jobs)
            standing_count(table, user, 1);
        user->busy = jobs;
    }
}

void standings_destroy(Standings *table)
{
    HASH_FREE_ALL(table->standings, free);
}
