#include "everyday/json_list.h"

#include <stdio.h>

void json_list_add(JsonList *list, json_t *member)
{
    fputs(list->count++ ? ",\n  " : "[\n  ", stdout);
    json_print(member, JSON_FIGURES);
}

void json_list_end(const JsonList *list)
{
    puts(list->count ? "\n]" : "[]");
}
