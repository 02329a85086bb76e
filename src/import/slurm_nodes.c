/* The NodeName lines of slurm.conf. */
#include "base/hostlist.h"
#include "base/units.h"
#include "import/slurm_syntax.h"

typedef struct {
    Processors processors;
    uint32_t boards, sockets_per_board;
    uint64_t memory_mib, kept_memory_mib;
    const char *features, *gres, *host_names;
} NodeLine;

#define AT(field) offsetof(NodeLine, field)

static const SlurmKey node_keys[] = {
    {"CPUs Procs", take_count, AT(processors.cpus)},
    {"Sockets", take_count, AT(processors.sockets)},
    {"Boards", take_count, AT(boards)},
    {"SocketsPerBoard", take_count, AT(sockets_per_board)},
    {"CoresPerSocket", take_count, AT(processors.cores_per_socket)},
    {"ThreadsPerCore", take_count, AT(processors.threads)},
    {"RealMemory", take_mib, AT(memory_mib)},
    {"MemSpecLimit", take_mib, AT(kept_memory_mib)},
    {"Feature Features", take_text, AT(features)},
    {"Gres", take_text, AT(gres)},
    {"NodeHostname", take_text, AT(host_names)},
    {"NodeAddr BcastAddr Port", take_needless},
    {"State", NULL, 0, "UNKNOWN IDLE", "a node takes jobs once it joins; scontrol drains it"},
    {"Weight", NULL, 0, "1", "Roster prefers the node that a job fills best"},
    {"*", NULL, 0, "0"},
};

static bool add_nodes(Draft *draft, const char *list, NodeLine line, Error *error)
{
    SCRATCH(scratch);
    Strings names, features = {0};
    if (!hostlist_expand(&scratch, list, &names, error))
        return false;
    if (line.sockets_per_board)
        line.processors.sockets =
            MIN(line.sockets_per_board, UINT16_MAX) * MIN(MAX(line.boards, 1), UINT16_MAX);
    if (*line.host_names && !equal(line.host_names, list))
        draft_remark(draft, "%s has other host names; join each with `roster up --name NODE`", list);
    draft_add_names(draft, "Features", split(draft->arena, line.features, ","), &features.items,
                    &features.count);
    if (!draft_spend(draft, names.count * (1 + features.count / 4), error))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        if (draft_find_node(draft, names.items[i]))
            return fail(error, "there are two nodes called %s", names.items[i]);
        DraftNode *node = draft_node(draft, names.items[i], error);
        if (!node)
            return false;
        node->extra = arena_copy(draft->arena, &(SlurmNode){draft->line, line.gres}, sizeof(SlurmNode));
        node->settings->memory_mib = minus_or_zero(line.memory_mib, line.kept_memory_mib);
        SET_STRINGS_OF(node->settings, features, features);
        draft_set_processors(draft, node->settings, line.processors);
    }
    return names.count || fail(error, "NodeName is empty");
}

bool read_slurm_nodes(Draft *draft, Statements statements, Error *error)
{
    NodeLine usual = {.features = "", .gres = "", .host_names = ""};
    for (size_t i = 0; i < statements.count; i++) {
        const Statement *statement = &statements.items[i];
        if (!is_among("NodeName", statement->pairs[0].key) || statement_is_for_gres(statement))
            continue;
        NodeLine own = usual;
        if (statement_value(statement, "Sockets"))
            own.sockets_per_board = 0;
        if (!statement_apply(draft, statement, 1, node_keys, &own, error))
            return false;
        if (is_among("DEFAULT", statement->pairs[0].value))
            usual = own;
        else if (!add_nodes(draft, statement->pairs[0].value, own, error))
            return false;
    }
    draft->line = NULL;
    return draft->nodes || fail(error, "there is no NodeName line of a slurm.conf; name that file too");
}
