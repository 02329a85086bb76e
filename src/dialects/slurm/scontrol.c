/* scontrol: shows jobs, nodes and queues in full, and changes them. */
#include <stdio.h>
#include <stdlib.h>

#include "base/hostlist.h"
#include "base/typed.h"
#include "client/client.h"
#include "client/settings.h"
#include "dialects/slurm/assignments.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/filters.h"
#include "dialects/slurm/operations.h"
#include "dialects/slurm/records.h"
#include "dialects/slurm/reservations.h"
#include "dialects/slurm/step_terms.h"
#include "dialects/slurm/updates.h"

#define USAGE                                                                                                \
    "scontrol [OPTION]... COMMAND\n\n"                                                                       \
    "  show job|step|nodes|partition|reservation|licenses [NAME]\n  show config\n"                           \
    "  show hostnames [NODES]\n  show hostlist|hostlistsorted NODES\n  ping\n"                               \
    "  hold|uhold|release|requeue|requeuehold|suspend|resume JOBS\n"                                         \
    "  update JobId=ID KEY=VALUE...\n  update NodeName=NODES State=DRAIN|DOWN|RESUME [Reason=TEXT]\n"        \
    "  update|create|delete PartitionName=NAME [KEY=VALUE]...\n"                                             \
    "  update|create|delete ReservationName=NAME "                                                           \
    "[StartTime=|Duration=|Nodes=|NodeCnt=|Users=|Flags=MAINT]...\n  write batch_script JOB [FILE|-]"

typedef struct {
    bool details, one_line;
    Strings subjects; /* the words after the command */
    About about;
} Settings;

static const Option options[] = {
    {"details", 'd', NULL, "add the cores and GPUs in use", set_flag, offsetof(Settings, details), NULL},
    {"oneliner", 'o', NULL, "one line for each record", set_flag, offsetof(Settings, one_line), NULL},
    ABOUT_OPTIONS(Settings),
    CLUSTERS_OPTION,
    {"help", 'h', NULL, NULL, set_flag, offsetof(Settings, about.help), NULL},
    IGNORED_OPTION("all", 'a', NULL),
    IGNORED_OPTION("hide", 0, NULL),
    IGNORED_OPTION("future", 'F', NULL),
    IGNORED_OPTION("local", 0, NULL),
    IGNORED_OPTION("federation", 0, NULL),
    IGNORED_OPTION("sibling", 0, NULL),
    IGNORED_OPTION("quiet", 'Q', NULL),
    IGNORED_OPTION("verbose", 'v', NULL),
    REFUSED_OPTION("uid", 'u', "USER", "run it as that user, with sudo -u"),
};

/* `subject` is NULL if none was named. */
typedef bool Handler(Arena *arena, const Settings *settings, const char *subject, Error *error);

static void print_record(Arena *arena, const Settings *settings, Strings lines)
{
    for (size_t i = 0; i < lines.count; i++)
        printf("%s%s", !i ? "" : settings->one_line ? " " : "\n   ", printable(arena, lines.items[i]));
    fputs(settings->one_line ? "\n" : "\n\n", stdout);
}

static const Reply *find_jobs(Arena *arena, const char *ids, JobChoice *choice, bool steps, Error *error)
{
    JobQuery query = JOB_QUERY__INIT;
    query.explain = !steps;
    query.steps = steps;
    query.filter =
        !ids || set_job_refs(arena, &choice->ids, ids, error) ? filter_from(arena, choice, error) : NULL;
    const Reply *reply =
        query.filter ? call_cluster(arena, CALL(LIST_JOBS, .list_jobs = &query), error) : NULL;
    if (!reply)
        explain_refusal("slurm_load_jobs error", error);
    return reply;
}

static bool show_steps(Arena *arena, const Settings *settings, const char *ids, Error *error)
{
    JobChoice choice = {.states = split(arena, "R,S,CG", ",")};
    const Reply *reply = find_jobs(arena, ids, &choice, true, error);
    Listing rows = {0};
    for (size_t i = 0; reply && i < reply->n_jobs; i++)
        add_step_rows(arena, &rows, reply->jobs[i], choice.ids);
    for (size_t i = 0; i < rows.count; i++)
        print_record(arena, settings, step_record(arena, rows.items[i]));
    if (reply && !rows.count && !ids)
        puts("No job steps in the system");
    return reply && (rows.count || !ids || fail(error, "Job step %s not found", ids));
}

static bool show_jobs(Arena *arena, const Settings *settings, const char *ids, Error *error)
{
    const Reply *reply = find_jobs(arena, ids, &(JobChoice){0}, false, error);
    if (!reply)
        return false;
    for (size_t i = 0; i < reply->n_jobs; i++) {
        SCRATCH(scratch);
        print_record(&scratch, settings, job_record(&scratch, reply->jobs[i], settings->details));
    }
    if (!reply->n_jobs && !ids)
        puts("No jobs in the system");
    return reply->n_jobs || !ids || fail(error, "slurm_load_jobs error: Invalid job id specified");
}

static int by_node_name(const void *name, const void *node)
{
    return host_compare(name, (*(NodeView *const *)node)->name);
}

static bool show_nodes(Arena *arena, const Settings *settings, const char *list, Error *error)
{
    Strings names;
    const Reply *reply = hostlist_expand(arena, list ?: "", &names, error)
                             ? call_cluster(arena, CALL(LIST_NODES, .list_nodes = NO_DETAILS), error)
                             : NULL;
    for (size_t i = 0; reply && i < (names.count ?: reply->n_nodes); i++) {
        SCRATCH(scratch);
        NodeView **node =
            !reply->n_nodes ? NULL
            : names.count ? bsearch(names.items[i], reply->nodes, reply->n_nodes, sizeof *node, by_node_name)
                          : &reply->nodes[i];
        if (!node)
            return fail(error, "Node %s not found", names.items[i]);
        print_record(&scratch, settings, node_record(&scratch, *node, settings->details));
    }
    return reply != NULL;
}

static bool show_queues(Arena *arena, const Settings *settings, const char *name, Error *error)
{
    const Config *config = fetch_config(arena, error);
    const Reply *reply =
        config ? call_cluster(arena, CALL(LIST_NODES, .list_nodes = NO_DETAILS), error) : NULL;
    size_t shown = 0;
    for (size_t i = 0; reply && i < reply->n_queues; i++) {
        if (name && !equal(name, reply->queues[i]->name))
            continue;
        print_record(arena, settings, queue_record(arena, reply->queues[i], reply, config));
        shown++;
    }
    return reply && (shown || fail(error, "Partition %s not found", or_else(name, "")));
}

static bool read_hosts(Arena *arena, const char *list, Strings *names, Error *error)
{
    list = list ?: getenv("SLURM_JOB_NODELIST");
    return list ? hostlist_expand(arena, list, names, error)
                : fail(error, "name some hosts, or run this inside a job");
}

static bool show_hostnames(Arena *arena, const Settings *settings, const char *list, Error *error)
{
    Strings names;
    if (!read_hosts(arena, list, &names, error))
        return false;
    for (size_t i = 0; i < names.count; i++)
        puts(names.items[i]);
    return true;
}

static bool print_hostlist(Arena *arena, const char *list, bool sorted, Error *error)
{
    Strings names;
    if (!read_hosts(arena, list, &names, error))
        return false;
    if (sorted)
        hostlist_sort(&names);
    puts(hostlist_format(arena, names));
    return true;
}

static bool show_hostlist(Arena *arena, const Settings *settings, const char *list, Error *error)
{
    return print_hostlist(arena, list, false, error);
}

static bool show_sorted_hostlist(Arena *arena, const Settings *settings, const char *list, Error *error)
{
    return print_hostlist(arena, list, true, error);
}

static bool ping(Arena *arena, const Settings *settings, const char *subject, Error *error)
{
    Route route = route_to(arena, NULL);
    route.patience = 0;
    const Reply *reply = call_via(arena, route, CALL(PING, .ping = NO_DETAILS), error);
    printf("Slurmctld(primary) at %s is %s\n", reply ? reply->cluster : "this cluster",
           reply ? "UP" : "DOWN");
    return reply != NULL;
}

static bool show_config(Arena *arena, const Settings *settings, const char *subject, Error *error)
{
    const Config *config = fetch_config(arena, error);
    Strings lines = config ? config_record(arena, config) : (Strings){0};
    for (size_t i = 0; i < lines.count; i++)
        puts(lines.items[i]);
    return config != NULL;
}

static bool show_licences(Arena *arena, const Settings *settings, const char *name, Error *error)
{
    const Reply *reply = call_cluster(arena, CALL(SHOW_CONFIG, .show_config = NO_DETAILS), error);
    for (size_t i = 0; reply && i < reply->n_licences_in_use; i++) {
        const Licence *all = reply->config->licences[i], *used = reply->licences_in_use[i];
        if (equal(name ?: all->name, all->name))
            printf("LicenseName=%s%sTotal=%u Used=%u Free=%" PRIu64 " Reserved=0 Remote=no\n", all->name,
                   settings->one_line ? " " : "\n    ", all->count, used->count,
                   minus_or_zero(all->count, used->count));
    }
    if (reply && !reply->n_licences_in_use)
        puts("No licenses configured in Slurm.");
    return reply != NULL;
}

static bool show_reservations(Arena *arena, const Settings *settings, const char *name, Error *error)
{
    Records records = {0};
    if (!reservation_records(arena, name, &records, error))
        return false;
    for (size_t i = 0; i < records.count; i++)
        print_record(arena, settings, records.items[i]);
    if (!records.count)
        puts("No reservations in the system");
    return true;
}

static bool show_version(Arena *arena, const Settings *settings, const char *subject, Error *error)
{
    return answer_about((About){.version = true}, "", (OptionTable){0});
}

static bool write_batch_script(Arena *arena, const Settings *settings, const char *subject, Error *error)
{
    Strings words = settings->subjects;
    if (!words.count || words.count > 2)
        return fail(error, "name one job, and perhaps a file");
    const Reply *reply = find_jobs(arena, words.items[0], &(JobChoice){0}, false, error);
    if (!reply || !reply->n_jobs)
        return reply && fail(error, "Invalid job id specified");
    const char *path = words.count == 2 ? words.items[1] : format(arena, "slurm-%s.sh", words.items[0]);
    return write_script(arena, reply->jobs[0]->job->id, path, error);
}

/* The keys that name something say what kind of thing it is. */
static bool update(Arena *arena, const Settings *settings, const char *subject, Error *error)
{
    static const struct {
        const char *key;
        bool (*update)(Arena *, Strings, Error *);
    } kinds[] = {{"JobId", update_jobs},
                 {"JobName", update_jobs},
                 {"ReservationName", update_reservation},
                 {"NodeName", update_nodes},
                 {"PartitionName", update_queue}};
    for (size_t k = 0; k < LENGTH(kinds); k++)
        for (size_t i = 0; i < settings->subjects.count; i++)
            if (abbreviates(settings->subjects.items[i], kinds[k].key))
                return kinds[k].update(arena, settings->subjects, error);
    return fail(error, "update needs JobId=, NodeName=, PartitionName= or ReservationName=");
}

static bool names_reservation(Strings words)
{
    for (size_t i = 0; i < words.count; i++)
        if (abbreviates(words.items[i], "ReservationName"))
            return true;
    return false;
}

static bool create(Arena *arena, const Settings *settings, const char *subject, Error *error)
{
    return (names_reservation(settings->subjects) ? create_reservation
                                                  : create_queue)(arena, settings->subjects, error);
}

static bool remove_named(Arena *arena, const Settings *settings, const char *subject, Error *error)
{
    return (names_reservation(settings->subjects) ? delete_reservation
                                                  : delete_queue)(arena, settings->subjects, error);
}

/* Words may be abbreviated; the first entry that fits is meant. */
static const struct {
    const char *verb, *noun;
    Handler *handle; /* or NULL, and it is an action on jobs */
    Action action;
} actions[] = {
    {"show", "jobs", show_jobs, 0},
    {"show", "jobid", show_jobs, 0},
    {"show", "steps", show_steps, 0},
    {"show", "nodes", show_nodes, 0},
    {"show", "nodename", show_nodes, 0},
    {"show", "partitions", show_queues, 0},
    {"show", "partitionname", show_queues, 0},
    {"show", "configuration", show_config, 0},
    {"show", "licenses", show_licences, 0},
    {"show", "reservations", show_reservations, 0},
    {"show", "hostnames", show_hostnames, 0},
    {"show", "hostlist", show_hostlist, 0},
    {"show", "hostlistsorted", show_sorted_hostlist, 0},
    {"write", "batch_script", write_batch_script, 0},
    {"ping", NULL, ping, 0},
    {"version", NULL, show_version, 0},
    {"update", NULL, update, 0},
    {"create", NULL, create, 0},
    {"delete", NULL, remove_named, 0},
    {"hold", NULL, NULL, ACTION__HOLD},
    {"uhold", NULL, NULL, ACTION__HOLD_AS_OWNER},
    {"release", NULL, NULL, ACTION__RELEASE},
    {"requeue", NULL, NULL, ACTION__REQUEUE},
    {"requeuehold", NULL, NULL, ACTION__REQUEUE_HELD},
    {"suspend", NULL, NULL, ACTION__SUSPEND},
    {"resume", NULL, NULL, ACTION__RESUME},
};

static bool dispatch(Arena *arena, Settings *settings, Strings words, Error *error)
{
    if (!words.count)
        return fail(error, "say what to do; --help lists the commands");
    for (size_t i = 0; i < LENGTH(actions); i++) {
        size_t used = actions[i].noun ? 2 : 1;
        if (words.count < used || (!actions[i].noun && strlen(words.items[0]) < 2) ||
            !abbreviates(words.items[0], actions[i].verb) ||
            (actions[i].noun && !abbreviates(words.items[1], actions[i].noun)))
            continue;
        const char *joined = strchr(words.items[used - 1], '='); /* show job=12 */
        Strings subjects = settings->subjects = (Strings){words.items + used, words.count - used};
        if (!actions[i].handle)
            return act_on_jobs(arena, actions[i].action, subjects, error);
        return actions[i].handle(arena, settings,
                                 joined           ? joined + 1
                                 : subjects.count ? strings_join(arena, subjects, ",")
                                                  : NULL,
                                 error);
    }
    return fail(error, "invalid keyword: %s; --help lists the commands",
                strings_join(arena, (Strings){words.items, MIN(words.count, 2)}, " "));
}

int scontrol_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    if (!options_parse(arena, OPTION_TABLE(options), words, &settings, &words, error))
        return 1;
    return !answer_about(settings.about, USAGE, OPTION_TABLE(options)) &&
           !dispatch(arena, &settings, words, error);
}
