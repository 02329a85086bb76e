/* Scripts and environments. Equal ones are kept once, for as long as a job in memory uses them. */
#pragma once

#include "base/message.h"
#include "store.pb-c.h"

typedef struct KeptBlob KeptBlob;

typedef struct {
    KeptBlob *by_id, *by_data;
    uint64_t last_id;
} Blobs;

/* Finds or adds the data, with no new user yet. `is_new` says whether the store still needs it. */
Blob *blobs_intern(Blobs *blobs, Bytes data, bool *is_new);
void blobs_restore(Blobs *blobs, const Blob *blob);

/* False if there is no such blob. */
bool blobs_hold(Blobs *blobs, uint64_t id);

/* True if that was the last user, and the blob is gone. */
bool blobs_release(Blobs *blobs, uint64_t id);

/* The blob must be held. */
Bytes blobs_data(const Blobs *blobs, uint64_t id);

void blobs_destroy(Blobs *blobs);
