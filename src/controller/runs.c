#include "controller/runs.h"

Holding *find_holding(const Node *node, const RunId *run)
{
    for (Holding *holding = node->holdings; holding; holding = holding->next)
        if (same_run(holding->job->record->run, run))
            return holding;
    return NULL;
}

/* Nothing, unless every one of the cores is hardware. */
static void add_os_cpus(Arena *arena, Launch *launch, const Holding *holding)
{
    BITSET_FOREACH (index, &holding->held.cores) {
        const Core *core = holding->node->hardware.inventory->cores[index];
        if (!core->n_os_cpus) {
            launch->n_os_cpus = 0;
            return;
        }
        for (size_t i = 0; i < core->n_os_cpus; i++)
            ADD(arena, launch, os_cpus, core->os_cpus[i]);
    }
}

static void send_launch(Controller *controller, const Peer *peer, const Holding *holding)
{
    SCRATCH(scratch);
    const Site *site = controller->workload.cluster.site;
    Job *job = holding->job->record;
    Launch launch = LAUNCH__INIT;
    launch.epoch = controller->epoch;
    launch.job = job;
    launch.share = (uint32_t)(holding - holding->job->holdings);
    if (launch.share == 0) {
        launch.script = blobs_data(&controller->blobs, job->script_blob);
        launch.environment = blobs_data(&controller->blobs, job->environment_blob);
    }
    launch.cluster = (char *)site->name;
    launch.kill_wait_s = site->kill_wait_s;
    launch.items = holding->node->hardware.inventory->items;
    launch.n_items = holding->node->hardware.inventory->n_items;
    BITSET_FOREACH (index, &holding->held.items)
        ADD(&scratch, &launch, granted, index);
    add_os_cpus(&scratch, &launch, holding);
    send_order(controller, peer, ORDER(LAUNCH, .launch = &launch));
}

static void send_stop(Controller *controller, const Peer *peer, RunId *run, Outcome outcome, bool at_once)
{
    Stop stop = STOP__INIT;
    stop.run = run;
    stop.outcome = outcome;
    stop.at_once = at_once;
    send_order(controller, peer, ORDER(STOP, .stop = &stop));
}

void run_instruct(Controller *controller, Holding *holding)
{
    const Peer *peer = holding->node ? find_peer(controller, holding->node->peer) : NULL;
    const Job *job = holding->job->record;
    unsigned needed = job->state == JOB_STATE__RUNNING ? TOLD_TO_RUN
                      : job->kill_at_once              ? TOLD_TO_KILL
                                                       : TOLD_TO_STOP;
    if (!peer || holding->told >= needed)
        return;
    holding->told = needed;
    if (needed == TOLD_TO_RUN)
        send_launch(controller, peer, holding);
    else
        send_stop(controller, peer, job->run, job->ending->outcome, job->kill_at_once);
}

void run_conclude(Controller *controller, Holding *holding, const Ending *ending)
{
    LiveJob *job = holding->job;
    Job *record = job->record;
    if (record->state == JOB_STATE__RUNNING) {
        /* The node's own time counts, since the controller may have been away; but clocks differ. */
        Millis time =
            ending->time ? MIN(MAX(ending->time, record->start_time), controller->now) : controller->now;
        job_stop(&controller->workload, job, ending->outcome ?: OUTCOME__FAILED, ending->detail, time);
        record->run_again = ending->outcome == OUTCOME__NODE_FAILED && record->request->rerunnable;
        if (*ending->detail)
            note(controller, "job %" PRIu64 ": %s", record->id, ending->detail);
    }
    if (holding == job->holdings) {
        record->ending->exit_code = ending->exit_code;
        record->ending->signal = ending->signal;
    }
    job_release(&controller->workload, holding);
}

void run_stop_stray(Controller *controller, Peer *peer, const RunId *run)
{
    RunId *copy = message_copy(&peer->arena, &run->base);
    APPEND(&peer->arena, peer->strays, peer->node->strays, copy);
    send_stop(controller, peer, copy, OUTCOME__NODE_FAILED, true);
}

static void stray_ended(Controller *controller, Peer *peer, const RunId *run)
{
    Node *node = peer->node;
    for (size_t i = 0; i < node->strays; i++) {
        if (same_run(peer->strays[i], run)) {
            peer->strays[i] = peer->strays[--node->strays];
            lines_retry(&controller->workload.lines);
            return;
        }
    }
}

void run_ended(Controller *controller, Peer *peer, const RunReport *report)
{
    if (!report->run || !report->ending)
        return;
    Holding *holding = find_holding(peer->node, report->run);
    if (holding)
        run_conclude(controller, holding, report->ending);
    else
        stray_ended(controller, peer, report->run);
    send_order(controller, peer, ORDER(FORGET, .forget = report->run));
}
