/* The sections and keys of the configuration file, each with how it is read and written. */
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct {
    Arena *arena;
    const char *path; /* of the file */
    uint32_t line;
    void *section; /* a Config, or the settings that its heading names */
    Strings words;
    const char *text; /* the words, with a space between them */
} Value;

typedef struct {
    bool (*read)(const Value *value, void *field, Error *error);
    /* One value for each line that it takes; none if it is not set. */
    Strings (*write)(Arena *arena, const void *section, const void *field);
    bool adds_up; /* so it may be repeated in a section */
} ValueKind;

typedef struct {
    const char *name;
    const ValueKind *kind;
    size_t offset;
} ConfigKey;

/* Each ends with an entry that has no name. */
extern const ConfigKey cluster_keys[], node_keys[], queue_keys[], account_keys[], resource_keys[], pe_keys[],
    qos_keys[], user_keys[], reservation_keys[];
