/* What qconf prints for -sc, -sconf, -se, -shgrp, -sq, -sp and -su, in any order. */
#include <ctype.h>

#include "base/bounds.h"
#include "base/config.h"
#include "base/hostlist.h"
#include "base/request.h"
#include "dialects/common/terms.h"
#include "dialects/gridengine/complexes.h"
#include "dialects/gridengine/host_values.h"
#include "dialects/gridengine/objects.h"
#include "dialects/gridengine/shape.h"
#include "dialects/gridengine/terms.h"
#include "import/draft.h"

#define HEADINGS "hostname qname pe_name group_name execd_spool_dir name calendar_name ckpt_name algorithm"
#define IDLE_VALUES "NONE INFINITY UNDEFINED 0 FALSE default"
#define GPU_NAMES "gpus ngpu ngpus cuda gpu_card gpu_cards"
/* Every installation has these, for readings and limits that Roster has no use for. */
#define STOCK_COMPLEXES                                                                                      \
    "calendar cpu display_win_gui *load_* m_* mem_used min_cpu_interval rerun [sh]_core [sh]_data "          \
    "[sh]_fsize "                                                                                            \
    "seq_no swap_* tmpdir virtual_total virtual_used"
#define MAX_GROUP_DEPTH 16

/* The lines from one heading to the next. */
typedef struct {
    Lines lines;
    const char *kind, *name;
} Object;

typedef struct {
    Draft *draft;
    Object *objects;
    size_t count;
} Dump;

static char *key_of(Arena *arena, const char *line)
{
    return copy_bytes(arena, line, strcspn(line, " \t"));
}

static const char *value_of(const char *line)
{
    line += strcspn(line, " \t");
    return line + strspn(line, " \t");
}

static bool is_complex(const char *line)
{
    SCRATCH(scratch);
    return is_among("== != < > <= >= EXCL", key_of(&scratch, value_of(value_of(value_of(line)))));
}

bool looks_like_gridengine(const char *line)
{
    SCRATCH(scratch);
    return is_complex(line) || (is_among(HEADINGS, key_of(&scratch, line)) && !strchr("=", *value_of(line)));
}

/* "NONE" if it is not there. */
static const char *attribute(const Object *object, const char *name)
{
    SCRATCH(scratch);
    for (size_t i = 0; i < object->lines.count; i++)
        if (is_among(name, key_of(&scratch, object->lines.items[i].text)))
            return value_of(object->lines.items[i].text);
    return "NONE";
}

static Strings list_of(Arena *arena, const char *value)
{
    return split(arena, is_among("NONE", value) ? "" : value, ", \t");
}

static bool add_complex(Draft *draft, Error *error)
{
    enum {
        NAME,
        TYPE = 2,
        REQUESTABLE = 4,
        CONSUMABLE,
        COLUMNS = 8
    };
    Arena *arena = draft->arena;
    Strings row = split(arena, draft->line->text, " \t"), news;
    if (row.count < COLUMNS)
        return fail(error, "a complex has %d columns", COLUMNS);
    const char *name = row.items[NAME];
    bool is_consumable = !is_among("NO", row.items[CONSUMABLE]);
    if (!is_consumable && is_among(STOCK_COMPLEXES, name))
        return true;
    if (!check_is_name(name, error) ||
        (config_resource(draft->config, name) && !fail(error, "%s is in the table twice", name)) ||
        (draft->config->n_resources == MAX_RESOURCES && !fail(error, "there are too many complexes")))
        return false;
    if (is_among("FORCED", row.items[REQUESTABLE]))
        draft_omit(draft, "that %s is forced: a queue of their own keeps other jobs off its hosts", name);
    row.items[REQUESTABLE] = "YES";
    row.count = row.count > COLUMNS && after_prefix(row.items[COLUMNS], "alias=") ? COLUMNS + 1 : COLUMNS;
    if (row.count == COLUMNS && is_consumable && is_among(GPU_NAMES, name)) {
        strings_add(arena, &row, "alias=gpu");
        draft_remark(draft, "%s is taken to count the GPUs", name);
    }
    Config one = CONFIG__INIT;
    if (!complexes_load(arena, &one, strings_join(arena, row, " "), &news, error))
        return fail(error, "%s", after_prefix(error->message, "line 1: ") ?: error->message);
    if (!one.n_resources ||
        (find_builtin(&ge_notation, name) && !is_consumable && !*one.resources[0]->default_value) ||
        equal(name, "slots"))
        return true;
    if (is_consumable && one.resources[0]->meaning == MEANING__MEANS_LABEL)
        draft_remark(draft, "jobs may ask for %s, but it limits nothing", name);
    ADD(arena, draft->config, resources, one.resources[0]);
    return true;
}

/* The properties in brackets after a resource map's ids are discovered. */
static char *without_properties(Draft *draft, const char *text)
{
    Text plain = text_new(draft->arena);
    for (size_t depth = 0; *text; depth -= depth && *text == ']', text++)
        if (!(depth += *text == '['))
            text_add_bytes(&plain, *text == '\t' ? " " : text, 1);
    return plain.data;
}

/* With no node, they are the pseudo-host global's. */
static bool add_complex_values(Draft *draft, NodeSettings *node, const char *text, Error *error)
{
    Arena *arena = draft->arena;
    Inventory unknown = INVENTORY__INIT;
    Machine machine = MACHINE__INIT;
    NodeView view = NODE_VIEW__INIT;
    machine.inventory = &unknown;
    view.machine = &machine;
    view.name = node ? node->names : "";
    if (strchr(text, '['))
        draft_omit(draft, "the properties of a resource map's ids");
    Strings entries = complex_values_split(arena, without_properties(draft, text));
    for (size_t i = 0; i < entries.count && draft_spend(draft, 64, error); i++) {
        Config one = CONFIG__INIT;
        one.resources = draft->config->resources;
        one.n_resources = draft->config->n_resources;
        char *value = copy_text(arena, entries.items[i]), *name = strsep(&value, "=");
        const ResourceSettings *resource = config_resource(&one, name);
        Meaning meaning = resource                    ? resource->meaning
                          : equal(name, RESOURCE_GPU) ? MEANING__MEANS_GPU
                                                      : MEANING__MEANS_LABEL;
        if (node && is_among("slots exclusive excl", name))
            draft_needless(draft, name);
        else if (!resource && meaning != MEANING__MEANS_GPU && !find_builtin(&ge_notation, name))
            draft_omit(draft, "complex_values %s: add what qconf -sc prints", entries.items[i]);
        else if (meaning != MEANING__MEANS_GPU && meaning != MEANING__MEANS_MAP &&
                 meaning != MEANING__MEANS_COUNT && meaning != MEANING__MEANS_FEATURE)
            draft_omit(draft, "complex_values %s", entries.items[i]);
        else if (!complex_values_load(arena, &one, node ? &view : NULL, entries.items[i], error))
            draft_omit(draft, "complex_values %s: %s", entries.items[i], error->message);
        for (size_t l = 0; l < one.n_licences; l++)
            ADD(arena, draft->config, licences, one.licences[l]);
        if (!node || !one.n_nodes)
            continue;
        draft_add_names(draft, name, STRINGS_OF(one.nodes[0], features), &node->features, &node->n_features);
        for (size_t m = 0; m < one.nodes[0]->n_maps; m++)
            ADD(arena, node, maps, one.nodes[0]->maps[m]);
    }
    return draft_spend(draft, 0, error);
}

static bool add_readings(Draft *draft, NodeSettings *node, const char *text, Error *error)
{
    SCRATCH(scratch);
    Strings readings = split(&scratch, text, ", \t");
    uint32_t cpus, sockets, cores;
    if (!parse_count(setting_of(readings, "num_proc") ?: "0", 0, MAX_TASKS, &cpus, error) ||
        !parse_count(setting_of(readings, "m_socket") ?: "0", 0, MAX_TASKS, &sockets, error) ||
        !parse_count(setting_of(readings, "m_core") ?: "0", 0, MAX_TASKS, &cores, error) ||
        !ge_parse_size(setting_of(readings, "mem_total") ?: "0", &node->memory_mib, error))
        return false;
    draft_set_processors(
        draft, node, (Processors){cpus, sockets, sockets ? cores / sockets : 0, cores ? cpus / cores : 0});
    return true;
}

/* Hosts of a group, or users of an access list. Only groups hold others. */
static bool add_members(Dump *dump, Arena *arena, Strings names, size_t depth, Strings *members, Error *error)
{
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const Object *group = dump->objects, *end = group + dump->count;
        if (!draft_spend(dump->draft, *name == '@' ? dump->count : 1, error))
            return false;
        if (*name != '@') {
            strings_add(arena, members, without_domain(arena, name));
            continue;
        }
        while (group < end && !(is_among("group_name", group->kind) && equal(group->name, name)))
            group++;
        if (group == end)
            return fail(error, "the host group %s is missing; add what qconf -shgrp %s prints", name, name);
        if (depth == MAX_GROUP_DEPTH)
            return fail(error, "the host group %s holds itself", name);
        if (!add_members(dump, arena, list_of(arena, attribute(group, "hostlist")), depth + 1, members,
                         error))
            return false;
    }
    return true;
}

static bool set_hosts(Dump *dump, QueueSettings *queue, const char *value, Error *error)
{
    SCRATCH(scratch);
    Strings names = list_of(&scratch, value), hosts = {0};
    return strings_contain(names, "@allhosts") || (add_members(dump, &scratch, names, 0, &hosts, error) &&
                                                   draft_set_queue_nodes(dump->draft, queue, hosts, error));
}

static bool set_users(Dump *dump, QueueSettings *queue, const char *value, Error *error)
{
    Draft *draft = dump->draft;
    Strings lists = list_of(draft->arena, value);
    for (size_t i = 0; i < lists.count && draft_spend(draft, dump->count, error); i++) {
        const Object *list = dump->objects, *end = list + dump->count;
        while (list < end && !(is_among("name", list->kind) && equal(list->name, lists.items[i])))
            list++;
        if (list == end)
            draft_omit(draft, "user_lists %s: add what qconf -su %s prints", lists.items[i], lists.items[i]);
        else
            draft_add_names(draft, "user_lists", list_of(draft->arena, attribute(list, "entries")),
                            &queue->users, &queue->n_users);
    }
    return draft_spend(draft, 0, error);
}

/* As qconf would. */
static bool set_through_qconf(Draft *draft, const char *kind, const char *name, const char *key,
                              const char *value, Error *error)
{
    const GeObject *object = ge_objects;
    while (!equal(object->name, kind))
        object++;
    return object->set(&(Scene){draft->arena, draft->config, NULL}, name, key, value, error);
}

typedef struct {
    Dump *dump;
    const char *name, *key, *value;
} Entry;

static bool read_host_entry(Entry entry, Error *error)
{
    Draft *draft = entry.dump->draft;
    DraftNode *node = NULL;
    if (!equal(entry.name, GLOBAL) &&
        !(node = draft_node(draft, without_domain(draft->arena, entry.name), error)))
        return false;
    if (equal(entry.key, "complex_values"))
        return add_complex_values(draft, node ? node->settings : NULL, entry.value, error);
    return !node || !equal(entry.key, "load_values") ||
           add_readings(draft, node->settings, entry.value, error);
}

static bool read_queue_entry(Entry entry, Error *error)
{
    Draft *draft = entry.dump->draft;
    QueueSettings *queue = draft_queue(draft, entry.name, error);
    if (!queue || equal(entry.key, "qname"))
        return queue != NULL;
    const char *exceptions = strchr(entry.value, '[');
    if (exceptions) {
        draft_omit(draft, "%s %s %s: a queue is the same on all its nodes", entry.name, entry.key,
                   exceptions);
        entry.value = trim(copy_bytes(draft->arena, entry.value, strcspn(entry.value, ",[")));
    }
    if (equal(entry.key, "hostlist"))
        return set_hosts(entry.dump, queue, entry.value, error);
    if (equal(entry.key, "user_lists"))
        return set_users(entry.dump, queue, entry.value, error);
    return set_through_qconf(draft, "queue", entry.name, entry.key, entry.value, error);
}

static bool read_pe_entry(Entry entry, Error *error)
{
    return equal(entry.key, "pe_name")
               ? check_is_name(entry.name, error) && (entry.dump->draft->config->n_pes < MAX_RESOURCES ||
                                                      fail(error, "there are too many parallel environments"))
               : set_through_qconf(entry.dump->draft, "pe", entry.name, entry.key, entry.value, error);
}

static bool read_global_entry(Entry entry, Error *error)
{
    return set_through_qconf(entry.dump->draft, "configuration", GLOBAL, entry.key, entry.value, error);
}

static const struct {
    const char *heading, *carried, *needless;
    bool (*read)(Entry entry, Error *error);
} kinds[] = {
    {"hostname", "hostname complex_values load_values", "processors report_variables", read_host_entry},
    {"qname", "qname hostlist user_lists h_rt prolog epilog",
     "load_thresholds nsuspend suspend_interval min_cpu_interval qtype pe_list shell* notify",
     read_queue_entry},
    {"pe_name", "pe_name allocation_rule",
     "control_slaves job_is_first_task urgency_slots accounting_summary", read_pe_entry},
    {"execd_spool_dir", "prolog epilog gid_range",
     "*_dir mailer xterm *_command *_daemon *_params loglevel load_report_time login_shells shell_start_mode "
     "finished_jobs auto_user_* jsv_allowed_mod max_unheard administrator_mail",
     read_global_entry},
};

static bool read_object(Dump *dump, const Object *object, Error *error)
{
    Draft *draft = dump->draft;
    size_t kind = 0;
    while (kind < LENGTH(kinds) && !is_among(kinds[kind].heading, object->kind))
        kind++;
    draft->line = object->lines.items;
    if (kind == LENGTH(kinds) && !is_among("group_name", object->kind) &&
        !is_among("*ACL*", attribute(object, "type")))
        draft_omit(draft, "%s %s, and the lines under it", object->kind, object->name);
    for (size_t i = 0; kind < LENGTH(kinds) && i < object->lines.count; i++) {
        draft->line = &object->lines.items[i];
        char *key = key_of(draft->arena, draft->line->text);
        const char *value = value_of(draft->line->text);
        for (char *at = key; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        if (is_among(kinds[kind].carried, key)) {
            if (!kinds[kind].read((Entry){dump, object->name, key, value}, error))
                return fail_within(error, "%s", key);
        } else if (is_among(kinds[kind].needless, key)) {
            draft_needless(draft, key);
        } else if (!is_among(IDLE_VALUES, value) &&
                   !(equal(key, "tmpdir") && equal(value, DEFAULT_TMP_DIRECTORY))) {
            draft_omit(draft, "%s %s %s", kinds[kind].read == read_global_entry ? GLOBAL : object->name, key,
                       value);
        }
    }
    return true;
}

bool read_gridengine(Draft *draft, Lines lines, Error *error)
{
    Arena *arena = draft->arena;
    Dump dump = {.draft = draft};
    Object *open = NULL;
    draft->config->qsub_dialect = "gridengine";
    for (Line *line = lines.items; line < lines.items + lines.count; line++) {
        draft->line = line;
        open = open && open->lines.items->file == line->file && !is_complex(line->text) ? open : NULL;
        if (is_complex(line->text)) {
            if (!add_complex(draft, error))
                return false;
        } else if (looks_like_gridengine(line->text)) {
            APPEND(arena, dump.objects, dump.count,
                   (Object){{line, 1}, key_of(arena, line->text), value_of(line->text)});
            open = &dump.objects[dump.count - 1];
        } else if (open) {
            open->lines.count++;
        } else {
            draft_omit(draft, "%s", line->text);
        }
    }
    for (size_t i = 0; i < dump.count; i++)
        if (!read_object(&dump, &dump.objects[i], error))
            return false;
    return true;
}
