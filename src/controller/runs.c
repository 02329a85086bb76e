#include "controller/runs.h"

#include "base/fold.h"
#include "base/usage.h"
#include "controller/nodes.h"
#include "controller/steps.h"
#include "controller/waiters.h"
#include "core/footprint.h"

/* So that a job on which every prolog fails does not take out every node. */
#define MAX_FALSE_STARTS 2
/* A job that keeps asking to run again waits twice as long each time, up to a minute or so. */
#define FIRST_RERUN_DELAY 250
#define MAX_DOUBLINGS 8

Holding *find_holding(const Node *node, const RunId *run)
{
    for (Holding *holding = node->holdings; holding; holding = holding->next)
        if (same_run(holding->job->record->run, run))
            return holding;
    return NULL;
}

static void send_launch(Controller *controller, Peer *peer, const Holding *holding)
{
    SCRATCH(scratch);
    const Site *site = controller->workload.cluster.site;
    Job shown = *job_unfold(&scratch, holding->job->record), *job = &shown;
    shown.tally = NULL;
    Launch launch = LAUNCH__INIT;
    launch.epoch = controller->epoch;
    launch.serial = ++peer->launches;
    launch.job = job;
    launch.share = (uint32_t)(holding - holding->job->holdings);
    if (launch.share == 0) {
        launch.script = blobs_data(&controller->blobs, job->script_blob);
        launch.environment = blobs_data(&controller->blobs, job->environment_blob);
    }
    launch.cluster = (char *)site->name;
    launch.kill_wait_s = site->kill_wait_s;

    Capacity held = capacity_rounded_up(&holding->held);
    BITSET_FOREACH (index, &held.items)
        ADD(&scratch, &launch, granted, index);
    if (peer->told_hardware != holding->node->descriptions) {
        const Inventory *inventory = holding->node->hardware.inventory;
        launch.cores = inventory->cores;
        launch.n_cores = inventory->n_cores;
        launch.items = inventory->items;
        launch.n_items = inventory->n_items;
        peer->told_hardware = holding->node->descriptions;
    }
    NodeChores chores = site->chores;
    const Queue *queue = site_queue(site, job->request->queue);
    if (queue) {
        chores.script_prolog = (char *)or_else(queue->settings->script_prolog, chores.script_prolog);
        chores.script_epilog = (char *)or_else(queue->settings->script_epilog, chores.script_epilog);
    }
    launch.chores = &chores;
    launch.held = job_is_preparing(job);
    send_order(controller, peer, ORDER(LAUNCH, .launch = &launch));
}

static void send_stop(Controller *controller, const Peer *peer, const Job *job)
{
    Stop stop = STOP__INIT;
    stop.run = job->run;
    stop.outcome = job->ending->outcome;
    stop.detail = job->ending->detail;
    stop.at_once = job->kill_at_once;
    stop.grace_s = job->grace_s;
    send_order(controller, peer, ORDER(STOP, .stop = &stop));
}

static void send_pace(Controller *controller, const Peer *peer, Holding *holding)
{
    const Job *job = holding->job->record;
    Pace pace = PACE__INIT;
    pace.run = job->run;
    pace.held = job_is_preparing(job);
    pace.suspended = job->suspend_time != 0;
    unsigned needed = pace.held ? PACE_HELD : pace.suspended ? PACE_SUSPENDED : PACE_RUNNING;
    pace.time_limit_s = job->request->time_limit_s;
    if (holding->told_pace != needed || holding->told_limit_s != pace.time_limit_s)
        send_order(controller, peer, ORDER(PACE, .pace = &pace));
    holding->told_pace = needed;
    holding->told_limit_s = pace.time_limit_s;
}

void run_instruct(Controller *controller, Holding *holding)
{
    Peer *peer = holding->node ? find_peer(controller, holding->node->peer) : NULL;
    const Job *job = holding->job->record;
    if (!peer)
        return;
    if (job->state != JOB_STATE__RUNNING) {
        unsigned needed = job->kill_at_once ? TOLD_TO_KILL : TOLD_TO_STOP;
        if (holding->told < needed)
            send_stop(controller, peer, job);
        holding->told = MAX(holding->told, needed);
        return;
    }
    bool is_new_link = holding->told_pace == PACE_UNKNOWN;
    if (holding->told == TOLD_NOTHING) {
        send_launch(controller, peer, holding);
        holding->told = TOLD_TO_RUN;
        holding->told_pace = job_is_preparing(job) ? PACE_HELD : PACE_RUNNING;
        holding->told_limit_s = job->request->time_limit_s;
    }
    send_pace(controller, peer, holding);
    if (is_new_link)
        steps_remind(controller, holding);
}

static void note_script_usage(LiveJob *job, const Usage *usage)
{
    if (!usage)
        return;
    job->record->script_usage = job->record->script_usage ?: NEW(&job->arena, usage);
    usage_merge(job->record->script_usage, usage);
}

static void note_gpu_use(Controller *controller, Holding *holding, const GpuUse *use)
{
    if (!use)
        return;
    GpuUse *known = holding->share->gpu_use = holding->share->gpu_use ?: NEW(&holding->job->arena, gpu_use);
    if (known->idle_gpus != use->idle_gpus)
        job_mark_changed(&controller->workload, holding->job);
    *known = *use;
    known->base.n_unknown_fields = 0;
}

static void note_measured(Controller *controller, Holding *holding)
{
    const LiveJob *job = holding->job;
    holding->owes_measures = false;
    for (size_t i = 0; i < job->record->n_shares; i++)
        if (job->holdings[i].owes_measures)
            return;
    waiters_wake(controller, job->record->id);
}

void run_news(Controller *controller, const Peer *peer, const News *news)
{
    Holding *holding = news->run ? find_holding(peer->node, news->run) : NULL;
    if (!holding)
        return;
    Job *job = holding->job->record;
    steps_hear(controller, holding, news->steps, news->n_steps);
    note_script_usage(holding->job, news->script_usage);
    note_gpu_use(controller, holding, news->gpu_use);
    if (news->measured)
        note_measured(controller, holding);
    if (news->prepared && holding->share->preparing && job->state == JOB_STATE__RUNNING) {
        holding->share->preparing = false;
        job->start_time = controller->now;
        job_retime(holding->job);
        job_mark_changed(&controller->workload, holding->job);
    }
}

static bool runs_again(const Job *job, Outcome outcome)
{
    if (job_is_preparing(job))
        return (outcome == OUTCOME__PROLOG_FAILED || outcome == OUTCOME__NODE_FAILED) &&
               job->false_starts < MAX_FALSE_STARTS;
    return outcome == OUTCOME__NODE_FAILED && job_can_run_again(job);
}

static bool is_own_exit(Outcome outcome)
{
    return outcome == OUTCOME__COMPLETED || outcome == OUTCOME__FAILED;
}

/* The first word on how a job ended need not come from the node that knows best. */
static void correct_outcome(Job *job, const Ending *ending, bool is_first_node)
{
    Ending *own = job->ending;
    bool has_script = job->request->program->lifetime == LIFETIME__SCRIPT;
    if (is_first_node && has_script) {
        own->exit_code = ending->exit_code;
        own->signal = ending->signal;
        if (own->outcome == OUTCOME__TIMED_OUT && is_own_exit(ending->outcome))
            own->outcome = ending->outcome;
    }
    if (!has_script && is_own_exit(own->outcome) && ending->outcome == OUTCOME__TIMED_OUT)
        own->outcome = OUTCOME__TIMED_OUT;
    if (ending->out_of_memory && is_own_exit(own->outcome))
        own->outcome = OUTCOME__OUT_OF_MEMORY;
}

static void heed_sequel(Controller *controller, LiveJob *job, const Ending *ending)
{
    Job *record = job->record;
    if (!ending->sequel || record->request->program->lifetime != LIFETIME__SCRIPT)
        return;
    Request *request = job_own_request(job);
    record->run_again = true;
    record->setback = copy_text(&job->arena, ending->detail);
    if (ending->sequel == SEQUEL__RUN_AGAIN)
        request->begin_time =
            controller->now +
            (FIRST_RERUN_DELAY << MIN(record->restarts + record->false_starts, MAX_DOUBLINGS));
    else if (request->hold != HOLD__BY_OPERATOR)
        request->hold = HOLD__FOR_ERROR;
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
        record->run_again = runs_again(record, ending->outcome);
        heed_sequel(controller, job, ending);
        if (*ending->detail)
            note(controller, "job %" PRIu64 ": %s", record->id, ending->detail);
    }
    correct_outcome(record, ending, holding == job->holdings);
    if (*ending->node_fault)
        node_drain(controller, holding->node, ending->node_fault);
    note_script_usage(job, ending->script_usage);
    note_gpu_use(controller, holding, ending->gpu_use);
    steps_hear(controller, holding, ending->steps, ending->n_steps);
    steps_conclude(controller, holding);
    job_release(&controller->workload, holding);
}

void run_stop_stray(Controller *controller, Peer *peer, const RunId *run)
{
    RunId *copy = message_copy(&peer->arena, &run->base);
    APPEND(&peer->arena, peer->strays, peer->node->strays, copy);
    Ending ending = ENDING__INIT;
    ending.outcome = OUTCOME__NODE_FAILED;
    send_stop(controller, peer, &(Job){.run = copy, .ending = &ending, .kill_at_once = true});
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
