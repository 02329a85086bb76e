/* roster cancel */
#include <signal.h>

#include "base/signals.h"
#include "cli/commands.h"
#include "client/client.h"
#include "everyday/selection.h"

typedef struct {
    Common common;
    JobChoice choice;
    const char *signal;
    bool only_waiting, at_once;
} Settings;

static const Option options[] = {
    JOB_CHOICE_OPTIONS(Settings),
    {"waiting", 0, NULL, "jobs that have not started", set_flag, offsetof(Settings, only_waiting), NULL},
    {"now", 0, NULL, "kill them at once, with no time to clean up", set_flag, offsetof(Settings, at_once),
     NULL},
    {"signal", 's', "SIGNAL", "only send them this, as in USR1", set_text, offsetof(Settings, signal), NULL},
    HELP_OPTION,
};

static const char *advice_on(const Objection *objection)
{
    return objection->refusal == REFUSAL__DENIED        ? "ask its owner or an operator"
           : objection->refusal == REFUSAL__NO_SUCH_JOB ? "`roster jobs` lists them"
                                                        : "`roster why` says more";
}

static bool cancel(Arena *arena, Settings *settings, Strings ids, Error *error)
{
    Cancellation cancellation = CANCELLATION__INIT;
    cancellation.filter = NEW(arena, job_filter);
    cancellation.signal = settings->at_once ? SIGKILL : 0;
    cancellation.everything = settings->signal != NULL;
    if (settings->only_waiting)
        ADD(arena, cancellation.filter, states, JOB_STATE__PENDING);
    /* An operator must name other people's jobs, or their owners. */
    settings->choice.mine |= !ids.count && !settings->choice.users.count;
    if ((settings->signal && !parse_signal(settings->signal, &cancellation.signal, error)) ||
        !filter_choose(arena, cancellation.filter, &settings->choice, ids, error))
        return false;
    const Reply *reply = call_cluster(arena, CALL(CANCEL, .cancel = &cancellation), error);
    if (!reply)
        return false;
    bool done = true;
    for (size_t i = 0; i < reply->n_objections; i++) {
        const Objection *objection = reply->objections[i];
        bool is_harmless = objection->refusal == REFUSAL__ALREADY_ENDED && !settings->signal;
        say("%sjob %" PRIu64 ": %s; %s", is_harmless ? "" : "error: ", objection->job, objection->message,
            advice_on(objection));
        done &= is_harmless;
    }
    if (!reply->affected && !reply->n_objections)
        say("no job matches; `roster jobs` lists them");
    return done;
}

int cancel_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] =
        "roster cancel [OPTION]... [JOB]...\nEnds those jobs, or all of yours that match the "
        "options. They get SIGTERM, and later SIGKILL.";
    Settings settings = {0};
    Strings ids;
    int status;
    if (!read_command_line(arena, (Syntax){usage, OPTION_TABLE(options)}, words, &settings.common, &ids,
                           &status, error))
        return status;
    const JobChoice *choice = &settings.choice;
    if (settings.signal && settings.at_once)
        error_set(error, REFUSAL__INVALID, "choose either --now or --signal");
    else if (settings.signal && equal(settings.signal, "0"))
        error_set(error, REFUSAL__INVALID, "0 is no signal; `roster jobs JOB` says whether a job runs");
    else if (ids.count || choice->mine || choice->users.count || choice->queues.count ||
             choice->names.count || settings.only_waiting)
        return !cancel(arena, &settings, ids, error);
    else
        error_set(error, REFUSAL__INVALID,
                  "name the jobs, as in `roster cancel 12`; --mine means all of yours");
    return EXIT_USAGE;
}
