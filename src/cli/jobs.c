#include "cli/jobs.h"

#include "base/bounds.h"
#include "base/indexes.h"
#include "client/client.h"

JobName *parse_job_name(Arena *arena, const char *text, Error *error)
{
    JobName *name = NEW(arena, job_name);
    char *rest = copy_text(arena, text), *id = strsep(&rest, "_[.");
    size_t digits = rest ? strspn(rest, "0123456789") : 0;
    uint32_t task = 0;
    if (!parse_number(id, 1, INT64_MAX, &name->id, error) ||
        (digits && !parse_count(copy_bytes(arena, rest, digits), 0, MAX_ARRAY_INDEX, &task, error)))
        return fail_null(error, "\"%s\" is not a job's id, such as 12 or 12_3", text);
    name->tasks = digits ? indexes_of_one(arena, task) : NULL;
    return name;
}

JobView *find_job(Arena *arena, JobName *name, Error *error)
{
    JobQuery query = JOB_QUERY__INIT;
    query.filter = NEW(arena, job_filter);
    query.history = true;
    ADD(arena, query.filter, jobs, name);
    const Reply *reply = call_cluster(arena, CALL(LIST_JOBS, .list_jobs = &query), error);
    if (reply && !reply->n_jobs)
        error_set(error, REFUSAL__NO_SUCH_JOB, "there is no job %" PRIu64 "%s; squeue and sacct list them",
                  name->id, name->tasks ? " with that task" : "");
    return reply && reply->n_jobs ? reply->jobs[0] : NULL;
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
