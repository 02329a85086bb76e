/* A call that is made in the background, and tried until the cluster answers it. */
#pragma once

#include "client/client.h"

/* It lasts as long as the command, and its call is withdrawn when the command ends. */
typedef struct Errand Errand;

Errand *errand_start(const Call *call);

/* Readable once the answer has come. */
int errand_descriptor(const Errand *errand);

/* Returns whether the answer has come. `patience` may be NEVER. */
bool errand_await(const Errand *errand, Millis patience);

/* Waits for it if need be. */
MUST_CHECK Reply *errand_reply(const Errand *errand, Error *error);
