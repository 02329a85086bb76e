/* Reservations, as scontrol and sinfo show and change them. The changes take KEY=VALUE words. */
#pragma once

#include "base/error.h"
#include "base/text.h"

MUST_CHECK bool create_reservation(Arena *arena, Strings words, Error *error);
MUST_CHECK bool update_reservation(Arena *arena, Strings words, Error *error);
MUST_CHECK bool delete_reservation(Arena *arena, Strings words, Error *error);

typedef struct {
    Strings *items;
    size_t count;
} Records;

/* Of those that have not ended; with a `name`, only that one. */
MUST_CHECK bool reservation_records(Arena *arena, const char *name, Records *records, Error *error);
MUST_CHECK bool list_reservations(Arena *arena, bool no_titles, Error *error);
