/* sinfo: lists queues and their nodes. */
#include <stdio.h>
#include <strings.h>
#include <uthash.h>

#include "base/hostlist.h"
#include "client/client.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/documents.h"
#include "dialects/slurm/listings.h"
#include "dialects/slurm/node_columns.h"
#include "dialects/slurm/node_terms.h"
#include "dialects/slurm/reservations.h"

typedef struct {
    Strings queues, states, nodes;
    bool each_node, summary, reasons, only_down, only_up, reservations;
    Appearance look;
    About about;
} Settings;

#define AT(field) offsetof(Settings, field)

static bool set_nodes(Arena *arena, void *field, const char *value, Error *error)
{
    return hostlist_set(arena, value, field, error);
}

static bool set_states(Arena *arena, void *field, const char *value, Error *error)
{
    Strings known =
        split(arena,
              "idle mix mixed alloc allocated comp completing down no_respond drain drained drng draining "
              "fail future maint reserved resv unknown unk planned",
              " ");
    Strings states = split(arena, value, ",");
    for (size_t i = 0; i < states.count; i++) {
        size_t k = 0;
        while (k < known.count && strcasecmp(known.items[k], states.items[i]) != 0)
            k++;
        if (k < known.count)
            strings_add(arena, field, equal(known.items[k], "no_respond") ? "down" : known.items[k]);
        else if (strcasecmp(states.items[i], "all") != 0)
            return fail(error, "\"%s\" is not a node state such as idle, mixed, allocated or down",
                        states.items[i]);
    }
    return true;
}

static const Option options[] = {
    {"partition", 'p', "QUEUES", "only these queues", set_list, AT(queues), "SINFO_PARTITION"},
    {"nodes", 'n', "NODES", "only these nodes", set_nodes, AT(nodes), NULL},
    {"states", 't', "STATES", "only nodes in these states", set_states, AT(states), NULL},
    {"dead", 'd', NULL, "only nodes that are down", set_flag, AT(only_down), NULL},
    {"responding", 'r', NULL, "only nodes that are up", set_flag, AT(only_up), NULL},
    {"Node", 'N', NULL, "a line for each node", set_flag, AT(each_node), NULL},
    {"summarize", 's', NULL, "a line for each queue", set_flag, AT(summary), NULL},
    {"list-reasons", 'R', NULL, "why nodes are down", set_flag, AT(reasons), NULL},
    APPEARANCE_OPTIONS(Settings, "SINFO_"),
    ABOUT_OPTIONS(Settings),
    {"reservation", 'T', NULL, "list the reservations instead", set_flag, AT(reservations), NULL},
    IGNORED_OPTION("exact", 'e', NULL),
};

static const char *usual_format(const Settings *settings)
{
    bool is_long = settings->look.is_long;
    if (settings->reasons)
        return "%20E %9u %19H %N";
    if (settings->summary)
        return "%#P %.5a %.10l %.16F %N";
    if (settings->each_node)
        return is_long ? "%#N %.7D %.#P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "%#N %.7D %.#P %6t";
    return is_long ? "%#P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N" : "%#P %.5a %.10l %.6D %.6t %N";
}

static bool is_wanted(const Settings *settings, const NodeView *node)
{
    StateName state = node->up ? node_state_name(node) : (StateName){"down", "down"};
    return (!settings->nodes.count || hostlist_has(settings->nodes, node->name)) &&
           (strings_allow(settings->states, state.name) || strings_contain(settings->states, state.code) ||
            (node->drained && !node->set_down && strings_contain(settings->states, "drain"))) &&
           !(node->up ? settings->only_down || (settings->reasons && !*node->reason) : settings->only_up);
}

typedef struct {
    NodeGroup group;
    UT_hash_handle hh;
} Row;

typedef struct {
    Arena *arena;
    const Settings *settings;
    Layout layout;
    Row *by_looks;
    Listing rows;
} Grouping;

/* With no node, it gives an empty queue its row. */
static void add(Grouping *grouping, const QueueSettings *queue, const NodeView *node)
{
    Arena *arena = grouping->arena;
    NodeGroup alone = {queue, &node, node != NULL};
    Text looks = text_new(arena);
    if (grouping->settings->each_node)
        text_format(&looks, "%zu", grouping->rows.count);
    for (const Cell *cell = grouping->layout.cells; cell < grouping->layout.cells + grouping->layout.count;
         cell++)
        if (cell->column && cell->column->kind != TOTAL)
            text_format(&looks, "\n%s", cell->column->value(arena, &alone));
    Row *row;
    HASH_FIND(hh, grouping->by_looks, looks.data, looks.length, row);
    if (!row) {
        row = arena_allocate(arena, sizeof *row);
        row->group.queue = queue;
        HASH_ADD_KEYPTR(hh, grouping->by_looks, looks.data, looks.length, row);
        APPEND(arena, grouping->rows.items, grouping->rows.count, &row->group);
    }
    /* Nodes come one after another, so one that is in several queues can only repeat the last. */
    if (node && (!row->group.count || row->group.nodes[row->group.count - 1] != node))
        APPEND(arena, row->group.nodes, row->group.count, node);
}

static bool shows_queue(const Settings *settings, const QueueSettings *queue)
{
    return strings_allow(settings->queues, queue->name);
}

static Listing group_nodes(Arena *arena, const Settings *settings, Layout layout, const Reply *reply)
{
    Grouping grouping = {.arena = arena, .settings = settings, .layout = layout};
    bool *has_nodes = arena_allocate(arena, reply->n_queues);
    for (size_t n = 0; n < reply->n_nodes; n++) {
        const NodeView *node = reply->nodes[n];
        for (size_t q = 0; is_wanted(settings, node) && q < reply->n_queues; q++) {
            if (shows_queue(settings, reply->queues[q]) &&
                strings_contain(STRINGS_OF(node, queues), reply->queues[q]->name)) {
                add(&grouping, reply->queues[q], node);
                has_nodes[q] = true;
            }
        }
    }
    bool narrowed = settings->each_node || settings->reasons || settings->nodes.count ||
                    settings->states.count || settings->only_down;
    for (size_t q = 0; !narrowed && q < reply->n_queues; q++)
        if (!has_nodes[q] && shows_queue(settings, reply->queues[q]))
            add(&grouping, reply->queues[q], NULL);
    HASH_CLEAR(hh, grouping.by_looks);
    if (settings->each_node)
        return grouping.rows;

    Listing by_queue = {0};
    for (size_t q = 0; q < reply->n_queues; q++)
        for (size_t i = 0; i < grouping.rows.count; i++)
            if (((NodeGroup *)grouping.rows.items[i])->queue == reply->queues[q])
                APPEND(arena, by_queue.items, by_queue.count, grouping.rows.items[i]);
    return by_queue;
}

static bool list(const Settings *settings, Error *error)
{
    SCRATCH(scratch);
    Layout layout;
    if (!appearance_layout(&scratch, &settings->look, node_columns(), usual_format(settings), &layout, error))
        return false;
    const Reply *reply = call_cluster(&scratch, CALL(LIST_NODES, .list_nodes = NO_DETAILS), error);
    if (!reply)
        return false;
    if (!settings->look.as_json)
        return appearance_print(&settings->look, node_columns(), layout,
                                group_nodes(&scratch, settings, layout, reply), error);
    Listing nodes = {0};
    for (size_t n = 0; n < reply->n_nodes; n++) {
        bool in_queue = !settings->queues.count;
        for (size_t q = 0; q < reply->nodes[n]->n_queues; q++)
            in_queue |= strings_contain(settings->queues, reply->nodes[n]->queues[q]);
        if (in_queue && is_wanted(settings, reply->nodes[n]))
            APPEND(&scratch, nodes.items, nodes.count, reply->nodes[n]);
    }
    print_document("nodes", nodes, node_document);
    return true;
}

int sinfo_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    if (!options_parse(arena, OPTION_TABLE(options), words, &settings, NULL, error))
        return 1;
    if (answer_about(settings.about, "sinfo [OPTION]...", OPTION_TABLE(options))) {
        if (settings.about.help)
            print_columns_help(node_columns());
        return 0;
    }
    if (settings.reservations)
        return !list_reservations(arena, settings.look.no_titles, error);
    while (list(&settings, error))
        if (!appearance_repeats(&settings.look))
            return 0;
    return 1;
}
