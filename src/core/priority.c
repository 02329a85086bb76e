#include "core/priority.h"

#include <math.h>

#include "base/indexes.h"
#include "base/request.h"

#define HOUR SECONDS(3600)
/* docs/scheduling.md says how these were chosen. */
#define FAIR_SHARE_WEIGHT (12 * HOUR)
#define BREVITY_PER_HALVING (3 * HOUR)
#define SHORTEST_SPAN HOUR
#define LONGEST_SPAN (64 * HOUR)

Terms terms_of(const Site *site, const Request *request, const char *queue)
{
    return (Terms){site_queue(site, queue), site_qos(site, request->qos),
                   site_reservation(site, request->reservation)};
}

Millis fair_share_credit(const Site *site, const Standings *standings, const Standing *owner, Millis now)
{
    return site->config->policy ? 0 : llround(FAIR_SHARE_WEIGHT * standing_factor(standings, owner, now));
}

Millis brevity_credit(const Site *site, Millis span)
{
    return site->config->policy
               ? 0
               : llround(BREVITY_PER_HALVING *
                         log2((double)LONGEST_SPAN / (double)MIN(MAX(span, SHORTEST_SPAN), LONGEST_SPAN)));
}

Millis most_brevity_credit(const Site *site)
{
    return brevity_credit(site, 0);
}

static uint32_t queue_points(Terms terms)
{
    return terms.queue ? terms.queue->settings->priority : 0;
}

Rank rank_of(const Job *job, Terms terms, Credit credit, Millis since)
{
    Millis points = (Millis)queue_points(terms) + terms.qos->settings->priority - job->request->nice;
    return (Rank){.tier = (uint16_t)((terms.queue ? terms.queue->tier : 0) + terms.qos->tier),
                  .time = since - credit.fair_share - credit.brevity - points * POINT,
                  .job = job_submitted_id(job),
                  .task = job->array ? indexes_first(job->request->array) : 0};
}

Priority priority_of(const Job *job, Terms terms, Credit credit, Millis since, Millis now)
{
    Rank rank = rank_of(job, terms, credit, since);
    Priority priority = PRIORITY__INIT;
    priority.age = (uint32_t)(MAX(now - since, 0) / POINT);
    priority.fair_share = (uint32_t)(credit.fair_share / POINT);
    priority.brevity = (uint32_t)(credit.brevity / POINT);
    priority.queue = queue_points(terms);
    priority.qos = terms.qos->settings->priority;
    int64_t total = (int64_t)priority.age + priority.fair_share + priority.brevity + priority.queue +
                    priority.qos - job->request->nice;
    priority.total = (uint32_t)MIN(MAX(total, 1), UINT32_MAX - 1);
    priority.tier = rank.tier;
    priority.order = rank.time;
    return priority;
}
