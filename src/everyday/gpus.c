/* roster gpus */
#include <stdio.h>
#include <unistd.h>

#include "base/hostlist.h"
#include "cli/commands.h"
#include "everyday/card_row.h"
#include "everyday/json_list.h"

typedef struct {
    Common common;
    Strings users;
    bool only_free, as_json;
} Settings;

static const Option options[] = {
    {"free", 'f', NULL, "only those that are free, in whole or in part", set_flag,
     offsetof(Settings, only_free), NULL},
    {"user", 'u', "USERS", "only those that these users hold", set_list, offsetof(Settings, users), NULL},
    {"json", 0, NULL, "print it as JSON", set_flag, offsetof(Settings, as_json), NULL},
    HELP_OPTION,
};

static bool is_wanted(const Settings *settings, const Card *card)
{
    bool is_theirs = !settings->users.count;
    for (size_t i = 0; i < card->holder_count; i++)
        is_theirs |= strings_contain(settings->users, card->holders[i].job->user);
    return is_theirs && (!settings->only_free || card->state == CARD_FREE || card->state == CARD_SHARED);
}

static bool check_nodes(Arena *arena, const Overview *overview, Strings named, Error *error)
{
    Strings known = {0};
    for (size_t i = 0; i < overview->node_count; i++)
        strings_add(arena, &known, overview->nodes[i].view->name);
    for (size_t i = 0; i < named.count; i++)
        if (!hostlist_has(known, named.items[i]))
            return fail(error, "there is no node %s; choose among %.500s", named.items[i],
                        hostlist_format(arena, known));
    return true;
}

static bool list_gpus(Arena *arena, const Settings *settings, Strings operands, Error *error)
{
    Strings named;
    if (!hostlist_set(arena, strings_join(arena, operands, ","), &named, error))
        return false;
    const Overview *overview = overview_fetch(arena, route_to(arena, NULL), CARDS_ONLY, error);
    if (!overview || !check_nodes(arena, overview, named, error))
        return false;
    Table table = card_table_new(arena);
    JsonList list = {0};
    for (const NodeRow *node = overview->nodes; node < overview->nodes + overview->node_count; node++) {
        for (const Card *card = node->cards; card < node->cards + node->card_count; card++) {
            if (!is_wanted(settings, card) || (named.count && !hostlist_has(named, node->view->name)))
                continue;
            if (!settings->as_json) {
                card_table_add(&table, node, card);
                continue;
            }
            json_t *object = JSON_OBJECT_OF({"node", json_text(node->view->name)});
            insist(json_object_update_new(object, card_json(card)) == 0);
            json_list_add(&list, object);
        }
    }
    if (settings->as_json) {
        json_list_end(&list);
        return true;
    }
    table_print(&table);
    if (!overview->card_count)
        say("the cluster has no GPUs; `roster doctor` says what was found on this machine");
    else if (isatty(STDOUT_FILENO))
        printf("\n%s\n", cards_summary(arena, overview));
    return true;
}

int gpus_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] =
        "roster gpus [OPTION]... [NODES]...\nLists each GPU with its model, holder, use, "
        "memory and health.";
    Settings settings = {0};
    Strings nodes;
    int status;
    if (!read_command_line(arena, (Syntax){usage, OPTION_TABLE(options)}, words, &settings.common, &nodes,
                           &status, error))
        return status;
    return !list_gpus(arena, &settings, nodes, error);
}
