#include "top/panes.h"

#include "base/maps.h"
#include "client/nodes.h"
#include "everyday/card_row.h"

static void add_row(Pane *pane, PaneRow row)
{
    APPEND(pane->table.arena, pane->rows, pane->row_count, row);
}

static void add_node(Pane *pane, const NodeRow *node)
{
    static const char *const marks[] = {[CARD_FREE] = "\u00B7",
                                        [CARD_SHARED] = "\u2584",
                                        [CARD_HELD] = "\u2588",
                                        [CARD_FAULTY] = "!",
                                        [CARD_UNAVAILABLE] = "x"};
    static const Tint tints[] = {
        [NODE_UP] = GOOD, [NODE_RESERVED] = WARY, [NODE_DRAINED] = WARY, [NODE_DOWN] = BAD};
    Table *table = &pane->table;
    Arena *arena = table->arena;
    const NodeView *view = node->view;
    Text strip = text_new(arena);
    Strings users = {0};
    uint64_t held = 0;
    for (const Card *card = node->cards; card < node->cards + node->card_count; card++) {
        text_add(&strip, marks[card->state]);
        held += card->held_thousandths;
        for (size_t i = 0; i < card->holder_count; i++)
            if (!strings_contain(users, card->holders[i].job->user))
                strings_add(arena, &users, card->holders[i].job->user);
    }
    table_add(table, "%s", view->name);
    table_add(table, "%s", node_state_names[node->state]);
    table_tint(table, tints[node->state]);
    table_add(table, "%s", strip.data);
    table_add(table, "%s/%zu", format_thousandths(arena, held), node->card_count);
    table_add(table, "%u/%u", view->used_cpus, node_cpus(view));
    table_add(table, "%s/%s", rough_size(arena, view->used_memory_mib),
              rough_size(arena, view->machine->inventory->memory_mib));
    table_add(table, "%s", or_else(view->reason, strings_join(arena, users, ", ")));
    table_tint(table, *view->reason ? WARY : PLAIN);
    add_row(pane, (PaneRow){view->name, NULL,
                            format(arena, "Node %s is %s%s%s.", view->name, node_state_names[node->state],
                                   *view->reason ? ": " : "", view->reason)});
}

static void add_card(Pane *pane, const NodeRow *node, const Card *card)
{
    Arena *arena = pane->table.arena;
    const char *name = format(arena, "GPU %s of %s", item_name(card->item), node->view->name);
    card_table_add(&pane->table, node, card);
    add_row(pane, (PaneRow){format(arena, "%s %u", name, card->item->copy),
                            card->holder_count && card->state != CARD_FAULTY ? card->holders->job->id : NULL,
                            format(arena, "%s is %s%s%s.", name, card_state_names[card->state],
                                   *card->trouble ? ": " : "", card->trouble)});
}

static void add_jobs(Pane *pane, const JobRows *jobs, Millis now)
{
    for (size_t i = 0; i < jobs->count; i++) {
        const char *id = jobs->items[i]->id;
        job_table_add(&pane->table, jobs->items[i], now);
        add_row(pane, (PaneRow){copy_bytes(pane->table.arena, id, strcspn(id, "[")), id});
    }
}

static void keep_place(Pane *pane, const Pane *before)
{
    pane->cursor = before->cursor;
    pane->first_shown = before->first_shown;
    for (size_t i = 0; before->row_count && i < pane->row_count; i++)
        if (equal(pane->rows[i].key, before->rows[before->cursor].key))
            pane->cursor = i;
    pane_move(pane, 0);
}

void panes_fill(Arena *arena, Pane panes[PANES], const Overview *overview)
{
    Pane fresh[PANES] = {
        [NODE_PANE] = {table_new(arena, "~NODE,STATE,~GPUS,>HELD,>CPUS,?>MEMORY,~USERS OR TROUBLE")},
        [CARD_PANE] = {card_table_new(arena)},
        [JOB_PANE] = {job_table_new(arena)},
    };
    for (const NodeRow *node = overview->nodes; node < overview->nodes + overview->node_count; node++) {
        add_node(&fresh[NODE_PANE], node);
        for (size_t i = 0; i < node->card_count; i++)
            add_card(&fresh[CARD_PANE], node, &node->cards[i]);
    }
    add_jobs(&fresh[JOB_PANE], &overview->waiting, overview->time);
    add_jobs(&fresh[JOB_PANE], &overview->running, overview->time);
    for (size_t i = 0; i < PANES; i++) {
        keep_place(&fresh[i], &panes[i]);
        panes[i] = fresh[i];
    }
}

void panes_arrange(Pane panes[PANES], size_t lines)
{
    for (size_t i = 0; i < PANES; i++)
        panes[i].height = 0;
    for (size_t turn = 0, refusals = 0; lines && refusals < PANES; turn++) {
        Pane *pane = &panes[PANES - 1 - turn % PANES];
        bool wants_more = pane->height <= pane->row_count;
        pane->height += wants_more;
        lines -= wants_more;
        refusals = wants_more ? 0 : refusals + 1;
    }
}

void pane_move(Pane *pane, long rows)
{
    pane->cursor = (size_t)MAX(MIN((long)pane->cursor + rows, (long)pane->row_count - 1), 0);
}

void pane_reveal(Pane *pane)
{
    size_t shown = MAX(pane->height, 2) - 1;
    pane->first_shown = MIN(MIN(pane->first_shown, pane->cursor), minus_or_zero(pane->row_count, shown));
    pane->first_shown = MAX(pane->first_shown, minus_or_zero(pane->cursor + 1, shown));
}
