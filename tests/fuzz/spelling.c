#include "spelling.h"

#include "fuzz.h"

#define DEEPEST 16

typedef struct {
    const void *data;
    size_t size;
} Value;

#define VALUE(arena, type, ...)                                                                              \
    ((Value){arena_copy(arena, (type[]){__VA_ARGS__}, sizeof(type)), sizeof(type)})

static const ProtobufCFieldDescriptor *field_called(const ProtobufCMessageDescriptor *type, const char *name)
{
    size_t sum = 0;
    for (const char *at = name; *at; at++)
        sum += (unsigned char)*at;
    return type->n_fields ? protobuf_c_message_descriptor_get_field_by_name(type, name)
                                ?: &type->fields[sum % type->n_fields]
                          : NULL;
}

static Bytes unescape(Arena *arena, const char *word)
{
    Bytes bytes = {0, arena_allocate(arena, strlen(word) + 1)};
    for (const char *at = word; *at; at++) {
        const char *escape = *at == '\\' && at[1] ? strchr("s n\n0", at[1]) : NULL;
        bytes.data[bytes.len++] = (uint8_t)(escape ? escape[1] : *at);
        at += escape != NULL;
    }
    return bytes;
}

static Value value_of(Arena *arena, const ProtobufCFieldDescriptor *field, const char *word)
{
    uint64_t number = strtoull(word, NULL, 0);
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        return VALUE(arena, void *, message_new(arena, field->descriptor));
    case PROTOBUF_C_TYPE_STRING:
        return VALUE(arena, uint8_t *, unescape(arena, word).data);
    case PROTOBUF_C_TYPE_BYTES:
        return VALUE(arena, Bytes, unescape(arena, word));
    case PROTOBUF_C_TYPE_DOUBLE:
        return VALUE(arena, double, strtod(word, NULL));
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        return VALUE(arena, uint64_t, number);
    default:
        return VALUE(arena, uint32_t, (uint32_t)number);
    }
}

static void put(Arena *arena, char *message, const ProtobufCFieldDescriptor *field, Value value)
{
    void *place = message + field->offset, *quantifier = message + field->quantifier_offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        char **items = place;
        size_t *count = quantifier;
        *items = arena_grow(arena, *items, (*count + 1) * value.size);
        place = *items + (*count)++ * value.size;
    } else if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
        *(uint32_t *)quantifier = field->id;
    }
    memcpy(place, value.data, value.size);
}

static char *take_until(Arena *arena, const char **text, const char *ends)
{
    char *word = copy_bytes(arena, *text, strcspn(*text, ends));
    *text += strlen(word);
    return word;
}

static void fill(Arena *arena, ProtobufCMessage *message, const char **text, int depth)
{
    while (*(*text += strspn(*text, " ")) && **text != '}') {
        const ProtobufCFieldDescriptor *field =
            field_called(message->descriptor, take_until(arena, text, "={} "));
        bool opens = **text == '{';
        *text += opens || **text == '=';
        const char *word = opens ? "" : take_until(arena, text, "} ");
        if (!field)
            continue;
        Value value = value_of(arena, field, word);
        put(arena, (char *)message, field, value);
        if (opens && field->type == PROTOBUF_C_TYPE_MESSAGE && depth < DEEPEST)
            fill(arena, *(void *const *)value.data, text, depth + 1);
    }
    *text += **text == '}';
}

void *message_spelt(Arena *arena, const ProtobufCMessageDescriptor *type, const char *text)
{
    SCRATCH(scratch);
    ProtobufCMessage *message = message_new(&scratch, type);
    fill(&scratch, message, &text, 0);
    return message_copy(arena, message);
}
