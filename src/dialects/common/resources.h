/* Turning "NAME=value" into amounts and features, by what the dialect or the site says that the name means.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct {
    const char *name, *shortcut;
    Meaning meaning;
    const char *type; /* Grid Engine's word for it, where the meaning does not say */
} Builtin;

typedef struct {
    const Builtin *builtins;
    size_t builtin_count;
    bool (*read_size)(const char *text, uint64_t *mib, Error *error);
    bool (*read_time)(const char *text, uint32_t *seconds, Error *error);
} Notation;

/* A request that is being made from a dialect's options. */
typedef struct {
    Arena *arena;
    const Config *config; /* NULL with no cluster; then any name is accepted */
    Request *request;
    Strings warnings;
    Strings site_names; /* those that were accepted for that reason */
    Strings changed;    /* the fields of the request that the options have set */
} Translation;

#define CHANGE(translation, field, value)                                                                    \
    (note_change(translation, #field), (translation)->request->field = (value))
void note_change(Translation *translation, const char *field);
PRINTF_LIKE(2) void warn_that(Translation *translation, const char *pattern, ...);

/* A part, and what can be settled only once all of its resources are known. */
typedef struct {
    Part *part;
    const char *gpu_type;
} PartDraft;

/* NULL unless the dialect has it built in. */
const Builtin *find_builtin(const Notation *notation, const char *name);
/* The site's declarations come first, then the dialect's own; then the names of licences, maps and features.
 */
MUST_CHECK const ResourceSettings *find_resource(Translation *translation, const Notation *notation,
                                                 const char *name, Error *error);
/* Whether it is counted on nodes, rather than for the cluster or not at all. */
bool is_booked_on_nodes(const Translation *translation, const ResourceSettings *resource);

typedef struct {
    const ResourceSettings *resource;
    const char *value;
    Scope scope;
    uint32_t times; /* that a licence is taken */
} Asking;

/* A value that cannot be read is INVALID. */
MUST_CHECK bool add_resource(Translation *translation, const Notation *notation, Asking asking,
                             PartDraft *draft, Error *error);
void require_features(Arena *arena, char **constraint, const char *expression);
Part *finish_part(const Translation *translation, const PartDraft *draft);

/* Of all the configuration's nodes, sorted. */
Strings site_hosts(Arena *arena, const Config *config);
Strings site_features(Arena *arena, const Config *config);
/* As the site spells it, for a name that may have a domain after it; NULL if there is no such node. */
const char *site_host_named(Strings hosts, const char *name);
