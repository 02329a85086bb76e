/* Hosts, queues, parallel environments and the global settings, as the lists of attributes that qconf shows.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct {
    Arena *arena;
    Config *config;
    const Reply *nodes;
} Scene;

typedef struct {
    const char *name;   /* as -mattr has it */
    const char *letter; /* in its options: "q" for -sq */
    const char *list;   /* in replies */
    int width;          /* of its attributes' names */
    Strings (*names)(const Scene *scene);
    /* NAME=value; the first is its own name. One that does not exist has the usual values. */
    Strings (*show)(const Scene *scene, const char *name, bool with_readings);
    /* For one whose value has changed. */
    bool (*set)(const Scene *scene, const char *name, const char *attribute, const char *value, Error *error);
    bool (*add)(const Scene *scene, const char *name, Error *error);
    bool (*remove)(const Scene *scene, const char *name, Error *error);
} GeObject;

/* It ends with an entry that has no name. */
extern const GeObject ge_objects[];

#define GLOBAL "global"
