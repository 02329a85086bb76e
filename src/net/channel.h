/* Framed messages over a libevent stream. The frames are those of base/socket.h. */
#pragma once

#include <event2/bufferevent.h>

#include "base/message.h"
#include "base/units.h"

typedef struct Channel Channel;

/* Any of them may close the channel. */
typedef struct {
    void (*opened)(void *owner); /* connected, and through any handshake; may be NULL */
    void (*received)(void *owner, Bytes frame);
    void (*broken)(void *owner, const char *why); /* the owner must close it */
    size_t frame_limit;
    void (*drained)(void *owner); /* all has been sent; may be NULL */
    /* Before a frame that has yet to arrive in full is waited for, perhaps repeatedly; may be NULL. */
    void (*announced)(void *owner, size_t length);
} ChannelEvents;

/* Takes ownership of the stream. If `events->opened` is set, the stream has ten seconds to open. */
Channel *channel_new(struct bufferevent *stream, const ChannelEvents *events, void *owner);

/* For a connected socket, which it takes ownership of. */
Channel *channel_on_socket(struct event_base *loop, int socket, const ChannelEvents *events, void *owner);

void channel_send(Channel *channel, Bytes frame);
void channel_send_message(Channel *channel, const ProtobufCMessage *message);

/* In place of the ten seconds. */
void channel_open_within(Channel *channel, Millis span);
/* Frames that have arrived already are still delivered. */
void channel_pause(Channel *channel, bool paused);

/* How many bytes wait to be sent. */
size_t channel_backlog(const Channel *channel);

struct bufferevent *channel_stream(const Channel *channel);

/* No event follows either. The first drops what has not been sent yet; it accepts NULL. */
void channel_close(Channel *channel);
void channel_finish(Channel *channel);
