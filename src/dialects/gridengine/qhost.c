/* qhost: shows the nodes. Their load and the memory in use are not measured, so those columns are empty. */
#include <stdio.h>

#include "base/config.h"
#include "client/nodes.h"
#include "client/settings.h"
#include "dialects/common/batch.h"
#include "dialects/common/queries.h"
#include "dialects/common/terms.h"
#include "dialects/gridengine/commands.h"
#include "dialects/gridengine/hosts.h"
#include "dialects/gridengine/job_rows.h"
#include "dialects/gridengine/terms.h"
#include "dialects/gridengine/xml.h"

#define RULE_LENGTH 94

typedef struct {
    Strings hosts, values;
    bool with_values, with_queues, with_jobs, xml, help;
} Settings;

static bool set_values(Arena *arena, void *field, const char *value, Error *error)
{
    Settings *settings = field;
    settings->with_values = true;
    return !value || set_list(arena, &settings->values, value, error);
}

#define AT(field) offsetof(Settings, field)

static const Flag flags[] = {
    {"h", "HOSTS", "only those", set_list, AT(hosts)},
    {"F", "[NAMES]", "with what is left of those resources", set_values, 0},
    {"q", NULL, "with their queues", set_flag, AT(with_queues)},
    {"j", NULL, "with their jobs", set_flag, AT(with_jobs)},
    {"xml", NULL, "for programs", set_flag, AT(xml)},
    HELP_FLAG("help", Settings),
};

static const struct {
    const char *name;
    int width;
} columns[] = {{"arch_string", -13}, {"num_proc", 4},  {"m_socket", 5}, {"m_core", 5},     {"m_thread", 5},
               {"load_avg", 6},      {"mem_total", 8}, {"mem_used", 8}, {"swap_total", 8}, {"swap_used", 8}};

/* With `node` NULL, the row for the whole cluster. */
static void print_facts(Arena *arena, const Settings *settings, const NodeView *node)
{
    const char *facts[LENGTH(columns)] = {0};
    if (node) {
        const char *known[] = {ge_architecture(arena, node->machine->architecture),
                               format(arena, "%u", node_cpus(node)),
                               format(arena, "%u", ge_sockets(node)),
                               format(arena, "%zu", node->machine->inventory->n_cores),
                               format(arena, "%u", node_cpus(node)),
                               NULL,
                               ge_format_size(arena, node->machine->inventory->memory_mib)};
        memcpy(facts, known, sizeof known);
    }
    printf(settings->xml ? " <host name='%s'>\n" : "%-23s ", node ? node->name : "global");
    for (size_t i = 0; i < LENGTH(columns); i++) {
        if (settings->xml)
            printf("   <hostvalue name='%s'>%s</hostvalue>\n", columns[i].name,
                   xml_text(arena, facts[i] ?: "-"));
        else
            printf("%*s%s", columns[i].width, facts[i] ?: "-", i + 1 == LENGTH(columns) ? "\n" : "");
    }
}

static void print_host(const Settings *settings, const Config *config, const NodeView *node, Lodgers lodgers)
{
    SCRATCH(scratch);
    print_facts(&scratch, settings, node);
    HostValue *values = NULL;
    size_t count =
        node && settings->with_values ? ge_host_values(&scratch, config, node, settings->values, &values) : 0;
    for (size_t i = 0; i < count; i++) {
        const char *value = format(&scratch, "%s%s", values[i].value,
                                   values[i].value[strspn(values[i].value, "0123456789")] ? "" : ".000000");
        if (settings->xml)
            printf("   <resourcevalue name='%s' dominance='%s'>%s</resourcevalue>\n", values[i].name,
                   values[i].kind, xml_text(&scratch, value));
        else
            printf("    %-23s%s:%s=%s\n", i ? "" : "Host Resource(s):", values[i].kind, values[i].name,
                   value);
    }
    for (size_t i = 0; node && settings->with_queues && i < node->n_queues; i++) {
        const char *state = ge_instance_state(&scratch, node, config_queue(config, node->queues[i]));
        if (settings->xml)
            printf("   <queue name='%s'>\n     <queuevalue name='slots_used'>%u</queuevalue>\n     "
                   "<queuevalue name='slots'>%u</queuevalue>\n     <queuevalue "
                   "name='state_string'>%s</queuevalue>\n   </queue>\n",
                   node->queues[i], node->used_cpus, node_cpus(node), state);
        else
            printf("   %-20s %-5s %-13s %s\n", node->queues[i], "BIP", ge_slot_counts(&scratch, node), state);
    }
    for (size_t i = 0; node && i < lodgers.count; i++)
        ge_print_job(&(RowStyle){.xml = settings->xml}, &(JobView){.job = (Job *)lodgers.jobs[i]},
                     job_share_on(lodgers.jobs[i], node->name));
    if (settings->xml)
        puts(" </host>");
}

int qhost_main(Arena *arena, Strings words, Error *error)
{
    static const FlagTable table = FLAG_TABLE(flags, WORDS, Settings);
    Settings settings = {0};
    if (!flags_parse(arena, &table, words, OPTIONS_ANYWHERE, &settings, NULL, error))
        return complain(error, 1);
    if (settings.help)
        return ge_print_help("qhost [OPTION]...", &table);
    JobFilter *filter = NEW(arena, job_filter);
    filter_unfinished(arena, filter);
    const Config *config = fetch_config(arena, error);
    const Reply *nodes = config ? fetch_nodes(arena, error) : NULL;
    const Reply *jobs = !nodes               ? NULL
                        : settings.with_jobs ? fetch_jobs(arena, filter, (Inquiry){0}, error)
                                             : NEW(arena, reply);
    if (!jobs || !check_node_names(arena, nodes, settings.hosts, error))
        return complain(error, 1);
    const Lodgers *lodgers = lodgers_by_node(arena, nodes, jobs);
    if (settings.xml)
        puts(GE_XML_START "<qhost>");
    else
        printf("HOSTNAME                ARCH         NCPU NSOC NCOR NTHR  LOAD  MEMTOT  MEMUSE  SWAPTO  "
               "SWAPUS\n%s\n",
               repeated(arena, '-', RULE_LENGTH));
    print_host(&settings, config, NULL, (Lodgers){0});
    for (size_t i = 0; i < nodes->n_nodes; i++)
        if (strings_allow(settings.hosts, nodes->nodes[i]->name))
            print_host(&settings, config, nodes->nodes[i], lodgers[i]);
    if (settings.xml)
        puts("</qhost>");
    return 0;
}
