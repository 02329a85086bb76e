#include "controller/throttle.h"

#include <sys/param.h>

#include "base/config.h"
#include "base/tables.h"

/* A user who has been quiet may submit this many seconds' worth at once. */
#define BURST_S 10

typedef struct Submitter {
    uint32_t uid;
    double spent; /* in seconds' worth */
    Millis time;
    UT_hash_handle hh;
} Submitter;

bool throttle_submission(Controller *controller, uint32_t uid, Error *error)
{
    const Config *config = controller->workload.cluster.site->config;
    uint32_t most = config->max_jobs ?: DEFAULT_MAX_JOBS,
             rate = config->max_submit_rate ?: DEFAULT_MAX_SUBMIT_RATE;
    if (controller->workload.unfinished_count >= most)
        return refuse(error, REFUSAL__OVER_LIMIT,
                      "the cluster has %u unfinished jobs, which is its max_jobs; wait, or submit an array, "
                      "which counts as one",
                      most);
    Submitter *submitter;
    HASH_FIND(hh, controller->submitters, &uid, sizeof uid, submitter);
    if (!submitter) {
        submitter = allocate(sizeof *submitter);
        submitter->uid = uid;
        HASH_ADD(hh, controller->submitters, uid, sizeof uid, submitter);
    }
    submitter->spent = MAX(submitter->spent - (double)MAX(controller->now - submitter->time, 0) / 1000, 0);
    submitter->time = controller->now;
    if (submitter->spent + 1.0 / rate > BURST_S)
        return refuse(error, REFUSAL__OVER_LIMIT,
                      "you have submitted more than %u job%s a second, which is the cluster's "
                      "max_submit_rate; slow down, or submit an array",
                      rate, plural(rate));
    submitter->spent += 1.0 / rate;
    return true;
}

void throttle_destroy(Controller *controller)
{
    HASH_FREE_ALL(controller->submitters, free);
}
