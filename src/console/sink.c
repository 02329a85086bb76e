#include "console/sink.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/thread.h"

#define ROOM MIB

typedef struct {
    int descriptor;
    uint32_t length;
} Header;

struct Sink {
    const SinkEvents *events;
    void *owner;
    struct bufferevent *queue;
    int far_end; /* the thread's */
    bool started, failed;
    pthread_t thread;
    int problem;
};

static bool receive(const Sink *sink, void *data, size_t length)
{
    for (ssize_t got; length; length -= (size_t)got, data = (char *)data + got)
        if ((got = TEMP_FAILURE_RETRY(recv(sink->far_end, data, length, MSG_WAITALL))) <= 0)
            return false;
    return true;
}

/* Losing standard error is no reason to end a step. */
static void *write_out(void *context)
{
    Sink *sink = context;
    for (Header header; !sink->problem && receive(sink, &header, sizeof header);) {
        void *data = malloc(MAX(header.length, 1));
        insist(data != NULL);
        if (receive(sink, data, header.length) && !write_patiently(header.descriptor, data, header.length) &&
            header.descriptor != STDERR_FILENO)
            sink->problem = errno;
        free(data);
    }
    shutdown(sink->far_end, SHUT_RDWR);
    return NULL;
}

static void on_room(struct bufferevent *queue, void *context)
{
    const Sink *sink = context;
    sink->events->has_room(sink->owner);
}

static void on_closed(struct bufferevent *queue, short what, void *context)
{
    Sink *sink = context;
    sink->failed = true;
    insist(bufferevent_disable(queue, EV_READ | EV_WRITE) == 0);
    sink->events->failed(sink->owner);
}

Sink *sink_new(struct event_base *loop, const SinkEvents *events, void *owner, Error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_null(error, "cannot make a socket: %m");
    Sink *sink = allocate(sizeof *sink);
    *sink = (Sink){events, owner, bufferevent_socket_new(loop, ends[0], BEV_OPT_CLOSE_ON_FREE),
                   .far_end = ends[1]};
    insist(sink->queue && evutil_make_socket_nonblocking(ends[0]) == 0 &&
           bufferevent_enable(sink->queue, EV_READ) == 0 &&
           bufferevent_set_max_single_write(sink->queue, ROOM) == 0);
    bufferevent_setcb(sink->queue, NULL, on_room, on_closed, sink);
    bufferevent_setwatermark(sink->queue, EV_WRITE, ROOM / 2, 0);
    return sink;
}

bool sink_write(Sink *sink, int descriptor, Bytes data)
{
    if (sink->failed || !data.len)
        return true;
    if (!sink->started)
        sink->thread = thread_start(write_out, sink);
    sink->started = true;
    Header header = {descriptor, (uint32_t)data.len};
    insist(bufferevent_write(sink->queue, &header, sizeof header) == 0 &&
           bufferevent_write(sink->queue, data.data, data.len) == 0);
    return evbuffer_get_length(bufferevent_get_output(sink->queue)) < ROOM;
}

int sink_finish(Sink *sink)
{
    struct evbuffer *rest = bufferevent_get_output(sink->queue);
    int socket = bufferevent_getfd(sink->queue);
    bool sent = write_patiently(socket, evbuffer_pullup(rest, -1), evbuffer_get_length(rest));
    shutdown(socket, SHUT_WR);
    if (sink->started)
        pthread_join(sink->thread, NULL);
    int problem = sink->problem ?: sent ? 0 : EIO;
    bufferevent_free(sink->queue);
    close_descriptor(&sink->far_end);
    free(sink);
    return problem;
}
