#include "client/client.h"

#include <errno.h>
#include <stdio.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/layout.h"
#include "base/socket.h"
#include "base/system.h"

#define USUAL_PATIENCE SECONDS(60)
#define SILENT_WAIT SECONDS(3)
#define FIRST_PAUSE 5
#define LONGEST_PAUSE 500

Route route_to(Arena *arena, const char *directory)
{
    return (Route){.socket = format(arena, SOCKET_PATH, directory ?: cluster_directory(arena)),
                   .patience = USUAL_PATIENCE};
}

static void add_followers(Arena *arena, Reply *reply, const JobView *leader)
{
    const char *name = copy_bytes(arena, leader->follower_names.data, leader->follower_names.len),
               *end = name + leader->follower_names.len;
    Request *request = leader->job->request;
    for (size_t i = 0; i < MIN(leader->n_follower_ids, leader->n_follower_lags) && name < end;
         i++, name += strlen(name) + 1) {
        JobView *view = arena_copy(arena, leader, sizeof *view);
        view->job = arena_copy(arena, leader->job, sizeof(Job));
        view->job->id = leader->follower_ids[i];
        if (!equal(request->name, name)) {
            request = arena_copy(arena, request, sizeof *request);
            request->name = (char *)name;
        }
        view->job->request = request;
        view->priority = arena_copy(arena, leader->priority, sizeof(Priority));
        view->priority->order += leader->follower_lags[i];
        ADD(arena, reply, jobs, view);
    }
}

static Reply *complete_views(Arena *arena, Reply *reply)
{
    for (size_t i = 0, count = reply->n_jobs; i < count; i++) {
        reply->jobs[i]->cluster = reply->cluster;
        if (reply->jobs[i]->priority)
            add_followers(arena, reply, reply->jobs[i]);
    }
    return reply;
}

static Reply *call_once(Arena *arena, const char *path, Call *call, Error *error)
{
    DESCRIPTOR(socket) = unix_connect(path, 0);
    if (socket < 0) {
        const char *directory = path_parent(arena, path_parent(arena, path));
        if (errno == ENOENT)
            error_set(error, REFUSAL__NO_CLUSTER,
                      "no cluster is up in %s; start one with `roster up`, or set " DIRECTORY_VARIABLE,
                      directory);
        else if (errno == EACCES)
            error_set(error, REFUSAL__DENIED, "the cluster in %s is another user's", directory);
        else
            error_set(error, REFUSAL__TRY_AGAIN,
                      "the agent in %s does not answer (%m); `roster up` starts it", directory);
        return NULL;
    }
    /* An agent that turns a call away may say why without reading all of it. */
    Reply *reply = frame_send(socket, &call->base, error) || errno == EPIPE || errno == ECONNRESET
                       ? frame_receive(arena, socket, &reply__descriptor, error)
                       : NULL;
    if (!reply)
        error_set(error, REFUSAL__TRY_AGAIN, "the agent did not answer: %s", error->message);
    else if (reply->refusal)
        error_set(error, reply->refusal, "%s", reply->message);
    else
        return complete_views(arena, reply);
    call->repeated = true;
    return NULL;
}

static Reply *call_patiently(Arena *arena, Route route, Call *call, Error *error)
{
    Millis first_failure = 0;
    for (Millis pause = FIRST_PAUSE;; pause = MIN(2 * pause, LONGEST_PAUSE)) {
        Reply *reply = call_once(arena, route.socket, call, error);
        if (reply || (error->kind != REFUSAL__TRY_AGAIN &&
                      (error->kind != REFUSAL__NO_CLUSTER || route.patience != NEVER)))
            return reply;
        first_failure = first_failure ?: steady_clock();
        Millis waited = steady_clock() - first_failure;
        if (waited >= route.patience)
            return NULL;
        if (waited >= SILENT_WAIT && !route.quiet) {
            fprintf(stderr, "%s: %s; still trying\n", program_invocation_short_name, error->message);
            route.quiet = true;
        }
        pause_for(pause);
    }
}

Reply *call_via(Arena *arena, Route route, Call *call, Error *error)
{
    if (call__get_packed_size(call) > MAX_CALL_BYTES)
        return fail_null(error, "the request is over the limit of %lu MiB", MAX_CALL_BYTES / MIB);
    Reply *first = call_patiently(arena, route, call, error);
    if (!first || !first->cursor)
        return first;
    Reply *whole = NEW(arena, reply);
    whole->cluster = first->cluster;
    whole->queues = first->queues;
    whole->n_queues = first->n_queues;
    for (const Reply *page = first; page; page = call_patiently(arena, route, call, error)) {
        for (size_t i = 0; i < page->n_jobs; i++)
            ADD(arena, whole, jobs, page->jobs[i]);
        for (size_t i = 0; i < page->n_nodes; i++)
            ADD(arena, whole, nodes, page->nodes[i]);
        for (size_t i = 0; i < page->n_objections; i++)
            ADD(arena, whole, objections, page->objections[i]);
        whole->affected += page->affected;
        call->cursor = page->cursor;
        if (!call->cursor)
            return whole;
    }
    return NULL;
}

bool call_for_pages(Route route, Call *call, PageReader *read, void *context, Error *error)
{
    do {
        SCRATCH(scratch);
        const Reply *page = call_patiently(&scratch, route, call, error);
        if (!page || !read(page, context, error))
            return false;
        call->cursor = page->cursor;
    } while (call->cursor);
    return true;
}

Reply *call_cluster(Arena *arena, Call *call, Error *error)
{
    return call_via(arena, route_to(arena, NULL), call, error);
}

Reply *await_milestone(Arena *arena, uint64_t id, Milestone milestone, Error *error)
{
    JobWait wait = JOB_WAIT__INIT;
    wait.id = id;
    wait.until = milestone;
    Route route = route_to(arena, NULL);
    route.patience = NEVER;
    route.quiet = milestone != MILESTONE__AT_ONCE;
    Reply *reply = call_via(arena, route, CALL(WAIT, .wait = &wait), error);
    return !reply || reply->n_jobs ? reply : fail_null(error, "the controller's reply has no job");
}
