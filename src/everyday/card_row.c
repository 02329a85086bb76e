#include "everyday/card_row.h"

#include "base/bounds.h"
#include "base/maps.h"

/* Below this, a card that is held is being wasted. */
#define IDLE_PER_CENT 5

char *rough_size(Arena *arena, uint64_t mib)
{
    double gib = (double)mib / 1024;
    return format(arena, "%.*fG", mib % 1024 && gib < 100 ? 1 : 0, gib);
}

Table card_table_new(Arena *arena)
{
    return table_new(arena, "~NODE,GPU,?~MODEL,~HOLDER,>USE,>MEMORY,~HEALTH");
}

static void add_holders(Table *table, const Card *card)
{
    SCRATCH(scratch);
    Text text = text_new(&scratch);
    for (const Holder *holder = card->holders; holder < card->holders + card->holder_count; holder++) {
        text_separate(&text, ", ");
        text_format(&text, "%s %s", holder->job->user, holder->job->id);
        if (holder->thousandths < WHOLE)
            text_format(&text, " (%s)", format_thousandths(&scratch, holder->thousandths));
        else
            text_format(&text, " %s", holder->job->name);
    }
    table_add(table, "%s",
              or_else(text.data, card->held_thousandths     ? "(changing hands)"
                                 : card->state == CARD_FREE ? "free"
                                                            : "-"));
    table_tint(table, text.length ? PLAIN : card->state == CARD_FREE ? GOOD : FAINT);
}

void card_table_add(Table *table, const NodeRow *node, const Card *card)
{
    SCRATCH(scratch);
    const CardUse *use = card->use;
    table_add(table, "%s", node->view->name);
    table_add(table, "%s", item_name(card->item));
    table_add(table, "%s", or_else(card_model(card), "-"));
    add_holders(table, card);
    bool is_known = use && use->tells_use;
    table_add(table, "%s", is_known ? format(&scratch, "%u%%", use->busy_per_cent) : "-");
    table_tint(table,
               is_known && card->held_thousandths && use->busy_per_cent < IDLE_PER_CENT ? WARY : PLAIN);
    table_add(table, "%s%s", use ? rough_size(&scratch, use->memory_mib) : "-",
              card->item->memory_mib ? format(&scratch, "/%s", rough_size(&scratch, card->item->memory_mib))
                                     : "");
    table_add(table, "%s", or_else(card->trouble, "ok"));
    table_tint(table, card->state == CARD_FAULTY ? BAD : *card->trouble ? WARY : FAINT);
}

json_t *card_json(const Card *card)
{
    const CardUse *use = card->use;
    json_t *holders = json_array();
    for (const Holder *holder = card->holders; holder < card->holders + card->holder_count; holder++)
        json_add(holders,
                 JSON_OBJECT_OF({"job", json_text(holder->job->id)}, {"user", json_text(holder->job->user)},
                                {"part", json_thousandths(holder->thousandths)}));
    return JSON_OBJECT_OF(
        {"id", json_text(item_name(card->item))}, {"uuid", json_text_or_null(card->item->uuid)},
        {"model", json_text_or_null(card_model(card))}, {"state", json_text(card_state_names[card->state])},
        {"trouble", json_text_or_null(card->trouble)}, {"held", json_thousandths(card->held_thousandths)},
        {"holders", holders},
        {"busy_percent", use && use->tells_use ? json_count(use->busy_per_cent) : json_null()},
        {"used_memory_mib", use ? json_count(use->memory_mib) : json_null()},
        {"memory_mib", json_count_or_null(card->item->memory_mib)},
        {"power_w", use && use->power_mw ? json_thousandths(use->power_mw) : json_null()});
}

char *cards_summary(Arena *arena, const Overview *overview)
{
    Text text = text_new(arena);
    text_format(&text, "%s of %" PRIu64 " GPU%s held, %" PRIu64 " free",
                format_thousandths(arena, overview->held_thousandths), overview->card_count,
                plural(overview->card_count), overview->cards[CARD_FREE]);
    for (CardState state = CARD_FAULTY; state < CARD_STATES; state++)
        if (overview->cards[state])
            text_format(&text, ", %" PRIu64 " %s", overview->cards[state], card_state_names[state]);
    return text.data;
}
