/* --json: records in the shape of Slurm's OpenAPI plugin v0.0.38. */
#pragma once

#include "client/columns.h"
#include "client/json.h"

typedef json_t *Documenter(Arena *arena, const void *row);

Documenter job_document;     /* of a JobView, as squeue gives it */
Documenter node_document;    /* of a NodeView */
Documenter history_document; /* of a JobView with its steps, as sacct gives it */

/* The rows are the list called `key`. */
void print_document(const char *key, Listing rows, Documenter *document);
/* The same a row at a time. `count` starts at 0. */
void document_open(const char *key);
void document_add(const void *row, Documenter *document, size_t *count);
void document_close(void);
