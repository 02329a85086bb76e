#include "dialects/pbs/attributes.h"

#include <stdio.h>

#include "base/system.h"
#include "base/typed.h"
#include "dialects/common/terms.h"
#include "dialects/pbs/terms.h"

#define LINE_WIDTH 78
#define TAB_WIDTH 8

void attribute_add(Attributes *attributes, const char *name, const char *value)
{
    if (value && *value)
        APPEND(attributes->arena, attributes->items, attributes->count, (Setting){name, value});
}

void attribute_add_count(Attributes *attributes, const char *name, uint64_t count)
{
    attribute_add(attributes, name, count ? format(attributes->arena, "%" PRIu64, count) : NULL);
}

/* A piece up to a comma starts a new line if it would not fit, and is broken only if it fills one. */
static void print_wrapped(const char *value, size_t column)
{
    for (const char *piece = value; *piece;) {
        size_t length = strcspn(piece, ",");
        length += piece[length] == ',';
        bool must_break = piece != value && column + length >= LINE_WIDTH;
        for (; length; length--, column++, piece++) {
            if (must_break || (column > LINE_WIDTH && (*piece & 0xC0) != 0x80)) {
                fputs("\n\t", stdout);
                column = TAB_WIDTH;
            }
            must_break = false;
            putchar(*piece);
        }
    }
}

static json_t *json_value(const char *name, const char *value)
{
    const char *digits = value + (*value == '-');
    bool is_number = *digits && strlen(digits) < 16 && !digits[strspn(digits, "0123456789")] &&
                     (*digits != '0' || !digits[1]) && !strstr(name, "_Name");
    return is_number ? json_integer(strtoll(value, NULL, 10)) : json_text(value);
}

static json_t *member_object(json_t *parent, const char *key)
{
    if (!json_object_get(parent, key))
        insist(json_object_set_new(parent, key, json_object()) == 0);
    return json_object_get(parent, key);
}

/* A key that is not UTF-8 is left out. */
static void put_member(json_t *object, const char *key, json_t *value)
{
    (void)json_object_set_new(object, key, value);
}

static void gather(json_t *object, Arena *arena, Setting attribute)
{
    char *inner = copy_text(arena, attribute.name), *outer = strsep(&inner, ".");
    bool is_list = equal(outer, "Variable_List");
    Strings variables = is_list ? split_list(arena, attribute.value) : (Strings){0};
    for (size_t i = 0; i < variables.count; i++) {
        char *value = variables.items[i], *name = strsep(&value, "=");
        put_member(member_object(object, outer), name, json_text(value ?: ""));
    }
    if (!is_list)
        put_member(inner ? member_object(object, outer) : object, inner ?: outer,
                   json_value(attribute.name, attribute.value));
}

void attributes_print(AttributePrinter *printer, const char *name, Attributes attributes)
{
    if (printer->form == AS_JSON) {
        printer->gathered = printer->gathered ?: json_object();
        for (size_t i = 0; i < attributes.count; i++)
            gather(member_object(printer->gathered, name), attributes.arena, attributes.items[i]);
        return;
    }
    printf("%s%s", printer->heading, name);
    for (const Setting *attribute = attributes.items; attribute < attributes.items + attributes.count;
         attribute++) {
        const char *value = printable(attributes.arena, attribute->value);
        int column = printer->form == AS_DSV ? printf("|%s=", attribute->name)
                                             : printf("\n%*s%s = ", printer->indent, "", attribute->name) - 1;
        if (printer->form == WRAPPED)
            print_wrapped(value, (size_t)MAX(column, 0));
        for (; printer->form != WRAPPED && *value; value++)
            printf("%s%c", printer->form == AS_DSV && *value == '|' ? "\\" : "", *value);
    }
    puts(printer->form == AS_DSV ? "" : "\n");
}

void attributes_finish(AttributePrinter *printer, const char *server)
{
    if (printer->form != AS_JSON)
        return;
    json_t *whole =
        JSON_OBJECT_OF({"timestamp", json_count((uint64_t)wall_clock() / 1000)},
                       {"pbs_version", json_text(PBS_RELEASE)}, {"pbs_server", json_text(server)});
    if (printer->gathered)
        put_member(whole, printer->key, printer->gathered);
    json_print(whole, JSON_INDENT(4) | JSON_COMPACT);
    putchar('\n');
}
