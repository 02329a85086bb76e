#include "everyday/job_row.h"

#include "base/bounds.h"
#include "base/processes.h"
#include "cli/jobs.h"
#include "dialects/slurm/terms.h"

/* A few jobs with huge names must not swell every listing. */
#define MAX_SHOWN_BYTES 512

typedef struct {
    const char *word;
    Tint tint;
} StateWord;

static StateWord state_of(const JobView *view)
{
    static const StateWord live[] = {[JOB_STATE__PENDING] = {"waiting", WARY},
                                     [JOB_STATE__RUNNING] = {"running", GOOD},
                                     [JOB_STATE__ENDING] = {"ending", FAINT},
                                     [JOB_STATE__SUSPENDED] = {"suspended", WARY}},
                           ended[] = {[OUTCOME__COMPLETED] = {"completed", FAINT},
                                      [OUTCOME__CANCELLED] = {"cancelled", FAINT},
                                      [OUTCOME__TIMED_OUT] = {"timeout", BAD},
                                      [OUTCOME__PREEMPTED] = {"preempted", WARY}};
    const Job *job = view->job;
    if (job->state == JOB_STATE__PENDING && job->request->hold)
        return (StateWord){"held", WARY};
    if (job->state != JOB_STATE__ENDED)
        return live[job_shown_state(job)];
    Outcome outcome = job->ending->outcome;
    return outcome < LENGTH(ended) && ended[outcome].word ? ended[outcome] : (StateWord){"failed", BAD};
}

static const char *reason_of(Arena *arena, const JobView *view)
{
    const Ending *ending = view->job->ending;
    if (!ending || ending->outcome == OUTCOME__COMPLETED)
        return view->explanation;
    if (ending->outcome == OUTCOME__CANCELLED && *ending->detail)
        return ending->detail;
    return format(arena, "%s%s%s", ending_words(arena, ending), *ending->detail ? ": " : "", ending->detail);
}

static char *shortened(Arena *arena, const char *text)
{
    size_t length = strnlen(text, MAX_SHOWN_BYTES);
    while (length && (text[length] & 0xC0) == 0x80)
        length--;
    return format(arena, "%.*s%s", (int)length, text, text[length] ? "..." : "");
}

JobRow *job_row_new(Arena *arena, const JobView *view, Millis now)
{
    SCRATCH(scratch);
    const Job *job = view->job;
    StateWord state = state_of(view);
    const JobRow row = {
        .id = copy_text(arena, job_id_text(&scratch, job)),
        .name = shortened(arena, job->request->name),
        .user = copy_text(arena, job->owner->user),
        .queue = copy_text(arena, job_queues(&scratch, job)),
        .state = state.word,
        .nodes = copy_text(arena, job->n_shares ? job_nodes(&scratch, job) : view->expected_nodes),
        .reason = shortened(arena, reason_of(&scratch, view)),
        .tint = state.tint,
        .count = jobs_in_record(job),
        .node_count = job_node_count(job),
        .cpus = job_cpus(job),
        .time_limit_s = job->request->time_limit_s,
        .gpu_thousandths = job->n_shares ? job_held_gpu_thousandths(job) : job->expected_gpu_thousandths,
        .memory_mib = job->n_shares ? job_held_memory(job) : job->expected_memory_mib,
        .submit_time = job->submit_time,
        .start_time = job->n_shares ? job->start_time : 0,
        .end_time = job_end_time(job),
        .expected_start = view->expected_start,
        .elapsed = job_elapsed(job, now),
        .is_waiting = job->state == JOB_STATE__PENDING,
        .exit_code = !job->ending ? -1 : exit_code_of(job->ending) ?: job_exit_status(job->ending),
    };
    return arena_copy(arena, &row, sizeof row);
}

Table job_table_new(Arena *arena)
{
    return table_new(arena, "~JOB,~NAME,~USER,STATE,>GPUS,>TIME,?>LIMIT,?~QUEUE,~WHERE OR WHY");
}

void job_table_add(Table *table, const JobRow *row, Millis now)
{
    SCRATCH(scratch);
    table_add(table, "%s", row->id);
    table_add(table, "%s", row->name);
    table_add(table, "%s", row->user);
    table_add(table, "%s", row->state);
    table_tint(table, row->tint);
    table_add(table, "%s", row->gpu_thousandths ? format_thousandths(&scratch, row->gpu_thousandths) : "-");
    table_add(table, "%s",
              row->start_time ? format_brief_duration(&scratch, (uint64_t)row->elapsed / 1000) : "-");
    table_add(table, "%s", row->time_limit_s ? format_brief_duration(&scratch, row->time_limit_s) : "-");
    table_add(table, "%s", row->queue);
    Text where = text_new(&scratch);
    if (!row->is_waiting)
        text_add(&where, row->nodes);
    else if (row->expected_start > now)
        text_format(&where, "in %s", rough_span(&scratch, row->expected_start - now));
    if (*row->reason)
        text_separate(&where, ": ");
    table_add(table, "%s%s", where.data, row->reason);
}

json_t *json_thousandths(uint64_t thousandths)
{
    return thousandths % WHOLE ? json_real((double)thousandths / WHOLE) : json_count(thousandths / WHOLE);
}

json_t *json_time(Millis time)
{
    return json_count_or_null((uint64_t)time / 1000);
}

json_t *job_json(const JobRow *row)
{
    return JSON_OBJECT_OF(
        {"id", json_text(row->id)}, {"name", json_text(row->name)}, {"user", json_text(row->user)},
        {"queue", json_text(row->queue)}, {"state", json_text(row->state)}, {"count", json_count(row->count)},
        {"gpus", json_thousandths(row->gpu_thousandths)}, {"cpus", json_count(row->cpus)},
        {"memory_mib", json_count(row->memory_mib)}, {"node_count", json_count(row->node_count)},
        {"nodes", json_text_or_null(row->nodes)}, {"reason", json_text_or_null(row->reason)},
        {"submit_time", json_time(row->submit_time)}, {"start_time", json_time(row->start_time)},
        {"end_time", json_time(row->end_time)}, {"expected_start", json_time(row->expected_start)},
        {"elapsed_s", json_count((uint64_t)row->elapsed / 1000)},
        {"time_limit_s", json_count_or_null(row->time_limit_s)},
        {"exit_code", row->exit_code < 0 ? json_null() : json_integer(row->exit_code)});
}
