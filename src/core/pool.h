/* Messages that many jobs have alike, each kept once. They must not be changed. */
#pragma once

#include "base/message.h"

typedef struct {
    struct Pooled *entries;
} Pool;

/* An equal message, which lasts until it is released. */
void *pool_hold(Pool *pool, const ProtobufCMessage *message);
void pool_release(Pool *pool, const void *held);
