/* qstat, as Grid Engine has it. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/request.h"
#include "client/nodes.h"
#include "client/settings.h"
#include "dialects/common/batch.h"
#include "dialects/common/queries.h"
#include "dialects/common/terms.h"
#include "dialects/gridengine/commands.h"
#include "dialects/gridengine/hosts.h"
#include "dialects/gridengine/job_details.h"
#include "dialects/gridengine/job_rows.h"
#include "dialects/gridengine/shape.h"
#include "dialects/gridengine/terms.h"
#include "dialects/gridengine/xml.h"

#define USAGE "qstat [OPTION]...\nIt shows your own jobs, unless -u says whose."
#define INSTANCE_RULE_LENGTH 81
#define BANNER_LENGTH 76

typedef struct {
    RowStyle style;
    Strings users, queues, values;
    const char *details, *states, *pe;
    bool with_values, summary, no_empty, help;
} Settings;

static bool set_values(Arena *arena, void *field, const char *value, Error *error)
{
    Settings *settings = field;
    settings->with_values = settings->style.under_queues = true;
    return !value || set_list(arena, &settings->values, value, error);
}

static bool set_grouping(Arena *arena, void *field, const char *value, Error *error)
{
    Settings *settings = field;
    settings->summary |= strchr(value, 'c') != NULL;
    settings->style.each_task |= strchr(value, 'd') != NULL;
    settings->style.each_host |= strchr(value, 't') != NULL;
    return set_from_letters("cdt", &(const char *){0}, value, error);
}

static bool set_states(Arena *arena, void *field, const char *value, Error *error)
{
    return set_from_letters("prszhuoadj", field, value, error);
}

#define AT(field) offsetof(Settings, field)

static const Flag flags[] = {
    {"u", "USERS", "their jobs; '*' for everyone's", set_list, AT(users)},
    {"j", "[JOBS]", "all about those jobs, with why they wait and the ids they hold", set_text_or_all,
     AT(details)},
    {"f", NULL, "each queue on each host, with its jobs", set_flag, AT(style.under_queues)},
    {"F", "[NAMES]", "the same, with what is left of those resources", set_values, 0},
    {"ne", NULL, "leave out those with no jobs", set_flag, AT(no_empty)},
    {"q", "QUEUES", "only in those, perhaps as QUEUE@HOST", set_list, AT(queues)},
    {"s", "p|r|s|h|z", "only pending, running, suspended, held or just ended jobs", set_states, AT(states)},
    {"pe", "NAME", "only jobs of that parallel environment", set_text, AT(pe)},
    {"g", "c|d|t", "sum up the queues; show each task; show each host", set_grouping, 0},
    {"t", NULL, NULL, set_flag, AT(style.each_host)},
    {"r", NULL, "with each job's full name and request", set_flag, AT(style.with_requests)},
    {"xml", NULL, "for programs", set_flag, AT(style.xml)},
    {"explain", "STATES", NULL, set_nothing, 0},
    {"ext", NULL, "there are no tickets; qstat -j shows a job's use", NULL, 0},
    {"pri", NULL, "jobs go by priority and then by age", NULL, 0},
    {"urg", NULL, "jobs go by priority and then by age", NULL, 0},
    {"l", "LIST", "qstat -F shows what each host has left", NULL, 0},
    HELP_FLAG("help", Settings),
};

const FlagTable ge_qstat_flags = FLAG_TABLE(flags, WORDS, Settings);

/* With `host` NULL, on any. */
static bool is_chosen_queue(const Settings *settings, const char *queue, const char *host)
{
    SCRATCH(scratch);
    for (size_t i = 0; i < settings->queues.count; i++) {
        char *hosts = copy_text(&scratch, settings->queues.items[i]), *queues = strsep(&hosts, "@");
        if (ge_pattern_matches(or_else(queues, "*"), queue) &&
            (!host || !hosts || ge_pattern_matches(hosts, host)))
            return true;
    }
    return !settings->queues.count;
}

static bool is_chosen(const Settings *settings, const JobView *view)
{
    SCRATCH(scratch);
    const Job *job = view->job;
    const char *state = ge_state(&scratch, view), *wanted = settings->states ?: "a";
    bool in_state = strchr(wanted, 'h') ? strchr(state, 'h') != NULL
                    : job->state == JOB_STATE__ENDED
                        ? strchr(wanted, 'z') != NULL
                        : strchr(wanted, 'a') || strchr(wanted, !job->n_shares      ? 'p'
                                                                : job->suspend_time ? 's'
                                                                                    : 'r');
    bool in_queue = !job->n_shares && is_chosen_queue(settings, job->request->queue, NULL);
    for (size_t i = 0; !job->n_shares && i < job->request->n_choices; i++)
        in_queue |= is_chosen_queue(settings, job->request->choices[i]->queue, NULL);
    for (size_t i = 0; !in_queue && i < job->n_shares; i++)
        in_queue = is_chosen_queue(settings, job->request->queue, job->shares[i]->node);
    return in_state && in_queue &&
           (!settings->pe || ge_pattern_matches(settings->pe, ge_pe_name(&scratch, job)));
}

/* Running ones first. */
static int in_listing_order(const void *first, const void *second)
{
    const Job *a = (*(JobView *const *)first)->job, *b = (*(JobView *const *)second)->job;
    return COMPARE(!a->n_shares, !b->n_shares)
               ?: job_order(*(JobView *const *)first, *(JobView *const *)second);
}

static Reply *fetch_chosen(Arena *arena, const Settings *settings, Error *error)
{
    JobFilter *filter = NEW(arena, job_filter);
    if (!settings->users.count)
        ADD(arena, filter, uids, geteuid());
    if (!strchr(settings->states ?: "", 'z'))
        filter_unfinished(arena, filter);
    Reply *reply = filter_add_users(arena, filter, settings->users, error)
                       ? fetch_jobs(arena, filter, (Inquiry){0}, error)
                       : NULL;
    size_t kept = 0;
    for (size_t i = 0; reply && i < reply->n_jobs; i++)
        if (is_chosen(settings, reply->jobs[i]))
            reply->jobs[kept++] = reply->jobs[i];
    if (reply && (reply->n_jobs = kept))
        qsort(reply->jobs, kept, sizeof *reply->jobs, in_listing_order);
    return reply;
}

static void print_instance(const Settings *settings, const Config *config, const QueueSettings *queue,
                           const NodeView *node)
{
    SCRATCH(scratch);
    const char *name = format(&scratch, "%s@%s", queue->name, node->name),
               *state = ge_instance_state(&scratch, node, queue),
               *architecture = ge_architecture(&scratch, node->machine->architecture);
    HostValue *values = NULL;
    size_t count =
        settings->with_values ? ge_host_values(&scratch, config, node, settings->values, &values) : 0;
    if (!settings->style.xml) {
        printf("%s\n%-30s %-5s %-14s %-8s %-13s %s\n", repeated(&scratch, '-', INSTANCE_RULE_LENGTH), name,
               "BIP", ge_slot_counts(&scratch, node), "-NA-", architecture, state);
        for (size_t i = 0; i < count; i++)
            printf("\t%s:%s=%s\n", values[i].kind, values[i].name, values[i].value);
        return;
    }
    const Setting facts[] = {{"name", name},
                             {"qtype", "BIP"},
                             {"slots_used", format(&scratch, "%u", node->used_cpus)},
                             {"slots_resv", "0"},
                             {"slots_total", format(&scratch, "%u", node_cpus(node))},
                             {"arch", architecture},
                             {"state", state}};
    puts("    <Queue-List>");
    for (size_t i = 0; i < LENGTH(facts); i++)
        if (*facts[i].value)
            print_element(6, facts[i].name, facts[i].value);
    for (size_t i = 0; i < count; i++)
        printf("      <resource name=\"%s\" type=\"%s\">%s</resource>\n", values[i].name, values[i].kind,
               xml_text(&scratch, values[i].value));
}

static void print_instances(Arena *arena, const Settings *settings, const Config *config, const Reply *nodes,
                            const Reply *jobs)
{
    const Lodgers *lodgers = lodgers_by_node(arena, nodes, jobs);
    if (!settings->style.xml)
        puts("queuename                      qtype resv/used/tot. load_avg arch          states");
    for (size_t q = 0; q < nodes->n_queues; q++) {
        const QueueSettings *queue = nodes->queues[q];
        for (size_t n = 0; n < nodes->n_nodes; n++) {
            const NodeView *node = nodes->nodes[n];
            if (!strings_contain(STRINGS_OF(node, queues), queue->name) ||
                !is_chosen_queue(settings, queue->name, node->name) ||
                (settings->no_empty && !node->used_cpus))
                continue;
            print_instance(settings, config, queue, node);
            for (const Job *const *job = lodgers[n].jobs; job && job < lodgers[n].jobs + lodgers[n].count;
                 job++)
                if (equal((*job)->request->queue, queue->name))
                    ge_print_job(&settings->style, &(JobView){.job = (Job *)*job},
                                 job_share_on(*job, node->name));
            if (settings->style.xml)
                puts("    </Queue-List>");
        }
    }
}

static void print_summary(const Settings *settings, const Reply *nodes)
{
    puts("CLUSTER QUEUE                   CQLOAD   USED    RES  AVAIL  TOTAL aoACDS  cdsuE  \n"
         "--------------------------------------------------------------------------------");
    for (size_t q = 0; q < nodes->n_queues; q++) {
        const QueueSettings *queue = nodes->queues[q];
        uint32_t used = 0, available = 0, total = 0, disabled = 0;
        for (size_t n = 0; n < nodes->n_nodes; n++) {
            const NodeView *node = nodes->nodes[n];
            if (!strings_contain(STRINGS_OF(node, queues), queue->name))
                continue;
            bool takes_jobs = node->up && !node->drained && !queue->stopped;
            used += node->used_cpus;
            total += node_cpus(node);
            available += takes_jobs ? node_cpus(node) - node->used_cpus : 0;
            disabled += takes_jobs ? 0 : node_cpus(node);
        }
        if (is_chosen_queue(settings, queue->name, NULL))
            printf("%-30s %7s %6u %6u %6u %6u %6u %6u \n", queue->name, "-NA-", used, 0, available, total, 0,
                   disabled);
    }
}

static void print_jobs(Arena *arena, const Settings *settings, const Config *config, const Reply *nodes,
                       const Reply *jobs)
{
    const RowStyle *style = &settings->style;
    size_t i = 0;
    if (style->xml)
        puts(GE_XML_START "<job_info>\n  <queue_info>");
    else if (!style->under_queues && jobs->n_jobs)
        ge_print_heading(style);
    if (style->under_queues)
        print_instances(arena, settings, config, nodes, jobs);
    for (; i < jobs->n_jobs && jobs->jobs[i]->job->n_shares; i++)
        if (!style->under_queues)
            ge_print_job(style, jobs->jobs[i], NULL);
    const char *banner = repeated(arena, '#', BANNER_LENGTH);
    if (style->xml)
        puts("  </queue_info>\n  <job_info>");
    else if (style->under_queues && i < jobs->n_jobs)
        printf("\n%s\n - PENDING JOBS - PENDING JOBS - PENDING JOBS - PENDING JOBS - PENDING JOBS\n%s\n",
               banner, banner);
    for (; i < jobs->n_jobs; i++)
        ge_print_job(style, jobs->jobs[i], NULL);
    if (style->xml)
        puts("  </job_info>\n</job_info>");
}

int ge_qstat_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    if (!flags_parse(arena, &ge_qstat_flags, words, OPTIONS_ANYWHERE, &settings, NULL, error))
        return complain(error, 1);
    if (settings.help)
        return ge_print_help(USAGE, &ge_qstat_flags);
    if (settings.details)
        return ge_show_details(arena, settings.details, settings.style.xml, error);
    const Config *config = NULL;
    const Reply *nodes = NULL, *jobs = fetch_chosen(arena, &settings, error);
    bool needs_nodes = settings.summary || settings.style.under_queues;
    if (!jobs || ((needs_nodes || settings.queues.count) && !(config = fetch_config(arena, error))) ||
        (needs_nodes && !(nodes = fetch_nodes(arena, error))))
        return complain(error, 1);
    bool has_queue = !config;
    for (size_t i = 0; config && i < config->n_queues; i++)
        has_queue |= is_chosen_queue(&settings, config->queues[i]->name, NULL);
    if (!has_queue) {
        say("there is no queue %s", strings_join(arena, settings.queues, ","));
        return 1;
    }
    if (settings.summary)
        print_summary(&settings, nodes);
    else
        print_jobs(arena, &settings, config, nodes, jobs);
    return 0;
}
