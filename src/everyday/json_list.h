/* A JSON array that is printed as it grows, with a line for each member. */
#pragma once

#include "client/json.h"

#define JSON_FIGURES JSON_REAL_PRECISION(10)

typedef struct {
    size_t count;
} JsonList;

/* It takes `member` over. */
void json_list_add(JsonList *list, json_t *member);
void json_list_end(const JsonList *list);
