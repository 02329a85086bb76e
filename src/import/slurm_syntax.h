/* The lines of slurm.conf and gres.conf, and the tables that say what becomes of their settings. */
#pragma once

#include "import/draft.h"

typedef struct {
    char *key, *value;
} Pair;

typedef struct {
    Line line;
    Pair *pairs; /* at least one */
    size_t count;
} Statement;

typedef struct {
    Statement *items;
    size_t count;
} Statements;

/* With each Include replaced by its file's, and those of the gres.conf beside it if it has none of that kind.
 */
MUST_CHECK bool slurm_statements(Draft *draft, Lines lines, Statements *statements, Error *error);

/* The last one for that key; or NULL. */
const char *statement_value(const Statement *statement, const char *key);
bool statement_is_for_gres(const Statement *statement);

typedef bool KeyReader(Draft *draft, void *field, Pair pair, Error *error);

typedef struct {
    const char *keys; /* patterns */
    KeyReader *read;  /* NULL if it is not carried over */
    size_t offset;
    const char *idle_values; /* patterns for those with which it changes nothing */
    const char *advice;
} SlurmKey;

/* The first row that matches decides, and the last matches all. It starts with the pair `first`. */
MUST_CHECK bool statement_apply(Draft *draft, const Statement *statement, size_t first, const SlurmKey *table,
                                void *target, Error *error);

KeyReader take_text, take_count, take_mib, take_time, take_needless;

/* The parts of the reader that have files of their own. */
MUST_CHECK bool read_slurm_nodes(Draft *draft, Statements statements, Error *error);
MUST_CHECK bool read_slurm_gres(Draft *draft, Statements statements, Error *error);

/* A node's `extra`. */
typedef struct {
    const Line *line;
    const char *gres; /* as slurm.conf has it */
    const Statement **devices;
    size_t device_count;
} SlurmNode;
