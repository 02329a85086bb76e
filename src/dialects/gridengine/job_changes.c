/* qdel, qhold, qrls, qalter and qmod. They say what they have done, and what they could not, on standard
 * output. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hostlist.h"
#include "base/request.h"
#include "base/system.h"
#include "client/settings.h"
#include "dialects/common/batch.h"
#include "dialects/common/terms.h"
#include "dialects/gridengine/commands.h"
#include "dialects/gridengine/job_names.h"
#include "dialects/gridengine/job_options.h"
#include "dialects/gridengine/profile.h"
#include "dialects/gridengine/shape.h"
#include "dialects/gridengine/terms.h"

#define EXIT_HOLD_UNKNOWN 3

typedef struct {
    Strings users;
    const char *holds;
    bool force, help;
} Settings;

/* One record, or with `tasks` NULL the whole of the job that it belongs to. */
typedef struct {
    const Job *job;
    const Indexes *tasks;
    JobFilter *filter;
    const char *name; /* "job 36" or "job-array task 35.9" */
} Subject;

typedef bool Deed(Arena *arena, const Subject *subject, const void *settings, Error *error);

static Subject subject_of(Arena *arena, const Job *job, bool is_whole)
{
    uint64_t id = job_submitted_id(job);
    const Indexes *tasks = is_whole ? NULL : job->request->array;
    const char *name = !tasks ? format(arena, "job %" PRIu64, id)
                       : indexes_is_one(tasks)
                           ? format(arena, "job-array task %" PRIu64 ".%u", id, indexes_first(tasks))
                           : format(arena, "job-array tasks %s of job %" PRIu64, ge_tasks(arena, tasks), id);
    return (Subject){job, tasks, filter_for_job(arena, id, tasks), name};
}

typedef struct {
    Deed *deed;
    const void *settings;
    bool task_by_task;
    int if_unknown; /* the exit code */
} Plan;

/* Waiting ones come first, so that none of them starts in the room that the others leave. */
static int act_on_all(const Reply *reply, bool by_record, const Plan *plan, Error *error)
{
    int status = 0;
    for (int waiting = 1; waiting >= 0; waiting--) {
        for (size_t i = 0; i < reply->n_jobs; i++) {
            SCRATCH(scratch);
            const Job *job = reply->jobs[i]->job;
            if (by_record
                    ? (job->state == JOB_STATE__PENDING) != waiting
                    : !waiting || (i && job_submitted_id(job) == job_submitted_id(reply->jobs[i - 1]->job)))
                continue;
            Subject subject = subject_of(&scratch, job, !by_record);
            if (plan->deed(&scratch, &subject, plan->settings, error) ||
                error->kind == REFUSAL__ALREADY_ENDED)
                continue;
            ge_say(stdout, "denied: %s: %s", subject.name, error->message);
            status = 1;
        }
    }
    return status;
}

static int for_each_job(Arena *arena, Strings operands, Strings users, const Plan *plan, Error *error)
{
    Strings words =
        split(arena, operands.count || !users.count ? strings_join(arena, operands, ",") : "*", ", ");
    if (!words.count) {
        say("name a job, or users with -u; -help shows the options");
        return 1;
    }
    int status = 0;
    for (size_t i = 0; i < words.count; i++) {
        SCRATCH(scratch);
        const char *word = words.items[i];
        const Reply *reply = ge_find_jobs(&scratch, word, users, (Inquiry){0}, error);
        if (!reply)
            return complain(error, 1);
        if (!reply->n_jobs && ge_is_id(word))
            ge_say(stdout, "denied: job \"%s\" does not exist", word);
        else if (!reply->n_jobs)
            ge_say(stdout, "The job %s of user(s) %s does not exist", word,
                   users.count ? strings_join(&scratch, users, ",") : user_name(&scratch, geteuid()));
        status =
            (reply->n_jobs
                 ? act_on_all(reply, plan->task_by_task || (ge_is_id(word) && strchr(word, '.')), plan, error)
                 : plan->if_unknown)
                ?: status;
    }
    return status;
}

/* "35 -t 7" is "35.7". */
static Strings join_tasks(Arena *arena, Strings words)
{
    Strings joined = {0};
    for (size_t i = 0; i < words.count; i++) {
        if (equal(words.items[i], "-t") && joined.count && i + 1 < words.count)
            joined.items[joined.count - 1] =
                format(arena, "%s.%s", joined.items[joined.count - 1], words.items[++i]);
        else
            strings_add(arena, &joined, words.items[i]);
    }
    return joined;
}

#define AT(field) offsetof(Settings, field)
#define TASKS_FLAG                                                                                           \
    {                                                                                                        \
        "t", "TASKS", "after a job's id: only those of its tasks", set_nothing, 0                            \
    }

static const Flag qdel_flags[] = {
    {"u", "USERS", "all of their jobs", set_list, AT(users)},
    {"f", NULL, "without the warning that -notify asked for", set_flag, AT(force)},
    TASKS_FLAG,
    HELP_FLAG("help", Settings),
};

static const Flag hold_flags[] = {
    {"u", "USERS", "all of their jobs", set_list, AT(users)},
    {"h", "u|o|s", "whose hold: the user's, or an operator's", set_text, AT(holds)},
    TASKS_FLAG,
    HELP_FLAG("help", Settings),
};

const FlagTable ge_qdel_flags = FLAG_TABLE(qdel_flags, WORDS, Settings),
                ge_hold_flags = FLAG_TABLE(hold_flags, WORDS, Settings);

static int run(Arena *arena, Strings words, const FlagTable *table, Plan plan, Error *error)
{
    Settings settings = {0};
    FlagsRead read;
    if (!flags_parse(arena, table, join_tasks(arena, words), OPTIONS_ANYWHERE, &settings, &read, error))
        return ge_complain_of_usage(&read, error);
    if (settings.help)
        return ge_print_help(format(arena, "%s [OPTION]... JOB...", program_invocation_short_name), table);
    plan.settings = &settings;
    return for_each_job(arena, read.operands, settings.users, &plan, error);
}

static bool delete (Arena *arena, const Subject *subject, const void *settings, Error *error)
{
    if (!signal_job(arena, subject->filter, ((const Settings *)settings)->force ? SIGKILL : 0, error))
        return false;
    bool waits = subject->job->state == JOB_STATE__PENDING;
    ge_say(stdout, "%s has %s %s%s", user_name(arena, geteuid()), waits ? "deleted" : "registered the",
           subject->name, waits ? "" : " for deletion");
    return true;
}

static bool change_hold(Arena *arena, const Subject *subject, const char *letters, Error *error)
{
    if (!act_on_job(arena, subject->filter,
                    strpbrk(letters, "nUOS") ? ACTION__RELEASE
                    : strpbrk(letters, "os") ? ACTION__HOLD
                                             : ACTION__HOLD_AS_OWNER,
                    error))
        return false;
    ge_say(stdout, "modified hold of %s", subject->name);
    return true;
}

static bool hold(Arena *arena, const Subject *subject, const void *settings, Error *error)
{
    return change_hold(arena, subject, ((const Settings *)settings)->holds ?: "u", error);
}

static bool release(Arena *arena, const Subject *subject, const void *settings, Error *error)
{
    return change_hold(arena, subject, "n", error);
}

int ge_qdel_main(Arena *arena, Strings words, Error *error)
{
    return run(arena, words, &ge_qdel_flags, (Plan){delete, NULL, true, 1}, error);
}

int ge_qhold_main(Arena *arena, Strings words, Error *error)
{
    return run(arena, words, &ge_hold_flags, (Plan){hold, NULL, false, EXIT_HOLD_UNKNOWN}, error);
}

int ge_qrls_main(Arena *arena, Strings words, Error *error)
{
    return run(arena, words, &ge_hold_flags, (Plan){release, NULL, false, EXIT_HOLD_UNKNOWN}, error);
}

static Strings without_time(Arena *arena, Strings resources)
{
    Strings others = {0};
    for (size_t i = 0; i < resources.count; i++)
        if (!after_prefix(resources.items[i], "h_rt="))
            strings_add(arena, &others, resources.items[i]);
    hostlist_sort(&others);
    return others;
}

/* -l replaces the whole list. If only the time limit differs, the shape stays, so a running job can have it.
 */
static bool alter_resources(Translation *translation, const GeOptions *options, Error *error)
{
    Arena *arena = translation->arena;
    Request *request = translation->request;
    Strings before = STRINGS_OF(request, resources);
    Environment list = {.arena = arena};
    bool has_list = false;
    for (size_t i = 0; i < options->resources.count; i++)
        has_list |= *options->resources.items[i] != '-';
    for (size_t i = 0; i < before.count; i++)
        if (*before.items[i] == '-' || (!has_list && !after_prefix(before.items[i], "h_rt=")))
            strings_add(arena, &list.entries, before.items[i]);
    for (size_t i = 0; i < options->resources.count; i++)
        environment_put(&list, options->resources.items[i]);
    const char *limit = setting_of(options->resources, "h_rt");
    bool keeps_shape = equal(strings_join(arena, without_time(arena, before), ","),
                             strings_join(arena, without_time(arena, list.entries), ","));
    if (limit || (has_list && !request->n_choices && !keeps_shape))
        CHANGE(translation, time_limit_s, 0);
    if (keeps_shape && !options->wishes.count)
        return !limit || ge_parse_time(limit, &request->time_limit_s, error);
    CHANGE(translation, resources, list.entries.items);
    request->n_resources = list.entries.count;
    note_change(translation, "parts");
    note_change(translation, "licences");
    if (setting_of(options->resources, QUEUE_ENTRY) || setting_of(options->resources, "qname"))
        note_change(translation, "queue");
    return ge_shape(translation, list.entries, options->wishes, error);
}

static void report_alteration(Arena *arena, const Subject *subject, const GeOptions *options,
                              const Translation *translation)
{
    static const struct {
        const char *field, *words;
    } names[] = {
        {"name", "job name"},
        {"account", "account"},
        {"dependencies", "job id hold list"},
        {"throttle", "task concurrency"},
        {"begin_time", "start time"},
        {"rerunnable", "restart"},
        {"mail_events", "mail options"},
        {"mail_address", "mail list"},
        {"program", "paths and shell"},
    };
    for (size_t i = 0; i < options->resources.count; i++) {
        const char *entry = options->resources.items[i];
        if (*entry == '-')
            ge_say(stdout, "modified %s of %s",
                   after_prefix(entry, PE_ENTRY) ? "parallel environment" : "hard queue list", subject->name);
    }
    if (options->resources.count > (size_t)(setting_of(options->resources, PE_ENTRY) != NULL) +
                                       (setting_of(options->resources, QUEUE_ENTRY) != NULL))
        ge_say(stdout, "modified hard resource list of %s", subject->name);
    for (size_t i = 0; i < LENGTH(names); i++)
        if (strings_contain(translation->changed, names[i].field))
            ge_say(stdout, "modified %s of %s", names[i].words, subject->name);
    if (options->basics.priority)
        ge_say(stdout, "%s sets scheduling priority of %s to %s", ge_caller(arena), subject->name,
               options->basics.priority);
}

static bool verify(Arena *arena, const Subject *subject, Error *error)
{
    const Reply *reply = fetch_jobs(arena, subject->filter, (Inquiry){.explain = true}, error);
    for (size_t i = 0; reply && i < reply->n_jobs; i++)
        if (*reply->jobs[i]->explanation)
            return fail(error, "%s; verification: no suitable queues", reply->jobs[i]->explanation);
    if (reply)
        puts("verification: job is already running");
    return reply != NULL;
}

static bool alter(Arena *arena, const Subject *subject, const void *settings, Error *error)
{
    const GeOptions *options = settings;
    Translation translation = {.arena = arena, .config = fetch_config(arena, error)};
    if (!translation.config || !begin_alteration(&translation, subject->filter, error))
        return false;
    if (options->directory) {
        const char *here = current_directory(arena, error);
        if (!here)
            return false;
        translation.request->program->directory = path_from(arena, here, options->directory);
        note_change(&translation, "program");
    }
    if (!ge_apply_options(&translation, options, error) || !alter_resources(&translation, options, error) ||
        !finish_alteration(&translation, subject->filter, &gridengine_profile, error))
        return false;
    report_alteration(arena, subject, options, &translation);
    return (!options->holds || change_hold(arena, subject, options->holds, error)) &&
           (!options->check || !strchr("pv", *options->check) || verify(arena, subject, error));
}

int ge_qalter_main(Arena *arena, Strings words, Error *error)
{
    GeOptions options = {0};
    FlagsRead read;
    if (!flags_parse(arena, &ge_qalter_flags, join_tasks(arena, words), OPTIONS_ANYWHERE, &options, &read,
                     error))
        return ge_complain_of_usage(&read, error);
    if (options.help)
        return ge_print_help("qalter OPTION... JOB...", &ge_qalter_flags);
    return for_each_job(arena, read.operands, options.users, &(Plan){alter, &options, false, 1}, error);
}

static bool modify(Arena *arena, const Subject *subject, const void *settings, Error *error)
{
    Action action = *(const Action *)settings;
    const Job *job = subject->job;
    bool applies =
        action == ACTION__RELEASE ? job->request->hold == HOLD__FOR_ERROR : job->state == JOB_STATE__RUNNING;
    if (!applies && job->array)
        return true;
    if (!applies)
        return fail(error, action == ACTION__RELEASE ? "it is not in the error state" : "it is not running");
    if (!act_on_job(arena, subject->filter, action, error))
        return false;
    if (action == ACTION__RELEASE)
        ge_say(stdout, "%s cleared error state of %s", ge_caller(arena), subject->name);
    else
        ge_say(stdout, "%s - %s %s", user_name(arena, geteuid()),
               action == ACTION__SUSPEND  ? "suspended"
               : action == ACTION__RESUME ? "unsuspended"
                                          : "rescheduled",
               subject->name);
    return true;
}

int ge_modify_jobs(Arena *arena, Strings names, Action action, Error *error)
{
    return for_each_job(arena, names, (Strings){0}, &(Plan){modify, &action, true, 1}, error);
}
