#include <strings.h>

#include "base/config.h"
#include "base/hostlist.h"
#include "client/client.h"
#include "client/settings.h"
#include "dialects/slurm/assignments.h"
#include "dialects/slurm/node_terms.h"
#include "dialects/slurm/timing_values.h"
#include "dialects/slurm/updates.h"
#include "dialects/slurm/values.h"

typedef struct {
    const char *nodes, *state, *reason, *features;
} NodeChange;

static const Option node_keys[] = {
    KEY("NodeName", set_text, offsetof(NodeChange, nodes)),
    KEY("State", set_text, offsetof(NodeChange, state)),
    KEY("Reason", set_text, offsetof(NodeChange, reason)),
    KEY("AvailableFeatures", set_text, offsetof(NodeChange, features)),
    KEY("Features", set_text, offsetof(NodeChange, features)),
};

static bool change_state(Arena *arena, const NodeChange *change, Error *error)
{
    static const struct {
        const char *name;
        bool takes_out, stops_jobs;
    } states[] = {{"DRAIN", true, false},   {"DOWN", true, true},      {"FAIL", true, false},
                  {"RESUME", false, false}, {"UNDRAIN", false, false}, {"IDLE", false, false}};
    size_t i = 0;
    while (i < LENGTH(states) && !abbreviates(change->state, states[i].name))
        i++;
    if (i == LENGTH(states))
        return fail(error, "Invalid node state specified: it can be DRAIN, DOWN or RESUME");
    if (states[i].takes_out && !or_else(change->reason, NULL))
        return fail(error, "You must specify a reason when DOWNING or DRAINING a node");
    Drain drain = DRAIN__INIT;
    drain.nodes = (char *)change->nodes;
    drain.reason = states[i].takes_out ? (char *)change->reason : "";
    drain.down = states[i].stops_jobs;
    return call_cluster(arena, CALL(DRAIN, .drain = &drain), error) != NULL;
}

/* Sections add up, so those nodes leave every section's features and get a section of their own. */
static bool replace_features(Arena *arena, Config *config, const void *context, Error *error)
{
    const NodeChange *change = context;
    Strings changed, known = {0};
    if (!hostlist_set(arena, change->nodes, &changed, error))
        return false;
    for (size_t s = 0, count = config->n_nodes; s < count; s++) {
        NodeSettings *section = config->nodes[s], *rest = NEW(arena, node_settings);
        Strings names, others = {0};
        if (!hostlist_set(arena, section->names, &names, error))
            return false;
        for (size_t i = 0; i < names.count; i++)
            strings_add(arena, hostlist_has(changed, names.items[i]) ? &known : &others, names.items[i]);
        if (!section->n_features || others.count == names.count)
            continue;
        rest->names = hostlist_format(arena, others);
        rest->features = section->features;
        rest->n_features = section->n_features;
        section->n_features = 0;
        if (others.count)
            ADD(arena, config, nodes, rest);
    }
    hostlist_sort(&known);
    NodeSettings *own = NEW(arena, node_settings);
    Strings features = split(arena, change->features, ",");
    own->names = (char *)change->nodes;
    own->features = features.items;
    own->n_features = features.count;
    ADD(arena, config, nodes, own);
    return known.count == changed.count || fail(error, "Invalid node name specified: %s", change->nodes);
}

bool update_nodes(Arena *arena, Strings words, Error *error)
{
    NodeChange change = {0};
    if (!assignments_parse(arena, OPTION_TABLE(node_keys), words, &change, error))
        return false;
    if (!or_else(change.nodes, NULL) || (!change.state && !change.features))
        return fail(error, "update needs NodeName=NODES, and State= or Features=");
    return (!change.features || edit_config(arena, replace_features, &change, error)) &&
           (!change.state || change_state(arena, &change, error));
}

static bool set_queue_state(Arena *arena, void *field, const char *value, Error *error)
{
    QueueSettings *queue = field;
    for (int bits = 0; bits < 4; bits++) {
        queue->stopped = bits & 1;
        queue->closed = bits >> 1;
        if (abbreviates(value, queue_state(queue)))
            return true;
    }
    return fail(error, "it can be UP, DOWN, DRAIN or INACTIVE");
}

static bool set_sharing(Arena *arena, void *field, const char *value, Error *error)
{
    bool exclusive = abbreviates(value, "EXCLUSIVE");
    *(protobuf_c_boolean *)field = exclusive;
    return exclusive || abbreviates(value, "NO") ||
           fail(error, "jobs never share a core, so it can be NO or EXCLUSIVE");
}

static bool set_queue_nodes(Arena *arena, void *field, const char *value, Error *error)
{
    return *value ? set_text(arena, field, strcasecmp(value, "ALL") == 0 ? "" : value, error)
                  : fail(error, "a queue needs nodes");
}

static bool set_time_or_none(Arena *arena, void *field, const char *value, Error *error)
{
    return set_duration(arena, field, strcasecmp(value, "NONE") == 0 ? "0" : value, error);
}

#define OF_QUEUE(field) offsetof(QueueSettings, field)

static const Option queue_keys[] = {
    KEY("PartitionName", set_text, OF_QUEUE(name)),
    KEY("State", set_queue_state, 0),
    KEY("Nodes", set_queue_nodes, OF_QUEUE(nodes)),
    KEY("Default", set_boolean, OF_QUEUE(is_default)),
    KEY("DefaultTime", set_time_or_none, OF_QUEUE(default_time_s)),
    KEY("MaxTime", set_time_or_none, OF_QUEUE(max_time_s)),
    KEY("OverSubscribe", set_sharing, OF_QUEUE(exclusive)),
    KEY("PriorityJobFactor", set_number, OF_QUEUE(priority)),
    KEY("GraceTime", set_number, OF_QUEUE(grace_s)),
    KEY("MaxJobsPerUser", set_number, OF_QUEUE(max_running_per_user)),
};

typedef struct {
    Strings words;
    enum {
        UPDATE,
        CREATE,
        DELETE
    } deed;
} QueueChange;

static bool change_queue(Arena *arena, Config *config, const void *context, Error *error)
{
    const QueueChange *change = context;
    QueueSettings *fresh = NEW(arena, queue_settings);
    if (!assignments_parse(arena, OPTION_TABLE(queue_keys), change->words, fresh, error))
        return false;
    QueueSettings *queue = config_queue(config, fresh->name);
    if (!*fresh->name || (queue != NULL) == (change->deed == CREATE))
        return fail(error, "Invalid partition name specified: \"%s\" %s", fresh->name,
                    queue ? "exists already" : "does not exist");
    if (!queue)
        ADD(arena, config, queues, queue = fresh);
    for (size_t i = 0; i < config->n_queues; i++)
        config->queues[i]->is_default &= !fresh->is_default;
    if (change->deed == DELETE)
        CONFIG_REMOVE(config, queues, queue->name);
    return assignments_parse(arena, OPTION_TABLE(queue_keys), change->words, queue, error);
}

bool update_queue(Arena *arena, Strings words, Error *error)
{
    return edit_config(arena, change_queue, &(QueueChange){words, UPDATE}, error);
}

bool create_queue(Arena *arena, Strings words, Error *error)
{
    return edit_config(arena, change_queue, &(QueueChange){words, CREATE}, error);
}

bool delete_queue(Arena *arena, Strings words, Error *error)
{
    return edit_config(arena, change_queue, &(QueueChange){words, DELETE}, error);
}
