#include "controller/controller.h"

#include <stdlib.h>

#include "base/config.h"
#include "base/request.h"
#include "controller/attendance.h"
#include "controller/calls.h"
#include "controller/health.h"
#include "controller/mail.h"
#include "controller/nodes.h"
#include "controller/runs.h"
#include "controller/silence.h"
#include "controller/steps.h"
#include "controller/throttle.h"
#include "controller/waiters.h"
#include "core/footprint.h"
#include "core/gates.h"
#include "core/scheduler.h"

/* Past this many, finished jobs leave memory before their time. */
#define MAX_FINISHED 10000
#define RETIREMENTS_PER_TURN 2500

static const Turn empty_turn = {.rows = ROWS__INIT, .wake_at = NEVER};

Controller *controller_new(const Tenure *tenure, uint32_t owner, Millis now)
{
    Controller *controller = allocate(sizeof *controller);
    *controller = (Controller){.epoch = tenure->epoch,

                               .owner = owner,
                               .started = now,
                               .now = now,
                               .turn = empty_turn};
    workload_init(&controller->workload, tenure->incarnation);
    controller->workload.last_job = tenure->last_job;
    return controller;
}

void controller_lacks_mailer(Controller *controller)
{
    controller->lacks_mailer = true;
}

void controller_has_standbys(Controller *controller)
{
    controller->has_standbys = true;
}

void controller_freeze(Controller *controller, const char *why)
{
    controller->frozen = controller->frozen ?: allocate(sizeof(Error));
    error_set(
        controller->frozen, REFUSAL__STORE_FAILING,
        "the controller %s; running jobs go on, and it takes work again by itself once that is put right",
        why);
}

static void peer_free(Controller *controller, Peer *peer)
{
    waiters_drop(controller, peer, ALL_CALLS);
    HASH_DELETE(hh, controller->peers, peer);
    arena_clear(&peer->arena);
    arena_clear(&peer->uses_arena);
    free(peer);
}

void controller_free(Controller *controller)
{
    if (!controller)
        return;
    while (controller->peers)
        peer_free(controller, controller->peers);
    attendance_destroy(controller);
    throttle_destroy(controller);
    free(controller->frozen);
    workload_destroy(&controller->workload);
    blobs_destroy(&controller->blobs);
    ledger_destroy(&controller->ledger);
    arena_clear(&controller->turn.arena);
    free(controller);
}

const Workload *controller_workload(const Controller *controller)
{
    return &controller->workload;
}

/* An array's first record, which leaves memory last, holds them for all of its tasks. */
static bool holds_blobs(const Job *job)
{
    return job->id == job_submitted_id(job);
}

bool controller_restore(void *context, const Rows *rows, Error *error)
{
    Controller *controller = context;
    Cluster *cluster = &controller->workload.cluster;
    if (rows->config) {
        SCRATCH(scratch);
        Site *site = site_new(rows->config, error);
        if (!site)
            return false;
        workload_set_site(&controller->workload, site, &scratch, &(Strings){0});
    }
    for (size_t i = 0; i < rows->n_nodes; i++)
        cluster_adopt_record(cluster, cluster_ensure_node(cluster, rows->nodes[i]->name), rows->nodes[i]);
    for (size_t i = 0; i < rows->n_charges; i++)
        ledger_restore(controller, rows->charges[i]);
    for (size_t i = 0; i < rows->n_blobs; i++)
        blobs_restore(&controller->blobs, rows->blobs[i]);
    for (size_t i = 0; i < rows->n_jobs; i++) {
        const Job *job = rows->jobs[i];
        if (holds_blobs(job) && (!blobs_hold(&controller->blobs, job->script_blob) ||
                                 !blobs_hold(&controller->blobs, job->environment_blob)))
            return fail(error, "the script or environment of job %" PRIu64 " is missing", job->id);
        LiveJob *live = workload_add(&controller->workload, job, error);
        if (!live)
            return false;
        job = live->record;
        if (job->state == JOB_STATE__RUNNING && job->request->mail_events)
            job_mark_changed(&controller->workload, live); /* which sets its alarm again */
        if (job->state == JOB_STATE__ENDING)
            job_await_ending(&controller->workload, live, controller->now);
        attendance_expect(controller, job, SECONDS(cluster->site->node_timeout_s));
    }
    for (size_t i = 0; i < rows->n_steps; i++)
        if (!step_restore(controller, rows->steps[i], error))
            return false;
    return true;
}

Peer *find_peer(const Controller *controller, PeerId id)
{
    Peer *peer;
    HASH_FIND(hh, controller->peers, &id, sizeof id, peer);
    return peer;
}

Outgoing *send_order(Controller *controller, const Peer *peer, const Order *order)
{
    Turn *turn = &controller->turn;
    APPEND(&turn->arena, turn->outgoing, turn->outgoing_count,
           (Outgoing){.peer = peer->id, .order = message_pack(&turn->arena, &order->base)});
    return &turn->outgoing[turn->outgoing_count - 1];
}

void send_reply(Controller *controller, const Peer *peer, uint64_t call, const Reply *reply)
{
    SCRATCH(scratch);
    Answer answer = ANSWER__INIT;
    answer.call = call;
    answer.reply = message_pack(&scratch, &reply->base);
    send_order(controller, peer, ORDER(ANSWER, .answer = &answer))->call = call;
}

Rows *rows_to_commit(Controller *controller)
{
    controller->turn.has_rows = true;
    return &controller->turn.rows;
}

void controller_connected(Controller *controller, PeerId id, const Credentials *credentials)
{
    Peer *peer = allocate(sizeof *peer);
    *peer = (Peer){.id = id, .credentials = *credentials};
    HASH_ADD(hh, controller->peers, id, sizeof id, peer);
}

void controller_received(Controller *controller, PeerId id, const Report *report, Millis now)
{
    controller->now = now;
    Peer *peer = find_peer(controller, id);
    if (!peer || peer->rejected)
        return;
    peer->heard = now;
    Report__BodyCase kind = report->body_case;
    if (!peer->node) {
        if (kind == REPORT__BODY_HELLO)
            node_greeted(controller, peer, report->hello);
    } else if (kind == REPORT__BODY_CALL) {
        call_handle(controller, peer, report->call, FIRST_VISIT);
    } else if (kind == REPORT__BODY_HANGUP) {
        waiters_drop(controller, peer, report->hangup->call);
    } else if (kind == REPORT__BODY_PULSE) {
        send_order(controller, peer, ORDER(PULSE, .pulse = report->pulse));
    } else if (kind == REPORT__BODY_CARD_USES && report->card_uses->n_cards <= BITSET_SIZE) {
        arena_clear(&peer->uses_arena);
        peer->card_uses = message_keep(&peer->uses_arena, &report->card_uses->base);
    } else if (controller->frozen) {
        return; /* the rest is in the agent's next greeting */
    } else if (kind == REPORT__BODY_ENDED) {
        run_ended(controller, peer, report->ended);
    } else if (kind == REPORT__BODY_NEWS) {
        run_news(controller, peer, report->news);
    } else if (kind == REPORT__BODY_HEALTH) {
        health_hear(controller, peer->node, report->health);
    }
}

void controller_recalled(Controller *controller, const Recall *recall, const Rows *found, Millis now)
{
    controller->now = now;
    Peer *peer = find_peer(controller, recall->peer);
    if (peer)
        call_handle(controller, peer, recall->call, (Occasion){.recalled = found});
}

void controller_disconnected(Controller *controller, PeerId id, Millis now)
{
    controller->now = now;
    Peer *peer = find_peer(controller, id);
    if (!peer)
        return;
    if (peer->node)
        node_left(controller, peer, "is no longer connected");
    peer_free(controller, peer);
}

static void charge(Controller *controller, const Job *job)
{
    Rows *rows = rows_to_commit(controller);
    Charge *entry = ledger_charge(controller, job);
    if (!rows->n_charges || rows->charges[rows->n_charges - 1] != entry)
        ADD(&controller->turn.arena, rows, charges, entry);
}

static void retire(Controller *controller, LiveJob *job)
{
    Arena *arena = &controller->turn.arena;
    Rows *rows = rows_to_commit(controller);
    ADD(arena, rows, retired_jobs, job->record->id);
    charge(controller, job->record);
    const uint64_t blobs[] = {job->record->script_blob, job->record->environment_blob};
    for (size_t i = 0; holds_blobs(job->record) && i < LENGTH(blobs); i++)
        if (blobs_release(&controller->blobs, blobs[i]))
            ADD(arena, rows, dropped_blobs, blobs[i]);
    job_retire(&controller->workload, job);
}

/* Returns when the next one is due. */
static Millis retire_finished(Controller *controller)
{
    Workload *workload = &controller->workload;
    size_t retired = 0;
    for (LiveJob *job; (job = workload->finished); retired++) {
        if (retired == RETIREMENTS_PER_TURN)
            return controller->now;
        Millis due = job->record->ending->time + SECONDS(KEEP_FINISHED_S);
        LiveJob *first = job->kin.family ? job->kin.family->first : NULL;
        if (job->is_changed || (due > controller->now && workload->finished_count <= MAX_FINISHED))
            return due + SECONDS(10); /* late, so that one commit retires many */
        if (job == first && job->kin.next_member) {
            job_park(workload, job);
            continue;
        }
        bool frees_first =
            first && first->is_parked && first->kin.next_member == job && !job->kin.next_member;
        if (frees_first && first->is_changed)
            return controller->now;
        retire(controller, job);
        if (frees_first)
            retire(controller, first);
    }
    return NEVER;
}

static void act_on_changes(Controller *controller)
{
    for (LiveJob *job; (job = workload_take_changed(&controller->workload));) {
        Rows *rows = rows_to_commit(controller);
        mail_consider(controller, job);
        ADD(&controller->turn.arena, rows, jobs, job_as_stored(&controller->turn.arena, job));
        if (job->earlier_run) {
            ADD(&controller->turn.arena, rows, earlier_runs, job->earlier_run);
            charge(controller, job->earlier_run);
            job->earlier_run = NULL;
        }
        for (size_t i = 0; i < job->record->n_shares; i++)
            run_instruct(controller, &job->holdings[i]);
        if (job->record->state == JOB_STATE__ENDED)
            attendance_forget(controller, job->record->id);
        waiters_wake(controller, job->record->id);
    }
}

/* Returns when there is more to do. */
static Millis advance(Controller *controller)
{
    silence_check(controller);
    attendance_check(controller);
    health_check(controller);
    Millis next_retirement = retire_finished(controller);
    Millis next_try = schedule(&controller->workload, controller->now);
    act_on_changes(controller);
    return MIN(MIN(MIN(next_try, next_retirement),
                   MIN(controller->next_health_check, gates_next_alarm(&controller->workload))),
               MIN(controller->next_silence_check, controller->next_attendance_check));
}

Turn controller_end_turn(Controller *controller, Millis now)
{
    controller->now = now;
    Millis wake_at = controller->frozen ? NEVER : advance(controller);
    Turn turn = controller->turn;
    turn.wake_at = wake_at;
    controller->turn = empty_turn;
    return turn;
}
