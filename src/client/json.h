/* Output as JSON. */
#pragma once

#include <jansson.h>

#include "base/text.h"

/* JSON has no way to say bytes that are not UTF-8, so in such a text all but ASCII becomes "?". */
json_t *json_text(const char *text);
json_t *json_texts(Strings texts);

static inline json_t *json_count(uint64_t number)
{
    return json_integer((json_int_t)number);
}

/* These two give null for "" and 0. */
json_t *json_text_or_null(const char *text);
json_t *json_count_or_null(uint64_t number);

typedef struct {
    const char *key;
    json_t *value;
} Member;

/* It takes the values over. */
json_t *json_from(const Member *members, size_t count);

#define JSON_OBJECT_OF(...) json_from((Member[]){__VA_ARGS__}, LENGTH(((Member[]){__VA_ARGS__})))

/* These take `value` over. A failure to write shows when the command flushes its output. */
void json_add(json_t *array, json_t *value);
void json_print(json_t *value, size_t flags);
