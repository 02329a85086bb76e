#include "dialects/gridengine/xml.h"

#include <stdio.h>

#include "base/typed.h"
#include "client/json.h"

/* XML has no way to say bytes that are not UTF-8, so they become "?". */
char *xml_text(Arena *arena, const char *text)
{
    Text escaped = text_new(arena);
    json_t *valid = json_text(printable(arena, text));
    for (const char *at = json_string_value(valid); at && *at; at++) {
        const char *entity = *at == '<'    ? "&lt;"
                             : *at == '>'  ? "&gt;"
                             : *at == '&'  ? "&amp;"
                             : *at == '"'  ? "&quot;"
                             : *at == '\'' ? "&apos;"
                                           : NULL;
        text_add_bytes(&escaped, entity ?: at, entity ? strlen(entity) : 1);
    }
    json_decref(valid);
    return escaped.data;
}

void print_element(int indent, const char *name, const char *text)
{
    SCRATCH(scratch);
    printf("%*s<%s>%s</%s>\n", indent, "", name, xml_text(&scratch, text), name);
}
