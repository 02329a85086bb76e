/* pbsnodes: shows nodes, and takes them offline. */
#include <ctype.h>
#include <stdio.h>

#include "base/bitset.h"
#include "base/request.h"
#include "base/system.h"
#include "base/typed.h"
#include "client/nodes.h"
#include "dialects/common/batch.h"
#include "dialects/common/queries.h"
#include "dialects/common/terms.h"
#include "dialects/pbs/attributes.h"
#include "dialects/pbs/commands.h"
#include "dialects/pbs/terms.h"

typedef struct {
    const char *form, *comment;
    bool all, only_away, summary, with_jobs, offline, online, help, version;
} Settings;

#define AT(field) offsetof(Settings, field)

static const Flag flags[] = {
    {"a", NULL, "every node", set_flag, AT(all)},
    {"l", NULL, "those that are down or offline", set_flag, AT(only_away)},
    {"S", NULL, "a line for each", set_flag, AT(summary)},
    {"j", NULL, "with -S: what is free, and the jobs", set_flag, AT(with_jobs)},
    {"F", "json|dsv", "for programs", set_text, AT(form)},
    {"o", NULL, "take them offline; their jobs run on", set_flag, AT(offline)},
    {"C", "TEXT", "why", set_text, AT(comment)},
    {"N", "TEXT", NULL, set_text, AT(comment)},
    {"r", NULL, "put them back", set_flag, AT(online)},
    {"c", NULL, NULL, set_flag, AT(online)},
    {"v", NULL, NULL, set_nothing, 0},
    {"L", NULL, NULL, set_nothing, 0},
    {"-version", NULL, "show the PBS release that this follows", set_flag, AT(version)},
    HELP_FLAG("-help", Settings),
};

typedef struct {
    const NodeView *node;
    const char *server;
    Lodgers lodgers;
} NodeRow;

static const char *state_of(const NodeRow *row)
{
    const NodeView *node = row->node;
    if (!node->up || node->set_down)
        return node->drained ? "down,offline" : "down";
    if (node->drained)
        return "offline";
    if (row->lodgers.count && row->lodgers.jobs[0]->request->parts[0]->whole_nodes)
        return "job-exclusive";
    return node->used_cpus && node->used_cpus >= node_cpus(node) ? "job-busy" : "free";
}

static Attributes attributes_of(Arena *arena, const NodeRow *row)
{
    const NodeView *node = row->node;
    ItemCount gpus = node_items(node, RESOURCE_GPU);
    Strings jobs = {0};
    for (size_t i = 0; i < row->lodgers.count; i++) {
        Bitset cores = bitset_of(job_share_on(row->lodgers.jobs[i], node->name)->cores);
        BITSET_FOREACH (core, &cores)
            strings_add(arena, &jobs,
                        format(arena, "%s/%u", pbs_id(arena, row->lodgers.jobs[i], row->server), core));
    }
    Attributes list = {.arena = arena};
    attribute_add(&list, "Mom", node->name);
    attribute_add(&list, "ntype", "PBS");
    attribute_add(&list, "state", state_of(row));
    attribute_add_count(&list, "pcpus", node_cpus(node));
    attribute_add(&list, "jobs", strings_join(arena, jobs, ", "));
    attribute_add(&list, "resources_available.arch", "linux");
    attribute_add(&list, "resources_available.host", node->name);
    attribute_add(&list, "resources_available.mem",
                  format(arena, "%" PRIu64 "kb", node->machine->inventory->memory_mib * 1024));
    attribute_add_count(&list, "resources_available.ncpus", node_cpus(node));
    attribute_add(&list, "resources_available.ngpus", format(arena, "%u", gpus.all));
    attribute_add(&list, "resources_available.Qlist", strings_join(arena, STRINGS_OF(node, queues), ","));
    for (size_t i = 0; i < node->n_features; i++)
        attribute_add(&list, format(arena, "resources_available.%s", node->features[i]), "True");
    attribute_add(&list, "resources_available.vnode", node->name);
    attribute_add(&list, "resources_assigned.mem",
                  format(arena, "%" PRIu64 "kb", node->used_memory_mib * 1024));
    attribute_add(&list, "resources_assigned.ncpus", format(arena, "%u", node->used_cpus));
    attribute_add(&list, "resources_assigned.ngpus", format(arena, "%u", gpus.used));
    attribute_add(&list, "queue", node->n_queues == 1 ? node->queues[0] : NULL);
    attribute_add(&list, "comment", node->reason);
    attribute_add(&list, "sharing", "default_shared");
    attribute_add(&list, "last_state_change_time", format_date(arena, LONG_DATE, node->since));
    return list;
}

static void print_summary_heading(bool with_jobs)
{
    puts(with_jobs
             ? "                                                        mem       ncpus   nmics   ngpus\n"
               "vnode           state           njobs   run   susp      f/t        f/t     f/t     f/t   "
               "jobs\n"
               "--------------- --------------- ------ ----- ------ ------------ ------- ------- ------- "
               "-------"
             : "vnode           state           OS       hardware host            queue        mem     ncpus "
               "  nmics   ngpus  comment\n"
               "--------------- --------------- -------- -------- --------------- ---------- -------- "
               "------- ------- ------- ---------");
}

static void print_summary(Arena *arena, const NodeRow *row, bool with_jobs)
{
    const NodeView *node = row->node;
    ItemCount gpus = node_items(node, RESOURCE_GPU);
    uint64_t memory_mib = node->machine->inventory->memory_mib;
    uint32_t cpus = node_cpus(node);
    printf("%-15s %-15s ", node->name, state_of(row));
    if (!with_jobs) {
        printf("%-8s %-8s %-15s %-10s %6" PRIu64 "gb %7u %7u %7u %s\n", "--", "--", node->name,
               node->n_queues == 1 ? node->queues[0] : "--", memory_mib / 1024, cpus, 0, gpus.all,
               printable(arena, or_else(node->reason, "--")));
        return;
    }
    Strings ids = {0};
    size_t suspended = 0;
    for (size_t i = 0; i < row->lodgers.count; i++) {
        char *id = pbs_id(arena, row->lodgers.jobs[i], "");
        strings_add(arena, &ids, strsep(&id, "."));
        suspended += row->lodgers.jobs[i]->suspend_time != 0;
    }
    printf("%6zu %5zu %6zu %12s %7s %7s %7s %s\n", ids.count, ids.count - suspended, suspended,
           format(arena, "%" PRIu64 "gb/%" PRIu64 "gb",
                  minus_or_zero(memory_mib, node->used_memory_mib) / 1024, memory_mib / 1024),
           format(arena, "%u/%u", cpus - node->used_cpus, cpus), "0/0",
           format(arena, "%u/%u", gpus.all - gpus.used, gpus.all),
           or_else(strings_join(arena, ids, ","), "--"));
}

static bool show_nodes(Arena *arena, const Settings *settings, Strings names, Error *error)
{
    JobFilter *filter = NEW(arena, job_filter);
    filter_unfinished(arena, filter);
    const char *server = pbs_server(arena, error);
    const Reply *nodes = server ? fetch_nodes(arena, error) : NULL,
                *jobs = nodes ? fetch_jobs(arena, filter, (Inquiry){0}, error) : NULL;
    if (!jobs || !check_node_names(arena, nodes, names, error))
        return false;
    const Lodgers *lodgers = lodgers_by_node(arena, nodes, jobs);
    AttributePrinter printer = {!settings->form                                  ? UNWRAPPED
                                : tolower((unsigned char)*settings->form) == 'j' ? AS_JSON
                                                                                 : AS_DSV,
                                5, "", "nodes"};
    bool as_table = settings->summary && !settings->form;
    if (as_table)
        print_summary_heading(settings->with_jobs);
    for (size_t i = 0; i < nodes->n_nodes; i++) {
        SCRATCH(scratch);
        NodeRow row = {nodes->nodes[i], server, lodgers[i]};
        if ((names.count && !strings_contain(names, row.node->name)) ||
            (settings->only_away && row.node->up && !row.node->drained))
            continue;
        if (as_table)
            print_summary(&scratch, &row, settings->with_jobs);
        else if (settings->only_away && !settings->form)
            printf("%-20s %s %s\n", row.node->name, state_of(&row), printable(&scratch, row.node->reason));
        else
            attributes_print(&printer, row.node->name, attributes_of(&scratch, &row));
    }
    attributes_finish(&printer, server);
    return true;
}

int pbsnodes_main(Arena *arena, Strings words, Error *error)
{
    static const FlagTable table = FLAG_TABLE(flags, LETTERS, Settings);
    Settings settings = {0};
    FlagsRead read;
    if (!flags_parse(arena, &table, words, OPTIONS_ANYWHERE, &settings, &read, error))
        return complain(error, PBS_EXIT_USAGE);
    if (settings.help || settings.version)
        return settings.help ? flags_print_help("pbsnodes [OPTION]... [NODE]...", &table)
                             : pbs_print_version();
    bool changes = settings.offline || settings.online;
    if ((changes && !read.operands.count) || (settings.comment && !changes)) {
        say("-o and -r need nodes, and a comment goes with -o");
        return PBS_EXIT_USAGE;
    }
    bool done = changes
                    ? drain_nodes(arena, strings_join(arena, read.operands, ","),
                                  settings.online ? "" : or_else(settings.comment, "Taken offline"), error)
                    : show_nodes(arena, &settings, read.operands, error);
    return done ? 0 : pbs_complain(error, NULL);
}
