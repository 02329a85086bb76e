/* What qmgr prints for `print server` and `print node @default`. */
#include <strings.h>

#include "base/bitset.h"
#include "base/bounds.h"
#include "base/config.h"
#include "base/request.h"
#include "dialects/common/terms.h"
#include "dialects/pbs/chunks.h"
#include "dialects/pbs/queues.h"
#include "dialects/pbs/terms.h"
#include "import/draft.h"

#define MAX_ATTRIBUTES 256

typedef struct {
    const Line *line;
    char *name;
    Text value; /* with commas between what += has added */
    bool taken;
} PbsAttribute;

typedef enum {
    RESOURCE,
    NODE,
    QUEUE,
    SERVER,
    KINDS
} Kind;

typedef struct {
    const Line *line;
    char *name;
    PbsAttribute *attributes;
    size_t count;
    UT_hash_handle hh;
} Object;

typedef struct {
    Draft *draft;
    Object *objects[KINDS];
} Dump;

static char *take_word(Arena *arena, const char **text)
{
    size_t length = strcspn(*text, " \t");
    char *word = copy_bytes(arena, *text, length);
    *text += length + strspn(*text + length, " \t");
    return word;
}

/* qmgr takes any start of its words. */
static Kind take_command(Arena *arena, const char **text)
{
    static const char *const kinds[KINDS] = {"resources", "nodes", "queues", "server"};
    const char *verb = take_word(arena, text), *noun = take_word(arena, text);
    if (!*noun ||
        (strncasecmp("create", verb, strlen(verb)) != 0 && strncasecmp("set", verb, strlen(verb)) != 0))
        return KINDS;
    Kind kind = 0;
    while (kind < KINDS && strncasecmp(kinds[kind], noun, strlen(noun)) != 0)
        kind++;
    return kind;
}

bool looks_like_pbs(const char *line)
{
    SCRATCH(scratch);
    return take_command(&scratch, &line) != KINDS && *line;
}

static PbsAttribute *find_attribute(const Object *object, const char *name)
{
    for (size_t i = 0; object && i < object->count; i++)
        if (strcasecmp(object->attributes[i].name, name) == 0)
            return &object->attributes[i];
    return NULL;
}

/* "" if it is not set. */
static const char *take(Draft *draft, const Object *object, const char *name)
{
    PbsAttribute *attribute = find_attribute(object, name);
    if (!attribute)
        return "";
    attribute->taken = true;
    draft->line = attribute->line;
    return attribute->value.data;
}

static bool add_attributes(Draft *draft, Object *object, const char *text, Error *error)
{
    Arena *arena = draft->arena;
    Strings entries = split_list(arena, text);
    PbsAttribute *open = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        char *value = entries.items[i];
        bool continues = open && (*value == '[' || !strchr(value, '='));
        char *name = continues ? "" : strsep(&value, "=");
        if (!value || (!continues && !*name))
            return fail(error, "expected NAME = VALUE, not \"%.60s\"", name);
        bool adds = continues || name[strlen(name) - 1] == '+';
        if (!continues) {
            name = trim(strsep(&name, "+"));
            if (!find_attribute(object, name) && object->count == MAX_ATTRIBUTES)
                return fail(error, "one object can have at most %d attributes", MAX_ATTRIBUTES);
            if (!find_attribute(object, name))
                APPEND(arena, object->attributes, object->count,
                       (PbsAttribute){draft->line, name, text_new(arena)});
            open = find_attribute(object, name);
        }
        if (!adds)
            open->value = text_new(arena);
        text_separate(&open->value, ",");
        text_add(&open->value, trim(value));
    }
    return true;
}

static bool add_command(Dump *dump, const char *text, Error *error)
{
    Draft *draft = dump->draft;
    Kind kind = take_command(draft->arena, &text);
    if (kind == KINDS) {
        draft_omit(draft, "%s", draft->line->text);
        return true;
    }
    char *name = kind == SERVER ? "server" : take_word(draft->arena, &text);
    Object *object;
    HASH_FIND_STR(dump->objects[kind], name, object);
    if (!object) {
        object = arena_copy(draft->arena, &(Object){draft->line, name}, sizeof *object);
        HASH_ADD_KEYPTR(hh, dump->objects[kind], name, strlen(name), object);
    }
    return add_attributes(draft, object, text, error);
}

static void list_untaken(Draft *draft, const Object *object, const char *needless)
{
    for (size_t i = 0; object && i < object->count; i++) {
        const PbsAttribute *attribute = &object->attributes[i];
        draft->line = attribute->line;
        if (!attribute->taken && is_among(needless, attribute->name))
            draft_needless(draft, attribute->name);
        else if (!attribute->taken)
            draft_omit(draft, "%s %s = %s", object->name, attribute->name, attribute->value.data);
    }
}

static bool is_true(const char *text)
{
    bool truth;
    Error neither;
    return parse_truth(text, &truth, &neither) && truth;
}

static bool add_resource_named(Draft *draft, const Object *object, Error *error)
{
    const char *type = take(draft, object, "type"), *flags = take(draft, object, "flag");
    draft->line = object->line;
    if (find_builtin(&pbs_notation, object->name) || is_among("Qlist", object->name))
        return true;
    if (!check_is_name(object->name, error) ||
        (draft->config->n_resources == MAX_RESOURCES && !fail(error, "there are too many resources")))
        return false;
    ResourceSettings *resource = NEW(draft->arena, resource_settings);
    resource->name = object->name;
    if (strpbrk(flags, "nfq") && is_among("long", or_else(type, "string")))
        resource->meaning = MEANING__MEANS_COUNT;
    else if (strchr(flags, 'h') && is_among("string* boolean", or_else(type, "string")))
        resource->meaning = MEANING__MEANS_FEATURE;
    else if (strpbrk(flags, "nfqh"))
        draft_remark(draft, "jobs may ask for %s, but it limits nothing", object->name);
    ADD(draft->arena, draft->config, resources, resource);
    return true;
}

static const ResourceSettings *available(const Draft *draft, const PbsAttribute *attribute, Meaning meaning)
{
    const char *name = after_prefix(attribute->name, "resources_available.");
    const ResourceSettings *resource = name ? config_resource(draft->config, name) : NULL;
    return resource && resource->meaning == meaning ? resource : NULL;
}

static void add_own_resources(Draft *draft, const Object *object, NodeSettings *node)
{
    for (PbsAttribute *at = object->attributes; at && at < object->attributes + object->count; at++) {
        const ResourceSettings *counted = available(draft, at, MEANING__MEANS_COUNT),
                               *feature = available(draft, at, MEANING__MEANS_FEATURE);
        uint32_t count;
        Error left_out;
        bool truth;
        draft->line = at->line;
        if (counted && parse_count(at->value.data, 0, BITSET_SIZE - 1, &count, &left_out)) {
            at->taken = true;
            if (count)
                draft_add_count(draft, node, counted->name, count);
        }
        if (!feature)
            continue;
        at->taken = true;
        bool is_boolean =
            is_among("true false", at->value.data) && parse_truth(at->value.data, &truth, &left_out);
        Strings values = split(draft->arena, is_boolean && !truth ? "" : at->value.data, ",");
        for (size_t i = 0; i < values.count; i++)
            values.items[i] =
                is_boolean ? feature->name : format(draft->arena, "%s.%s", feature->name, values.items[i]);
        draft_add_names(draft, at->name, values, &node->features, &node->n_features);
    }
}

static bool add_node(Draft *draft, Object *object, Error *error)
{
    draft->line = object->line;
    if (strchr(object->name, '[')) {
        draft_omit(draft, "the vnode %s: a machine is one node, and its hardware is discovered",
                   object->name);
        return true;
    }
    DraftNode *node = draft_node(draft, without_domain(draft->arena, object->name), error);
    if (!node)
        return false;
    node->extra = object;
    NodeSettings *settings = node->settings;
    uint32_t cpus, gpus;
    if (!parse_count(or_else(take(draft, object, "np"),
                             or_else(take(draft, object, "resources_available.ncpus"), "0")),
                     0, MAX_TASKS, &cpus, error) ||
        !parse_count(or_else(take(draft, object, "gpus"),
                             or_else(take(draft, object, "resources_available.ngpus"), "0")),
                     0, BITSET_SIZE - 1, &gpus, error) ||
        !pbs_parse_size(or_else(take(draft, object, "resources_available.mem"), "0"), &settings->memory_mib,
                        error))
        return false;
    draft->line = object->line;
    draft_set_processors(draft, settings, (Processors){.cpus = cpus});
    const char *type = or_else(take(draft, object, "resources_available.gpu_type"),
                               take(draft, object, "resources_available.gpu_model"));
    if (gpus && *type && !check_is_name(type, error))
        return false;
    if (gpus)
        draft_add_gpus(draft, settings, 0, gpus)->type = (char *)type;
    draft_add_names(draft, "properties", split(draft->arena, take(draft, object, "properties"), ","),
                    &settings->features, &settings->n_features);
    add_own_resources(draft, object, settings);
    take(draft, object, "queue");
    take(draft, object, "resources_available.Qlist");
    if (strcasestr(take(draft, object, "state"), "offline"))
        draft_omit(draft, "that %s is offline: a node takes jobs once it joins", settings->names);
    list_untaken(
        draft, object,
        "Mom Port ntype pcpus resv_enable sharing status mom_* power_state last_* resources_available.arch "
        "resources_available.host resources_available.vnode");
    return true;
}

/* A node that names a queue is that queue's alone. Otherwise a queue picks its nodes by Qlist or property. */
static bool assign_nodes(Draft *draft, const Object *object, QueueSettings *queue, Error *error)
{
    SCRATCH(scratch);
    const char *tag = or_else(take(draft, object, "default_chunk.Qlist"),
                              take(draft, object, "resources_default.neednodes"));
    Strings own = {0}, spare = {0};
    for (const DraftNode *node = draft->nodes; node; node = node->hh.next) {
        SCRATCH(lists);
        const char *sole = take(draft, node->extra, "queue"),
                   *qlist = take(draft, node->extra, "resources_available.Qlist");
        if (*sole ? equal(sole, queue->name)
                  : strings_contain(split(&lists, qlist, ","), or_else(tag, queue->name)) ||
                        strings_contain(STRINGS_OF(node->settings, features), tag))
            strings_add(&scratch, &own, node->settings->names);
        if (!*sole)
            strings_add(&scratch, &spare, node->settings->names);
    }
    draft->line = object->line;
    if (*tag && !draft->nodes)
        draft_omit(draft, "which nodes %s has: add what qmgr -c 'print node @default' prints", queue->name);
    if (!draft->nodes || (!own.count && !*tag && spare.count == HASH_COUNT(draft->nodes)))
        return true;
    return draft_spend(draft, HASH_COUNT(draft->nodes), error) &&
           draft_set_queue_nodes(draft, queue, own.count || *tag ? own : spare, error);
}

/* Limits for one user or group are left out, and the rest of the list is kept. */
static const char *general_limits(Draft *draft, const char *name, const char *value)
{
    Strings limits = split_list(draft->arena, value), kept = {0};
    for (size_t i = 0; i < limits.count; i++) {
        if (strstr(limits.items[i], "u:PBS_GENERIC") ||
            (is_among("max_run", name) && strstr(limits.items[i], "o:PBS_ALL")))
            strings_add(draft->arena, &kept, limits.items[i]);
        else
            draft_omit(draft, "%s = %s", name, limits.items[i]);
    }
    return strings_join(draft->arena, kept, ",");
}

#define LIMIT_ATTRIBUTES "max_run max_run_res.ngpus"
#define JOB_ATTRIBUTES                                                                                       \
    "resources_max.mem resources_max.ncpus resources_max.ngpus resources_max.nodect resources_max.walltime " \
    "resources_default.place resources_default.walltime resources_default.ngpus default_chunk.ngpus"

static bool set_attributes(Draft *draft, const Object *object, const char *names, QueueSettings *queue,
                           Error *error)
{
    for (size_t i = 0; object && i < object->count; i++) {
        const char *name = object->attributes[i].name;
        if (!is_among(names, name))
            continue;
        const char *value = take(draft, object, name);
        value = is_among(LIMIT_ATTRIBUTES, name) ? general_limits(draft, name, value) : value;
        if (!queue_set(draft->arena, queue, name, equal(value, "0") ? NULL : value, error))
            return false;
    }
    return true;
}

static bool add_queue(Draft *draft, const Object *object, const QueueSettings *usual, Error *error)
{
    if (is_among("r*", take(draft, object, "queue_type"))) {
        draft_omit(draft, "the routing queue %s: a job names its queue, or gets the default", object->name);
        return true;
    }
    draft->line = object->line;
    QueueSettings *queue = draft_queue(draft, object->name, error);
    if (!queue)
        return false;
    *queue = *usual;
    queue->name = object->name;
    queue->closed = queue->stopped = true;
    if (!set_attributes(draft, object,
                        JOB_ATTRIBUTES " " LIMIT_ATTRIBUTES " max_running max_user_run enabled started",
                        queue, error))
        return false;
    if (queue->max_time_s)
        queue->default_time_s = MIN(queue->default_time_s, queue->max_time_s);
    PbsAttribute *priority = find_attribute(object, "priority");
    if (priority)
        priority->taken = parse_count(priority->value.data, 0, MAX_TASKS, &queue->priority, error);
    bool is_restricted = is_true(take(draft, object, "acl_user_enable"));
    Strings users = split(draft->arena, take(draft, object, "acl_users"), ",");
    for (size_t i = 0; is_restricted && i < users.count; i++) {
        users.items[i][strcspn(users.items[i], "@")] = '\0';
        users.items[i] += *users.items[i] == '+';
        if (*users.items[i] == '-')
            draft_omit(draft, "acl_users = %s: a queue lists who may use it", users.items[i]);
        else
            draft_add_names(draft, "acl_users", (Strings){&users.items[i], 1}, &queue->users,
                            &queue->n_users);
    }
    if (!assign_nodes(draft, object, queue, error))
        return false;
    list_untaken(draft, object, "hasnodes");
    return true;
}

/* A routing queue stands for the first that it leads to. */
static void choose_default(Dump *dump, const char *name)
{
    Draft *draft = dump->draft;
    QueueSettings *queue = config_queue(draft->config, name);
    const Object *router;
    HASH_FIND_STR(dump->objects[QUEUE], name, router);
    Strings targets = split(draft->arena, queue ? "" : take(draft, router, "route_destinations"), ",");
    for (size_t i = 0; !queue && i < targets.count; i++)
        if ((queue = config_queue(draft->config, targets.items[i])))
            draft_remark(draft, "%s is the default, as the first queue that %s leads to", queue->name, name);
    if (queue)
        queue->is_default = true;
}

static bool finish_server(Dump *dump, Error *error)
{
    Draft *draft = dump->draft;
    Config *config = draft->config;
    const Object *server = dump->objects[SERVER];
    QueueSettings limits = QUEUE_SETTINGS__INIT;
    if (!set_attributes(draft, server, LIMIT_ATTRIBUTES " max_user_run", &limits, error))
        return false;
    config->max_running_per_user = limits.max_running_per_user;
    config->max_gpus_per_user = limits.max_gpus_per_user;
    if (limits.max_running)
        draft_omit(draft, "the server's limit of %u running jobs: a queue can have one", limits.max_running);
    choose_default(dump, take(draft, server, "default_queue"));
    for (size_t i = 0; server && i < server->count; i++) {
        PbsAttribute *attribute = &server->attributes[i];
        const ResourceSettings *licence = available(draft, attribute, MEANING__MEANS_COUNT);
        if (licence && !attribute->value.data[strspn(attribute->value.data, "0123456789")])
            attribute->taken = parse_licences(
                draft->arena, format(draft->arena, "%s:%s", licence->name, attribute->value.data),
                &config->licences, &config->n_licences, error);
    }
    list_untaken(
        draft, server,
        "scheduling log_* mail_from query_other_jobs scheduler_iteration resv_enable default_chunk.ncpus "
        "node_check_rate tcp_timeout pbs_license* license_count job_history_* keep_completed "
        "max_concurrent_provision next_job_number eligible_time_enable max_job_sequence_id "
        "power_provisioning python_* rpp_* mom_job_sync poll_jobs job_stat_rate acl_hosts");
    return true;
}

static bool read_dump(Dump *dump, Lines lines, Error *error)
{
    Draft *draft = dump->draft;
    for (size_t i = 0; i < lines.count; i++) {
        draft->line = &lines.items[i];
        if (!add_command(dump, draft->line->text, error))
            return false;
    }
    for (Object *object = dump->objects[RESOURCE]; object; object = object->hh.next)
        if (!add_resource_named(draft, object, error))
            return false;
    for (Object *object = dump->objects[NODE]; object; object = object->hh.next)
        if (!add_node(draft, object, error))
            return false;
    QueueSettings usual = QUEUE_SETTINGS__INIT;
    if (!set_attributes(draft, dump->objects[SERVER], JOB_ATTRIBUTES, &usual, error))
        return false;
    for (Object *object = dump->objects[QUEUE]; object; object = object->hh.next)
        if (!add_queue(draft, object, &usual, error))
            return false;
    return finish_server(dump, error);
}

bool read_pbs(Draft *draft, Lines lines, Error *error)
{
    Dump dump = {.draft = draft};
    bool read = read_dump(&dump, lines, error);
    for (Kind kind = 0; kind < KINDS; kind++)
        HASH_CLEAR(hh, dump.objects[kind]);
    return read;
}
