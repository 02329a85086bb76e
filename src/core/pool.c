#include "core/pool.h"

#include <assert.h>

#include "base/tables.h"

typedef struct Pooled {
    Arena arena;
    size_t holders;
    UT_hash_handle hh;
    ProtobufCMessage message[];
} Pooled;

void *pool_hold(Pool *pool, const ProtobufCMessage *message)
{
    SCRATCH(scratch);
    Bytes key = message_pack(&scratch, message);
    Pooled *entry;
    HASH_FIND(hh, pool->entries, key.data, key.len, entry);
    if (!entry) {
        entry = allocate(sizeof *entry + message->descriptor->sizeof_message);
        message_detach(&entry->arena, memcpy(entry->message, message, message->descriptor->sizeof_message));
        const void *own_key = arena_copy(&entry->arena, key.data, key.len);
        HASH_ADD_KEYPTR(hh, pool->entries, own_key, key.len, entry);
    }
    entry->holders++;
    return entry->message;
}

void pool_release(Pool *pool, const void *held)
{
    Pooled *entry = (Pooled *)(void *)((char *)held - offsetof(Pooled, message));
    if (--entry->holders)
        return;
    assert(pool->entries);
    HASH_DELETE(hh, pool->entries, entry);
    arena_clear(&entry->arena);
    free(entry);
}
