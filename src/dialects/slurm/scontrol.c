/* scontrol: shows jobs, nodes and queues in full, and changes them. */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/hostlist.h"
#include "base/typed.h"
#include "client/client.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/filters.h"
#include "dialects/slurm/operations.h"
#include "dialects/slurm/records.h"

#define USAGE                                                                                                \
    "scontrol [OPTION]... COMMAND\n\n"                                                                       \
    "  show job [ID]\n  show nodes [NODES]\n  show partition [NAME]\n"                                       \
    "  show hostnames [NODES]\n  show hostlist NODES\n  show hostlistsorted NODES\n  ping\n"                 \
    "  suspend JOBS\n  resume JOBS\n  update NodeName=NODES State=DRAIN|RESUME [Reason=TEXT]"

typedef struct {
    bool details, one_line;
    Strings subjects; /* the words after the command */
    About about;
} Settings;

static const Option options[] = {
    {"details", 'd', NULL, "add the cores and GPUs in use", set_flag, offsetof(Settings, details), NULL},
    {"oneliner", 'o', NULL, "one line for each record", set_flag, offsetof(Settings, one_line), NULL},
    ABOUT_OPTIONS(Settings),
    {"all", 'a', NULL, NULL, set_nothing, 0, NULL},
    {"verbose", 'v', NULL, NULL, set_nothing, 0, NULL},
};

/* `subject` is NULL if none was named. */
typedef bool Action(Arena *arena, const Settings *settings, const char *subject, Error *error);

static void print_record(Arena *arena, const Settings *settings, Strings lines)
{
    for (size_t i = 0; i < lines.count; i++)
        printf("%s%s", !i ? "" : settings->one_line ? " " : "\n   ", printable(arena, lines.items[i]));
    fputs(settings->one_line ? "\n" : "\n\n", stdout);
}

static bool show_jobs(Arena *arena, const Settings *settings, const char *ids, Error *error)
{
    JobQuery query = JOB_QUERY__INIT;
    query.explain = true;
    query.filter = filter_from(arena, &(JobChoice){.ids = split(arena, ids ?: "", ",")}, error);
    const Reply *reply =
        query.filter ? call_cluster(arena, CALL(LIST_JOBS, .list_jobs = &query), error) : NULL;
    if (!reply) {
        explain_refusal("slurm_load_jobs error", error);
        return false;
    }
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
    const Reply *reply = call_cluster(arena, CALL(LIST_NODES, .list_nodes = NO_DETAILS), error);
    size_t shown = 0;
    for (size_t i = 0; reply && i < reply->n_queues; i++) {
        if (name && !equal(name, reply->queues[i]->name))
            continue;
        print_record(arena, settings, queue_record(arena, reply->queues[i], reply));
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

static bool suspend(Arena *arena, const Settings *settings, const char *ids, Error *error)
{
    return suspend_jobs(arena, ids, true, error);
}

static bool resume(Arena *arena, const Settings *settings, const char *ids, Error *error)
{
    return suspend_jobs(arena, ids, false, error);
}

static bool update(Arena *arena, const Settings *settings, const char *subject, Error *error)
{
    return update_nodes(arena, settings->subjects, error);
}

/* Words may be abbreviated; the first entry that fits is meant. */
static const struct {
    const char *verb, *noun;
    Action *act;
} actions[] = {
    {"show", "jobs", show_jobs},
    {"show", "jobid", show_jobs},
    {"show", "nodes", show_nodes},
    {"show", "nodename", show_nodes},
    {"show", "partitions", show_queues},
    {"show", "partitionname", show_queues},
    {"show", "hostnames", show_hostnames},
    {"show", "hostlist", show_hostlist},
    {"show", "hostlistsorted", show_sorted_hostlist},
    {"ping", NULL, ping},
    {"suspend", NULL, suspend},
    {"resume", NULL, resume},
    {"update", NULL, update},
};

static bool abbreviates(const char *typed, const char *word)
{
    size_t length = strcspn(typed, "=");
    return length && strncasecmp(typed, word, length) == 0;
}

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
        return actions[i].act(arena, settings,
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
