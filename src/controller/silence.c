#include "controller/silence.h"

#include <inttypes.h>
#include <sys/param.h>
#include <utlist.h>

#include "controller/attendance.h"
#include "controller/nodes.h"
#include "controller/runs.h"

#define PULSES_PER_TIMEOUT 5
#define SHORTEST_PULSE 200
#define PULSE_WITH_STANDBYS SECONDS(2)
/* For a shepherd to kill its job, besides a twentieth of the lease for clocks that run at different rates. */
#define LEASE_MARGIN SECONDS(3)
/* Each check looks at every node. */
#define CHECK_SPACING 250

static void check_by(Controller *controller, Millis time)
{
    controller->next_silence_check =
        MIN(controller->next_silence_check, MAX(time, controller->now + CHECK_SPACING));
}

static Millis pulse_for(const Controller *controller, const Node *node)
{
    const Site *site = controller->workload.cluster.site;
    uint32_t timeout_s = MIN(site->node_timeout_s, site->config->job_lease_s ?: UINT32_MAX);
    for (const Holding *holding = node->holdings; holding; holding = holding->next)
        timeout_s = MIN(timeout_s, holding->job->record->lease_s ?: UINT32_MAX);
    return MIN(MAX(SECONDS(timeout_s) / PULSES_PER_TIMEOUT, SHORTEST_PULSE),
               controller->has_standbys ? PULSE_WITH_STANDBYS : LONGEST_PULSE);
}

static Millis pulse_deadline(const Peer *peer)
{
    return peer->heard + peer->pulse + PULSE_PATIENCE(peer->pulse);
}

void silence_expect(Controller *controller, Peer *peer)
{
    peer->pulse = pulse_for(controller, peer->node);
    check_by(controller, pulse_deadline(peer));
}

static Millis give_up_time(const Controller *controller, const Holding *holding)
{
    Millis lease = SECONDS(holding->job->record->lease_s);
    return MAX(holding->node->since, controller->started) +
           (lease ? lease + lease / 20 + LEASE_MARGIN
                  : SECONDS(controller->workload.cluster.site->node_timeout_s));
}

void silence_watch(Controller *controller, const Node *node)
{
    for (const Holding *holding = node->holdings; holding; holding = holding->next)
        if (holding->share->state == SHARE_STATE__HELD)
            check_by(controller, give_up_time(controller, holding));
}

/* Only a lease proves that the job is dead. Without one it ends, and what it holds stays booked. */
static void give_up_on(Controller *controller, Holding *holding)
{
    Ending ending = ENDING__INIT;
    ending.outcome = OUTCOME__NODE_FAILED;
    ending.detail = format(&controller->turn.arena, "%s stopped answering", holding->node->name);
    if (holding->job->record->lease_s) {
        run_conclude(controller, holding, &ending);
        return;
    }
    note(controller, "job %" PRIu64 ": %s", holding->job->record->id, ending.detail);
    job_stop(&controller->workload, holding->job, ending.outcome, ending.detail, controller->now);
    job_abandon(&controller->workload, holding);
}

static Holding *overdue_holding(const Controller *controller, const Node *node)
{
    Holding *holding = node->holdings;
    while (holding && (holding->share->state != SHARE_STATE__HELD ||
                       controller->now < give_up_time(controller, holding)))
        holding = holding->next;
    return holding;
}

void silence_check(Controller *controller)
{
    if (controller->now < controller->next_silence_check)
        return;
    controller->next_silence_check = NEVER;
    for (Peer *peer = controller->peers; peer; peer = peer->hh.next) {
        if (peer->node && controller->now >= pulse_deadline(peer))
            node_dismiss(controller, peer, "has fallen silent");
        else if (peer->node && pulse_for(controller, peer->node) < peer->pulse)
            node_dismiss(controller, peer, "is to connect again, with a faster pulse");
        else if (peer->node)
            check_by(controller, pulse_deadline(peer));
    }
    const Cluster *cluster = &controller->workload.cluster;
    for (size_t i = 0; i < cluster->node_count; i++) {
        const Node *node = cluster->nodes[i];
        if (node->peer)
            continue;
        for (Holding *holding; (holding = overdue_holding(controller, node));)
            give_up_on(controller, holding);
        silence_watch(controller, node);
    }
}

void controller_date_moved(Controller *controller, Millis by)
{
    const Cluster *cluster = &controller->workload.cluster;
    controller->started += by;
    controller->next_silence_check = 0;
    attendance_postpone(controller, by);
    for (LiveJob *job = controller->workload.active; job; job = job->next)
        if (job->record->state == JOB_STATE__ENDING && job->alarm.place)
            job_set_alarm(&controller->workload, job, job->alarm_time + by);
    for (Peer *peer = controller->peers; peer; peer = peer->hh.next)
        peer->heard += by;
    for (size_t i = 0; i < cluster->node_count; i++)
        cluster->nodes[i]->since += cluster->nodes[i]->since ? by : 0;
}
