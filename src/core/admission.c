#include "core/admission.h"

#include <signal.h>

#include "base/config.h"
#include "base/hostlist.h"
#include "base/indexes.h"
#include "base/typed.h"
#include "core/gates.h"
#include "core/placement.h"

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

static bool apply_defaults(Arena *arena, const Site *site, const QueueSettings *queue, Request *request,
                           Error *error)
{
    request->queue = copy_text(arena, queue->name);
    request->time_limit_s = request->time_limit_s ?: queue->default_time_s ?: queue->max_time_s;
    bool may_be_cut = request->min_time_s && request->min_time_s <= queue->max_time_s &&
                      request->time_limit_s > queue->max_time_s;
    if (request->time_limit_s == LONGEST_ALLOWED || may_be_cut)
        request->time_limit_s = queue->max_time_s;
    if (queue->max_time_s && request->time_limit_s > queue->max_time_s)
        return refuse(error, REFUSAL__OVER_TIME_LIMIT, "asks for %s; queue %s allows at most %s",
                      format_duration(arena, request->time_limit_s), queue->name,
                      format_duration(arena, queue->max_time_s));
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
    for (size_t n = 0; n < cluster->node_count; n++) {
        const Hardware *hardware = &cluster->nodes[n]->hardware;
        BITSET_FOREACH (i, &hardware->total.items) {
            const Item *item = hardware->inventory->items[i];
            if (item_matches(item, need->map, need->type))
                return;
            map_known |= equal(item->map, need->map);
            if (equal(item->map, need->map) && *item->type && !strings_contain(types, item->type))
                strings_add(arena, &types, item->type);
        }
    }
    if (map_known)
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

bool admit_size(const QueueSettings *queue, JobSize size, Error *error)
{
    const struct {
        const char *what;
        uint64_t asked, limit;
    } limits[] = {
        {"nodes", size.nodes, queue->max_job_nodes},
        {"CPUs", size.cpus, queue->max_job_cpus},
        {"GPUs", size.gpus, queue->max_job_gpus},
        {"GPUs", size.gpus, queue->max_gpus_per_user},
        {"MiB of memory", size.memory_mib, queue->max_job_memory_mib},
    };
    for (size_t i = 0; i < LENGTH(limits); i++)
        if (limits[i].limit && limits[i].asked > limits[i].limit)
            return refuse(error, REFUSAL__OVER_LIMIT,
                          "asks for %" PRIu64 " %s; queue %s allows at most %" PRIu64, limits[i].asked,
                          limits[i].what, queue->name, limits[i].limit);
    return true;
}

static bool admit_to_queue(Arena *arena, const Cluster *cluster, Job *job, Strings *warnings, Error *error)
{
    Request *request = job->request;
    const Queue *queue = find_queue(arena, cluster->site, request->queue, error);
    if (queue && queue->settings->closed)
        return refuse(error, REFUSAL__QUEUE_CLOSED, "queue %s is closed to new jobs", queue->settings->name);
    Demand demand;
    if (!queue || !apply_defaults(arena, cluster->site, queue->settings, request, error) ||
        !demand_from_parts(arena, request->parts, request->n_parts, job->owner->uid, &demand, error))
        return false;

    const char *unknown = NULL;
    for (const Demand *part = &demand; part && !unknown; part = part->next)
        unknown = unknown_feature(arena, cluster, &part->constraint);
    Placement placement;
    if (!place(arena, cluster, queue, &demand, VIEW_IDLE, &placement, error)) {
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
    job->expected_memory_mib = size.memory_mib;
    /* A script that only says "4 GPUs" could not use them if they came on more nodes than need be. */
    Part *part = request->parts[0];
    if (demand.job_need && !demand.next && !part->tasks && !part->max_nodes && !part->scatter)
        part->min_nodes = part->max_nodes = size.nodes;
    return admit_size(queue->settings, size, error);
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
    if (*request->reservation)
        return refuse(error, REFUSAL__NO_SUCH_RESERVATION, "there is no reservation \"%s\"",
                      request->reservation);
    return check_mail_addresses(request->mail_address, error);
}

bool admit(Arena *arena, const Cluster *cluster, Job *job, Millis now, Strings *warnings, Error *error)
{
    Request *request = job->request;
    if (!admit_terms(request, error) || !check_licences(cluster->site, request, error))
        return false;
    request->account =
        (char *)or_else(request->account, site_default_account(cluster->site, job->owner->user));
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
