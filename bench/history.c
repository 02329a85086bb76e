/* history STORE COUNT: adds that many finished jobs to the store of a cluster that is down. */
#include <stdio.h>

#include "base/fold.h"
#include "base/system.h"
#include "load/workload.h"
#include "store/store.h"

#define JOBS_PER_COMMIT 20000

static Job *finished_job(Arena *arena, uint64_t id, Millis end)
{
    Submission *submission = made_up_submission(arena, id);
    Job *job = NEW(arena, job);
    job->id = id;
    job->owner = made_up_user(arena, id);
    job->request = submission->request;
    job->request->queue = "all";
    job->token = submission->token;
    job->state = JOB_STATE__ENDED;
    job->submit_time = job->start_time = end - SECONDS(600);
    job->run = NEW(arena, run_id);
    job->run->job = id;
    Share *share = NEW(arena, share);
    share->node = "node1";
    share->cores = share->cpu_ids = "0-3";
    share->cpus = 4;
    share->tasks = 1;
    share->state = SHARE_STATE__RELEASED;
    ADD(arena, job, shares, share);
    job->ending = NEW(arena, ending);
    job->ending->outcome = OUTCOME__COMPLETED;
    job->ending->time = end;
    return job_fold(arena, job);
}

static bool fill(Store *store, uint64_t count, Error *error)
{
    Tenure tenure;
    uint64_t epoch;
    if (!store_claim(store, 0, &epoch, error) || !store_tenure(store, epoch, &tenure, error))
        return false;
    Millis first_end = wall_clock() - SECONDS(86400 + count);
    for (uint64_t done = 0; done < count;) {
        SCRATCH(scratch);
        Rows rows = ROWS__INIT;
        while (done < count && rows.n_jobs < JOBS_PER_COMMIT) {
            done++;
            ADD(&scratch, &rows, jobs,
                finished_job(&scratch, tenure.last_job + done, first_end + SECONDS(done)));
            ADD(&scratch, &rows, retired_jobs, tenure.last_job + done);
        }
        if (!store_commit(store, store_encode(&scratch, &rows), error))
            return false;
    }
    return true;
}

int main(int count, char **words)
{
    Error error = {.message = "usage: history STORE COUNT"};
    uint64_t jobs;
    Store *store = count == 3 && parse_number(words[2], 1, UINT32_MAX, &jobs, &error)
                       ? store_open(words[1], false, &error)
                       : NULL;
    bool filled = store && fill(store, jobs, &error);
    if (!filled)
        fprintf(stderr, "history: %s\n", error.message);
    store_close(store);
    return !filled;
}
