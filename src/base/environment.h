/* A list of NAME=value strings, as a job is given. */
#pragma once

#include "base/message.h"
#include "base/text.h"

typedef struct {
    Arena *arena;
    Strings entries;
} Environment;

/* Packed, each entry is ended by a NUL. */
Environment environment_unpack(Arena *arena, Bytes packed);
Bytes environment_pack(const Environment *environment);

/* This process's own. */
Environment environment_current(Arena *arena);

/* NULL if it is not set. */
const char *environment_get(const Environment *environment, const char *name);

PRINTF_LIKE(3) void environment_set(Environment *environment, const char *name, const char *pattern, ...);

typedef struct {
    const char *name, *value; /* a NULL value unsets it */
} Setting;

void environment_apply(Environment *environment, const Setting *settings, size_t count);

/* `entry` is NAME=value. */
void environment_put(Environment *environment, const char *entry);

/* A name that ends in "*" stands for all that start so. */
void environment_unset(Environment *environment, const char *name);

/* Replaces each $NAME and ${NAME} that is among the settings, and leaves the others. */
char *expand_names(Arena *arena, const char *text, const Setting *settings, size_t count);
