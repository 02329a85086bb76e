/* The core on a configuration from data/, with jobs given as options. */
#pragma once

#include "cli/config_file.h"
#include "core/admission.h"
#include "core/check.h"
#include "core/explain.h"
#include "core/scheduler.h"
#include "dialects/common/batch.h"
#include "dialects/gridengine/job_options.h"
#include "dialects/gridengine/profile.h"
#include "dialects/pbs/job_options.h"
#include "dialects/pbs/profile.h"
#include "dialects/slurm/directives.h"
#include "testing.h"

typedef struct {
    Arena arena;
    Workload workload;

    Millis now;
} Lab;

static inline void close_lab(Lab *lab)
{
    workload_destroy(&lab->workload);
    arena_clear(&lab->arena);
}

static inline void open_lab(Lab *lab, const char *file)
{
    Error error;
    const Config *config = config_read(&lab->arena, format(&lab->arena, TEST_DATA "/%s", file), &error);
    Site *site = config ? site_new(config, &error) : NULL;
    assert_works(site);
    workload_init(&lab->workload, 1);
    Cluster *cluster = &lab->workload.cluster;
    workload_set_site(&lab->workload, site, &lab->arena, &(Strings){0});
    for (size_t i = 0; i < cluster->node_count; i++)
        cluster->nodes[i]->peer = i + 1;
}

#define LAB(name, file)                                                                                      \
    __attribute__((cleanup(close_lab))) Lab name = {.now = 1};                                               \
    open_lab(&(name), file)

static inline void settle(Lab *lab)
{
    Error error;
    /* A moment passes, in case the plan has been put off. */
    for (Millis next; (next = schedule(&lab->workload, lab->now)) <= lab->now || lab->workload.plan.is_stale;)
        lab->now = MAX(lab->now, next);
    while (workload_take_changed(&lab->workload))
        continue;
    assert_works(workload_check(&lab->workload, &error));
}

/* Slurm's options, or a directive of PBS or Grid Engine. */
static inline Request *request_from(Lab *lab, const char *options, Error *error)
{
    bool is_pbs = after_prefix(options, "#PBS") != NULL;
    if (*options != '#')
        return slurm_read_script(&lab->arena, "script", format(&lab->arena, "#SBATCH %s", options),
                                 &(Strings){0}, error);
    Translation translation = translation_new(&lab->arena, lab->workload.cluster.site->config,
                                              is_pbs ? &pbs_profile : &gridengine_profile);
    return (is_pbs ? pbs_read_script : ge_read_script)(&translation, "script", options, error)
               ? translation.request
               : NULL;
}

static inline LiveJob *try_submitting(Lab *lab, uint32_t uid, const char *options, Error *error)
{
    Arena *arena = &lab->arena;
    Strings warnings = {0};
    Job *job = NEW(arena, job);
    job->id = lab->workload.last_job + 1;
    job->token = format(arena, "%" PRIu64, job->id);
    job->owner = NEW(arena, identity);
    job->owner->uid = uid;
    job->owner->user = format(arena, "user%u", uid);
    job->request = request_from(lab, options, error);
    bool admitted = job->request && admit(arena, &lab->workload.cluster, job, lab->now, &warnings, error);
    if (admitted && job->request->array)
        kin_describe_array(arena, job);
    LiveJob *live = admitted ? workload_add(&lab->workload, job, error) : NULL;
    settle(lab);
    return live;
}

static inline LiveJob *submit(Lab *lab, const char *options)
{
    Error error;
    LiveJob *job = try_submitting(lab, 1, options, &error);
    assert_works(job);
    return job;
}

static inline void finish(Lab *lab, LiveJob *job)
{
    job_stop(&lab->workload, job, OUTCOME__COMPLETED, "", lab->now);
    for (size_t i = 0; i < job->record->n_shares; i++)
        job_release(&lab->workload, &job->holdings[i]);
    settle(lab);
}

/* "NODE:TASKS/CORES/GPUS" for each node, or "" while it waits. */
static inline const char *where(Lab *lab, const LiveJob *job)
{
    Text text = text_new(&lab->arena);
    for (size_t i = 0; i < job->record->n_shares; i++) {
        const Share *share = job->record->shares[i];
        text_separate(&text, " ");
        text_format(&text, "%s:%u/%s/%s", share->node, share->tasks, share->cores,
                    bitset_format(&lab->arena, &job->holdings[i].held.items));
    }
    return text.data;
}

#define assert_starts(lab, options, place) assert_string_equal(where(lab, submit(lab, options)), place)
#define assert_waits(lab, options) assert_starts(lab, options, "")
