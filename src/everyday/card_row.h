/* A GPU as `roster gpus`, `roster top` and the page show it. */
#pragma once

#include "everyday/overview.h"

Table card_table_new(Arena *arena);
void card_table_add(Table *table, const NodeRow *node, const Card *card);
json_t *card_json(const Card *card);
/* "7.5 of 12 GPUs held, 3 free, 1 faulty" */
char *cards_summary(Arena *arena, const Overview *overview);
/* "12.5G", "40G" */
char *rough_size(Arena *arena, uint64_t mib);

static inline const char *card_model(const Card *card)
{
    return or_else(card->item->model, card->item->type);
}
