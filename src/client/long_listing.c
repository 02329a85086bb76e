#include "client/long_listing.h"

#include "base/typed.h"
#include "base/units.h"

/* A record is the place's numbers, and then texts that each end in a NUL: the keys, the place's, and the
 * cells. */
#define NUMBERS_SIZE sizeof((Place){0}.numbers)

static const char *next_text(const char **at)
{
    const char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

static int compare(Bytes first, Bytes second, const void *context)
{
    const SortKeys *keys = context;
    const char *ours = (char *)first.data + NUMBERS_SIZE, *theirs = (char *)second.data + NUMBERS_SIZE;
    int order = 0;
    for (size_t i = 0; !order && i < keys->count; i++)
        order = strverscmp(next_text(&ours), next_text(&theirs)) * keys->items[i].direction;
    order = order ?: strcmp(ours, theirs);
    for (size_t at = 0; !order && at < NUMBERS_SIZE; at += sizeof(int64_t)) {
        int64_t a, b;
        memcpy(&a, first.data + at, sizeof a);
        memcpy(&b, second.data + at, sizeof b);
        order = COMPARE(a, b);
    }
    return order;
}

static void add_text(Text *record, const char *text)
{
    text_add_bytes(record, text, strlen(text) + 1);
}

bool long_listing_add(LongListing *listing, const void *row, Place place, Error *error)
{
    SCRATCH(scratch);
    listing->sorter.compare = compare;
    listing->sorter.context = &listing->keys;
    Text *record = &listing->record;
    *record = (Text){&listing->arena, record->data, 0};
    text_add_bytes(record, (const char *)place.numbers, NUMBERS_SIZE);
    for (size_t i = 0; i < listing->keys.count; i++)
        add_text(record, listing->keys.items[i].column->value(&scratch, row));
    add_text(record, place.text ?: "");
    for (Cell *cell = listing->layout.cells; cell < listing->layout.cells + listing->layout.count; cell++) {
        const char *value = cell->column ? cell->column->value(&scratch, row) : NULL;
        if (value)
            add_text(record, value);
        if (value && cell->as_widest)
            cell_widen(cell, value);
    }
    return sorter_add(&listing->sorter, (Bytes){record->length, (uint8_t *)record->data}, error);
}

static void print_record(Bytes record, void *context)
{
    SCRATCH(scratch);
    LongListing *listing = context;
    const char *at = (char *)record.data + NUMBERS_SIZE,
               **values = arena_allocate(&scratch, listing->layout.count * sizeof *values);
    for (size_t i = 0; i <= listing->keys.count; i++)
        next_text(&at);
    for (size_t i = 0; i < listing->layout.count; i++)
        values[i] = listing->layout.cells[i].column ? next_text(&at) : NULL;

    layout_print(listing->layout, values, listing->style);
}

bool long_listing_flush(LongListing *listing, Error *error)
{
    layout_start(listing->layout, listing->with_titles, listing->style);
    listing->with_titles = false;
    return sorter_drain(&listing->sorter, print_record, listing, error);
}

void long_listing_clear(LongListing *listing)
{
    sorter_clear(&listing->sorter);
    arena_clear(&listing->arena);
}
