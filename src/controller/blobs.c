#include "controller/blobs.h"

#include <assert.h>
#include <stdlib.h>
#include <uthash.h>

#include "base/tables.h"

struct KeptBlob {
    Blob blob;
    size_t users;
    UT_hash_handle hh, by_data;
    uint8_t data[];
};

static KeptBlob *keep(Blobs *blobs, uint64_t id, Bytes data)
{
    KeptBlob *kept = allocate(sizeof *kept + data.len);
    blob__init(&kept->blob);
    kept->blob.id = id;
    kept->blob.data = (Bytes){data.len, kept->data};
    if (data.len)
        memcpy(kept->data, data.data, data.len);
    HASH_ADD(hh, blobs->by_id, blob.id, sizeof id, kept);
    HASH_ADD_KEYPTR(by_data, blobs->by_data, kept->data, data.len, kept);
    blobs->last_id = MAX(blobs->last_id, id);
    return kept;
}

static KeptBlob *find(const Blobs *blobs, uint64_t id)
{
    KeptBlob *kept;
    HASH_FIND(hh, blobs->by_id, &id, sizeof id, kept);
    return kept;
}

Blob *blobs_intern(Blobs *blobs, Bytes data, bool *is_new)
{
    const uint8_t *key = data.len ? data.data : (const uint8_t *)"";
    KeptBlob *kept;
    HASH_FIND(by_data, blobs->by_data, key, data.len, kept);
    *is_new = !kept;
    return &(kept ?: keep(blobs, blobs->last_id + 1, data))->blob;
}

void blobs_restore(Blobs *blobs, const Blob *blob)
{
    keep(blobs, blob->id, blob->data);
}

bool blobs_hold(Blobs *blobs, uint64_t id)
{
    KeptBlob *kept = find(blobs, id);
    if (kept)
        kept->users++;
    return kept != NULL;
}

bool blobs_release(Blobs *blobs, uint64_t id)
{
    KeptBlob *kept = find(blobs, id);
    assert(kept);
    if (--kept->users)
        return false;
    HASH_DELETE(hh, blobs->by_id, kept);
    HASH_DELETE(by_data, blobs->by_data, kept);
    free(kept);
    return true;
}

Bytes blobs_data(const Blobs *blobs, uint64_t id)
{
    const KeptBlob *kept = find(blobs, id);
    assert(kept);
    return kept->blob.data;
}

void blobs_destroy(Blobs *blobs)
{
    HASH_CLEAR(by_data, blobs->by_data);
    HASH_FREE_ALL(blobs->by_id, free);
}
