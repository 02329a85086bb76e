/* One part of a request, checked and put in the form that placement works with. */
#pragma once

#include "base/constraint.h"

typedef struct {
    const char *map;
    const char *type;
    Scope scope; /* per node, task or job, or on the first node */
    uint32_t count;
    bool is_gpu;
    uint32_t thousandths; /* of each item; below a whole, the next two may make it more */
    uint32_t shards;
    uint64_t item_memory_mib;
} ItemNeed;

typedef struct Demand {
    const struct Demand *next; /* the request's next part */
    uint32_t part;             /* which this is */
    uint32_t uid;
    uint32_t min_nodes, max_nodes;
    enum {
        FEWEST_NODES,
        MOST_NODES
    } node_choice;
    bool fill_in_order; /* rather than spreading the tasks evenly */
    bool whole_nodes;
    bool shares_whole_nodes; /* with the other parts: they must be idle, and the job gets all of them */
    bool apart;

    uint32_t tasks;                   /* 0 for `least_tasks` on every node */
    uint32_t least_tasks, most_tasks; /* on one node */
    uint32_t cpus_per_task;
    uint32_t cpus_per_gpu, cpus_per_node;
    uint32_t core_thousandths; /* of one more core on each node */
    uint32_t min_sockets, min_cores_per_socket, min_threads_per_core;
    bool one_thread_per_core, overcommit;
    Nearness nearness;

    uint64_t memory_mib;
    Scope memory_scope;
    bool all_memory;

    ItemNeed *needs; /* those that name a type come first, so that the others cannot use up their items */
    size_t need_count;
    const ItemNeed *job_need; /* the one that is counted over the whole job, if any */

    bool has_first_node_needs;
    Constraint constraint;
    Constraint preference;
    Strings required_nodes, excluded_nodes, among_nodes; /* sorted */
} Demand;

MUST_CHECK bool demand_from_part(Arena *arena, const Part *part, uint32_t uid, Demand *demand, Error *error);
/* The first of a chain. */
MUST_CHECK bool demand_from_parts(Arena *arena, Part *const *parts, size_t count, uint32_t uid,
                                  Demand *demand, Error *error);
/* For a step, which sees the whole of what its job has a part of. */
void demand_round_up(Demand *demand);
/* The need for a part of a GPU, or NULL. */
const ItemNeed *demand_split_need(const Demand *demand);
