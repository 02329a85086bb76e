#include "client/json.h"

#include <stdio.h>

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    SCRATCH(scratch);
    char *ascii = copy_text(&scratch, text);
    for (char *at = ascii; *at; at++)
        *at = (char)(*at & 0x80 ? '?' : *at);
    return json_string(ascii);
}

json_t *json_texts(Strings texts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < texts.count; i++)
        json_add(array, json_text(texts.items[i]));
    return array;
}

json_t *json_text_or_null(const char *text)
{
    return *text ? json_text(text) : json_null();
}

json_t *json_count_or_null(uint64_t number)
{
    return number ? json_count(number) : json_null();
}

json_t *json_from(const Member *members, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        insist(json_object_set_new(object, members[i].key, members[i].value) == 0);
    return object;
}

void json_add(json_t *array, json_t *value)
{
    insist(json_array_append_new(array, value) == 0);
}

void json_print(json_t *value, size_t flags)
{
    insist(json_dumpf(value, stdout, flags) == 0 || ferror(stdout));
    json_decref(value);
}
