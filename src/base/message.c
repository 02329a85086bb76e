#include "base/message.h"

#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"

/* Two bytes on the wire can stand for a structure of hundreds, so decoding has a budget. */
typedef struct {
    Arena *arena;
    size_t left;
} Budget;

static void *spend(void *context, size_t size)
{
    Budget *budget = context;
    if (size > budget->left)
        return NULL;
    budget->left -= size;
    return arena_allocate(budget->arena, size);
}

static void leave_to_arena(void *context, void *memory)
{
}

static void *unpack(Budget budget, const ProtobufCMessageDescriptor *type, Bytes bytes)
{
    ProtobufCAllocator allocator = {spend, leave_to_arena, &budget};
    return protobuf_c_message_unpack(type, &allocator, bytes.len, bytes.data);
}

void *message_new(Arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_allocate(arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

Bytes message_pack(Arena *arena, const ProtobufCMessage *message)
{
    Bytes bytes = {.data = arena_allocate(arena, protobuf_c_message_get_packed_size(message))};
    bytes.len = protobuf_c_message_pack(message, bytes.data);
    return bytes;
}

void *message_unpack(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes bytes)
{
    return unpack((Budget){arena, 64 * MIB + 8 * bytes.len}, type, bytes);
}

void *message_copy(Arena *arena, const ProtobufCMessage *message)
{
    SCRATCH(scratch);
    void *copy = unpack((Budget){arena, SIZE_MAX}, message->descriptor, message_pack(&scratch, message));
    if (!copy)
        abort();
    return copy;
}

bool message_equal(const ProtobufCMessage *a, const ProtobufCMessage *b)
{
    SCRATCH(scratch);
    Bytes first = message_pack(&scratch, a);
    Bytes second = message_pack(&scratch, b);
    return first.len == second.len && memcmp(first.data, second.data, first.len) == 0;
}

static size_t field_size(const ProtobufCFieldDescriptor *field)
{
    static const size_t wide[] = {
        [PROTOBUF_C_TYPE_INT64] = sizeof(int64_t),  [PROTOBUF_C_TYPE_UINT64] = sizeof(uint64_t),
        [PROTOBUF_C_TYPE_STRING] = sizeof(char *),  [PROTOBUF_C_TYPE_BYTES] = sizeof(Bytes),
        [PROTOBUF_C_TYPE_MESSAGE] = sizeof(void *),
    };
    return field->label == PROTOBUF_C_LABEL_REPEATED ? sizeof(void *) : wide[field->type] ?: sizeof(uint32_t);
}

void message_take_field(ProtobufCMessage *message, const ProtobufCMessage *other, const char *name)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);
    memcpy((char *)message + field->offset, (const char *)other + field->offset, field_size(field));
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        memcpy((char *)message + field->quantifier_offset, (const char *)other + field->quantifier_offset,
               sizeof(size_t));
}
