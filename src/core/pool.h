/* Messages that many jobs have alike, each kept once. They must not be changed. */
#pragma once

#include "base/message.h"

typedef struct {
    struct Pooled *entries;
} Pool;

/* An equal message, which lasts until it is released. */
void *pool_hold(Pool *pool, const ProtobufCMessage *message);
void pool_release(Pool *pool, const void *held);
/* The same from its packed form; NULL if that is damaged. */
void *pool_hold_packed(Pool *pool, const ProtobufCMessageDescriptor *type, Bytes packed);
Bytes pool_packed(const void *held);

/* Something that follows from the message, and that its holders may keep with it. It starts as zeros. */
typedef struct {
    void *value;
    uint64_t stamp;
} Memo;

Memo *pool_memo(const void *held);
