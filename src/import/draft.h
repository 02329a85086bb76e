/* What the readers share: the lines that they read, and the configuration that they build. */
#pragma once

#include "base/tables.h"
#include "import/import.h"

/* Trimmed, and joined to those that continue it. */
typedef struct {
    const char *file;
    size_t number;
    char *text;
} Line;

typedef struct {
    Line *items;
    size_t count;
} Lines;

typedef struct {
    NodeSettings *settings; /* its `names` is the node's own name */
    void *extra;            /* the reader's */
    UT_hash_handle hh;
} DraftNode;

typedef struct {
    Arena *arena;
    SourceFetcher *fetch;
    Config *config;
    Imported *imported;
    DraftNode *nodes;
    const Line *line; /* the one being read */
    size_t bytes, effort;
    bool has_guessed_cores;
} Draft;

/* The readers. A failure is about `draft->line`, unless that is NULL. */
typedef bool Reader(Draft *draft, Lines lines, Error *error);
Reader read_slurm, read_pbs, read_gridengine;
typedef bool Recogniser(const char *line);
Recogniser looks_like_slurm, looks_like_pbs, looks_like_gridengine;

/* Adds those that are not empty. Comments are dropped. */
MUST_CHECK bool draft_add_lines(Draft *draft, Source source, Lines *lines, Error *error);
/* Counts work that a short line can multiply, and fails once there has been too much. */
MUST_CHECK bool draft_spend(Draft *draft, size_t effort, Error *error);

PRINTF_LIKE(2) void draft_omit(Draft *draft, const char *pattern, ...);
PRINTF_LIKE(2) void draft_remark(Draft *draft, const char *pattern, ...);
void draft_needless(Draft *draft, const char *name);

/* Whether any of the shell patterns, which blanks keep apart, matches the word in any case. */
bool is_among(const char *patterns, const char *word);
MUST_CHECK bool check_is_name(const char *text, Error *error);
/* Roster knows a machine by its name up to the first dot. */
char *without_domain(Arena *arena, const char *host);

DraftNode *draft_find_node(const Draft *draft, const char *name);
/* These find it, or add it. */
MUST_CHECK DraftNode *draft_node(Draft *draft, const char *name, Error *error);
MUST_CHECK QueueSettings *draft_queue(Draft *draft, const char *name, Error *error);

/* Any of them may be 0 for unknown. */
typedef struct {
    uint32_t cpus, sockets, cores_per_socket, threads;
} Processors;

void draft_set_processors(Draft *draft, NodeSettings *node, Processors processors);
/* A name that Roster does not take is left out, and listed. */
void draft_add_names(Draft *draft, const char *what, Strings names, char ***list, size_t *count);
ItemSettings *draft_add_gpus(Draft *draft, NodeSettings *node, uint32_t first, uint32_t count);
/* Things that are only counted. */
void draft_add_count(Draft *draft, NodeSettings *node, const char *name, uint32_t count);
/* With no nodes the queue is closed, since an empty list would stand for them all. */
MUST_CHECK bool draft_set_queue_nodes(Draft *draft, QueueSettings *queue, Strings nodes, Error *error);

/* Nodes that are alike share a section. */
void draft_write_nodes(Draft *draft);
