#include "dialects/gridengine/shape.h"

#include <fnmatch.h>
#include <signal.h>

#include "base/bounds.h"
#include "base/config.h"
#include "base/hostlist.h"
#include "base/request.h"
#include "dialects/common/terms.h"
#include "dialects/gridengine/terms.h"

/* Between the warning of a soft time limit and the end, if there is no hard one. */
#define NOTIFY_TIME_S 60

/* Those that choose nodes, queues and slots have no meaning in the table, since they are read here. */
static const Builtin builtins[] = {
    {"arch", "a", MEANING__MEANS_LABEL, "RESTRING"},
    {"exclusive", "excl", MEANING__MEANS_WHOLE_NODES},
    {"gpu", "gpu", MEANING__MEANS_GPU},
    {"gpu_type", "gpu_type", MEANING__MEANS_GPU_TYPE},
    {"h_core", NULL, MEANING__MEANS_LABEL, "MEMORY"},
    {"h_cpu", NULL, MEANING__MEANS_LABEL, "TIME"},
    {"h_data", NULL, MEANING__MEANS_MEMORY},
    {"h_fsize", NULL, MEANING__MEANS_LABEL, "MEMORY"},
    {"h_rss", NULL, MEANING__MEANS_MEMORY},
    {"h_rt", NULL, MEANING__MEANS_TIME},
    {"h_stack", NULL, MEANING__MEANS_LABEL, "MEMORY"},
    {"h_vmem", NULL, MEANING__MEANS_MEMORY},
    {"hostname", "h", MEANING__MEANS_LABEL, "HOST"},
    {"m_mem_free", "mfree", MEANING__MEANS_MEMORY},
    {"mem", NULL, MEANING__MEANS_MEMORY},
    {"mem_free", "mf", MEANING__MEANS_MEMORY},
    {"mem_total", "mt", MEANING__MEANS_LABEL, "MEMORY"},
    {"num_proc", "p", MEANING__MEANS_LABEL, "INT"},
    {"qname", "q", MEANING__MEANS_LABEL, "RESTRING"},
    {"s_cpu", NULL, MEANING__MEANS_LABEL, "TIME"},
    {"s_rss", NULL, MEANING__MEANS_MEMORY},
    {"s_rt", NULL, MEANING__MEANS_TIME},
    {"s_stack", NULL, MEANING__MEANS_LABEL, "MEMORY"},
    {"s_vmem", NULL, MEANING__MEANS_MEMORY},
    {"slots", "s", MEANING__MEANS_LABEL, "INT"},
    {"virtual_free", "vf", MEANING__MEANS_MEMORY},
};

const Notation ge_notation = {builtins, LENGTH(builtins), ge_parse_size, ge_parse_time};

typedef struct {
    Translation *translation;
    Arena *arena;
    PartDraft draft;
    uint32_t slots, hard_s, soft_s;
    bool limits_memory, names_hosts;
    Strings asked; /* the resources' full names */
    Strings hosts; /* that it may still use */
} Shaper;

PeSettings **ge_pes(Arena *arena, const Config *config, size_t *count)
{
    static const struct {
        char *name;
        SlotRule rule;
    } usual[] = {{"smp", SLOT_RULE__SLOTS_ON_ONE_NODE}, {"mpi", SLOT_RULE__SLOTS_FILL_NODES}};
    PeSettings **pes = NULL;
    *count = 0;
    for (size_t i = 0; config && i < config->n_pes; i++)
        APPEND(arena, pes, *count, config->pes[i]);
    for (size_t i = 0; i < LENGTH(usual); i++) {
        PeSettings *pe = NEW(arena, pe_settings);
        pe->name = usual[i].name;
        pe->rule = usual[i].rule;
        if (!config || !config_pe(config, pe->name))
            APPEND(arena, pes, *count, pe);
    }
    return pes;
}

Per ge_per(const ResourceSettings *resource)
{
    return resource->per
               ?: resource->meaning == MEANING__MEANS_GPU || resource->meaning == MEANING__MEANS_MAP
                  ? PER__PER_HOST
                  : PER__PER_SLOT;
}

bool ge_pattern_matches(const char *expression, const char *name)
{
    SCRATCH(scratch);
    bool negates_all = after_prefix(expression, "!(") && !strchr(expression + 2, '('), any = false;
    Strings alternatives = split(&scratch, expression + negates_all, "|");
    for (size_t a = 0; a < alternatives.count; a++) {
        Strings terms = split(&scratch, alternatives.items[a], "&()");
        bool all = true;
        for (size_t i = 0; i < terms.count; i++) {
            const char *pattern = terms.items[i] + (*terms.items[i] == '!'),
                       *domain = after_prefix(pattern, name);
            all &= (fnmatch(pattern, name, FNM_CASEFOLD) == 0 || (domain && *domain == '.')) ==
                   (pattern == terms.items[i]);
        }
        any |= all;
    }
    return any != negates_all;
}

static const PeSettings *find_pe(Shaper *shaper, const char *pattern, Error *error)
{
    size_t count;
    PeSettings **pes = ge_pes(shaper->arena, shaper->translation->config, &count);
    Strings names = {0};
    for (size_t i = 0; i < count; i++) {
        if (fnmatch(pattern, pes[i]->name, 0) == 0)
            return pes[i];
        strings_add(shaper->arena, &names, pes[i]->name);
    }
    if (shaper->translation->config)
        return fail_null(
            error, "job rejected: the requested parallel environment \"%s\" does not exist; there are %s",
            pattern, strings_join(shaper->arena, names, ", "));
    strings_add(shaper->arena, &shaper->translation->site_names, format(shaper->arena, "pe:%s", pattern));
    return pes[count - 1];
}

/* "smp 4", "mpi 4-16", "mpi -16" or "mpi 4-". */
static bool take_slots(Shaper *shaper, const char *asked, Error *error)
{
    Part *part = shaper->draft.part;
    char *range = copy_text(shaper->arena, asked), *name = strsep(&range, " ");
    uint32_t least, most;
    if (!range || !ge_parse_slots(range, &least, &most, error))
        return range ? false : fail(error, "-pe needs a name and a number of slots");
    const PeSettings *pe = find_pe(shaper, name, error);
    if (!pe)
        return false;
    shaper->slots = least;
    if (pe->rule == SLOT_RULE__SLOTS_FIXED) {
        part->tasks_per_node = MAX(pe->slots_per_node, 1);
        part->min_nodes = (uint32_t)divide_up(least, part->tasks_per_node);
        part->max_nodes = most / part->tasks_per_node;
        return part->min_nodes <= part->max_nodes ||
               refuse(error, REFUSAL__NEVER_FITS, "%s gives each host %u slots, so it cannot give %s",
                      pe->name, part->tasks_per_node, range);
    }
    part->tasks = least;
    part->max_tasks = most > least ? most : 0;
    part->min_nodes = part->max_nodes = pe->rule == SLOT_RULE__SLOTS_ON_ONE_NODE;
    part->scatter = pe->rule == SLOT_RULE__SLOTS_SPREAD;
    return true;
}

static bool narrow_hosts(Shaper *shaper, const char *expression, Error *error)
{
    if (!shaper->translation->config)
        return true;
    Strings before =
        shaper->names_hosts ? shaper->hosts : site_hosts(shaper->arena, shaper->translation->config);
    shaper->names_hosts = true;
    shaper->hosts = (Strings){0};
    for (size_t i = 0; i < before.count; i++)
        if (ge_pattern_matches(expression, before.items[i]))
            strings_add(shaper->arena, &shaper->hosts, before.items[i]);
    shaper->draft.part->among_nodes = hostlist_format(shaper->arena, shaper->hosts);
    return shaper->hosts.count ||
           refuse(error, REFUSAL__NO_SUCH_NODE, "no host that it may use is called %s", expression);
}

/* Each entry is QUEUE, QUEUE@HOST or QUEUE@@GROUP. A group of hosts is a feature. */
static bool take_queues(Shaper *shaper, const char *list, Error *error)
{
    Arena *arena = shaper->arena;
    const Config *config = shaper->translation->config;
    Strings entries = split(arena, list, ", "), queues = {0}, hosts = {0}, groups = {0};
    for (size_t e = 0; e < entries.count; e++) {
        char *host = entries.items[e], *pattern = strsep(&host, "@");
        bool is_known = !config;
        for (size_t i = 0; config && i < config->n_queues; i++) {
            bool matches = ge_pattern_matches(or_else(pattern, "*"), config->queues[i]->name);
            is_known |= matches;
            if (matches && !strings_contain(queues, config->queues[i]->name))
                strings_add(arena, &queues, config->queues[i]->name);
        }
        if (!is_known)
            return refuse(error, REFUSAL__NO_SUCH_QUEUE,
                          "Job was rejected because job requests unknown queue \"%s\"", pattern);
        if (!config)
            strings_add(arena, &queues, pattern);
        if (host && !equal(host, "@allhosts"))
            strings_add(arena, *host == '@' ? &groups : &hosts, host + (*host == '@'));
    }
    shaper->translation->request->queue = strings_join(arena, queues, ",");
    if (groups.count == entries.count && groups.count)
        require_features(arena, &shaper->draft.part->constraint,
                         format(arena, "(%s)", strings_join(arena, groups, "|")));
    return hosts.count < MAX(entries.count, 1) ||
           narrow_hosts(shaper, strings_join(arena, hosts, "|"), error);
}

static bool take_value(Shaper *shaper, const ResourceSettings *resource, const char *value, Error *error)
{
    Meaning meaning = resource->meaning;
    Per per = ge_per(resource);
    bool is_item = meaning != MEANING__MEANS_MEMORY && meaning != MEANING__MEANS_CPU;
    Scope scope = per == PER__PER_SLOT ? SCOPE__PER_TASK
                  : per == PER__PER_WHOLE_JOB && is_item && shaper->draft.part->max_nodes != 1
                      ? SCOPE__ON_FIRST_NODE
                      : SCOPE__PER_NODE;
    shaper->limits_memory |= meaning == MEANING__MEANS_MEMORY && !equal(resource->name, "mem_free") &&
                             !equal(resource->name, "virtual_free");
    bool read =
        meaning == MEANING__MEANS_TIME
            ? ge_parse_time(value, equal(resource->name, "s_rt") ? &shaper->soft_s : &shaper->hard_s, error)
            : add_resource(shaper->translation, &ge_notation,
                           (Asking){resource, value, scope, per == PER__PER_SLOT ? shaper->slots : 1},
                           &shaper->draft, error);
    const char *kind = meaning == MEANING__MEANS_TIME                      ? "time"
                       : meaning == MEANING__MEANS_MEMORY                  ? "memory"
                       : is_booked_on_nodes(shaper->translation, resource) ? "integer"
                                                                           : "valid";
    return read || (error->kind == REFUSAL__INVALID &&
                    fail_within(error, "attribute \"%s\" is not a %s value", resource->name, kind));
}

static bool take_resource(Shaper *shaper, const char *entry, bool is_wish, Error *error)
{
    char *value = copy_text(shaper->arena, entry), *name = strsep(&value, "=");
    if (*name == '-')
        return true;
    const ResourceSettings *resource = find_resource(shaper->translation, &ge_notation, name, error);
    if (!resource)
        return error->kind == REFUSAL__NO_SUCH_RESOURCE &&
               refuse(error, error->kind, "unknown resource %s", error->message);
    value = value ?: "true";
    if (is_wish && is_booked_on_nodes(shaper->translation, resource) &&
        resource->meaning != MEANING__MEANS_MEMORY)
        return fail(error, "denied: soft requests on consumables like \"%s\" are not supported", name);
    if (is_wish)
        return resource->meaning != MEANING__MEANS_FEATURE || take_value(shaper, resource, value, error);
    strings_add(shaper->arena, &shaper->asked, resource->name);
    if (equal(resource->name, "hostname"))
        return narrow_hosts(shaper, value, error);
    return equal(resource->name, "qname") ? take_queues(shaper, value, error)
                                          : take_value(shaper, resource, value, error);
}

static bool take_resources(Shaper *shaper, Strings entries, bool are_wishes, Error *error)
{
    for (size_t i = 0; i < entries.count; i++)
        if (!take_resource(shaper, entries.items[i], are_wishes, error))
            return false;
    return true;
}

static bool take_defaults(Shaper *shaper, Error *error)
{
    const Config *config = shaper->translation->config;
    for (size_t i = 0; config && i < config->n_resources; i++) {
        const ResourceSettings *resource = config->resources[i];
        if (*resource->default_value && !strings_contain(shaper->asked, resource->name) &&
            !take_value(shaper, resource, resource->default_value, error))
            return fail_within(error, "%s", "the site's default");
    }
    return true;
}

static void settle_time(const Shaper *shaper)
{
    Request *request = shaper->translation->request;
    uint32_t soft_s = shaper->soft_s == LONGEST_ALLOWED ? 0 : shaper->soft_s;
    request->time_limit_s = shaper->hard_s ?: soft_s ? soft_s + NOTIFY_TIME_S : request->time_limit_s;
    if (!soft_s || soft_s >= request->time_limit_s || request->time_limit_s == LONGEST_ALLOWED)
        return;
    Notice *notice = request->program->notice = NEW(shaper->arena, notice);
    notice->signal = SIGUSR1;
    notice->lead_s = request->time_limit_s - soft_s;
    notice->script_only = true;
}

bool ge_shape(Translation *translation, Strings resources, Strings wishes, Error *error)
{
    Arena *arena = translation->arena;
    Request *request = translation->request;
    Shaper shaper = {.translation = translation, .arena = arena, .draft = {NEW(arena, part), NULL}};
    Part *part = shaper.draft.part;
    request->parts = NULL;
    request->licences = NULL;
    request->n_parts = request->n_licences = 0;
    const char *queues = setting_of(resources, QUEUE_ENTRY), *pe = setting_of(resources, PE_ENTRY), *slots = setting_of(resources, "slots") ?: setting_of(resources, "s") ?: "1";
    if (!pe && !parse_count(slots, 1, MAX_TASKS, &shaper.slots, error))
        return fail_within(error, "%s", "attribute \"slots\" is not a integer value");
    part->tasks = shaper.slots;
    part->min_nodes = part->max_nodes = 1;
    if ((pe && !take_slots(&shaper, pe, error)) || !take_resources(&shaper, wishes, true, error))
        return false;
    part->preference = part->constraint;
    part->constraint = "";
    if ((queues && !take_queues(&shaper, queues, error)) ||
        !take_resources(&shaper, resources, false, error) || !take_defaults(&shaper, error))
        return false;
    Amount *memory = part_amount(part, RESOURCE_MEMORY);
    if (memory)
        memory->advisory = !shaper.limits_memory;
    settle_time(&shaper);
    ADD(arena, request, parts, finish_part(translation, &shaper.draft));
    return true;
}
