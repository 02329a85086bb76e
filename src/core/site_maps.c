#include "core/site_maps.h"

#include "base/bitset.h"
#include "base/maps.h"
#include "base/message.h"
#include "base/request.h"

typedef struct {
    Item **items;
    size_t count;
} Cards;

static MapIds ids_of(Arena *arena, const MapSettings *map)
{
    MapIds ids;
    Error checked_earlier;
    return map_expand(arena, STRINGS_OF(map, entries), &ids, &checked_earlier) ? ids : (MapIds){0};
}

static Cards cards_for(Arena *arena, const Inventory *inventory, const MapSettings *map)
{
    Cards cards = {0};
    for (size_t i = 0; i < inventory->n_items; i++)
        if (equal(inventory->items[i]->map, map->name) && !inventory->items[i]->off)
            APPEND(arena, cards.items, cards.count, inventory->items[i]);
    return cards;
}

static Item *find_card(Cards cards, const char *name)
{
    for (size_t i = 0; i < cards.count; i++)
        if (equal(item_name(cards.items[i]), name))
            return cards.items[i];
    return NULL;
}

/* Unless every id is a card's own, they are new names for the first cards. */
static void label_cards(Cards cards, MapIds ids)
{
    bool are_numbers = true;
    for (size_t i = 0; i < ids.count; i++)
        are_numbers &= find_card(cards, ids.items[i].id) != NULL;
    size_t next = 0;
    for (size_t i = 0; !are_numbers && i < ids.count && next < cards.count; i++)
        if (!ids.items[i].copy)
            cards.items[next++]->label = (char *)ids.items[i].id;
}

void inventory_apply_map(Arena *arena, Inventory *inventory, const MapSettings *map)
{
    MapIds ids = ids_of(arena, map);
    Cards cards = cards_for(arena, inventory, map), made = {0};
    label_cards(cards, ids);
    Item **before = inventory->items;
    size_t count = inventory->n_items;
    inventory->items = NULL;
    inventory->n_items = 0;
    for (size_t i = 0; i < cards.count; i++)
        cards.items[i]->off = true;
    for (size_t i = 0; i < ids.count; i++) {
        const MapId *id = &ids.items[i];
        Item *card = find_card(cards.count ? cards : made, id->id);
        if (!card && cards.count)
            continue;
        if (!card) {
            card = NEW(arena, item);
            card->map = map->name;
            card->id = (char *)id->id;
            card->label = card->id;
            card->number = (uint32_t)made.count;
            APPEND(arena, made.items, made.count, card);
        }
        Item *item = id->copy ? arena_copy(arena, card, sizeof *card) : card;
        item->off = false;
        item->copy = id->copy;
        item->masked |= *id->cores != '\0';
        item->near_cores = (char *)or_else(id->cores, item->near_cores);
        ADD(arena, inventory, items, item);
    }
    for (size_t i = 0; i < count && inventory->n_items < BITSET_SIZE; i++)
        if (before[i]->off || !equal(before[i]->map, map->name))
            ADD(arena, inventory, items, before[i]);
}

bool inventory_check_map(const Inventory *inventory, bool cores_known, const MapSettings *map, Error *error)
{
    SCRATCH(scratch);
    MapIds ids = ids_of(&scratch, map);
    Bitset all = bitset_below(inventory->n_cores);
    size_t distinct = 0, cards = cards_for(&scratch, inventory, map).count;
    for (size_t i = 0; i < ids.count; i++) {
        Bitset cores = bitset_of(ids.items[i].cores);
        distinct += !ids.items[i].copy;
        if (cores_known && !bitset_within(&cores, &all))
            return fail(error, "%s has cores %s, but the node has %s", ids.items[i].id, ids.items[i].cores,
                        bitset_format(&scratch, &all));
    }
    return !cards || distinct <= cards ||
           fail(error, "the map names %zu GPUs, but the node has %zu; repeat an id to share a card", distinct,
                cards);
}
