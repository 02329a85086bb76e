/* scontrol update, create and delete. Each takes KEY=VALUE words. */
#pragma once

#include "base/error.h"
#include "base/text.h"

MUST_CHECK bool update_jobs(Arena *arena, Strings words, Error *error);
MUST_CHECK bool update_nodes(Arena *arena, Strings words, Error *error);
MUST_CHECK bool update_queue(Arena *arena, Strings words, Error *error);
MUST_CHECK bool create_queue(Arena *arena, Strings words, Error *error);
MUST_CHECK bool delete_queue(Arena *arena, Strings words, Error *error);
