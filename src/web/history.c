#include "web/history.h"

#include "base/bounds.h"
#include "base/request.h"
#include "base/usage.h"

#define MAX_RECALLED_RUNS 100000

/* Adds `rates`, for each millisecond of the span that is within the series as of `now`. */
static void series_add(Series *series, Millis from, Millis to, Millis now, Point rates)
{
    from = MAX(from, (now / series->step - HISTORY_POINTS + 1) * series->step);
    for (to = MIN(to, now); from < to;) {
        int64_t number = from / series->step;
        Millis end = MIN(to, (number + 1) * series->step);
        double span = (double)(end - from);
        Point *point = &series->ring[number % HISTORY_POINTS];
        if (point->number != number)
            *point = (Point){number};
        point->covered += rates.covered * span;
        point->held += rates.held * span;
        point->busy += rates.busy * span;
        point->watched += rates.watched * span;
        from = end;
    }
}

static void add_span(History *history, Millis from, Millis to, Point rates)
{
    series_add(&history->hour, from, to, history->known_until, rates);
    series_add(&history->day, from, to, history->known_until, rates);
}

void history_init(History *history, Millis now)
{
    *history = (History){{SECONDS(3600) / HISTORY_POINTS}, {SECONDS(86400) / HISTORY_POINTS}, now};
}

typedef struct {
    History history;
    size_t runs;
} Recall;

static bool add_runs(const Reply *page, void *context, Error *error)
{
    Recall *recall = context;
    for (size_t i = 0; i < page->n_jobs; i++) {
        const Job *job = page->jobs[i]->job;
        double held = (double)job_held_gpu_thousandths(job) / WHOLE;
        GpuUse use = job_gpu_use(job);
        double busy = use.watched_ms ? held * (double)use.busy_ms / (double)use.watched_ms : 0;
        if (held > 0)
            add_span(&recall->history, job->start_time, job->ending ? job->ending->time : NEVER,
                     (Point){.held = held, .busy = busy, .watched = use.watched_ms > 0});
    }
    recall->runs += page->n_jobs;
    return recall->runs <= MAX_RECALLED_RUNS ||
           fail(error, "the last day has over %d jobs", MAX_RECALLED_RUNS);
}

bool history_recall(History *history, Route route, Error *error)
{
    SCRATCH(scratch);
    Recall *recall = arena_copy(&scratch, &(Recall){*history}, sizeof *recall);
    JobQuery query = JOB_QUERY__INIT;
    query.filter = NEW(&scratch, job_filter);
    query.history = query.earlier_runs = true;
    query.since = history->known_until - history->day.step * HISTORY_POINTS;
    if (!call_for_pages(route, CALL(LIST_JOBS, .list_jobs = &query), add_runs, recall, error))
        return false;
    *history = recall->history;
    add_span(history, query.since, NEVER, (Point){.covered = 1});
    return true;
}

void history_record(History *history, const Overview *overview, Millis now)
{
    Millis from = history->known_until;
    history->known_until = now;
    if (overview)
        add_span(history, from, now,
                 (Point){0, 1, (double)overview->held_thousandths / WHOLE,
                         (double)overview->busy_thousandths / WHOLE, overview->watched_cards > 0});
}

static json_t *mean_json(double sum, const Point *point)
{
    return json_thousandths((uint64_t)(sum / point->covered * WHOLE + 0.5));
}

static json_t *series_json(const Series *series, Millis now)
{
    json_t *held = json_array(), *busy = json_array();
    int64_t first = (now - 1) / series->step - HISTORY_POINTS + 1;
    for (int64_t number = first; number < first + HISTORY_POINTS; number++) {
        const Point *point = &series->ring[number % HISTORY_POINTS];
        bool is_known = point->number == number && point->covered > 0;
        json_add(held, is_known ? mean_json(point->held, point) : json_null());
        json_add(busy, is_known && point->watched > 0 ? mean_json(point->busy, point) : json_null());
    }
    return JSON_OBJECT_OF({"start", json_time(first * series->step)}, {"step_s", json_time(series->step)},
                          {"held", held}, {"busy", busy});
}

json_t *history_json(const History *history)
{
    return JSON_OBJECT_OF({"hour", series_json(&history->hour, history->known_until)},
                          {"day", series_json(&history->day, history->known_until)});
}
