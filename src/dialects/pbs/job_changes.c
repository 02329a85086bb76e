/* qdel, qhold, qrls, qsig and qalter: each acts on the jobs that it is given, and is silent if that works. */
#include <errno.h>
#include <signal.h>

#include "base/signals.h"
#include "client/settings.h"
#include "dialects/common/batch.h"
#include "dialects/common/queries.h"
#include "dialects/common/terms.h"
#include "dialects/pbs/chunks.h"
#include "dialects/pbs/commands.h"
#include "dialects/pbs/job_options.h"
#include "dialects/pbs/profile.h"
#include "dialects/pbs/terms.h"

#define EXIT_UNKNOWN_SIGNAL 165

typedef struct {
    const char *manner, *signal;
    bool help;
} Settings;

static const Flag qdel_flags[] = {
    {"W", "force", "kill it at once", set_text, offsetof(Settings, manner)},
    {"x", NULL, NULL, set_nothing, 0},
    HELP_FLAG("-help", Settings),
};

static const Flag hold_flags[] = {
    {"h", "u|o|s", "whose hold: the user's, or an operator's", set_text, offsetof(Settings, manner)},
    HELP_FLAG("-help", Settings),
};

static const Flag qsig_flags[] = {
    {"s", "SIGNAL", "by name or number, or suspend or resume; otherwise TERM", set_text,
     offsetof(Settings, signal)},
    HELP_FLAG("-help", Settings),
};

const FlagTable pbs_qdel_flags = FLAG_TABLE(qdel_flags, LETTERS, Settings),
                pbs_hold_flags = FLAG_TABLE(hold_flags, LETTERS, Settings);

typedef bool Deed(Arena *arena, JobFilter *job, const void *settings, Error *error);

/* The status is that of the last that failed. */
static int for_each_job(Arena *arena, Strings names, Deed *deed, const void *settings, Error *error)
{
    if (!names.count) {
        say("name a job; --help shows the options");
        return PBS_EXIT_USAGE;
    }
    int status = 0;
    for (size_t i = 0; i < names.count; i++) {
        SCRATCH(scratch);
        uint64_t id;
        Indexes *tasks;
        Error unreachable;
        if (!pbs_parse_id(&scratch, names.items[i], &id, &tasks, error))
            status = complain(error, 1);
        else if (deed(&scratch, filter_for_job(&scratch, id, tasks), settings, error))
            continue;
        else if (error->kind == REFUSAL__TRY_AGAIN || error->kind == REFUSAL__NO_CLUSTER)
            return complain(error, 1);
        else
            status = pbs_complain(
                error, pbs_full_name(&scratch, names.items[i], pbs_server(&scratch, &unreachable) ?: ""));
    }
    return status;
}

static int run(Arena *arena, Strings words, const FlagTable *table, Deed *deed, Error *error)
{
    Settings settings = {0};
    FlagsRead read;
    if (!flags_parse(arena, table, words, OPTIONS_ANYWHERE, &settings, &read, error))
        return complain(error, PBS_EXIT_USAGE);
    if (settings.help)
        return flags_print_help(format(arena, "%s [OPTION]... JOB...", program_invocation_short_name), table);
    if (settings.signal && !strstr(settings.signal, "suspend") && !strstr(settings.signal, "resume") &&
        !parse_signal(settings.signal, &(uint32_t){0}, error)) {
        say("Unknown/illegal signal name: %s", error->message);
        return EXIT_UNKNOWN_SIGNAL;
    }
    return for_each_job(arena, read.operands, deed, &settings, error);
}

static bool delete (Arena *arena, JobFilter *job, const void *settings, Error *error)
{
    return signal_job(arena, job, equal(((const Settings *)settings)->manner ?: "", "force") ? SIGKILL : 0,
                      error);
}

static Action hold_for(const char *letters)
{
    return strchr(letters, 'n')     ? ACTION__RELEASE
           : strpbrk(letters, "os") ? ACTION__HOLD
                                    : ACTION__HOLD_AS_OWNER;
}

static bool hold(Arena *arena, JobFilter *job, const void *settings, Error *error)
{
    return act_on_job(arena, job, hold_for(((const Settings *)settings)->manner ?: "u"), error);
}

static bool release(Arena *arena, JobFilter *job, const void *settings, Error *error)
{
    return act_on_job(arena, job, ACTION__RELEASE, error);
}

static bool send_signal(Arena *arena, JobFilter *job, const void *settings, Error *error)
{
    const char *name = ((const Settings *)settings)->signal ?: "TERM";
    uint32_t number;
    bool done =
        strstr(name, "suspend") || strstr(name, "resume")
            ? act_on_job(arena, job, strstr(name, "resume") ? ACTION__RESUME : ACTION__SUSPEND, error)
            : parse_signal(name, &number, error) && (!number || signal_job(arena, job, number, error));
    if (!done && error->kind == REFUSAL__INVALID)
        error->kind = REFUSAL__BUSY;
    return done;
}

/* Only the resources that are named change. A new time limit leaves the shape alone, so a running job can
 * have it. */
static bool alter_resources(Translation *translation, Strings named, Error *error)
{
    Arena *arena = translation->arena;
    Request *request = translation->request;
    const char *walltime = setting_of(named, "walltime");
    if (walltime)
        note_change(translation, "time_limit_s");
    if (named.count == (walltime != NULL))
        return !walltime || parse_clock(walltime, &request->time_limit_s, error);
    Environment resources = {arena, STRINGS_OF(request, resources)};
    environment_unset(&resources, "walltime");
    for (size_t i = 0; i < named.count; i++)
        environment_put(&resources, named.items[i]);
    CHANGE(translation, resources, resources.entries.items);
    request->n_resources = resources.entries.count;
    note_change(translation, "parts");
    note_change(translation, "licences");
    return (translation->config = fetch_config(arena, error)) &&
           pbs_shape(translation, resources.entries, error);
}

static bool alter(Arena *arena, JobFilter *job, const void *settings, Error *error)
{
    const PbsOptions *options = settings;
    Translation translation = {.arena = arena};
    if (!begin_alteration(&translation, job, error) || !pbs_apply_options(&translation, options, error) ||
        !alter_resources(&translation, options->resources, error) ||
        !finish_alteration(&translation, job, &pbs_profile, error))
        return false;
    return !options->holds || act_on_job(arena, job, hold_for(options->holds), error);
}

int pbs_qdel_main(Arena *arena, Strings words, Error *error)
{
    return run(arena, words, &pbs_qdel_flags, delete, error);
}

int pbs_qhold_main(Arena *arena, Strings words, Error *error)
{
    return run(arena, words, &pbs_hold_flags, hold, error);
}

int pbs_qrls_main(Arena *arena, Strings words, Error *error)
{
    return run(arena, words, &pbs_hold_flags, release, error);
}

int qsig_main(Arena *arena, Strings words, Error *error)
{
    return run(arena, words, &(FlagTable)FLAG_TABLE(qsig_flags, LETTERS, Settings), send_signal, error);
}

int pbs_qalter_main(Arena *arena, Strings words, Error *error)
{
    PbsOptions options = {0};
    FlagsRead read;
    if (!flags_parse(arena, &pbs_qalter_flags, words, OPTIONS_ANYWHERE, &options, &read, error))
        return complain(error, PBS_EXIT_USAGE);
    if (options.help || options.version)
        return options.help ? flags_print_help("qalter OPTION... JOB...", &pbs_qalter_flags)
                            : pbs_print_version();
    return for_each_job(arena, read.operands, alter, &options, error);
}
