#include "web/sampler.h"

#include "base/system.h"
#include "base/thread.h"
#include "everyday/json_list.h"
#include "web/metrics.h"
#include "web/state.h"

struct Sampler {
    Arena arena;
    Route route;
    Millis interval;
    History history;
    pthread_mutex_t lock;
    Sample offered; /* under the lock; empty once it has been taken */
    Sample taken;
};

static void sample_clear(Sample *sample)
{
    if (sample->state) {
        evbuffer_free(sample->state);
        evbuffer_free(sample->metrics);
    }
    *sample = (Sample){0};
}

static int add_piece(const char *piece, size_t length, void *buffer)
{
    return evbuffer_add(buffer, piece, length);
}

static Sample sample_of(const Sampler *sampler, const Overview *overview, const Error *error)
{
    SCRATCH(scratch);
    Sample sample = {overview != NULL, evbuffer_new(), evbuffer_new()};
    json_t *state = overview ? state_json(overview, &sampler->history, sampler->interval)
                             : JSON_OBJECT_OF({"error", json_text(error->message)});
    const char *metrics = metrics_text(&scratch, overview);
    insist(sample.state && sample.metrics &&
           json_dump_callback(state, add_piece, sample.state, JSON_COMPACT | JSON_FIGURES) == 0 &&
           evbuffer_add(sample.metrics, metrics, strlen(metrics)) == 0);
    json_decref(state);
    return sample;
}

/* `pause` gets the time until the next look. */
static bool look(Sampler *sampler, Millis *pause, Error *error)
{
    SCRATCH(scratch);
    const Overview *overview = overview_fetch(&scratch, sampler->route, WITH_QUEUE, error);
    history_record(&sampler->history, overview, wall_clock());
    Sample sample = sample_of(sampler, overview, error);
    insist(pthread_mutex_lock(&sampler->lock) == 0);
    sample_clear(&sampler->offered);
    sampler->offered = sample;
    insist(pthread_mutex_unlock(&sampler->lock) == 0);
    *pause = overview_pause(overview, sampler->interval);
    return sample.is_good;
}

static void *keep_looking(void *context)
{
    Sampler *sampler = context;
    Error error;
    if (!history_recall(&sampler->history, sampler->route, &error))
        log_line("the chart of use starts now: %s", error.message);
    for (bool was_good = true;;) {
        Millis pause;
        bool is_good = look(sampler, &pause, &error);
        if (is_good != was_good)
            log_line("%s", is_good ? "the cluster answers again" : error.message);
        was_good = is_good;
        pause_for(pause);
    }
    return NULL;
}

Sampler *sampler_start(Millis interval, Error *error)
{
    static Sampler only = {.lock = PTHREAD_MUTEX_INITIALIZER};
    only.route = route_to(&only.arena, NULL);
    only.interval = interval;
    history_init(&only.history, wall_clock());
    Millis pause;
    if (!look(&only, &pause, error))
        return NULL;
    only.route.patience = 0;
    pthread_detach(thread_start(keep_looking, &only));
    return &only;
}

const Sample *sampler_latest(Sampler *sampler)
{
    insist(pthread_mutex_lock(&sampler->lock) == 0);
    if (sampler->offered.state) {
        sample_clear(&sampler->taken);
        sampler->taken = sampler->offered;
        sampler->offered = (Sample){0};
    }
    insist(pthread_mutex_unlock(&sampler->lock) == 0);
    return &sampler->taken;
}
