#include "dialects/gridengine/objects.h"

#include <strings.h>

#include "base/bounds.h"
#include "base/config.h"
#include "base/hostlist.h"
#include "base/request.h"
#include "client/command.h"
#include "client/nodes.h"
#include "dialects/common/queries.h"
#include "dialects/common/terms.h"
#include "dialects/gridengine/host_values.h"
#include "dialects/gridengine/hosts.h"
#include "dialects/gridengine/shape.h"
#include "dialects/gridengine/terms.h"

static Strings entries_of(Arena *arena, const Setting *settings, size_t count)
{
    Strings entries = {0};
    for (size_t i = 0; i < count; i++)
        if (settings[i].value)
            strings_add(arena, &entries,
                        format(arena, "%s=%s", settings[i].name, or_else(settings[i].value, "NONE")));
    return entries;
}

/* Those that Roster has no use for, with the values that say so. */
static void add_idle(Arena *arena, Strings *entries, const char *names, const char *value)
{
    Strings list = split(arena, names, " ");
    for (size_t i = 0; i < list.count; i++)
        strings_add(arena, entries, format(arena, "%s=%s", list.items[i], value));
}

static bool pass_over(const char *attribute)
{
    say("warning: %s has no effect here, so it stays as it is", attribute);
    return true;
}

static bool set_hook(const Scene *scene, char **hook, const char *value, Error *error)
{
    *hook = strcasecmp(value, "NONE") == 0 ? "" : (char *)value;
    return !**hook || hook_parse(scene->arena, value, &(HookCommand){0}, error);
}

static bool cannot(const Scene *scene, const char *name, Error *error)
{
    return fail(error, "a machine joins with `roster up --join` and leaves with `roster down`; only its "
                       "attributes are set here");
}

static const NodeView *find_node(const Scene *scene, const char *name)
{
    for (size_t i = 0; i < scene->nodes->n_nodes; i++)
        if (equal(scene->nodes->nodes[i]->name, name))
            return scene->nodes->nodes[i];
    return NULL;
}

static Strings host_names(const Scene *scene)
{
    Strings names = {0};
    for (size_t i = 0; i < scene->nodes->n_nodes; i++)
        strings_add(scene->arena, &names, scene->nodes->nodes[i]->name);
    return names;
}

static Strings show_host(const Scene *scene, const char *name, bool with_readings)
{
    Arena *arena = scene->arena;
    const NodeView *node = find_node(scene, name);
    const Inventory *inventory = node && with_readings ? node->machine->inventory : NULL;
    Bitset all = bitset_below(inventory ? inventory->n_cores : 0);
    const Setting settings[] = {
        {"hostname", name},
        {"load_scaling", ""},
        {"complex_values", complex_values_format(arena, scene->config, node)},
        {"load_values",
         inventory ? format(arena, "arch=%s,num_proc=%u,mem_total=%s,m_topology=%s,m_socket=%u,m_core=%zu",
                            ge_architecture(arena, node->machine->architecture), node_cpus(node),
                            ge_format_size(arena, inventory->memory_mib),
                            topology_mask(arena, inventory, &all), ge_sockets(node), inventory->n_cores)
                   : NULL},
        {"processors", inventory ? format(arena, "%u", node_cpus(node)) : NULL},
    };
    Strings entries = entries_of(arena, settings, LENGTH(settings));
    add_idle(arena, &entries, "user_lists xuser_lists projects xprojects usage_scaling report_variables",
             "NONE");
    return entries;
}

static bool set_host(const Scene *scene, const char *name, const char *attribute, const char *value,
                     Error *error)
{
    return equal(attribute, "complex_values")
               ? complex_values_load(scene->arena, scene->config, find_node(scene, name), value, error)
               : pass_over(attribute);
}

static Strings pe_names(const Scene *scene)
{
    size_t count;
    PeSettings **pes = ge_pes(scene->arena, scene->config, &count);
    Strings names = {0};
    for (size_t i = 0; i < count; i++)
        strings_add(scene->arena, &names, pes[i]->name);
    hostlist_sort(&names);
    return names;
}

static const char *const allocation_rules[] = {[SLOT_RULE__SLOTS_ON_ONE_NODE] = "$pe_slots",
                                               [SLOT_RULE__SLOTS_FILL_NODES] = "$fill_up",
                                               [SLOT_RULE__SLOTS_SPREAD] = "$round_robin"};

static Strings show_pe(const Scene *scene, const char *name, bool with_readings)
{
    size_t count;
    PeSettings **pes = ge_pes(scene->arena, scene->config, &count);
    const PeSettings *pe = &(PeSettings)PE_SETTINGS__INIT;
    for (size_t i = 0; i < count; i++)
        pe = equal(pes[i]->name, name) ? pes[i] : pe;
    const Setting settings[] = {
        {"pe_name", name},
        {"slots", "99999"},
        {"user_lists", ""},
        {"xuser_lists", ""},
        {"start_proc_args", ""},
        {"stop_proc_args", ""},
        {"allocation_rule", pe->rule < LENGTH(allocation_rules)
                                ? allocation_rules[pe->rule]
                                : format(scene->arena, "%u", pe->slots_per_node)},
        {"control_slaves", "TRUE"},
        {"job_is_first_task", "FALSE"},
        {"urgency_slots", "min"},
        {"accounting_summary", "TRUE"},
        {"qsort_args", ""},
    };
    return entries_of(scene->arena, settings, LENGTH(settings));
}

static bool add_pe(const Scene *scene, const char *name, Error *error)
{
    PeSettings *pe = NEW(scene->arena, pe_settings);
    pe->name = (char *)name;
    if (!config_pe(scene->config, name))
        ADD(scene->arena, scene->config, pes, pe);
    return true;
}

static bool set_pe(const Scene *scene, const char *name, const char *attribute, const char *value,
                   Error *error)
{
    if (!equal(attribute, "allocation_rule"))
        return pass_over(attribute);
    PeSettings *pe = add_pe(scene, name, error) ? config_pe(scene->config, name) : NULL;
    if (!pe)
        return false;
    for (pe->rule = 0; pe->rule < LENGTH(allocation_rules); pe->rule++)
        if (equal(allocation_rules[pe->rule], value))
            return true;
    return parse_count(value, 1, MAX_NODE_TASKS, &pe->slots_per_node, error) ||
           fail(error, "\"%s\" is none of $pe_slots, $fill_up, $round_robin and a number", value);
}

static bool remove_pe(const Scene *scene, const char *name, Error *error)
{
    Config *config = scene->config;
    for (size_t i = 0; i < config->n_pes; i++) {
        if (equal(config->pes[i]->name, name)) {
            config->pes[i] = config->pes[--config->n_pes];
            return true;
        }
    }
    return fail(error, "smp and mpi always exist");
}

static Strings queue_names(const Scene *scene)
{
    Strings names = {0};
    for (size_t i = 0; i < scene->config->n_queues; i++)
        strings_add(scene->arena, &names, scene->config->queues[i]->name);
    hostlist_sort(&names);
    return names;
}

static Strings show_queue(const Scene *scene, const char *name, bool with_readings)
{
    Arena *arena = scene->arena;
    const QueueSettings *queue = config_queue(scene->config, name) ?: &(QueueSettings)QUEUE_SETTINGS__INIT;
    Strings hosts, slots = split(arena, "1", "");
    Error checked_earlier;
    if (!hostlist_set(arena, queue->nodes, &hosts, &checked_earlier))
        hosts.count = 0;
    for (size_t i = 0; i < scene->nodes->n_nodes; i++)
        if (strings_contain(STRINGS_OF(scene->nodes->nodes[i], queues), name))
            strings_add(
                arena, &slots,
                format(arena, "[%s=%u]", scene->nodes->nodes[i]->name, node_cpus(scene->nodes->nodes[i])));
    const Setting settings[] = {
        {"qname", name},
        {"hostlist", or_else(strings_join(arena, hosts, " "), "@allhosts")},
        {"seq_no", "0"},
        {"load_thresholds", ""},
        {"suspend_thresholds", ""},
        {"nsuspend", "1"},
        {"suspend_interval", "00:05:00"},
        {"priority", "0"},
        {"min_cpu_interval", "00:05:00"},
        {"processors", "UNDEFINED"},
        {"qtype", "BATCH INTERACTIVE"},
        {"ckpt_list", ""},
        {"pe_list", strings_join(arena, pe_names(scene), " ")},
        {"rerun", "FALSE"},
        {"slots", strings_join(arena, slots, ",")},
        {"tmpdir", or_else(scene->config->tmp_directory, DEFAULT_TMP_DIRECTORY)},
        {"shell", "/bin/bash"},
        {"prolog", queue->script_prolog},
        {"epilog", queue->script_epilog},
        {"shell_start_mode", "unix_behavior"},
        {"starter_method", ""},
        {"suspend_method", ""},
        {"resume_method", ""},
        {"terminate_method", ""},
        {"notify", format_clock(arena, scene->config->kill_wait_s ?: DEFAULT_KILL_WAIT_S)},
    };
    Strings entries = entries_of(arena, settings, LENGTH(settings));
    add_idle(arena, &entries,
             "owner_list user_lists xuser_lists subordinate_list complex_values projects xprojects calendar",
             "NONE");
    add_idle(arena, &entries, "initial_state", "default");
    add_idle(arena, &entries, "s_rt", "INFINITY");
    add_idle(arena, &entries, "h_rt",
             queue->max_time_s ? format_clock(arena, queue->max_time_s) : "INFINITY");
    add_idle(
        arena, &entries,
        "s_cpu h_cpu s_fsize h_fsize s_data h_data s_stack h_stack s_core h_core s_rss h_rss s_vmem h_vmem",
        "INFINITY");
    return entries;
}

static bool set_hostlist(const Scene *scene, QueueSettings *queue, const char *value, Error *error)
{
    Strings hosts = split(scene->arena, value, ", ");
    hostlist_sort(&hosts);
    queue->nodes = strings_contain(hosts, "@allhosts") ? "" : hostlist_format(scene->arena, hosts);
    return (hosts.count && strcasecmp(value, "NONE") != 0 && !strchr(queue->nodes, '@')) ||
           fail(error, "a queue needs its hosts by name, or @allhosts");
}

static bool set_queue(const Scene *scene, const char *name, const char *attribute, const char *value,
                      Error *error)
{
    QueueSettings *queue = config_queue(scene->config, name);
    if (equal(attribute, "hostlist"))
        return set_hostlist(scene, queue, value, error);
    if (equal(attribute, "prolog") || equal(attribute, "epilog"))
        return set_hook(scene, *attribute == 'p' ? &queue->script_prolog : &queue->script_epilog, value,
                        error);
    if (!equal(attribute, "h_rt"))
        return equal(attribute, "pe_list") || pass_over(attribute); /* every queue has them all */
    bool read = ge_parse_time(value, &queue->max_time_s, error);
    queue->max_time_s = queue->max_time_s == LONGEST_ALLOWED ? 0 : queue->max_time_s;
    return read;
}

static bool add_queue(const Scene *scene, const char *name, Error *error)
{
    QueueSettings *queue = NEW(scene->arena, queue_settings);
    queue->name = (char *)name;
    ADD(scene->arena, scene->config, queues, queue);
    return true;
}

static bool remove_queue(const Scene *scene, const char *name, Error *error)
{
    CONFIG_REMOVE(scene->config, queues, name);
    return true;
}

static Strings only_global(const Scene *scene)
{
    return split(scene->arena, GLOBAL, "");
}

static Strings show_settings(const Scene *scene, const char *name, bool with_readings)
{
    const Config *config = scene->config;
    uint32_t group = config->first_job_group ?: DEFAULT_FIRST_JOB_GROUP;
    const Setting settings[] = {
        {"#" GLOBAL ":", " "},
        {"prolog", config->script_prolog},
        {"epilog", config->script_epilog},
        {"shell_start_mode", "unix_behavior"},
        {"gid_range", format(scene->arena, "%u-%u", group, group + BITSET_SIZE - 1)},
    };
    return entries_of(scene->arena, settings, LENGTH(settings));
}

static bool set_settings(const Scene *scene, const char *name, const char *attribute, const char *value,
                         Error *error)
{
    Config *config = scene->config;
    if (equal(attribute, "gid_range"))
        return parse_range(value, 1000, INT32_MAX - BITSET_SIZE, &config->first_job_group, &(uint32_t){0},
                           error);
    if (equal(attribute, "prolog") || equal(attribute, "epilog"))
        return set_hook(scene, *attribute == 'p' ? &config->script_prolog : &config->script_epilog, value,
                        error);
    return pass_over(attribute);
}

const GeObject ge_objects[] = {
    {"exechost", "e", "exechost list", 22, host_names, show_host, set_host, cannot, cannot},
    {"queue", "q", "cluster queue list", 22, queue_names, show_queue, set_queue, add_queue, remove_queue},
    {"pe", "p", "parallel environment list", 19, pe_names, show_pe, set_pe, add_pe, remove_pe},
    {"configuration", "conf", "configuration list", 29, only_global, show_settings, set_settings, cannot,
     cannot},
    {0},
};
