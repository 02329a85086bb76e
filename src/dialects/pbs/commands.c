#include "dialects/pbs/commands.h"

#include <stdio.h>

#include "client/client.h"
#include "dialects/common/batch.h"
#include "dialects/pbs/chunks.h"
#include "dialects/pbs/terms.h"

#define EXIT_MIXED_FORMS 5

static const struct {
    const char *words;
    int number;
} errors[] = {
    [REFUSAL__INVALID] = {"Illegal attribute or resource value", 15014},
    [REFUSAL__DENIED] = {"Unauthorized Request ", 15007},
    [REFUSAL__NO_SUCH_JOB] = {"Unknown Job Id", 15001},
    [REFUSAL__NO_SUCH_QUEUE] = {"Unknown queue", 15018},
    [REFUSAL__NO_SUCH_NODE] = {"Unknown node", 15062},
    [REFUSAL__NO_SUCH_FEATURE] = {"Unknown resource", 15035},
    [REFUSAL__NO_SUCH_RESOURCE] = {"Unknown resource", 15035},
    [REFUSAL__NEVER_FITS] = {"Job violates queue and/or server resource limits", 15036},
    [REFUSAL__OVER_TIME_LIMIT] = {"Job violates queue and/or server resource limits", 15036},
    [REFUSAL__OVER_LIMIT] = {"Job violates queue and/or server resource limits", 15036},
    [REFUSAL__NO_SUCH_LICENCE] = {"Job violates queue and/or server resource limits", 15036},
    [REFUSAL__ALREADY_ENDED] = {"Job has finished", 15139},
    [REFUSAL__BUSY] = {"Request invalid for state of job", 15016},
    [REFUSAL__BAD_DEPENDENCY] = {"Invalid Job Dependency", 15054},
    [REFUSAL__QUEUE_CLOSED] = {"Queue is not enabled", 15021},
    [REFUSAL__ALREADY_STARTED] = {"Cannot modify attribute while job running ", 15015},
};

int pbs_error_number(Refusal refusal)
{
    return errors[refusal < LENGTH(errors) && errors[refusal].words ? refusal : REFUSAL__INVALID].number;
}

int pbs_complain(const Error *error, const char *job)
{
    if (after_prefix(error->message, MIXED_FORMS))
        return complain(error, EXIT_MIXED_FORMS);
    if (error->kind >= LENGTH(errors) || !errors[error->kind].words)
        return complain(error, 1);
    bool needs_cause = error->kind != REFUSAL__NO_SUCH_JOB && error->kind != REFUSAL__ALREADY_ENDED;
    say("%s%s%s%s%s", errors[error->kind].words, job ? " " : "", job ?: "", needs_cause ? ": " : "",
        needs_cause ? error->message : "");
    return errors[error->kind].number % 256;
}

int pbs_print_version(void)
{
    puts("pbs_version = " PBS_RELEASE);
    return 0;
}

const char *pbs_server(Arena *arena, Error *error)
{
    const Reply *reply = call_cluster(arena, CALL(PING, .ping = NO_DETAILS), error);
    return reply ? reply->cluster : NULL;
}

char *pbs_full_name(Arena *arena, const char *typed, const char *server)
{
    return strchr(typed, '.') ? copy_text(arena, typed) : format(arena, "%s.%s", typed, server);
}
