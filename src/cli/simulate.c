/* roster simulate */
#include <stdio.h>
#include <unistd.h>

#include "base/bitset.h"
#include "base/config.h"
#include "cli/commands.h"
#include "cli/config_file.h"
#include "cli/outcomes.h"
#include "client/client.h"
#include "client/settings.h"
#include "dialects/slurm/terms.h"
#include "dialects/slurm/values.h"

#define FIRST_SEED 42
#define CORES_PER_GPU 4

typedef struct {
    Common common;
    const char *swf, *philly, *pods, *nodes, *config, *schedule;
    bool history;
    Millis since;
    uint32_t cores, gpus, gpus_per_node, limit_factor, load, seeds;
    Strings policies;
} Settings;

#define AT(field) offsetof(Settings, field)
static const Option options[] = {
    {"swf", 0, "FILE", "replay a trace in the Standard Workload Format", set_text, AT(swf), NULL},
    {"philly", 0, "FILE", "replay a CSV file with timestamp, duration and num_gpus", set_text, AT(philly),
     NULL},
    {"history", 0, NULL, "replay this cluster's finished jobs, on its own nodes", set_flag, AT(history),
     NULL},
    {"since", 0, "TIME", "only those that have ended since then", set_past_moment, AT(since), NULL},
    {"cores", 0, "N", "on a cluster of this many cores", set_count, AT(cores), NULL},
    {"gpus", 0, "N", "on a cluster of this many GPUs", set_count, AT(gpus), NULL},
    {"gpus-per-node", 0, "N", "with this many in each node; 8 by default", set_count, AT(gpus_per_node),
     NULL},
    {"config", 0, "FILE", "with this configuration", set_text, AT(config), NULL},
    {"policy", 0, "NAMES", "under each of fifo, easy and default that is named", set_list, AT(policies),
     NULL},
    {"limit-factor", 0, "N", "give jobs with no time limit N times their true run time", set_count,
     AT(limit_factor), NULL},
    {"schedule", 0, "FILE", "write each job's times there, as CSV", set_text, AT(schedule), NULL},
    {"pods", 0, "FILE", "instead, pack a CSV file with cpu_milli, memory_mib, num_gpu and gpu_milli",
     set_text, AT(pods), NULL},
    {"nodes", 0, "FILE", "onto one with cpu_milli, memory_mib and gpu", set_text, AT(nodes), NULL},
    {"load", 0, "PER_CENT", "until they ask for this much of the GPUs; 130 by default", set_count, AT(load),
     NULL},
    {"seeds", 0, "N", "in this many random orders; 10 by default", set_count, AT(seeds), NULL},
    HELP_OPTION,
};

typedef struct {
    size_t round, rounds;
    int shown;
    bool is_terminal;
} Progress;

static void show_progress(double done, void *context)
{
    Progress *progress = context;
    int step = progress->is_terminal ? 1 : 10,
        per_cent = (int)(100 * ((double)progress->round + done) / (double)progress->rounds) / step * step;
    if (per_cent > progress->shown)
        fprintf(stderr,
                !progress->is_terminal ? "simulated %d%%\n"
                : per_cent < 100       ? "simulated %d%%\r"
                                       : "simulated %d%%\r\33[K",
                per_cent);
    progress->shown = MAX(progress->shown, per_cent);
}

static bool pack(Arena *arena, const Settings *settings, Bench *bench, Error *error)
{
    Part **pods;
    size_t count;
    if (!settings->nodes && !settings->config)
        return fail(error, "say what to pack them onto, with --nodes FILE");
    if (settings->load > 1000)
        return fail(error, "--load can be at most 1000");
    if (!pods_read(arena, settings->pods, &pods, &count, error) ||
        (settings->nodes && !pod_nodes_read(arena, settings->nodes, bench->config, error)))
        return false;
    Progress *progress = bench->context;
    const uint32_t loads[] = {MIN(settings->load, 100), settings->load};
    double sums[LENGTH(loads)] = {0};
    Table table =
        table_new(arena, format(arena, "SEED,>ALLOCATED AT %u%% LOAD,>AT %u%%", loads[0], loads[1]));
    for (progress->rounds = settings->seeds; progress->round < progress->rounds; progress->round++) {
        double allocated[LENGTH(loads)] = {0};
        if (!replay_pods(bench, pods, count, FIRST_SEED + (uint32_t)progress->round, loads, allocated,
                         LENGTH(loads), error))
            return false;
        table_add(&table, "%zu", FIRST_SEED + progress->round);
        for (size_t i = 0; i < LENGTH(loads); i++) {
            table_add(&table, "%.2f%%", allocated[i]);
            sums[i] += allocated[i];
        }
    }
    table_add(&table, "mean");
    for (size_t i = 0; i < LENGTH(loads); i++)
        table_add(&table, "%.2f%%", sums[i] / settings->seeds);
    table_print(&table);
    return true;
}

/* The listing of nodes has their settings applied already, so of those only the features are kept. */
static bool fetch_cluster(Arena *arena, const Settings *settings, Bench *bench, Error *error)
{
    const Reply *reply = call_cluster(arena, CALL(LIST_NODES, .list_nodes = NO_DETAILS), error);
    if (!reply || (!settings->config && !(bench->config = fetch_config(arena, error))))
        return false;
    for (size_t i = 0; !settings->config && i < bench->config->n_nodes; i++)
        bench->config->nodes[i]->n_maps = 0;
    bench->config->n_reservations *= settings->config != NULL;
    for (size_t i = 0; i < reply->n_nodes; i++) {
        NodeRecord *record = NEW(arena, node_record);
        record->name = reply->nodes[i]->name;
        record->machine = reply->nodes[i]->machine;
        APPEND(arena, bench->nodes, bench->node_count, record);
    }
    return true;
}

static bool fetch_history(Arena *arena, const Settings *settings, Trace *trace, Error *error)
{
    JobQuery query = JOB_QUERY__INIT;
    query.filter = NEW(arena, job_filter);
    query.history = true;
    query.since = settings->since;
    const Reply *reply = call_cluster(arena, CALL(LIST_JOBS, .list_jobs = &query), error);
    for (size_t i = 0; reply && i < reply->n_jobs; i++) {
        const Job *job = reply->jobs[i]->job;
        if (job->ending && job->start_time)
            APPEND(arena, trace->jobs, trace->count,
                   (TraceJob){job_id_text(arena, job), job->owner->user,
                              job->eligible_time ?: job->submit_time, job->ending->time - job->start_time,
                              .record = job});
        else
            trace->skipped++;
    }
    return reply && (trace->count || fail(error, "no job has run and ended in that time"));
}

/* As many full nodes as it takes, and one for the rest. */
static void add_nodes(Arena *arena, Config *config, uint32_t total, uint32_t each, bool of_gpus)
{
    uint32_t full = total / each, rest = total % each;
    if (full)
        config_add_nodes(arena, config, format(arena, "node[1-%u]", full),
                         of_gpus ? each * CORES_PER_GPU : each, of_gpus * each);
    if (rest)
        config_add_nodes(arena, config, format(arena, "node%u", full + 1),
                         of_gpus ? rest * CORES_PER_GPU : rest, of_gpus * rest);
}

static bool gather(Arena *arena, const Settings *settings, Bench *bench, Trace *trace, Error *error)
{
    if (settings->cores && settings->gpus)
        return fail(error, "give --cores or --gpus; for more than that, write a file for --config");
    if (settings->gpus_per_node * CORES_PER_GPU > BITSET_SIZE)
        return fail(error, "--gpus-per-node can be at most %u", BITSET_SIZE / CORES_PER_GPU);
    if (settings->cores || settings->gpus)
        add_nodes(arena, bench->config, settings->cores ?: settings->gpus,
                  settings->cores ? BITSET_SIZE : settings->gpus_per_node, settings->gpus > 0);
    else if (settings->history && !fetch_cluster(arena, settings, bench, error))
        return false;
    if (!bench->config->n_nodes && !bench->node_count)
        return fail(error, "say how large the cluster is, with %s N",
                    settings->philly ? "--gpus" : "--cores");
    if (!(settings->history ? fetch_history(arena, settings, trace, error)
          : settings->swf   ? trace_read_swf(arena, settings->swf, trace, error)
                            : trace_read_philly(arena, settings->philly, trace, error)))
        return false;
    for (TraceJob *job = trace->jobs; job < trace->jobs + trace->count; job++) {
        job->limit_s =
            job->limit_s
                ?: (uint32_t)MIN((uint64_t)(job->run / 1000 + 1) * settings->limit_factor, MAX_SECONDS);
        if (job->record && !job->record->request->time_limit_s)
            job->record->request->time_limit_s = job->limit_s;
    }
    if (trace->skipped)
        say("left out: %zu job%s that did not run", trace->skipped, plural(trace->skipped));
    return true;
}

static void mention_left_out(Trace trace, const Replayed *replayed)
{
    size_t unstarted = 0;
    for (size_t i = 0; i < trace.count; i++)
        unstarted += trace.jobs[i].start == NEVER;
    if (replayed->refused)
        say("left out: %zu job%s that this cluster refuses, such as %s", replayed->refused,
            plural(replayed->refused), replayed->first_refusal.message);
    if (unstarted > replayed->refused)
        say("left out: %zu job%s that never started, or were pre-empted for good",
            unstarted - replayed->refused, plural(unstarted - replayed->refused));
}

static bool replay(Arena *arena, const Settings *settings, Bench *bench, Error *error)
{
    Policy *policies = arena_allocate(arena, MAX(settings->policies.count, 1) * sizeof *policies);
    for (size_t i = 0; i < settings->policies.count; i++)
        if (!policy_parse(settings->policies.items[i], &policies[i], error))
            return false;
    if (settings->schedule && settings->policies.count > 1)
        return fail(error, "--schedule is for one policy at a time");
    Trace trace = {0};
    if (!gather(arena, settings, bench, &trace, error))
        return false;
    Progress *progress = bench->context;
    Outcomes outcomes = outcomes_new(arena);
    Replayed replayed;
    for (progress->rounds = MAX(settings->policies.count, 1); progress->round < progress->rounds;
         progress->round++) {
        bench->config->policy = settings->policies.count ? policies[progress->round] : bench->config->policy;
        if (!replay_trace(bench, trace, &replayed, error))
            return false;
        outcomes_add(&outcomes, policy_name(bench->config->policy), trace, &replayed);
    }
    if (replayed.refused == trace.count)
        return fail(error, "this cluster refuses every job, such as %s", replayed.first_refusal.message);
    mention_left_out(trace, &replayed);
    table_print(&outcomes.whole);
    putchar('\n');
    table_print(&outcomes.by_width);
    return !settings->schedule || write_schedule(settings->schedule, trace, replayed.has_gpus, error);
}

int simulate_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] = "roster simulate --swf FILE --cores N [OPTION]...\n       roster simulate "
                                "--philly FILE --gpus N [OPTION]...\n"
                                "       roster simulate --history [OPTION]...\n       roster simulate --pods "
                                "FILE --nodes FILE [OPTION]...\n"
                                "Runs the scheduler itself over a workload, under a virtual clock.";
    Settings settings = {.gpus_per_node = 8, .load = 130, .seeds = 10};
    int status;
    if (!read_command_line(arena, (Syntax){usage, OPTION_TABLE(options)}, words, &settings.common, NULL,
                           &status, error))
        return status;
    if (!!settings.swf + !!settings.philly + !!settings.pods + settings.history != 1) {
        error_set(error, REFUSAL__INVALID, "name one workload, with --swf, --philly, --pods or --history");
        return EXIT_USAGE;
    }
    Progress progress = {.is_terminal = isatty(STDERR_FILENO)};
    Bench bench = {settings.config ? config_read(arena, settings.config, error) : NEW(arena, config),
                   .progress = show_progress, .context = &progress};
    return !bench.config || !(settings.pods ? pack : replay)(arena, &settings, &bench, error);
}
