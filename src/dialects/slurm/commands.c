#include "dialects/slurm/commands.h"

#include <stdio.h>

#include "client/client.h"

bool answer_about(About about, const char *usage, OptionTable table)
{
    if (about.help)
        options_print_help(usage, table);
    else if (about.version)
        puts("slurm " SLURM_RELEASE);
    return about.help || about.version;
}

const char *refusal_phrase(Refusal refusal)
{
    /* Scripts and tools look for these. */
    static const char *const phrases[] = {
        [REFUSAL__TRY_AGAIN] = "Unable to contact slurm controller (connect failure)",
        [REFUSAL__DENIED] = "Access/permission denied",
        [REFUSAL__NO_SUCH_JOB] = "Invalid job id specified",
        [REFUSAL__NO_SUCH_QUEUE] = "Invalid partition name specified",
        [REFUSAL__NO_SUCH_NODE] = "Invalid node name specified",
        [REFUSAL__NO_SUCH_FEATURE] = "Invalid feature specification",
        [REFUSAL__NO_SUCH_RESOURCE] = "Invalid generic resource (gres) specification",
        [REFUSAL__NEVER_FITS] = "Requested node configuration is not available",
        [REFUSAL__OVER_TIME_LIMIT] = "Requested time limit is invalid (missing or exceeds some limit)",
        [REFUSAL__ALREADY_ENDED] = "Job/step already completing or completed",
        [REFUSAL__BAD_DEPENDENCY] = "Job dependency problem",
        [REFUSAL__NO_SUCH_LICENCE] = "Invalid license specification",
        [REFUSAL__NO_SUCH_RESERVATION] = "Requested reservation is invalid",
        [REFUSAL__QUEUE_CLOSED] = "Required partition not available (inactive or drain)",
        [REFUSAL__ALREADY_STARTED] = "Job is no longer pending execution",
        [REFUSAL__NOT_RERUNNABLE] = "Requested operation is presently disabled",
        [REFUSAL__OVER_LIMIT] =
            "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)",
    };
    return refusal < LENGTH(phrases) ? phrases[refusal] : NULL;
}

void explain_refusal(const char *context, Error *error)
{
    if (!refusal_phrase(error->kind))
        return;
    say("error: %s", error->message);
    error_set(error, error->kind, "%s: %s", context, refusal_phrase(error->kind));
}

bool check_clusters(Arena *arena, const char *names, Error *error)
{
    Strings list = split(arena, names ?: "", ",");
    if (!list.count || strings_contain(list, "all") || strings_contain(list, "-1"))
        return true;
    const Reply *reply = call_cluster(arena, CALL(PING, .ping = NO_DETAILS), error);
    return reply && (strings_contain(list, reply->cluster) ||
                     fail(error, "No cluster '%s' is known; this one is %s", names, reply->cluster));
}

bool set_clusters(Arena *arena, void *field, const char *value, Error *error)
{
    return check_clusters(arena, value, error);
}
