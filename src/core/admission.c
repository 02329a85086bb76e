#include "core/admission.h"

#include <signal.h>

#include "base/config.h"
#include "base/hostlist.h"
#include "base/indexes.h"
#include "base/typed.h"
#include "core/gates.h"
#include "core/placement.h"

/* A waiting job's host lists stay expanded, so they must not be much longer than the cluster. */
#define MAX_UNKNOWN_NODES 4096

static const Queue *find_queue(Arena *arena, const Site *site, const char *name, Error *error)
{
    const Queue *queue = *name ? site_queue(site, name) : site->default_queue;
    if (queue)
        return queue;
    Strings names = {0};
    for (size_t i = 0; i < site->queue_count; i++)
        strings_add(arena, &names, site->queues[i].settings->name);
    error_set(error, REFUSAL__NO_SUCH_QUEUE, "there is no queue \"%s\"; the queues are %s", name,
              strings_join(arena, names, ", "));
    return NULL;
}

static void resolve_aliases(Arena *arena, const Config *config, Part *part)
{
    for (size_t i = 0; i < part->n_amounts; i++) {
        Amount *amount = part->amounts[i];
        const ResourceSettings *alias = config_resource(config, amount->resource);
        if (!alias || alias->meaning != MEANING__MEANS_GPU || equal(alias->name, RESOURCE_GPU))
            continue;
        amount->asked_as = amount->resource;
        amount->resource = RESOURCE_GPU;
        amount->type = copy_text(arena, or_else(amount->type, alias->gpu_type));
    }
}

static void complete_part(Arena *arena, const Config *config, const QueueSettings *queue, Part *part)
{
    resolve_aliases(arena, config, part);
    part->whole_nodes |= queue->exclusive;
    part->exclusive_compute |= queue->exclusive_compute;
    if (queue->default_gpus && !part_amount(part, RESOURCE_GPU))
        part_add_amount(arena, part, RESOURCE_GPU, SCOPE__PER_NODE, (uint64_t)queue->default_gpus * WHOLE);
    Amount *memory = part_amount(part, RESOURCE_MEMORY);
    if (config->default_memory_per_cpu_mib && memory) /* the site limits every job */
        memory->advisory = false;
    else if (config->default_memory_per_cpu_mib && !part->whole_nodes)
        part_add_amount(arena, part, RESOURCE_MEMORY, SCOPE__PER_CPU, config->default_memory_per_cpu_mib);
}

static uint32_t longest_limit(Terms terms)
{
    uint32_t longest =
        MIN(terms.queue->settings->max_time_s ?: UINT32_MAX, terms.qos->settings->max_time_s ?: UINT32_MAX);
    return longest == UINT32_MAX ? 0 : longest;
}

static bool apply_defaults(Arena *arena, const Site *site, Terms terms, Request *request, Error *error)
{
    const QueueSettings *queue = terms.queue->settings;
    uint32_t longest = longest_limit(terms);
    request->queue = copy_text(arena, queue->name);
    request->time_limit_s = request->time_limit_s ?: MIN(queue->default_time_s, longest ?: UINT32_MAX) ?: longest;
    bool may_be_cut =
        request->min_time_s && request->min_time_s <= longest && request->time_limit_s > longest;
    if (request->time_limit_s == LONGEST_ALLOWED || may_be_cut)
        request->time_limit_s = longest;
    bool by_queue = longest == queue->max_time_s;
    if (longest && request->time_limit_s > longest)
        return refuse(error, REFUSAL__OVER_TIME_LIMIT, "asks for %s; %s %s allows at most %s",
                      format_duration(arena, request->time_limit_s), by_queue ? "queue" : "QOS",
                      by_queue ? queue->name : terms.qos->settings->name, format_duration(arena, longest));
    for (size_t i = 0; i < request->n_parts; i++)
        complete_part(arena, site->config, queue, request->parts[i]);
    return true;
}

/* The first feature of the constraint that no node has, as a sentence; or NULL. */
static const char *unknown_feature(Arena *arena, const Cluster *cluster, const Constraint *constraint)
{
    for (size_t i = 0; i < constraint->names.count; i++) {
        Guess guess = {.typed = constraint->names.items[i]};
        bool known = false;
        for (size_t n = 0; !known && n < cluster->node_count; n++) {
            Strings features = cluster->nodes[n]->hardware.features;
            known = strings_contain(features, guess.typed);
            for (size_t f = 0; f < features.count; f++)
                guess_consider(&guess, features.items[f]);
        }
        if (!known)
            return format(arena, "no node has the feature \"%s\"%s", guess.typed,
                          guess_hint(arena, &guess, ""));
    }
    return NULL;
}

/* Replaces a refusal's numbers with the likelier cause, if a name matches nothing in the cluster. */
static void blame_unknown_items(Arena *arena, const Cluster *cluster, const ItemNeed *need, Error *error)
{
    Strings types = {0};
    bool map_known = false;
    int64_t largest = -1; /* the memory of those of its type */
    for (size_t n = 0; n < cluster->node_count; n++) {
        const Hardware *hardware = &cluster->nodes[n]->hardware;
        BITSET_FOREACH (i, &hardware->total.items) {
            const Item *item = hardware->inventory->items[i];
            if (need_share(need, item))
                return;
            if (item_matches(item, need->map, need->type))
                largest = MAX(largest, (int64_t)item->memory_mib);
            map_known |= equal(item->map, need->map);
            if (equal(item->map, need->map) && *item->type && !strings_contain(types, item->type))
                strings_add(arena, &types, item->type);
        }
    }
    if (largest >= 0 && need->item_memory_mib > (uint64_t)largest)
        error_set(error, REFUSAL__NEVER_FITS, "asks for %s of a GPU's memory; %s",
                  format_size(arena, need->item_memory_mib),
                  largest ? format(arena, "the largest has %s", format_size(arena, (uint64_t)largest))
                          : "that of the GPUs here is not known, unless a gpu line gives it as memory=");
    else if (largest >= 0)
        error_set(error, REFUSAL__NEVER_FITS, "asks for %s",
                  need->shards ? "more shards than one GPU has"
                               : "a part of a GPU, but those here are cut up already");
    else if (map_known)
        error_set(error, REFUSAL__NEVER_FITS, "no %s is of type \"%s\"; the types are: %s", need->map,
                  need->type, or_else(strings_join(arena, types, ", "), "none"));
    else if (!equal(need->map, RESOURCE_GPU))
        error_set(error, REFUSAL__NO_SUCH_RESOURCE, "no node has a resource called \"%s\"; GPUs are \"gpu\"",
                  need->map);
}

static void warn_of_unknown_exclusions(Arena *arena, const Cluster *cluster, const Demand *demand,
                                       Strings *warnings)
{
    Strings unknown = {0};
    for (size_t i = 0; i < demand->excluded_nodes.count; i++)
        if (!cluster_node(cluster, demand->excluded_nodes.items[i]))
            strings_add(arena, &unknown, demand->excluded_nodes.items[i]);
    if (unknown.count)
        strings_add(arena, warnings,
                    format(arena, "there is no node %.200s to exclude", hostlist_format(arena, unknown)));
}

static bool check_node_names(const Cluster *cluster, const Demand *demand, Error *error)
{
    size_t unknown = 0;
    for (; demand; demand = demand->next) {
        const Strings lists[] = {demand->excluded_nodes, demand->among_nodes};
        for (size_t list = 0; list < LENGTH(lists); list++)
            for (size_t i = 0; i < lists[list].count; i++)
                unknown += !cluster_node(cluster, lists[list].items[i]);
    }
    return unknown <= MAX_UNKNOWN_NODES ||
           refuse(error, REFUSAL__NO_SUCH_NODE,
                  "it names %zu nodes that the cluster does not have; the limit is %d", unknown,
                  MAX_UNKNOWN_NODES);
}

bool admit_size(const QueueSettings *queue, JobSize size, Error *error)
{
    const struct {
        const char *what;
        uint64_t asked, limit;
    } limits[] = {
        {"nodes", size.nodes, queue->max_job_nodes},
        {"CPUs", size.cpus, queue->max_job_cpus},
        {"GPUs", size.gpus, queue->max_job_gpus},

        {"MiB of memory", size.memory_mib, queue->max_job_memory_mib},
    };
    for (size_t i = 0; i < LENGTH(limits); i++)
        if (limits[i].limit && limits[i].asked > limits[i].limit)
            return refuse(error, REFUSAL__OVER_LIMIT,
                          "asks for %" PRIu64 " %s; queue %s allows at most %" PRIu64, limits[i].asked,
                          limits[i].what, queue->name, limits[i].limit);
    return true;
}

/* Where no users or accounts are named, it is open to all. */
static bool check_access(const Site *site, const Job *job, const char *kind, const char *name, Strings users,
                         Strings accounts, Error *error)
{
    bool is_in =
        (!users.count && !accounts.count) || !job->owner->uid || strings_contain(users, job->owner->user);
    for (const SiteAccount *account = site_account(site, job->owner->user, job->request->account); account;
         account = account->parent)
        is_in |= strings_contain(accounts, account->settings->name);
    return is_in || refuse(error, REFUSAL__DENIED, "%s %s is only for some users%s, and %s is not among them",
                           kind, name, accounts.count ? " and accounts" : "", job->owner->user);
}

#define CHECK_ACCESS(kind, settings)                                                                         \
    check_access(site, job, kind, (settings)->name, STRINGS_OF(settings, users),                             \
                 STRINGS_OF(settings, accounts), error)

static bool check_reservation(const Site *site, const Job *job, const Reservation *reservation, Millis now,
                              Error *error)
{
    const char *name = job->request->reservation;
    if (!reservation || reservation->end <= now)
        return !*name ||
               refuse(error, REFUSAL__NO_SUCH_RESERVATION,
                      reservation ? "reservation %s is over" : "there is no reservation \"%s\"", name);
    if (job->owner->uid && !reservation->settings->n_users && !reservation->settings->n_accounts)
        return refuse(error, REFUSAL__DENIED, "reservation %s is for nobody's jobs", name);
    return CHECK_ACCESS("reservation", reservation->settings);
}

static bool check_rights(const Site *site, const Job *job, Terms terms, Error *error)
{
    const AccountSettings *account = site_account(site, job->owner->user, job->request->account)->settings;
    bool is_own = equal(account->name, or_else(site_default_account(site, job->owner->user), ROOT_ACCOUNT));
    return (is_own || check_access(site, job, "account", account->name, STRINGS_OF(account, users),
                                   (Strings){0}, error)) &&
           CHECK_ACCESS("queue", terms.queue->settings) && CHECK_ACCESS("QOS", terms.qos->settings);
}

static bool admit_to_queue(Arena *arena, const Cluster *cluster, Job *job, Strings *warnings, Error *error)
{
    Request *request = job->request;
    const Queue *queue = find_queue(arena, cluster->site, request->queue, error);
    if (queue && queue->settings->closed)
        return refuse(error, REFUSAL__QUEUE_CLOSED, "queue %s is closed to new jobs", queue->settings->name);
    Demand demand;
    Terms terms = terms_of(cluster->site, request, queue ? queue->settings->name : "");
    if (!queue || !check_rights(cluster->site, job, terms, error) ||
        !apply_defaults(arena, cluster->site, terms, request, error) ||
        !demand_from_parts(arena, request->parts, request->n_parts, job->owner->uid, &demand, error) ||
        !check_node_names(cluster, &demand, error))
        return false;

    const char *unknown = NULL;
    for (const Demand *part = &demand; part && !unknown; part = part->next)
        unknown = unknown_feature(arena, cluster, &part->constraint);
    Placement placement;
    if (!place(arena, cluster, queue, &demand, &(View){VIEW_IDLE, .within = terms.reservation}, &placement,
               error)) {
        for (const Demand *part = &demand; part; part = part->next)
            for (size_t i = 0; i < part->need_count; i++)
                blame_unknown_items(arena, cluster, &part->needs[i], error);
        return unknown && refuse(error, REFUSAL__NO_SUCH_FEATURE, "%s", unknown);
    }
    unknown = unknown ?: unknown_feature(arena, cluster, &demand.preference);
    if (unknown)
        strings_add(arena, warnings, unknown);
    warn_of_unknown_exclusions(arena, cluster, &demand, warnings);
    JobSize size = placement_size(placement);
    job->expected_nodes = size.nodes;
    job->expected_cpus = size.cpus;
    job->expected_gpus = size.gpus;
    job->expected_gpu_thousandths = size.gpu_thousandths;
    job->expected_memory_mib = size.memory_mib;
    /* A script that only says "4 GPUs" could not use them if they came on more nodes than need be. */
    Part *part = request->parts[0];
    if (demand.job_need && !demand.next && !part->tasks && !part->max_nodes && !part->scatter)
        part->min_nodes = part->max_nodes = size.nodes;
    return admit_size(queue->settings, size, error) &&
           limits_admit(cluster->site, job, terms, size.gpu_thousandths, error);
}

/* A job that wants all the time there is must not be cut short by starting in a stricter queue. */
static Strings most_generous(Arena *arena, const Site *site, Strings names)
{
    Strings chosen = {0};
    uint32_t longest = 0;
    for (size_t i = 0; i < names.count; i++) {
        const Queue *queue = site_queue(site, names.items[i]);
        if (!queue)
            return names;
        uint32_t limit = queue->settings->max_time_s ?: LONGEST_ALLOWED;
        chosen.count = limit > longest ? 0 : chosen.count;
        longest = MAX(longest, limit);
        if (limit == longest)
            strings_add(arena, &chosen, names.items[i]);
    }
    return chosen;
}

/* It is admitted if any of its queues can take it. The first that can is shown until it starts. */
static bool admit_to_queues(Arena *arena, const Cluster *cluster, Job *job, Strings names, Strings *warnings,
                            Error *error)
{
    Request asked = *job->request, *request = job->request;
    Strings tried = {0};
    for (size_t i = 0; i < names.count; i++) {
        if (!find_queue(arena, cluster->site, names.items[i], error))
            return false;
        if (strings_contain(tried, names.items[i]))
            continue;
        strings_add(arena, &tried, names.items[i]);
        Job trial = *job;
        trial.request = arena_copy(arena, &asked, sizeof asked);
        trial.request->queue = names.items[i];
        trial.request->parts = arena_allocate(arena, asked.n_parts * sizeof(Part *));
        for (size_t part = 0; part < asked.n_parts; part++)
            trial.request->parts[part] = message_copy(arena, &asked.parts[part]->base);
        if (!admit_to_queue(arena, cluster, &trial, request->n_choices ? &(Strings){0} : warnings, error)) {
            strings_add(arena, warnings,
                        format(arena, "it cannot run in queue %s: %s", names.items[i], error->message));
            continue;
        }
        if (!request->n_choices) {
            *request = *trial.request;
            job_take_expected_size(job, &trial);
        }
        QueueChoice *choice = NEW(arena, queue_choice);
        choice->queue = trial.request->queue;
        choice->time_limit_s = trial.request->time_limit_s;
        choice->parts = trial.request->parts;
        choice->n_parts = asked.n_parts;
        ADD(arena, request, choices, choice);
    }
    return request->n_choices > 0;
}

static bool check_licences(const Site *site, const Request *request, Error *error)
{
    if (request->n_licences > MAX_LICENCES)
        return refuse(error, REFUSAL__NO_SUCH_LICENCE, "asks for more than %d kinds of licence",
                      MAX_LICENCES);
    for (size_t i = 0; i < request->n_licences; i++) {
        const Licence *licence = request->licences[i];
        uint32_t total = site_licences(site, licence->name);
        if (!total || licence->count > total)
            return refuse(error, REFUSAL__NO_SUCH_LICENCE,
                          "asks for %u of the licence \"%s\"; the cluster has %u", licence->count,
                          licence->name, total);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (equal(request->licences[earlier]->name, licence->name))
                return refuse(error, REFUSAL__NO_SUCH_LICENCE, "names the licence %s twice", licence->name);
    }
    return true;
}

static bool check_deadline(Arena *arena, const Request *request, Millis now, Error *error)
{
    Millis earliest = MAX(request->begin_time, now);
    return latest_start(request) >= earliest ||
           refuse(error, REFUSAL__OVER_TIME_LIMIT, "its deadline leaves it %s, and it asks for %s",
                  format_duration(arena, (uint64_t)MAX(request->deadline - earliest, 0) / 1000),
                  format_duration(arena, request->min_time_s ?: request->time_limit_s ?: 1));
}

bool admit_terms(const Request *request, Error *error)
{
    const Notice *notice = request->program->notice;
    if (!request->n_parts || request->n_parts > MAX_PARTS)
        return fail(error, "the request has %zu unlike parts; it can have from 1 to %d", request->n_parts,
                    MAX_PARTS);
    if (request->array &&
        (!indexes_are_valid(request->array) || request->program->lifetime != LIFETIME__SCRIPT))
        return fail(error, "it cannot be an array with those tasks");
    if (request->begin_time < 0 || request->deadline < 0 || (notice && notice->signal >= NSIG) ||
        request->program->stop_signal >= NSIG)
        return fail(error, "the request has a time or a signal that cannot be");
    return check_mail_addresses(request->mail_address, error);
}

bool admit(Arena *arena, const Cluster *cluster, Job *job, Millis now, Strings *warnings, Error *error)
{
    Request *request = job->request;
    if (!admit_terms(request, error) || !check_licences(cluster->site, request, error))
        return false;
    request->account =
        (char *)or_else(request->account, site_default_account(cluster->site, job->owner->user));
    if (!check_reservation(cluster->site, job, site_reservation(cluster->site, request->reservation), now,
                           error))
        return false;
    request->choices = NULL;
    request->n_choices = 0;
    Strings queues = split(arena, request->queue, ",");
    if (request->time_limit_s == LONGEST_ALLOWED)
        queues = most_generous(arena, cluster->site, queues);
    request->queue = queues.count ? queues.items[0] : "";
    return (queues.count > 1 ? admit_to_queues(arena, cluster, job, queues, warnings, error)
                             : admit_to_queue(arena, cluster, job, warnings, error)) &&
           check_deadline(arena, request, now, error);
}

bool admit_again(Arena *arena, const Cluster *cluster, Job *job, Strings changed, Millis now, Error *error)
{
    Request *request = job->request;
    if (!strings_contain(changed, "queue"))
        request->queue = job_queues(arena, job);
    bool limits_differ = false; /* then each is its queue's default */
    for (size_t i = 0; i < request->n_choices; i++)
        limits_differ |= request->choices[i]->time_limit_s != request->choices[0]->time_limit_s;
    if (limits_differ && !strings_contain(changed, "time_limit_s"))
        request->time_limit_s = 0;
    return admit(arena, cluster, job, now, &(Strings){0}, error);
}
