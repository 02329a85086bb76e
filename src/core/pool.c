#include "core/pool.h"

#include <assert.h>

#include "base/tables.h"

typedef struct Pooled {
    Arena arena;
    size_t holders;
    Memo memo;
    UT_hash_handle hh;
    ProtobufCMessage message[];
} Pooled;

static Pooled *entry_of(const void *held)
{
    return (Pooled *)(void *)((char *)held - offsetof(Pooled, message));
}

void *pool_hold_packed(Pool *pool, const ProtobufCMessageDescriptor *type, Bytes packed)
{
    SCRATCH(scratch);
    Pooled *entry;
    const void *key = packed.len ? (const void *)packed.data : "";
    HASH_FIND(hh, pool->entries, key, packed.len, entry);
    if (!entry) {
        const ProtobufCMessage *message = message_unpack(&scratch, type, packed);
        if (!message)
            return NULL;
        entry = allocate(sizeof *entry + type->sizeof_message);
        message_detach(&entry->arena, memcpy(entry->message, message, type->sizeof_message));
        key = arena_copy(&entry->arena, key, packed.len);
        HASH_ADD_KEYPTR(hh, pool->entries, key, packed.len, entry);
    }
    entry->holders++;
    return entry->message;
}

void *pool_hold(Pool *pool, const ProtobufCMessage *message)
{
    SCRATCH(scratch);
    void *held = pool_hold_packed(pool, message->descriptor, message_pack(&scratch, message));
    insist(held != NULL);
    return held;
}

Bytes pool_packed(const void *held)
{
    return (Bytes){entry_of(held)->hh.keylen, (uint8_t *)entry_of(held)->hh.key};
}

Memo *pool_memo(const void *held)
{
    return &entry_of(held)->memo;
}

void pool_release(Pool *pool, const void *held)
{
    Pooled *entry = entry_of(held);
    if (--entry->holders)
        return;
    assert(pool->entries);
    HASH_DELETE(hh, pool->entries, entry);
    arena_clear(&entry->arena);
    free(entry);
}
