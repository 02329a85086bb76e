/* Looks at the cluster on a thread of its own. Viewers get the latest sample, so that however many they are,
 * and whatever they ask, the controller has no more to do. */
#pragma once

#include <event2/buffer.h>

#include "client/client.h"

typedef struct {
    bool is_good;
    struct evbuffer *state, *metrics; /* unless it is good, the state says what went wrong */
} Sample;

typedef struct Sampler Sampler;

/* It fails if the first look does. It lasts as long as the process. */
MUST_CHECK Sampler *sampler_start(Millis interval, Error *error);
/* For one thread, and valid until its next call. */
const Sample *sampler_latest(Sampler *sampler);
