/* Protocol buffer messages that live in an arena. Their strings are never NULL. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/memory.h"

typedef ProtobufCBinaryData Bytes;

__attribute__((returns_nonnull)) void *message_new(Arena *arena, const ProtobufCMessageDescriptor *type);
Bytes message_pack(Arena *arena, const ProtobufCMessage *message);

/* NULL if the bytes are no such message, or would swell out of all proportion. */
void *message_unpack(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes bytes);

__attribute__((returns_nonnull)) void *message_copy(Arena *arena, const ProtobufCMessage *message);
/* The same with no room to spare, for one of very many that last. */
__attribute__((returns_nonnull)) void *message_keep(Arena *arena, const ProtobufCMessage *message);
/* Gives a shallow copy its own copies of all that it points to. */
void message_detach(Arena *arena, ProtobufCMessage *message);
bool message_equal(const ProtobufCMessage *a, const ProtobufCMessage *b);

/* Has the field of that name share the other message's value. It must exist, and be in no oneof. */
void message_take_field(ProtobufCMessage *message, const ProtobufCMessage *other, const char *name);

#define NEW(arena, type) message_new(arena, &type##__descriptor)
#define UNPACK(arena, type, bytes) message_unpack(arena, &type##__descriptor, bytes)
#define ADD(arena, message, field, ...) APPEND(arena, (message)->field, (message)->n_##field, __VA_ARGS__)
