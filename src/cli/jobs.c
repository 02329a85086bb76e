#include "cli/jobs.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/indexes.h"
#include "client/client.h"

/* What follows the id, without its marks: "" for no tasks, and NULL if it is in no known form. */
static char *tasks_after_id(Arena *arena, const char *rest)
{
    const char *inside = after_prefix(rest, "_[") ?: after_prefix(rest, "[");
    const char *closing = inside ? strchr(inside, ']') : NULL;
    if (closing)
        return !closing[1] || closing[1] == '.' ? copy_bytes(arena, inside, strcspn(inside, "%]")) : NULL;
    if ((*rest == '_' || *rest == '.') && isdigit((unsigned char)rest[1]))
        return copy_text(arena, rest + 1);
    return !*rest || (*rest == '.' && isalpha((unsigned char)rest[1])) ? "" : NULL;
}

JobName *parse_job_name(Arena *arena, const char *text, Error *error)
{
    JobName *name = NEW(arena, job_name);
    size_t digits = strspn(text, "0123456789");
    const char *tasks = tasks_after_id(arena, text + digits);
    if (!tasks || !parse_number(copy_bytes(arena, text, digits), 1, INT64_MAX, &name->id, error) ||
        (*tasks && !(name->tasks = indexes_parse(arena, tasks, error))))
        return fail_null(error, "\"%s\" is not a job's id, such as 12 or 12_3; `roster jobs` lists them",
                         text);
    return name;
}

static int by_id(const void *a, const void *b)
{
    return COMPARE((*(JobName *const *)a)->id, (*(JobName *const *)b)->id);
}

bool filter_name_jobs(Arena *arena, JobFilter *filter, Strings typed, Error *error)
{
    JobName **names = arena_allocate(arena, typed.count * sizeof *names);
    for (size_t i = 0; i < typed.count; i++)
        if (!(names[i] = parse_job_name(arena, typed.items[i], error)))
            return false;
    qsort(names, typed.count, sizeof *names, by_id);
    for (size_t i = 0; i < typed.count;) {
        JobName *first = names[i];
        Strings tasks = {0};
        bool is_whole = false;
        for (; i < typed.count && names[i]->id == first->id; i++) {
            is_whole |= !names[i]->tasks;
            if (names[i]->tasks)
                strings_add(arena, &tasks, indexes_format(arena, names[i]->tasks));
        }
        first->tasks = NULL;
        if (!is_whole && !(first->tasks = indexes_parse(arena, strings_join(arena, tasks, ","), error)))
            return false;
        ADD(arena, filter, jobs, first);
    }
    return true;
}

JobFilter *filter_of_live_jobs(Arena *arena)
{
    JobFilter *filter = NEW(arena, job_filter);
    static const JobState live[] = {JOB_STATE__PENDING, JOB_STATE__RUNNING, JOB_STATE__SUSPENDED,
                                    JOB_STATE__ENDING};
    for (size_t i = 0; i < LENGTH(live); i++)
        ADD(arena, filter, states, live[i]);
    return filter;
}

uint32_t jobs_in_record(const Job *job)
{
    return job->request->array ? indexes_count(job->request->array) : 1;
}

typedef struct {
    Arena *arena;
    JobView *view;
} Finding;

/* It ends the listing at the first. */
static bool keep_first(const Reply *page, void *context, Error *error)
{
    Finding *finding = context;
    finding->view = page->n_jobs ? message_copy(finding->arena, &page->jobs[0]->base) : NULL;
    return !finding->view;
}

JobView *find_job(Arena *arena, JobName *name, Error *error)
{
    JobQuery query = JOB_QUERY__INIT;
    query.filter = NEW(arena, job_filter);
    query.history = query.explain = true;
    ADD(arena, query.filter, jobs, name);
    Finding finding = {arena};
    if (call_for_pages(route_to(arena, NULL), CALL(LIST_JOBS, .list_jobs = &query), keep_first, &finding,
                       error))
        error_set(error, REFUSAL__NO_SUCH_JOB,
                  "there is no job %" PRIu64 "%s; `roster jobs --all` lists them", name->id,
                  name->tasks ? " with that task" : "");
    return finding.view;
}

char *rough_span(Arena *arena, Millis span)
{
    int64_t seconds = (MAX(span, 0) + 500) / 1000, minutes = (seconds + 30) / 60, hours = minutes / 60;
    return seconds < 100 ? format(arena, "%" PRId64 " s", seconds)
           : hours < 2   ? format(arena, "%" PRId64 " min", minutes)
           : hours < 48  ? format(arena, "%" PRId64 " h %" PRId64 " min", hours, minutes % 60)
                         : format(arena, "%" PRId64 " days %" PRId64 " h", hours / 24, hours % 24);
}

const char *ending_words(Arena *arena, const Ending *ending)
{
    static const char *const words[] = {
        [OUTCOME__COMPLETED] = "completed",
        [OUTCOME__CANCELLED] = "was cancelled",
        [OUTCOME__TIMED_OUT] = "reached its time limit",
        [OUTCOME__NODE_FAILED] = "lost a node",
        [OUTCOME__LAUNCH_FAILED] = "could not be started",
        [OUTCOME__SHEPHERD_LOST] = "lost the process that watched it",
        [OUTCOME__OUT_OF_MEMORY] = "ran out of memory",
        [OUTCOME__PROLOG_FAILED] = "was stopped by the prolog",
        [OUTCOME__REQUEUED] = "was requeued",
        [OUTCOME__MISSED_DEADLINE] = "missed its deadline",
        [OUTCOME__PREEMPTED] = "was pre-empted",
        [OUTCOME__OVER_GPU_MEMORY] = "outgrew its part of a GPU",
        [OUTCOME__LEFT_GPUS_IDLE] = "was stopped for idleness",
    };
    if (ending->outcome < LENGTH(words) && words[ending->outcome])
        return words[ending->outcome];
    return ending->signal
               ? format(arena, "was killed by signal %u (%s)", ending->signal, strsignal((int)ending->signal))
               : format(arena, "failed with exit code %u", ending->exit_code);
}
