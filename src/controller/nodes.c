#include "controller/nodes.h"

#include <utlist.h>

#include "base/hostlist.h"
#include "controller/calls.h"
#include "controller/health.h"
#include "controller/runs.h"
#include "controller/silence.h"

static bool check_hello(Controller *controller, const Peer *peer, const Hello *hello, Error *error)
{
    const Cluster *cluster = &controller->workload.cluster;
    if (hello->protocol != PROTOCOL_VERSION)
        return fail(error,
                    "the agent is Roster %.32s with protocol %u, and the controller " ROSTER_VERSION
                    " with protocol %d; upgrade the older",
                    hello->version, hello->protocol, PROTOCOL_VERSION);
    if (!hello->machine)
        return fail(error, "the agent did not describe its machine");
    for (size_t i = 0; i < hello->n_runs; i++)
        if (!hello->runs[i]->run)
            return fail(error, "the agent listed a run without its id");
    const Node *node = cluster_node(cluster, peer->credentials.node);
    if (!node && cluster->node_count == MAX_HOSTS)
        return fail(error, "a cluster can have at most %d nodes", MAX_HOSTS);
    if (node && node->peer) {
        /* If that link is only a leftover, this breaks it, and the agent's next try succeeds. */
        Nothing nothing = NOTHING__INIT;
        send_order(controller, find_peer(controller, node->peer), ORDER(PROBE, .probe = &nothing));
        return refuse(error, REFUSAL__TRY_AGAIN,
                      "another agent called %s is connected; choose a name with --name", node->name);
    }
    return !hello->machine->inventory || inventory_check(hello->machine->inventory, error);
}

static void reject(Controller *controller, Peer *peer, Error *error)
{
    Rejection rejection = REJECTION__INIT;
    rejection.message = error->message;
    rejection.temporary = error->kind == REFUSAL__TRY_AGAIN;
    send_order(controller, peer, ORDER(REJECTION, .rejection = &rejection))->then_close = true;
    peer->rejected = true;
    note(controller, "turned away %s: %s", peer->credentials.node, error->message);
}

static const Ending *reported_ending(const Hello *hello, const RunId *run)
{
    for (size_t i = 0; i < hello->n_runs; i++)
        if (same_run(hello->runs[i]->run, run))
            return hello->runs[i]->ending;
    return NULL;
}

/* A reboot proves that the runs are dead. A lost spool proves nothing, so those jobs do not run again. */
static void conclude_earlier_life(Controller *controller, Node *node, const Hello *hello)
{
    const Machine *before = node->record->machine;
    bool rebooted = before && !equal(before->boot_id, hello->machine->boot_id);
    if (!before || (!rebooted && equal(before->spool_id, hello->machine->spool_id)))
        return;
    Ending ending = ENDING__INIT;
    ending.outcome = OUTCOME__NODE_FAILED;
    ending.detail = format(&controller->turn.arena, "%s %s", node->name,
                           rebooted ? "restarted" : "lost its record of the job");
    Holding *holding, *next;
    DL_FOREACH_SAFE (node->holdings, holding, next) {
        const Ending *own = reported_ending(hello, holding->job->record->run);
        if (own && own->outcome != OUTCOME__SHEPHERD_LOST)
            continue;
        if (!rebooted)
            job_stop(&controller->workload, holding->job, ending.outcome, ending.detail, controller->now);
        run_conclude(controller, holding, &ending);
    }
}

bool node_update_record(Controller *controller, Node *node, const NodeRecord *record)
{
    if (message_equal(&record->base, &node->record->base))
        return false;
    NodeRecord *copy = message_copy(&controller->turn.arena, &record->base);
    cluster_adopt_record(&controller->workload.cluster, node, copy);
    Rows *rows = rows_to_commit(controller);
    ADD(&controller->turn.arena, rows, nodes, copy);
    return true;
}

static void adopt_machine(Controller *controller, const Peer *peer, const Hello *hello)
{
    NodeRecord record = *peer->node->record;
    const Inventory *before = node_discovered(peer->node), *after = hello->machine->inventory;
    char *change = before && after ? inventory_difference(&controller->turn.arena, before, after) : "";
    if (*change) {
        record.change = change;
        record.change_time = controller->now;
        note(controller, "the hardware of %s has changed: it %s", record.name, change);
    }
    record.machine = hello->machine;
    record.agent_uid = peer->credentials.uid;
    node_update_record(controller, peer->node, &record);
}

static void set_service(Controller *controller, Node *node, const char *reason, bool down)
{
    NodeRecord record = *node->record;
    record.drain_reason = (char *)reason;
    record.drain_time = *reason ? controller->now : 0;
    record.set_down = down;
    node_update_record(controller, node, &record);
    lines_retry(&controller->workload.lines);
    note(controller, "%s %s%s", node->name, *reason ? "takes no more jobs: " : "takes jobs again", reason);
}

void node_drain(Controller *controller, Node *node, const char *reason)
{
    set_service(controller, node, reason, node->record->set_down);
}

/* They run again once the node has confirmed that they are gone. Of one that is away, the operator's word is
 * taken. */
static void stop_jobs_on(Controller *controller, const Node *node)
{
    SCRATCH(scratch);
    Ending ending = ENDING__INIT;
    ending.outcome = OUTCOME__NODE_FAILED;
    ending.detail = format(&scratch, "%s was set down", node->name);
    while (!node->peer && node->holdings)
        run_conclude(controller, node->holdings, &ending);
    for (Holding *holding = node->holdings; holding;) {
        bool runs = holding->job->record->state == JOB_STATE__RUNNING;
        if (runs)
            (job_can_run_again(holding->job->record) ? job_requeue : job_stop)(
                &controller->workload, holding->job, ending.outcome, ending.detail, controller->now);
        holding = runs ? node->holdings : holding->next; /* which that has put in another order */
    }
}

bool serve_drain(Visit *visit, Error *error)
{
    const Drain *drain = visit->call->drain;
    const Cluster *cluster = &visit->controller->workload.cluster;
    Strings names;
    if (!hostlist_set(visit->arena, drain->nodes, &names, error))
        return false;
    if (strlen(drain->reason) > MAX_REASON_BYTES)
        return fail(error, "a reason can have at most %d bytes", MAX_REASON_BYTES);
    for (size_t i = 0; i < names.count; i++)
        if (!cluster_node(cluster, names.items[i]))
            return refuse(error, REFUSAL__NO_SUCH_NODE, "there is no node %s", names.items[i]);
    for (size_t i = 0; i < names.count; i++) {
        Node *node = cluster_node(cluster, names.items[i]);
        set_service(visit->controller, node, drain->reason, drain->down && *drain->reason);
        if (node->record->set_down)
            stop_jobs_on(visit->controller, node);
    }
    return true;
}

/* A run that a backup knows of and its node does not may have ended since, so it must not be launched. */
static void conclude_forgotten(Controller *controller, const Node *node)
{
    Ending ending = ENDING__INIT;
    ending.outcome = OUTCOME__NODE_FAILED;
    ending.detail = "it ended after the backup that has been restored, so how is not known";
    for (Holding *holding = node->holdings; holding;) {
        bool is_forgotten = holding->told == TOLD_NOTHING &&
                            holding->job->record->run->incarnation != controller->workload.incarnation;
        if (is_forgotten) {
            job_stop(&controller->workload, holding->job, ending.outcome, ending.detail, controller->now);
            run_conclude(controller, holding, &ending);
        }
        holding = is_forgotten ? node->holdings : holding->next;
    }
}

static void square_runs(Controller *controller, Peer *peer, const Hello *hello)
{
    Holding *holding;
    DL_FOREACH (peer->node->holdings, holding) {
        holding->told = TOLD_NOTHING;
        holding->told_pace = PACE_UNKNOWN;
        if (holding->job->record->state == JOB_STATE__ENDING)
            job_await_ending(&controller->workload, holding->job, controller->now);
    }
    for (size_t i = 0; i < hello->n_runs; i++) {
        const RunReport *report = hello->runs[i];
        if (report->ending)
            run_ended(controller, peer, report);
        else if ((holding = find_holding(peer->node, report->run)))
            holding->told = TOLD_TO_RUN;
        else
            run_stop_stray(controller, peer, report->run);
    }
    conclude_forgotten(controller, peer->node);
    DL_FOREACH (peer->node->holdings, holding)
        run_instruct(controller, holding);
}

void node_greeted(Controller *controller, Peer *peer, const Hello *hello)
{
    Error error;
    if (!check_hello(controller, peer, hello, &error)) {
        reject(controller, peer, &error);
        return;
    }
    Node *node = peer->node = cluster_ensure_node(&controller->workload.cluster, peer->credentials.node);
    node->peer = peer->id;
    node->since = controller->now;
    note(controller, "%s is connected", node->name);

    Welcome welcome = WELCOME__INIT;
    welcome.epoch = controller->epoch;
    welcome.incarnation = controller->workload.incarnation;
    silence_expect(controller, peer);
    welcome.clock = hello->clock;
    welcome.pulse_ms = (uint32_t)peer->pulse;
    send_order(controller, peer, ORDER(WELCOME, .welcome = &welcome));
    if (controller->frozen)
        return;

    conclude_earlier_life(controller, node, hello);
    adopt_machine(controller, peer, hello);
    if (hello->health)
        health_hear(controller, node, hello->health);
    square_runs(controller, peer, hello);
    lines_retry(&controller->workload.lines);
}

void node_left(Controller *controller, Peer *peer, const char *how)
{
    Node *node = peer->node;
    peer->node = NULL;
    node->peer = 0;
    node->strays = 0;
    node->since = peer->rejected ? peer->heard : controller->now;
    silence_watch(controller, node);
    lines_retry(&controller->workload.lines);
    note(controller, "%s %s", node->name, how);
}

void node_dismiss(Controller *controller, Peer *peer, const char *how)
{
    send_order(controller, peer, ORDER(PROBE, .probe = &(Nothing)NOTHING__INIT))->then_close = true;
    peer->rejected = true;
    node_left(controller, peer, how);
}
