#include "net/channel.h"

#include <arpa/inet.h>
#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <stdlib.h>
#include <string.h>

#define MOST_AT_ONCE 262144

static const struct timeval patience = {.tv_sec = 10};

struct Channel {
    struct bufferevent *stream;
    const ChannelEvents *events; /* NULL once the owner has let go */
    void *owner;
    bool is_reading, is_closed;
};

void channel_close(Channel *channel)
{
    if (!channel)
        return;
    channel->events = NULL;
    channel->is_closed = true;
    if (channel->is_reading)
        return;
    bufferevent_free(channel->stream);
    free(channel);
}

static bool deliver_one(Channel *channel, struct evbuffer *input)
{
    uint32_t header;
    if (evbuffer_copyout(input, &header, sizeof header) != sizeof header)
        return false;
    size_t length = ntohl(header);
    if (length > channel->events->frame_limit) {
        channel->events->broken(channel->owner, "a message is too long");
        return false;
    }
    if (evbuffer_get_length(input) < sizeof header + length) {
        if (channel->events->announced)
            channel->events->announced(channel->owner, length);
        return false;
    }
    uint8_t *frame = evbuffer_pullup(input, (ssize_t)(sizeof header + length));
    insist(frame != NULL);
    channel->events->received(channel->owner, (Bytes){length, frame + sizeof header});
    return evbuffer_drain(input, sizeof header + length) == 0;
}

static void on_readable(struct bufferevent *stream, void *context)
{
    Channel *channel = context;
    channel->is_reading = true;
    while (channel->events && deliver_one(channel, bufferevent_get_input(stream)))
        continue;
    channel->is_reading = false;
    if (channel->is_closed)
        channel_close(channel);
}

static void on_drained(struct bufferevent *stream, void *context)
{
    Channel *channel = context;
    if (channel_backlog(channel))
        return;
    if (!channel->events)
        channel_close(channel);
    else if (channel->events->drained)
        channel->events->drained(channel->owner);
}

static void on_change(struct bufferevent *stream, short what, void *context)
{
    Channel *channel = context;
    const char *why = what & BEV_EVENT_TIMEOUT ? "it did not answer" : "the connection was closed";
    if (what & BEV_EVENT_ERROR && errno)
        why = strerror(errno);
    if (!channel->events) {
        channel_close(channel);
    } else if (what & BEV_EVENT_CONNECTED) {
        insist(bufferevent_set_timeouts(stream, NULL, NULL) == 0);
        channel->events->opened(channel->owner);
    } else {
        channel->events->broken(channel->owner, why);
    }
}

Channel *channel_new(struct bufferevent *stream, const ChannelEvents *events, void *owner)
{
    insist(stream != NULL);
    Channel *channel = allocate(sizeof *channel);
    *channel = (Channel){.stream = stream, .events = events, .owner = owner};
    bufferevent_setcb(stream, on_readable, on_drained, on_change, channel);
    insist(bufferevent_set_max_single_read(stream, MOST_AT_ONCE) == 0 &&
           bufferevent_set_max_single_write(stream, MOST_AT_ONCE) == 0);
    insist(!events->opened || bufferevent_set_timeouts(stream, &patience, &patience) == 0);
    insist(bufferevent_enable(stream, EV_READ) == 0);
    return channel;
}

Channel *channel_on_socket(struct event_base *loop, int socket, const ChannelEvents *events, void *owner)
{
    return channel_new(bufferevent_socket_new(loop, socket, BEV_OPT_CLOSE_ON_FREE), events, owner);
}

void channel_send(Channel *channel, Bytes frame)
{
    uint32_t header = htonl((uint32_t)frame.len);
    struct evbuffer *output = bufferevent_get_output(channel->stream);
    insist(evbuffer_expand(output, sizeof header + frame.len) == 0 &&
           evbuffer_add(output, &header, sizeof header) == 0 &&
           evbuffer_add(output, frame.data, frame.len) == 0);
}

void channel_send_message(Channel *channel, const ProtobufCMessage *message)
{
    SCRATCH(scratch);
    channel_send(channel, message_pack(&scratch, message));
}

void channel_open_within(Channel *channel, Millis span)
{
    const struct timeval limit = {span / 1000, span % 1000 * 1000};
    insist(bufferevent_set_timeouts(channel->stream, &limit, &limit) == 0);
}

void channel_pause(Channel *channel, bool paused)
{
    insist((paused ? bufferevent_disable : bufferevent_enable)(channel->stream, EV_READ) == 0);
}

size_t channel_backlog(const Channel *channel)
{
    return evbuffer_get_length(bufferevent_get_output(channel->stream));
}

struct bufferevent *channel_stream(const Channel *channel)
{
    return channel->stream;
}

void channel_finish(Channel *channel)
{
    channel->events = NULL;
    insist(bufferevent_disable(channel->stream, EV_READ) == 0 &&
           bufferevent_set_timeouts(channel->stream, NULL, &patience) == 0);
    on_drained(channel->stream, channel);
}
