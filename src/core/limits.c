#include "core/limits.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/tables.h"
#include "core/gates.h"
#include "core/workload.h"

#define EVERYONE UINT64_MAX

enum {
    OF_QUEUE,
    OF_QOS,
    OF_ACCOUNT,
    OF_CLUSTER,
    OF_ARRAY,
    OF_LICENCE
};

static const struct {
    const char *noun;
    WaitReason all_jobs, all_gpus;
} kinds[] = {
    [OF_QUEUE] = {"queue ", WAIT_REASON__QUEUE_FULL, WAIT_REASON__QUEUE_GPU_LIMIT},
    [OF_QOS] = {"QOS ", WAIT_REASON__QUEUE_FULL, WAIT_REASON__QUEUE_GPU_LIMIT},
    [OF_ACCOUNT] = {"account ", WAIT_REASON__ACCOUNT_LIMIT, WAIT_REASON__ACCOUNT_GPU_LIMIT},
    [OF_CLUSTER] = {"the cluster"},
    [OF_ARRAY] = {"its array", WAIT_REASON__THROTTLE},
    [OF_LICENCE] = {"the licence ", 0, WAIT_REASON__LICENCES},
};

/* One limit on a job. */
typedef struct {
    uint32_t kind;
    const char *name;
    uint64_t owner;
    uint32_t most_jobs, most_whole; /* 0 for no limit, except on a licence */
    uint64_t amount;
} Allowance;

typedef struct {
    Arena *arena;
    Allowance *items;
    size_t count;
} Allowances;

static void add(Allowances *list, Allowance allowance)
{
    if (allowance.most_jobs || (allowance.most_whole && allowance.amount) || allowance.kind >= OF_ARRAY)
        APPEND(list->arena, list->items, list->count, allowance);
}

#define ADD_BOTH(kind, settings)                                                                             \
    do {                                                                                                     \
        add(&list, (Allowance){kind, (settings)->name, uid, (settings)->max_running_per_user,                \
                               (settings)->max_gpus_per_user, gpus});                                        \
        add(&list, (Allowance){kind, (settings)->name, EVERYONE, (settings)->max_running,                    \
                               (settings)->max_gpus, gpus});                                                 \
    } while (0)

static Allowances allowances_of(Arena *arena, const Site *site, const Job *job, Terms terms, uint64_t gpus)
{
    Allowances list = {arena};
    const Request *request = job->request;
    uint32_t uid = job->owner->uid;
    if (terms.queue)
        ADD_BOTH(OF_QUEUE, terms.queue->settings);
    ADD_BOTH(OF_QOS, terms.qos->settings);
    for (const SiteAccount *account = site_account(site, job->owner->user, request->account); account;
         account = account->parent)
        ADD_BOTH(OF_ACCOUNT, account->settings);
    const UserSettings *own = site_user(site, job->owner->user) ?: &(UserSettings){0};
    add(&list, (Allowance){OF_CLUSTER, "", uid, own->max_running ?: site->config->max_running_per_user,
                           own->max_gpus ?: site->config->max_gpus_per_user, gpus});
    if (job->array)
        add(&list, (Allowance){OF_ARRAY, "", job->array->id, request->throttle});
    for (size_t i = 0; i < request->n_licences; i++) {
        const Licence *licence = request->licences[i];
        add(&list, (Allowance){OF_LICENCE, licence->name, EVERYONE, 0, site_licences(site, licence->name),
                               (uint64_t)licence->count * WHOLE});
    }
    return list;
}

static CounterKey key_of(const Allowance *allowance)
{
    CounterKey key = {allowance->owner, allowance->kind};
    memcpy(key.name, allowance->name, strnlen(allowance->name, MAX_NAME_LENGTH));
    return key;
}

static Counter *find(const Limits *limits, const Allowance *allowance)
{
    CounterKey key = key_of(allowance);
    Counter *counter;
    HASH_FIND(hh, limits->counters, &key, sizeof key, counter);
    return counter;
}

static Counter *ensure(Limits *limits, const Allowance *allowance)
{
    Counter *counter = find(limits, allowance);
    if (!counter) {
        counter = allocate(sizeof *counter);
        counter->key = key_of(allowance);
        HASH_ADD(hh, limits->counters, key, sizeof counter->key, counter);
    }
    return counter;
}

static void drop_if_unused(Limits *limits, Counter *counter)
{
    if (counter->jobs || counter->promised_jobs || counter->saver || counter->stopped)
        return;
    assert(limits->counters);
    HASH_DELETE(hh, limits->counters, counter);
    free(counter);
}

static void ease(Workload *workload, Counter *counter)
{
    while (counter->stopped)
        line_stop(workload, counter->stopped, NULL);
    workload->limits.have_eased = true;
    drop_if_unused(&workload->limits, counter);
}

void limits_count(Workload *workload, const Job *job, int change)
{
    SCRATCH(scratch);
    const Site *site = workload->cluster.site;
    Allowances list = allowances_of(&scratch, site, job, terms_of(site, job->request, job->request->queue),
                                    job_held_gpu_thousandths(job));
    for (size_t i = 0; i < list.count; i++) {
        Counter *counter = ensure(&workload->limits, &list.items[i]);
        counter->jobs += (uint64_t)change;
        counter->amount += (uint64_t)change * list.items[i].amount;
        if (change < 0)
            ease(workload, counter);
    }
}

void limits_count_promise(Workload *workload, const Job *job, Terms terms)
{
    SCRATCH(scratch);
    Allowances list =
        allowances_of(&scratch, workload->cluster.site, job, terms, job->expected_gpu_thousandths);
    for (size_t i = 0; i < list.count; i++) {
        Counter *counter = ensure(&workload->limits, &list.items[i]);
        if (!counter->promised_jobs++)
            LL_PREPEND2(workload->limits.promised, counter, next_promised);
        counter->promised_amount += list.items[i].amount;
    }
}

void limits_forget_promises(Limits *limits)
{
    for (Counter *counter; (counter = limits->promised);) {
        limits->promised = counter->next_promised;
        counter->promised_jobs = counter->promised_amount = 0;
        drop_if_unused(limits, counter);
    }
}

uint32_t limits_licences_used(const Workload *workload, const char *name)
{
    const Counter *counter = find(&workload->limits, &(Allowance){OF_LICENCE, name, EVERYONE});
    return counter ? (uint32_t)(counter->amount / WHOLE) : 0;
}

static bool is_personal(const Allowance *allowance)
{
    return allowance->owner != EVERYONE && allowance->kind != OF_ARRAY;
}

static WaitReason blame_jobs(const Allowance *allowance, Error *why)
{
    uint32_t most = allowance->most_jobs;
    const char *noun = kinds[allowance->kind].noun;
    if (is_personal(allowance))
        return BECAUSE(USER_LIMIT, "%s%s runs at most %u of one user's jobs at a time", noun, allowance->name,
                       most);
    if (why)
        error_set(why, REFUSAL__ACCEPTED, "%s%s runs at most %u %s%s at a time", noun, allowance->name, most,
                  allowance->kind == OF_ARRAY ? "task" : "job", plural(most));
    return kinds[allowance->kind].all_jobs;
}

static WaitReason blame_amount(const Allowance *allowance, const Counter *counter, bool is_saved, Error *why)
{
    SCRATCH(scratch);
    uint32_t most = allowance->most_whole;
    const char *noun = kinds[allowance->kind].noun;
    if (why) {
        const char *rule =
            allowance->kind == OF_LICENCE
                ? format(&scratch, "it needs %" PRIu64 " of the licence %s; the cluster has %u",
                         allowance->amount / WHOLE, allowance->name, most)
                : format(&scratch, "%s%s gives %s at most %u GPU%s at a time", noun, allowance->name,
                         is_personal(allowance) ? "one user" : "its jobs", most, plural(most));
        error_set(why, REFUSAL__ACCEPTED, "%s, of which running jobs hold %s%s", rule,
                  format_thousandths(&scratch, counter->amount),
                  is_saved ? format(&scratch, " and job %" PRIu64 " waits for %s", counter->saver->record->id,
                                    format_thousandths(&scratch, counter->saved))
                           : "");
    }
    return is_personal(allowance) ? WAIT_REASON__USER_GPU_LIMIT : kinds[allowance->kind].all_gpus;
}

static Obstacle meet(const Limits *limits, const Allowance *allowance, Applicant applicant, Error *why)
{
    static const Counter unused = {0};
    Obstacle obstacle = {.is_common = allowance->owner == EVERYONE && allowance->kind != OF_ACCOUNT,
                         .counter = find(limits, allowance)};
    const Counter *counter = obstacle.counter ?: &unused;
    uint64_t jobs = counter->jobs + applicant.after_promises * counter->promised_jobs,
             amount =
                 counter->amount + applicant.after_promises * counter->promised_amount + allowance->amount,
             most = allowance->most_whole || allowance->kind == OF_LICENCE
                        ? (uint64_t)allowance->most_whole * WHOLE
                        : UINT64_MAX;
    bool is_saved = counter->saver && counter->saver->record->id != applicant.job->id &&
                    rank_precedes(counter->saver_rank, applicant.rank);
    if (allowance->most_jobs && jobs >= allowance->most_jobs) {
        obstacle.reason = blame_jobs(allowance, why);
    } else if (allowance->amount && amount + is_saved * counter->saved > most) {
        obstacle.reason = blame_amount(allowance, counter, is_saved, why);
        obstacle.to_save = is_saved || allowance->amount > most ? 0 : allowance->amount;
    }
    return obstacle;
}

static WaitReason closed_to(Applicant applicant, Millis now, Error *why)
{
    const Reservation *reservation = applicant.terms.reservation;
    const char *name = applicant.job->request->reservation;
    if (!applicant.terms.queue)
        return BECAUSE(IMPOSSIBLE, "one of its queues is gone");
    if (applicant.terms.queue->settings->stopped)
        return BECAUSE(QUEUE_STOPPED, "queue %s has been stopped", applicant.terms.queue->settings->name);
    if (*name && (!reservation || reservation->end <= now))
        return BECAUSE(IMPOSSIBLE, "reservation %s is over", name);
    if (reservation && reservation->start > now)
        return BECAUSE(RESERVATION_TO_COME, "reservation %s has yet to begin", name);
    return WAIT_REASON__NOT_WAITING;
}

Obstacle limits_obstacle(const Workload *workload, Applicant applicant, Millis now, Error *why)
{
    SCRATCH(scratch);
    Obstacle obstacle = {closed_to(applicant, now, why), .is_common = true};
    Allowances list = allowances_of(&scratch, workload->cluster.site, applicant.job, applicant.terms,
                                    applicant.job->expected_gpu_thousandths);
    for (size_t i = 0; !obstacle.reason && i < list.count; i++)
        obstacle = meet(&workload->limits, &list.items[i], applicant, why);
    return obstacle;
}

bool limits_admit(const Site *site, const Job *job, Terms terms, uint64_t gpu_thousandths, Error *error)
{
    SCRATCH(scratch);
    Allowances list = allowances_of(&scratch, site, job, terms, gpu_thousandths);
    for (size_t i = 0; i < list.count; i++) {
        const Allowance *allowance = &list.items[i];
        if (allowance->kind < OF_ARRAY && allowance->most_whole &&
            allowance->amount > (uint64_t)allowance->most_whole * WHOLE)
            return refuse(error, REFUSAL__OVER_LIMIT, "asks for %s GPUs; %s%s allows at most %u",
                          format_thousandths(&scratch, allowance->amount), kinds[allowance->kind].noun,
                          allowance->name, allowance->most_whole);
    }
    return true;
}

void limits_save(LiveJob *job, Rank rank, Obstacle obstacle)
{
    Counter *counter = obstacle.counter;
    if (job->saving && job->saving != counter)
        return;
    if (counter->saver)
        counter->saver->saving = NULL;
    counter->saver = job;
    counter->saver_rank = rank;
    counter->saved = obstacle.to_save;
    job->saving = counter;
}

void limits_forget(Workload *workload, LiveJob *job)
{
    Counter *counter = job->saving;
    if (!counter)
        return;
    job->saving = NULL;
    counter->saver = NULL;
    ease(workload, counter);
}

size_t limits_forget_all(Workload *workload)
{
    size_t woken = 0;
    Counter *counter, *next;
    HASH_ITER (hh, workload->limits.counters, counter, next) {
        for (const Line *line = counter->saver ? counter->stopped : NULL; line; line = line->next)
            woken++;
        if (counter->saver)
            limits_forget(workload, counter->saver);
    }
    return woken;
}

void limits_destroy(Limits *limits)
{
    HASH_FREE_ALL(limits->counters, free);
}
