#include "cli/config_keys.h"

#include <strings.h>

#include "base/bitset.h"
#include "base/bounds.h"
#include "base/config.h"
#include "base/file.h"
#include "base/hostlist.h"
#include "base/moments.h"
#include "base/request.h"
#include "base/system.h"
#include "base/typed.h"
#include "base/units.h"
#include "discovery/discovery.h"

static Strings one(Arena *arena, const char *text)
{
    Strings lines = {0};
    if (text && *text)
        strings_add(arena, &lines, text);
    return lines;
}

static const char *quoted_if_need_be(Arena *arena, const char *text)
{
    return text[strcspn(text, " \t#'\"\\")] ? shell_quote(arena, text) : text;
}

static Strings write_text(Arena *arena, const void *section, const void *field)
{
    return one(arena, quoted_if_need_be(arena, *(char *const *)field));
}

static bool check_name(const char *text, Error *error)
{
    return is_name(text) || fail(error, "\"%s\" is not a name: use up to %d letters, digits, and . _ - +",
                                 text, MAX_NAME_LENGTH);
}

static bool read_name(const Value *value, void *field, Error *error)
{
    *(const char **)field = value->text;
    return check_name(value->text, error);
}

static bool read_full_path(const Value *value, void *field, Error *error)
{
    *(const char **)field = value->text;
    return *value->text == '/' ||
           fail(error, "\"%s\" is not a full path, as it is on the nodes", value->text);
}

static bool read_qsub_dialect(const Value *value, void *field, Error *error)
{
    *(const char **)field = value->text;
    return equal(value->text, "pbs") || equal(value->text, "gridengine") ||
           fail(error, "\"%s\" is neither pbs nor gridengine", value->text);
}

static bool read_hosts(const Value *value, void *field, Error *error)
{
    SCRATCH(scratch);
    char **hosts = field;
    Strings names;
    if (!hostlist_set(&scratch, format(&scratch, "%s%s%s", *hosts, **hosts ? "," : "", value->text), &names,
                      error))
        return false;
    *hosts = hostlist_format(value->arena, names);
    return names.count || fail(error, "the list is empty");
}

static bool read_queue_nodes(const Value *value, void *field, Error *error)
{
    ((QueueSettings *)value->section)->nodes_line = value->line;
    return read_hosts(value, field, error);
}

static bool read_count(const Value *value, void *field, Error *error)
{
    return parse_count(value->text, 1, MAX_TASKS, field, error);
}

static Strings write_count(Arena *arena, const void *section, const void *field)
{
    uint32_t count = *(const uint32_t *)field;
    return one(arena, count ? format(arena, "%u", count) : NULL);
}

static bool read_number(const Value *value, void *field, Error *error)
{
    return parse_count(value->text, 0, MAX_TASKS, field, error);
}

static bool read_size(const Value *value, void *field, Error *error)
{
    return parse_size(value->text, field, error) && (*(uint64_t *)field || fail(error, "it cannot be 0"));
}

static Strings write_size(Arena *arena, const void *section, const void *field)
{
    uint64_t mib = *(const uint64_t *)field;
    return one(arena, mib ? format_size(arena, mib) : NULL);
}

static bool read_duration(const Value *value, void *field, Error *error)
{
    return parse_duration(value->text, field, error);
}

static Strings write_duration(Arena *arena, const void *section, const void *field)
{
    uint32_t seconds = *(const uint32_t *)field;
    return one(arena, seconds ? format_duration(arena, seconds) : NULL);
}

static bool read_seconds(const Value *value, void *field, Error *error)
{
    if (!value->text[strspn(value->text, "0123456789")])
        return parse_count(value->text, 1, MAX_SECONDS, field, error);
    return read_duration(value, field, error) &&
           (*(uint32_t *)field || fail(error, "it must be at least a second"));
}

static bool read_span(const Value *value, void *field, Error *error)
{
    *(uint32_t *)field = MAX_SECONDS;
    return strcasecmp(value->text, "never") == 0 ||
           (read_duration(value, field, error) &&
            (*(uint32_t *)field || fail(error, "it must be at least a second, or never")));
}

static Strings write_span(Arena *arena, const void *section, const void *field)
{
    return *(const uint32_t *)field == MAX_SECONDS ? one(arena, "never")
                                                   : write_duration(arena, section, field);
}

static bool read_moment(const Value *value, void *field, Error *error)
{
    return parse_moment(value->text, wall_clock(), LOOKING_AHEAD, field, error);
}

static Strings write_moment(Arena *arena, const void *section, const void *field)
{
    Millis time = *(const Millis *)field;
    return one(arena, time ? format_time(arena, time) : NULL);
}

static bool read_flag(const Value *value, void *field, Error *error)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    for (size_t i = 0; i < LENGTH(words); i++) {
        if (strcasecmp(value->text, words[i]) == 0) {
            *(protobuf_c_boolean *)field = (int)(i % 2);
            return true;
        }
    }
    return fail(error, "\"%s\" is neither yes nor no", value->text);
}

static Strings write_flag(Arena *arena, const void *section, const void *field)
{
    return one(arena, *(const protobuf_c_boolean *)field ? "yes" : NULL);
}

/* A repeated string of a message. */
typedef struct {
    size_t count;
    char **items;
} Names;

static bool read_names(const Value *value, void *field, Error *error)
{
    Names *list = field;
    Strings names = split(value->arena, value->text, ", ");
    for (size_t i = 0; i < names.count; i++) {
        if (!check_name(names.items[i], error))
            return false;
        APPEND(value->arena, list->items, list->count, names.items[i]);
    }
    return true;
}

static Strings write_names(Arena *arena, const void *section, const void *field)
{
    const Names *list = field;
    return one(arena, strings_join(arena, (Strings){list->items, list->count}, ","));
}

static bool read_text(const Value *value, void *field, Error *error)
{
    *(const char **)field = value->text;
    return true;
}

static bool read_licences(const Value *value, void *field, Error *error)
{
    Config *config = value->section;
    return parse_licences(value->arena, value->text, &config->licences, &config->n_licences, error);
}

static Strings write_licences(Arena *arena, const void *section, const void *field)
{
    const Config *config = section;
    return one(arena, format_licences(arena, config->licences, config->n_licences));
}

static const struct {
    const char *prefix;
    size_t offset;
} gpu_details[] = {{"type=", offsetof(ItemSettings, type)},
                   {"cores=", offsetof(ItemSettings, cores)},
                   {"file=", offsetof(ItemSettings, files)}};

static bool read_gpu_detail(ItemSettings *gpus, const char *word, Error *error)
{
    for (size_t i = 0; i < LENGTH(gpu_details); i++) {
        const char *text = after_prefix(word, gpu_details[i].prefix);
        if (text && *text) {
            *(const char **)((char *)gpus + gpu_details[i].offset) = text;
            return true;
        }
    }
    if (after_prefix(word, "memory="))
        return parse_size(after_prefix(word, "memory="), &gpus->memory_mib, error);
    if (after_prefix(word, "shards="))
        return parse_count(after_prefix(word, "shards="), 1, WHOLE, &gpus->shards, error);
    gpus->off |= equal(word, "off");
    return equal(word, "off") ||
           fail(error, "\"%s\" is none of type=NAME, cores=RANGES, file=PATH, memory=SIZE, shards=N and off",
                word);
}

static bool read_gpus(const Value *value, void *field, Error *error)
{
    ItemSettings *gpus = NEW(value->arena, item_settings);
    Bitset ids;
    gpus->line = value->line;
    gpus->ids = value->words.items[0];
    if (!bitset_parse(gpus->ids, &ids, error))
        return fail(error, "it starts with the GPUs' numbers, as in 0-3, but %s", error->message);
    for (size_t i = 1; i < value->words.count; i++)
        if (!read_gpu_detail(gpus, value->words.items[i], error))
            return false;
    ADD(value->arena, (NodeSettings *)value->section, gpus, gpus);
    return true;
}

static Strings write_gpus(Arena *arena, const void *section, const void *field)
{
    const NodeSettings *node = section;
    Strings lines = {0};
    for (size_t i = 0; i < node->n_gpus; i++) {
        Text line = text_new(arena);
        text_add(&line, quoted_if_need_be(arena, node->gpus[i]->ids));
        for (size_t d = 0; d < LENGTH(gpu_details); d++) {
            const char *text = *(char **)((char *)node->gpus[i] + gpu_details[d].offset);
            if (*text)
                text_format(&line, " %s%s", gpu_details[d].prefix, quoted_if_need_be(arena, text));
        }
        if (node->gpus[i]->memory_mib)
            text_format(&line, " memory=%s", format_size(arena, node->gpus[i]->memory_mib));
        if (node->gpus[i]->shards)
            text_format(&line, " shards=%u", node->gpus[i]->shards);
        text_add(&line, node->gpus[i]->off ? " off" : "");
        strings_add(arena, &lines, line.data);
    }
    return lines;
}

static bool read_map(const Value *value, void *field, Error *error)
{
    MapSettings *map = NEW(value->arena, map_settings);
    map->line = value->line;
    map->name = value->words.items[0];
    map->entries = value->words.items + 1;
    map->n_entries = value->words.count - 1;
    ADD(value->arena, (NodeSettings *)value->section, maps, map);
    return map->n_entries || fail(error, "the map's ids follow its name, as in map = fpga A B");
}

static Strings write_maps(Arena *arena, const void *section, const void *field)
{
    const NodeSettings *node = section;
    Strings lines = {0};
    for (size_t i = 0; i < node->n_maps; i++)
        strings_add(arena, &lines,
                    format(arena, "%s %s", node->maps[i]->name,
                           strings_join(arena, STRINGS_OF(node->maps[i], entries), " ")));
    return lines;
}

static bool read_hook(const Value *value, void *field, Error *error)
{
    *(const char **)field = value->text;
    return hook_parse(value->arena, value->text, &(HookCommand){0}, error);
}

static bool read_group(const Value *value, void *field, Error *error)
{
    return parse_count(value->text, 1000, INT32_MAX - BITSET_SIZE, field, error);
}

static bool read_meaning(const Value *value, void *field, Error *error)
{
    return meaning_parse(value->text, value->section, error);
}

static Strings write_meaning(Arena *arena, const void *section, const void *field)
{
    return one(arena, meaning_format(arena, section));
}

static bool read_word(const Value *value, const char *const *words, size_t count, int *chosen)
{
    for (*chosen = 0; *chosen < (int)count; ++*chosen)
        if (words[*chosen] && strcasecmp(words[*chosen], value->text) == 0)
            return true;
    return false;
}

static const char *const per_words[] = {
    [PER__PER_SLOT] = "slot", [PER__PER_HOST] = "host", [PER__PER_WHOLE_JOB] = "job"};

static bool read_per(const Value *value, void *field, Error *error)
{
    return read_word(value, per_words, LENGTH(per_words), field) ||
           fail(error, "\"%s\" is none of slot, host and job", value->text);
}

static Strings write_per(Arena *arena, const void *section, const void *field)
{
    Per per = *(const Per *)field;
    return one(arena, per < LENGTH(per_words) ? per_words[per] : NULL);
}

static bool read_policy(const Value *value, void *field, Error *error)
{
    return policy_parse(value->text, field, error);
}

static Strings write_policy(Arena *arena, const void *section, const void *field)
{
    return one(arena, *(const Policy *)field ? policy_name(*(const Policy *)field) : NULL);
}

static const char *const slot_rules[] = {[SLOT_RULE__SLOTS_ON_ONE_NODE] = "one_node",
                                         [SLOT_RULE__SLOTS_FILL_NODES] = "fill",
                                         [SLOT_RULE__SLOTS_SPREAD] = "spread"};

static bool read_slot_rule(const Value *value, void *field, Error *error)
{
    return read_word(value, slot_rules, LENGTH(slot_rules), field) ||
           parse_count(value->text, 1, MAX_NODE_TASKS, &((PeSettings *)value->section)->slots_per_node,
                       error) ||
           fail(error, "\"%s\" is none of one_node, fill, spread and a number for each node", value->text);
}

static Strings write_slot_rule(Arena *arena, const void *section, const void *field)
{
    const PeSettings *pe = section;
    return one(arena, pe->rule < LENGTH(slot_rules) ? slot_rules[pe->rule]
                                                    : format(arena, "%u", pe->slots_per_node));
}

/* The controller opens no files, so the description is read here and travels with the settings. */
static bool read_topology(const Value *value, void *field, Error *error)
{
    Arena *arena = value->arena;
    NodeSettings *node = value->section;
    const char *here = current_directory(arena, error);
    if (!here)
        return false;
    const char *beside =
        after_prefix(value->path, "/dev/") ? here : path_from(arena, here, path_parent(arena, value->path));
    node->topology_file = path_from(arena, beside, value->text);
    node->topology = discover_described(arena, node->topology_file, error);
    return node->topology != NULL;
}

static const ValueKind a_name = {read_name, write_text, false}, a_path = {read_full_path, write_text, false},
                       a_dialect = {read_qsub_dialect, write_text, false},
                       some_hosts = {read_hosts, write_text, true},
                       some_nodes = {read_queue_nodes, write_text, true},
                       a_count = {read_count, write_count, false}, a_size = {read_size, write_size, false},
                       a_duration = {read_duration, write_duration, false},
                       some_seconds = {read_seconds, write_count, false},
                       a_flag = {read_flag, write_flag, false}, some_names = {read_names, write_names, true},
                       some_text = {read_text, write_text, false},
                       some_licences = {read_licences, write_licences, true},
                       some_gpus = {read_gpus, write_gpus, true},
                       a_topology = {read_topology, write_text, false},
                       some_maps = {read_map, write_maps, true}, a_hook = {read_hook, write_text, false},
                       a_group = {read_group, write_count, false},
                       a_meaning = {read_meaning, write_meaning, false}, a_per = {read_per, write_per, false},
                       a_slot_rule = {read_slot_rule, write_slot_rule, false},
                       a_number = {read_number, write_count, false}, a_span = {read_span, write_span, false},
                       a_moment = {read_moment, write_moment, false},
                       a_policy = {read_policy, write_policy, false};

/* clang-format off */
#define LIMIT_KEYS(type) \
    {"max_running", &a_count, offsetof(type, max_running)}, \
    {"max_gpus", &a_count, offsetof(type, max_gpus)}
#define EACH_USER_KEYS(type) \
    {"max_running_per_user", &a_count, offsetof(type, max_running_per_user)}, \
    {"max_gpus_per_user", &a_count, offsetof(type, max_gpus_per_user)}
#define ACCESS_KEYS(type) \
    {"users", &some_names, offsetof(type, n_users)}, \
    {"accounts", &some_names, offsetof(type, n_accounts)}
#define PRIORITY_KEYS(type) \
    {"priority", &a_number, offsetof(type, priority)}, \
    {"preempts", &some_names, offsetof(type, n_preempts)}, \
    {"grace", &some_seconds, offsetof(type, grace_s)}
/* clang-format on */

const ConfigKey cluster_keys[] = {
    {"name", &a_name, offsetof(Config, name)},
    {"default_memory_per_cpu", &a_size, offsetof(Config, default_memory_per_cpu_mib)},
    {"kill_wait", &some_seconds, offsetof(Config, kill_wait_s)},
    {"node_timeout", &some_seconds, offsetof(Config, node_timeout_s)},
    {"operator_hosts", &some_hosts, offsetof(Config, operator_hosts)},
    {"prolog", &a_path, offsetof(Config, prolog)},
    {"epilog", &a_path, offsetof(Config, epilog)},
    {"prolog_timeout", &some_seconds, offsetof(Config, prolog_timeout_s)},
    {"tmp_directory", &a_path, offsetof(Config, tmp_directory)},
    {"licenses", &some_licences, offsetof(Config, licences)},
    {"qsub_dialect", &a_dialect, offsetof(Config, qsub_dialect)},
    {"script_prolog", &a_hook, offsetof(Config, script_prolog)},
    {"script_epilog", &a_hook, offsetof(Config, script_epilog)},
    {"first_job_group", &a_group, offsetof(Config, first_job_group)},
    {"policy", &a_policy, offsetof(Config, policy)},
    {"fair_share_half_life", &a_span, offsetof(Config, half_life_s)},
    EACH_USER_KEYS(Config),
    {"idle_gpu_warning", &a_span, offsetof(Config, idle_gpu_warning_s)},
    {"idle_gpu_limit", &a_span, offsetof(Config, idle_gpu_limit_s)},
    {"gpu_recovery", &a_span, offsetof(Config, gpu_recovery_s)},
    {"tolerated_gpu_processes", &some_names, offsetof(Config, n_tolerated_gpu_processes)},
    {"unkillable_timeout", &some_seconds, offsetof(Config, unkillable_timeout_s)},
    {"job_lease", &some_seconds, offsetof(Config, job_lease_s)},
    {"max_jobs", &a_count, offsetof(Config, max_jobs)},
    {"max_submit_rate", &a_count, offsetof(Config, max_submit_rate)},
    {0},
};

const ConfigKey node_keys[] = {
    {"topology", &a_topology, offsetof(NodeSettings, topology_file)},
    {"sockets", &a_count, offsetof(NodeSettings, sockets)},
    {"cores_per_socket", &a_count, offsetof(NodeSettings, cores_per_socket)},
    {"threads_per_core", &a_count, offsetof(NodeSettings, threads_per_core)},
    {"memory", &a_size, offsetof(NodeSettings, memory_mib)},
    {"features", &some_names, offsetof(NodeSettings, n_features)},
    {"gpu", &some_gpus, offsetof(NodeSettings, gpus)},
    {"map", &some_maps, offsetof(NodeSettings, maps)},
    {0},
};

const ConfigKey queue_keys[] = {
    {"nodes", &some_nodes, offsetof(QueueSettings, nodes)},
    {"default", &a_flag, offsetof(QueueSettings, is_default)},
    {"exclusive", &a_flag, offsetof(QueueSettings, exclusive)},
    {"max_time", &a_duration, offsetof(QueueSettings, max_time_s)},
    {"default_time", &a_duration, offsetof(QueueSettings, default_time_s)},

    {"default_gpus", &a_count, offsetof(QueueSettings, default_gpus)},
    LIMIT_KEYS(QueueSettings),
    EACH_USER_KEYS(QueueSettings),
    PRIORITY_KEYS(QueueSettings),
    ACCESS_KEYS(QueueSettings),
    {"max_job_nodes", &a_count, offsetof(QueueSettings, max_job_nodes)},
    {"max_job_cpus", &a_count, offsetof(QueueSettings, max_job_cpus)},
    {"max_job_gpus", &a_count, offsetof(QueueSettings, max_job_gpus)},
    {"max_job_memory", &a_size, offsetof(QueueSettings, max_job_memory_mib)},
    {"exclusive_compute", &a_flag, offsetof(QueueSettings, exclusive_compute)},
    {"script_prolog", &a_hook, offsetof(QueueSettings, script_prolog)},
    {"script_epilog", &a_hook, offsetof(QueueSettings, script_epilog)},
    {"stopped", &a_flag, offsetof(QueueSettings, stopped)},
    {"closed", &a_flag, offsetof(QueueSettings, closed)},
    {0},
};

const ConfigKey account_keys[] = {
    {"description", &some_text, offsetof(AccountSettings, description)},
    {"organization", &some_text, offsetof(AccountSettings, organization)},
    {"parent", &a_name, offsetof(AccountSettings, parent)},
    {"shares", &a_count, offsetof(AccountSettings, shares)},
    {"users", &some_names, offsetof(AccountSettings, n_users)},
    {"default_for", &some_names, offsetof(AccountSettings, n_default_for)},
    LIMIT_KEYS(AccountSettings),
    EACH_USER_KEYS(AccountSettings),
    {0},
};

const ConfigKey resource_keys[] = {
    {"is", &a_meaning, offsetof(ResourceSettings, meaning)},
    {"per", &a_per, offsetof(ResourceSettings, per)},
    {"shortcut", &a_name, offsetof(ResourceSettings, shortcut)},
    {"default", &some_text, offsetof(ResourceSettings, default_value)},
    {"type", &a_name, offsetof(ResourceSettings, value_type)},
    {0},
};

const ConfigKey pe_keys[] = {
    {"slots", &a_slot_rule, offsetof(PeSettings, rule)},
    {0},
};

const ConfigKey qos_keys[] = {
    {"max_time", &a_duration, offsetof(QosSettings, max_time_s)},
    LIMIT_KEYS(QosSettings),
    EACH_USER_KEYS(QosSettings),
    PRIORITY_KEYS(QosSettings),
    ACCESS_KEYS(QosSettings),
    {0},
};

const ConfigKey user_keys[] = {LIMIT_KEYS(UserSettings), {0}};

const ConfigKey reservation_keys[] = {
    {"nodes", &some_hosts, offsetof(ReservationSettings, nodes)},
    {"start", &a_moment, offsetof(ReservationSettings, start)},
    {"end", &a_moment, offsetof(ReservationSettings, end)},
    {"maintenance", &a_flag, offsetof(ReservationSettings, maintenance)},
    ACCESS_KEYS(ReservationSettings),
    {0},
};
