/* roster why */
#include "cli/why.h"

#include <ctype.h>
#include <stdio.h>

#include "base/indexes.h"
#include "base/system.h"
#include "base/typed.h"
#include "base/usage.h"
#include "cli/commands.h"
#include "cli/jobs.h"
#include "client/client.h"
#include "client/columns.h"
#include "client/json.h"
#include "dialects/profile.h"
#include "dialects/slurm/terms.h"

typedef struct {
    Common common;
    bool apply, as_json;
} Settings;

static const Option options[] = {
    {"apply", 0, NULL, "make the change that would start it now", set_flag, offsetof(Settings, apply), NULL},
    {"json", 0, NULL, "print it as JSON", set_flag, offsetof(Settings, as_json), NULL},
    HELP_OPTION,
};

static char *ids_text(Arena *arena, const uint64_t *ids, size_t count)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < count; i++)
        text_format(&text, "%s%" PRIu64, i ? ", " : count == 1 ? "job " : "jobs ", ids[i]);
    return text.data;
}

static void describe_wait(Text *text, const JobView *view, const Diagnosis *diagnosis)
{
    Arena *arena = text->arena;
    const Job *job = view->job;
    Millis now = wall_clock();
    const char *reason = after_prefix(view->explanation, "asks ") ? format(arena, "it %s", view->explanation)
                                                                  : view->explanation;
    text_format(text, "has waited %s in queue %s: %s.\n", rough_span(arena, now - job->submit_time),
                job_queues(arena, job), reason);
    if (*job->setback)
        text_format(text, "It has run before: %s.\n", job->setback);
    size_t width = 0;
    for (size_t i = 0; i < diagnosis->n_nodes; i++)
        width = MAX(width, MIN(strlen(diagnosis->nodes[i]->nodes), 30));
    for (size_t i = 0; i < diagnosis->n_nodes; i++) {
        const NodeVerdict *verdict = diagnosis->nodes[i];
        text_format(text, "  %-*s  %s%s%s\n", (int)width, verdict->nodes, verdict->verdict,
                    verdict->n_holders ? "; in use by " : "",
                    ids_text(arena, verdict->holders, verdict->n_holders));
    }
    if (diagnosis->other_nodes)
        text_format(text, "  and %u more node%s, none closer\n", diagnosis->other_nodes,
                    plural(diagnosis->other_nodes));
    if (diagnosis->n_ahead)
        text_format(text, "Ahead of it on those nodes: %s.\n",
                    ids_text(arena, diagnosis->ahead, diagnosis->n_ahead));
    const char *where = *view->expected_nodes ? format(arena, " on %s", view->expected_nodes) : "";
    if (view->expected_start)
        text_format(text, "It should start%s by %s, in %s.\n", where,
                    format_time(arena, view->expected_start), rough_span(arena, view->expected_start - now));
    else if (*where)
        text_format(text, "It should start%s once jobs that have no time limit have ended.\n", where);
    else if (view->reason == WAIT_REASON__PRIORITY || view->reason == WAIT_REASON__RESOURCES)
        text_add(text, "Too much lies ahead of it to say when it will start.\n");
    if (*diagnosis->advice)
        text_format(text, "%c%s: roster why --apply %s\n", toupper(*diagnosis->advice), diagnosis->advice + 1,
                    job->array && !indexes_is_one(job->request->array) ? COUNT(job->array->id)
                                                                       : job_id_text(arena, job));
}

static void describe_gpu_use(Text *text, const Job *job)
{
    GpuUse use = job_gpu_use(job);
    if (use.watched_ms)
        text_format(text, "Its GPUs %s busy %.0f%% of the time, with at most %s of memory in use.\n",
                    job->ending ? "were" : "have been", 100.0 * (double)use.busy_ms / (double)use.watched_ms,
                    format_size(text->arena, use.memory_mib));
    if (use.idle_gpus && !job->ending)
        text_format(text, "%u of them %s been idle for a long while.\n", use.idle_gpus,
                    use.idle_gpus == 1 ? "has" : "have");
}

static void describe_run(Text *text, const Job *job)
{
    Arena *arena = text->arena;
    const Ending *ending = job->ending;
    const char *ran = job->n_shares
                          ? format(arena, " %s %s on %s", ending ? "after" : "for",
                                   rough_span(arena, job_elapsed(job, wall_clock())), job_nodes(arena, job))
                          : " before it started";
    if (!ending)
        text_format(text, "%s%s.\n",
                    job_is_preparing(job) ? "has been waiting for the prolog"
                    : job->suspend_time   ? "is suspended, having run"
                                          : "has been running",
                    ran);
    else
        text_format(text, "%s%s%s%s.\n", ending_words(arena, ending), ran, *ending->detail ? ": " : "",
                    ending->detail);
    if (ending && ending->outcome == OUTCOME__OUT_OF_MEMORY && job->n_shares)
        text_format(text, "It could use %s on %s; ask for more.\n",
                    format_size(arena, job->shares[0]->memory_mib), job->shares[0]->node);
    for (size_t i = 0; ending && i < job->n_shares; i++)
        if (job->shares[i]->state != SHARE_STATE__RELEASED)
            text_format(
                text,
                "%s has yet to confirm that its processes are gone%s, so what it holds there is not free.\n",
                job->shares[i]->node, ending->unconfirmed ? " (they will not die)" : "");
    if (job->run_again)
        text_add(text, "It will run again.\n");
    describe_gpu_use(text, job);
    if (job->n_shares && profile_of(job) && job->request->program->lifetime == LIFETIME__SCRIPT)
        text_format(text, "Its errors are in %s.\n", profile_of(job)->streams(arena, job).error);
}

static json_t *ids_json(const uint64_t *ids, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_add(array, json_count(ids[i]));
    return array;
}

static void print_json(const JobView *view, const Diagnosis *diagnosis, const char *story)
{
    json_t *nodes = json_array();
    for (size_t i = 0; i < diagnosis->n_nodes; i++) {
        const NodeVerdict *verdict = diagnosis->nodes[i];
        json_add(nodes, JSON_OBJECT_OF({"nodes", json_text(verdict->nodes)},
                                       {"verdict", json_text(verdict->verdict)},
                                       {"holders", ids_json(verdict->holders, verdict->n_holders)}));
    }
    json_print(
        JSON_OBJECT_OF(
            {"job", json_count(view->job->id)}, {"state", json_text(job_state_name(view->job).name)},
            {"reason", json_text_or_null(view->job->ending ? view->job->ending->detail : view->explanation)},
            {"nodes", nodes}, {"ahead", ids_json(diagnosis->ahead, diagnosis->n_ahead)},
            {"expected_start", json_count_or_null((uint64_t)view->expected_start / 1000)},
            {"expected_nodes", json_text_or_null(view->expected_nodes)},
            {"advice", json_text_or_null(diagnosis->advice)}, {"text", json_text(story)}),
        JSON_INDENT(2));
    putchar('\n');
}

static bool apply(Arena *arena, const Job *job, JobName *name, const Diagnosis *diagnosis, Error *error)
{
    Amendment *amendment = diagnosis->amendment;
    if (!amendment)
        return fail(error, "%s; see `roster why %" PRIu64 "`",
                    job->state == JOB_STATE__PENDING ? "no change to its request would start it now"
                                                     : "it is not waiting",
                    name->id);
    amendment->filter = NEW(arena, job_filter);
    ADD(arena, amendment->filter, jobs, name);
    const Reply *reply = call_cluster(arena, CALL(AMEND, .amend = amendment), error);
    if (!reply || reply->n_objections)
        return reply && fail(error, "the job cannot be changed: %s", reply->objections[0]->message);
    printf("Changed: %s.\n", printable(arena, diagnosis->advice));
    return true;
}

Strings why_lines(Arena *arena, const JobView *view, const Diagnosis *diagnosis)
{
    Text text = text_new(arena);
    text_format(&text, "Job %s (%s) ", job_id_text(arena, view->job),
                printable(arena, view->job->request->name));
    if (view->job->state == JOB_STATE__PENDING)
        describe_wait(&text, view, diagnosis);
    else
        describe_run(&text, view->job);
    Strings lines = {0};
    for (char *rest = text.data; rest && *rest;)
        strings_add(arena, &lines, printable(arena, strsep(&rest, "\n")));
    return lines;
}

static bool explain(Arena *arena, const Settings *settings, const char *typed, Error *error)
{
    JobName *name = parse_job_name(arena, typed, error);
    const Reply *reply = name ? call_cluster(arena, CALL(DIAGNOSE, .diagnose = name), error) : NULL;
    const JobView *view = !reply ? NULL : reply->n_jobs ? reply->jobs[0] : find_job(arena, name, error);
    if (!view)
        return false;
    const Diagnosis *diagnosis = reply->diagnosis ?: NEW(arena, diagnosis);
    if (settings->apply)
        return apply(arena, view->job, name, diagnosis, error);
    const char *story = strings_join(arena, why_lines(arena, view, diagnosis), "\n");
    if (settings->as_json)
        print_json(view, diagnosis, story);
    else
        puts(story);
    return true;
}

int why_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] = "roster why [OPTION]... JOB\nSays why it waits, when it should start and "
                                "what would start it now; or why it ended.";
    Settings settings = {0};
    Strings jobs;
    int status;
    if (!read_command_line(arena, (Syntax){usage, OPTION_TABLE(options)}, words, &settings.common, &jobs,
                           &status, error))
        return status;
    if (jobs.count == 1)
        return !explain(arena, &settings, jobs.items[0], error);
    error_set(error, REFUSAL__INVALID, "name one job, as in `roster why 12`");
    return EXIT_USAGE;
}
