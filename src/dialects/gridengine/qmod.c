/* qmod: suspends, resumes and clears jobs, and disables and enables queues. */
#include "base/hostlist.h"
#include "client/settings.h"
#include "dialects/common/batch.h"
#include "dialects/gridengine/commands.h"
#include "dialects/gridengine/hosts.h"
#include "dialects/gridengine/job_names.h"
#include "dialects/gridengine/shape.h"

typedef struct {
    bool suspend, resume, clear_jobs, clear_any, requeue, disable, enable, clear_queues, help;
} Settings;

#define AT(field) offsetof(Settings, field)

static const Flag flags[] = {
    {"sj", NULL, "suspend those jobs", set_flag, AT(suspend)},
    {"usj", NULL, "resume them", set_flag, AT(resume)},
    {"cj", NULL, "clear their error state", set_flag, AT(clear_jobs)},
    {"rj", NULL, "run them again", set_flag, AT(requeue)},
    {"d", NULL, "start nothing more in QUEUE, or on the host of QUEUE@HOST", set_flag, AT(disable)},
    {"e", NULL, "undo that", set_flag, AT(enable)},
    {"cq", NULL, "put back the hosts that a failed prolog or epilog took out", set_flag, AT(clear_queues)},
    {"s", NULL, NULL, set_flag, AT(suspend)},
    {"us", NULL, NULL, set_flag, AT(resume)},
    {"c", NULL, NULL, set_flag, AT(clear_any)},
    {"r", NULL, NULL, set_flag, AT(requeue)},
    {"f", NULL, NULL, set_nothing, 0},
    HELP_FLAG("help", Settings),
};

typedef struct {
    const char *pattern;
    bool stopped;
} QueueChange;

static bool stop_queues(Arena *arena, Config *config, const void *context, Error *error)
{
    const QueueChange *change = context;
    for (size_t i = 0; i < config->n_queues; i++)
        if (ge_pattern_matches(change->pattern, config->queues[i]->name))
            config->queues[i]->stopped = change->stopped;
    return true;
}

static bool change_queues(Arena *arena, const Settings *settings, const Reply *nodes, char *host,
                          Error *error)
{
    const char *pattern = or_else(strsep(&host, "@"), "*"), *state = settings->disable  ? "disabled"
                                                                     : settings->enable ? "enabled"
                                                                                        : "no error";
    bool is_clearing = !settings->disable && !settings->enable;
    Strings instances = {0}, hosts = {0};
    for (size_t n = 0; n < nodes->n_nodes; n++) {
        const NodeView *node = nodes->nodes[n];
        size_t before = instances.count;
        for (size_t q = 0; q < node->n_queues; q++)
            if (ge_pattern_matches(pattern, node->queues[q]) && ge_pattern_matches(host ?: "*", node->name))
                strings_add(arena, &instances, format(arena, "%s@%s", node->queues[q], node->name));
        if (instances.count > before &&
            (is_clearing ? ge_node_has_error(node)
                         : host || (settings->enable && equal(node->reason, GE_DISABLED))))
            strings_add(arena, &hosts, node->name);
    }
    if (!instances.count)
        return fail(error, "invalid queue or job \"%s%s%s\"", pattern, host ? "@" : "", host ?: "");
    if ((hosts.count &&
         !drain_nodes(arena, hostlist_format(arena, hosts), settings->disable ? GE_DISABLED : "", error)) ||
        (!host && !is_clearing &&
         !edit_config(arena, stop_queues, &(QueueChange){pattern, settings->disable}, error)))
        return false;
    for (size_t i = 0; i < instances.count; i++)
        ge_say(stdout, "%s changed state of \"%s\" (%s)", ge_caller(arena), instances.items[i], state);
    return true;
}

int qmod_main(Arena *arena, Strings words, Error *error)
{
    static const FlagTable table = FLAG_TABLE(flags, WORDS, Settings);
    Settings settings = {0};
    FlagsRead read;
    if (!flags_parse(arena, &table, words, OPTIONS_ANYWHERE, &settings, &read, error))
        return ge_complain_of_usage(&read, error);
    Strings names = split(arena, strings_join(arena, read.operands, ","), ", ");
    int deeds = settings.suspend + settings.resume + settings.clear_jobs + settings.clear_any +
                settings.requeue + settings.disable + settings.enable + settings.clear_queues;
    if (settings.help || deeds != 1 || !names.count)
        return ge_print_help("qmod OPTION JOB... | QUEUE...", &table) + !settings.help;
    if (!settings.disable && !settings.enable && !settings.clear_queues &&
        (!settings.clear_any || ge_is_id(names.items[0])))
        return ge_modify_jobs(arena, names,
                              settings.suspend   ? ACTION__SUSPEND
                              : settings.resume  ? ACTION__RESUME
                              : settings.requeue ? ACTION__REQUEUE
                                                 : ACTION__RELEASE,
                              error);
    const Reply *nodes = fetch_nodes(arena, error);
    for (size_t i = 0; i < names.count; i++)
        if (!nodes || !change_queues(arena, &settings, nodes, names.items[i], error))
            return complain(error, 1);
    return 0;
}
