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
    ProtobufCAllocator allocator = {spend, leave_to_arena, &(Budget){arena, 64 * MIB + 8 * bytes.len}};
    return protobuf_c_message_unpack(type, &allocator, bytes.len, bytes.data);
}

static size_t value_size(const ProtobufCFieldDescriptor *field)
{
    static const size_t wide[] = {
        [PROTOBUF_C_TYPE_INT64] = sizeof(int64_t),   [PROTOBUF_C_TYPE_SINT64] = sizeof(int64_t),
        [PROTOBUF_C_TYPE_UINT64] = sizeof(uint64_t), [PROTOBUF_C_TYPE_DOUBLE] = sizeof(double),
        [PROTOBUF_C_TYPE_STRING] = sizeof(char *),   [PROTOBUF_C_TYPE_BYTES] = sizeof(Bytes),
        [PROTOBUF_C_TYPE_MESSAGE] = sizeof(void *),
    };
    return wide[field->type] ?: sizeof(uint32_t);
}

static void detach_value(Arena *arena, ProtobufCType type, void *value)
{
    char **text = value;
    Bytes *bytes = value;
    ProtobufCMessage **inner = value;
    if (type == PROTOBUF_C_TYPE_STRING)
        *text =
            *text && **text ? arena_copy(arena, *text, strlen(*text) + 1) : (char *)protobuf_c_empty_string;
    else if (type == PROTOBUF_C_TYPE_BYTES)
        bytes->data = bytes->len ? arena_copy(arena, bytes->data, bytes->len) : NULL;
    else if (type == PROTOBUF_C_TYPE_MESSAGE && *inner)
        *inner = message_copy(arena, *inner);
}

void message_detach(Arena *arena, ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields;
         field++) {
        void *value = (char *)message + field->offset;
        const void *quantifier = (char *)message + field->quantifier_offset;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            size_t count = *(const size_t *)quantifier, size = value_size(field);
            char **values = value;
            *values = count ? arena_copy(arena, *values, count * size) : NULL;
            for (size_t i = 0; field->type >= PROTOBUF_C_TYPE_STRING && i < count; i++)
                detach_value(arena, field->type, *values + i * size);
        } else if (field->type >= PROTOBUF_C_TYPE_STRING && (!(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) ||
                                                             *(const uint32_t *)quantifier == field->id)) {
            detach_value(arena, field->type, value);
        }
    }
    size_t unknown = message->n_unknown_fields;
    ProtobufCMessageUnknownField *fields = message->unknown_fields =
        unknown ? arena_copy(arena, message->unknown_fields, unknown * sizeof *fields) : NULL;
    for (size_t i = 0; i < unknown; i++)
        fields[i].data = arena_copy(arena, fields[i].data, fields[i].len);
}

void *message_copy(Arena *arena, const ProtobufCMessage *message)
{
    ProtobufCMessage *copy = arena_copy(arena, message, message->descriptor->sizeof_message);
    message_detach(arena, copy);
    return copy;
}

void *message_keep(Arena *arena, const ProtobufCMessage *message)
{
    SCRATCH(trial);
    message_copy(&trial, message);
    arena_reserve(arena, arena_used(&trial));
    return message_copy(arena, message);
}

bool message_equal(const ProtobufCMessage *a, const ProtobufCMessage *b)
{
    SCRATCH(scratch);
    Bytes first = message_pack(&scratch, a);
    Bytes second = message_pack(&scratch, b);
    return first.len == second.len && memcmp(first.data, second.data, first.len) == 0;
}

void message_take_field(ProtobufCMessage *message, const ProtobufCMessage *other, const char *name)
{
    const ProtobufCFieldDescriptor *field =
        protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);
    memcpy((char *)message + field->offset, (const char *)other + field->offset,
           field->label == PROTOBUF_C_LABEL_REPEATED ? sizeof(void *) : value_size(field));
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        memcpy((char *)message + field->quantifier_offset, (const char *)other + field->quantifier_offset,
               sizeof(size_t));
}
