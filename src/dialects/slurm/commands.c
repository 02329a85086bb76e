#include "dialects/slurm/commands.h"

#include <stdio.h>

bool answer_about(About about, const char *usage, OptionTable table)
{
    if (about.help)
        options_print_help(usage, table);
    else if (about.version)
        puts("slurm " SLURM_RELEASE);
    return about.help || about.version;
}

void explain_refusal(const char *context, Error *error)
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
    };
    if (error->kind >= LENGTH(phrases) || !phrases[error->kind])
        return;
    say("error: %s", error->message);
    error_set(error, error->kind, "%s: %s", context, phrases[error->kind]);
}
