/* The cluster's key, and the keys derived from it. An agent's key is bound to its credentials, so a
 * machine that has only its own cannot pass for another. */
#pragma once

#include "base/error.h"
#include "base/protocol.h"

typedef struct {
    uint8_t bytes[32];
} Key;

Key key_random(void);
Key key_derive(const Key *parent, const char *identity);

/* A key file holds one line of hexadecimal digits. */
MUST_CHECK bool key_read(const char *path, Key *key, Error *error);
MUST_CHECK bool key_write(const char *path, const Key *key, Error *error);

/* Those of an agent that this user starts. */
Credentials credentials_of(const char *node, bool at_home);

/* "node1:0:home" */
char *credentials_format(Arena *arena, const Credentials *credentials);
bool credentials_parse(const char *identity, Credentials *credentials);
