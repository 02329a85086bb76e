/* PBS shows a job, a queue, a node or the server as a list of attributes. */
#pragma once

#include "base/environment.h"
#include "client/json.h"

typedef struct {
    Arena *arena;
    Setting *items;
    size_t count;
} Attributes;

/* NULL and "" add nothing. */
void attribute_add(Attributes *attributes, const char *name, const char *value);
/* 0 adds nothing. */
void attribute_add_count(Attributes *attributes, const char *name, uint64_t count);

typedef struct {
    enum {
        WRAPPED,
        UNWRAPPED,
        AS_JSON,
        AS_DSV
    } form;
    int indent;
    const char *heading; /* before each one's name */
    const char *key;     /* of all of them, in JSON */
    json_t *gathered;
} AttributePrinter;

void attributes_print(AttributePrinter *printer, const char *name, Attributes attributes);
/* JSON comes out only now. */
void attributes_finish(AttributePrinter *printer, const char *server);
