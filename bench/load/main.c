/* load DIRECTORY NODES: joins that many nodes to a cluster, and does what each line of its input says. It
 * answers each with a line of JSON.
 *
 *   joined                           waits until every node is welcome
 *   submit COUNT                     as fast as they are taken
 *   place COUNT                      ends jobs until that many others have been placed
 *   steady SECONDS ENDINGS SUBMITS   so many of each a second, whether or not the controller keeps up */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/system.h"
#include "base/text.h"
#include "load/fleet.h"
#include "load/workload.h"

#define WINDOW 256
#define FREE_THOUSANDTHS (1024 * (uint64_t)WHOLE)
#define PATIENCE_S 0.5

typedef struct Load Load;
/* Does what is due, and returns whether it is done. */
typedef bool Phase(Load *load);

struct Load {
    Fleet fleet;
    struct event *heartbeat;
    uint64_t last_job;
    Phase *phase; /* NULL between lines */
    struct {
        Arena arena;
        double began, last_progress, figures[3];
        uint64_t first_job, placements_before, held_before, endings, lead, last_placed, taken, refused;
        double *latencies; /* until it is answered, when each was due */
        size_t sent;
    } now;
};

static double seconds(void)
{
    struct timespec now;
    insist(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static uint64_t placed(const Load *load)
{
    return load->fleet.placements - load->now.placements_before;
}

static size_t unanswered(const Load *load)
{
    return load->now.sent - load->now.taken - load->now.refused;
}

static void submit(Load *load)
{
    SCRATCH(scratch);
    uint64_t job = ++load->last_job;
    APPEND(&load->now.arena, load->now.latencies, load->now.sent, seconds());
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_SUBMIT;
    call.submit = made_up_submission(&scratch, job);
    fleet_call(&load->fleet, job, made_up_user(&scratch, job), &call);
}

static void on_answer(ClientId job, const Reply *reply, void *context)
{
    Load *load = context;
    if (reply->refusal && reply->refusal != REFUSAL__TRY_AGAIN) {
        log_line("load: a job was refused: %s", reply->message);
        exit(1);
    }
    double *latency = &load->now.latencies[job - load->now.first_job];
    *latency = seconds() - *latency;
    ++*(reply->refusal ? &load->now.refused : &load->now.taken);
}

static bool await_nodes(Load *load)
{
    return load->fleet.welcome == load->fleet.count;
}

static bool submit_many(Load *load)
{
    for (size_t room = WINDOW - unanswered(load);
         room && (double)(load->now.taken + unanswered(load)) < load->now.figures[0]; room--)
        submit(load);
    return (double)load->now.taken >= load->now.figures[0];
}

/* It keeps a few GPUs free, so that the cluster stays nearly full, and more when the jobs that wait need more
 * room than that. */
static bool place_many(Load *load)
{
    if (load->now.last_placed != placed(load) || !load->now.endings) {
        load->now.last_placed = placed(load);
        load->now.last_progress = seconds();
    } else if (seconds() > load->now.last_progress + PATIENCE_S) {
        load->now.lead += FREE_THOUSANDTHS;
        load->now.last_progress = seconds();
    }
    if (load->now.held_before <= FREE_THOUSANDTHS + load->now.lead) {
        log_line("load: no job is left to place");
        exit(1);
    }
    bool is_done = (double)placed(load) >= load->now.figures[0];
    for (;
         !is_done && load->fleet.held_thousandths > load->now.held_before - FREE_THOUSANDTHS - load->now.lead;
         load->now.endings++)
        fleet_end_job(&load->fleet);
    return is_done;
}

static bool keep_steady(Load *load)
{
    double elapsed = MIN(seconds() - load->now.began, load->now.figures[0]);
    for (; (double)load->now.endings < elapsed * load->now.figures[1]; load->now.endings++)
        fleet_end_job(&load->fleet);
    while ((double)load->now.sent < elapsed * load->now.figures[2])
        submit(load);
    return elapsed == load->now.figures[0] && !unanswered(load);
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static void report(Load *load)
{
    double *latencies = load->now.latencies ?: &(double){0};
    size_t count = load->now.sent;
    qsort(latencies, count, sizeof *latencies, ascending);
    printf("{\"seconds\": %.4f, \"submitted\": %" PRIu64 ", \"refused\": %" PRIu64 ", \"placed\": %" PRIu64
           ", \"running\": %zu, \"median_ms\": %.2f, \"p99_ms\": %.2f}\n",
           seconds() - load->now.began, load->now.taken, load->now.refused, placed(load),
           load->fleet.running_count, latencies[count / 2] * 1e3, latencies[count * 99 / 100] * 1e3);
    insist(fflush(stdout) == 0);
    load->phase = NULL;
}

static void on_heartbeat(int unused, short what, void *context)
{
    Load *load = context;
    if (load->phase(load))
        report(load);
    else
        timer_set(load->heartbeat, 1);
}

static void on_line(int input, short what, void *context)
{
    static const struct {
        const char *name;
        Phase *phase;
    } phases[] = {
        {"joined", await_nodes}, {"submit", submit_many}, {"place", place_many}, {"steady", keep_steady}};
    Load *load = context;
    char line[256] = "";
    arena_clear(&load->now.arena);
    load->now = (__typeof__(load->now)){.began = seconds(),
                                        .first_job = load->last_job + 1,
                                        .placements_before = load->fleet.placements,
                                        .held_before = load->fleet.held_thousandths};
    Strings words = split(&load->now.arena, read(input, line, sizeof line - 1) > 0 ? line : "", " ");
    for (size_t i = 0; words.count && i < LENGTH(phases); i++)
        load->phase = equal(phases[i].name, words.items[0]) ? phases[i].phase : load->phase;
    for (size_t i = 1; i < words.count && i <= LENGTH(load->now.figures); i++)
        load->now.figures[i - 1] = strtod(words.items[i], NULL);
    if (!load->phase)
        _exit(words.count > 0);
    timer_set(load->heartbeat, 0);
}

int main(int count, char **words)
{
    static Load load;
    struct event_config *settings = event_config_new();
    insist(settings && event_config_set_flag(settings, EVENT_BASE_FLAG_PRECISE_TIMER) == 0 &&
           signal(SIGPIPE, SIG_IGN) != SIG_ERR);
    load.fleet = (Fleet){.loop = event_base_new_with_config(settings),
                         .directory = words[1],
                         .answered = on_answer,
                         .context = &load};
    load.heartbeat = timer_new(load.fleet.loop, on_heartbeat, &load);
    allow_many_descriptors();
    Error error = {.message = "usage: load DIRECTORY NODES"};
    uint32_t nodes;
    if (count != 3 || !parse_count(words[2], 1, MAX_HOSTS, &nodes, &error) ||
        !fleet_start(&load.fleet, nodes, &error)) {
        log_line("load: %s", error.message);
        return 1;
    }
    reader_new(load.fleet.loop, STDIN_FILENO, on_line, &load);
    loop_run(load.fleet.loop);
    return 0;
}
