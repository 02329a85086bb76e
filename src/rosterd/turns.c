/* Commit, then act. While one turn is being committed the next gathers, so a slow disk makes commits larger,
 * not more. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/system.h"
#include "base/typed.h"
#include "rosterd/controller_host.h"

#define TIDYING_PAUSE 250
#define LONG_LOG_PAGES 8192
#define FEW_PAGES 64
#define MOST_PASSES 8

typedef struct {
    Task task;
    ControllerHost *host;
    uint64_t loads; /* which controller it is for */
    Arena arena;
    bool succeeded, must_tidy;
    Error error;
    union {
        struct {
            Turn turn;
            Changes changes;
        };
        struct {
            Recall recall;
            Rows *found;
        };
    };
} Chore;

static Chore *chore_new(ControllerHost *host, void (*run)(Task *), void (*finish)(Task *))
{
    Chore *chore = allocate(sizeof *chore);
    chore->task = (Task){run, finish};
    chore->host = host;
    chore->loads = host->loads;
    return chore;
}

static void chore_free(Chore *chore)
{
    arena_clear(&chore->arena);
    free(chore);
}

/* A leader that has been stopped finds here that its lease has ended, before it sends anything. */
static bool is_current(ControllerHost *host, uint64_t loads)
{
    return host->controller && !host->is_stopping && loads == host->loads &&
           (!host->lease || lease_epoch(host->lease) == host->epoch);
}

void turns_end_soon(ControllerHost *host)
{
    host->wants_turn = true;
    if (!host->is_writing)
        event_active(host->turn, EV_TIMEOUT, 0);
}

static void search(Task *task)
{
    Chore *chore = (Chore *)task;
    chore->found =
        store_search(chore->host->reader.store, &chore->arena, chore->recall.search, &chore->error);
}

static void on_searched(Task *task)
{
    Chore *chore = (Chore *)task;
    ControllerHost *host = chore->host;
    if (chore->found && host->controller && chore->loads == host->loads) {
        controller_recalled(host->controller, &chore->recall, chore->found, host_now(host));
        turns_end_soon(host);
    } else if (!chore->found) {
        links_ask_to_retry(host, chore->recall.peer, chore->recall.call->id, &chore->error);
    }
    chore_free(chore);
}

static void recall(ControllerHost *host, const Recall *wanted)
{
    Chore *chore = chore_new(host, search, on_searched);
    chore->recall = (Recall){wanted->peer, message_copy(&chore->arena, &wanted->call->base),
                             message_copy(&chore->arena, &wanted->search->base)};
    worker_add(host->reader.worker, &chore->task);
}

static void act(ControllerHost *host, Turn *turn)
{
    for (size_t i = 0; i < turn->notes.count; i++)
        log_line("%s", printable(&turn->arena, turn->notes.items[i]));
    for (size_t i = 0; i < turn->outgoing_count; i++)
        links_send(host, &turn->outgoing[i]);
    for (size_t i = 0; i < turn->letter_count; i++)
        mailer_send(host->mailer, &turn->letters[i]);
    for (size_t i = 0; i < turn->recall_count; i++)
        recall(host, &turn->recalls[i]);
}

/* Commits go on meanwhile, so of a long log the writer has to do the last part itself; each pass makes that
 * smaller. A failure here shows in the commits soon enough. */
static void tidy(Task *task)
{
    Chore *chore = (Chore *)task;
    Store *store = chore->host->tidier.store;
    uint64_t pages = 0, before = 0;
    for (int pass = 0; pass < MOST_PASSES && store_tidy(store, &pages, &chore->error) &&
                       store_flush(store, &chore->error) && pages > MAX(LONG_LOG_PAGES, before + FEW_PAGES);
         pass++)
        before = pages;
    chore->must_tidy = pages > LONG_LOG_PAGES;
}

static void on_tidied(Task *task)
{
    ControllerHost *host = ((Chore *)task)->host;
    host->is_tidying = false;
    host->writer_must_tidy = ((Chore *)task)->must_tidy;
    host->tidied = steady_clock();
    chore_free((Chore *)task);
}

static void commit(Task *task)
{
    Chore *chore = (Chore *)task;
    Store *store = chore->host->writer.store;
    chore->succeeded = (!chore->must_tidy || store_tidy(store, &(uint64_t){0}, &chore->error)) &&
                       store_commit(store, chore->changes, &chore->error);
}

static void on_committed(Task *task)
{
    Chore *chore = (Chore *)task;
    ControllerHost *host = chore->host;
    Turn *turn = &chore->turn;
    host->is_writing = false;
    if (!is_current(host, chore->loads) || !chore->succeeded) {
        for (size_t i = 0; !chore->succeeded && i < turn->outgoing_count; i++)
            links_ask_to_retry(host, turn->outgoing[i].peer, turn->outgoing[i].call, &chore->error);
        tenure_commit_failed(host, chore->succeeded ? NULL : &chore->error);
    } else {
        act(host, turn);
        if (host->tidier.worker && !host->is_tidying && steady_clock() > host->tidied + TIDYING_PAUSE) {
            host->is_tidying = true;
            worker_add(host->tidier.worker, &chore_new(host, tidy, on_tidied)->task);
        }
    }
    /* By way of the timers, so that what has just been sent is on its way before the next turn is worked out.
     */
    if (host->wants_turn)
        timer_set(host->turn, 0);
    arena_clear(&turn->arena);
    chore_free(chore);
}

void turns_on_due(int unused, short what, void *context)
{
    ControllerHost *host = context;
    host->wants_turn = host->is_writing;
    if (host->is_writing || !host->controller)
        return;
    Millis now = host_now(host);
    Turn turn = controller_end_turn(host->controller, now);
    /* The date can be set at any time, so a long wait is cut short. */
    if (turn.wake_at != NEVER)
        timer_set(host->turn, MIN(turn.wake_at - now, SECONDS(60)));
    if (turn.has_rows) {
        Chore *chore = chore_new(host, commit, on_committed);
        chore->turn = turn;
        chore->must_tidy = host->writer_must_tidy;
        host->writer_must_tidy = false;
        chore->changes = store_encode(&chore->arena, &turn.rows);
        host->is_writing = true;
        worker_add(host->writer.worker, &chore->task);
        return;
    }
    if (is_current(host, host->loads))
        act(host, &turn);
    else
        tenure_commit_failed(host, NULL);
    arena_clear(&turn.arena);
}
