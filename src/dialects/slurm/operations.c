#include "dialects/slurm/operations.h"

#include <strings.h>

#include "client/client.h"

bool suspend_jobs(Arena *arena, const char *ids, bool suspended, Error *error)
{
    Strings list = split(arena, ids ?: "", ",");
    for (size_t i = 0; i < list.count; i++) {
        Suspension suspension = SUSPENSION__INIT;
        suspension.suspended = suspended;
        if (!parse_number(list.items[i], 1, INT64_MAX, &suspension.job, error))
            return fail(error, "Invalid job id %s", list.items[i]);
        if (!call_cluster(arena, CALL(SUSPEND, .suspend = &suspension), error))
            return false;
    }
    return list.count || fail(error, "name a job");
}

bool update_nodes(Arena *arena, Strings settings, Error *error)
{
    Drain drain = DRAIN__INIT;
    char *state = "";
    const struct {
        const char *name;
        char **value;
    } keys[] = {
        {"NodeName", &drain.nodes}, {"Node", &drain.nodes}, {"State", &state}, {"Reason", &drain.reason}};
    for (size_t i = 0; i < settings.count; i++) {
        char *value = copy_text(arena, settings.items[i]);
        const char *name = strsep(&value, "=");
        size_t key = 0;
        while (key < LENGTH(keys) && strcasecmp(keys[key].name, name) != 0)
            key++;
        if (key == LENGTH(keys) || !value)
            return fail(error, "update takes NodeName=, State= and Reason=, not \"%s\"", settings.items[i]);
        *keys[key].value = value;
    }
    bool drains = strcasecmp(state, "drain") == 0;
    if (!*drain.nodes || (!drains && strcasecmp(state, "resume") != 0 && strcasecmp(state, "undrain") != 0 &&
                          strcasecmp(state, "idle") != 0))
        return fail(error, "update needs NodeName=NODES, and State=DRAIN or State=RESUME");
    if (drains && !*drain.reason)
        return fail(error, "You must specify a reason when DOWNING or DRAINING a node");
    drain.reason = drains ? drain.reason : "";
    return call_cluster(arena, CALL(DRAIN, .drain = &drain), error) != NULL;
}
