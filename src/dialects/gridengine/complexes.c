#include "dialects/gridengine/complexes.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/config.h"
#include "client/command.h"
#include "dialects/common/batch.h"
#include "dialects/common/terms.h"
#include "dialects/gridengine/shape.h"

enum {
    NAME,
    SHORTCUT,
    TYPE,
    RELOP,
    REQUESTABLE,
    CONSUMABLE,
    DEFAULT,
    URGENCY,
    COLUMNS
};

/* A ninth column says what a complex stands for, where the others do not. */
#define ALIAS "alias="

static const char *const consumables[] = {
    [PER__PER_USUAL] = "NO", [PER__PER_SLOT] = "YES", [PER__PER_HOST] = "HOST", [PER__PER_WHOLE_JOB] = "JOB"};

static const char *type_of(const ResourceSettings *resource)
{
    static const char *const types[] = {
        [MEANING__MEANS_LABEL] = "RESTRING",    [MEANING__MEANS_GPU] = "RSMAP",
        [MEANING__MEANS_GPU_TYPE] = "RESTRING", [MEANING__MEANS_CPU] = "INT",
        [MEANING__MEANS_MEMORY] = "MEMORY",     [MEANING__MEANS_TIME] = "TIME",
        [MEANING__MEANS_FEATURE] = "BOOL",      [MEANING__MEANS_WHOLE_NODES] = "BOOL",
        [MEANING__MEANS_MAP] = "RSMAP",         [MEANING__MEANS_COUNT] = "INT",
    };
    return or_else(resource->value_type, types[resource->meaning < LENGTH(types) ? resource->meaning : 0]);
}

static const Builtin *builtin_named(const char *name)
{
    const Builtin *builtin = find_builtin(&ge_notation, name);
    return builtin && equal(builtin->name, name) ? builtin : NULL;
}

/* What a row means if it does not say. Sizes and times that a site has made up limit nothing here. */
static Meaning implied_meaning(char *const *row)
{
    const Builtin *builtin = builtin_named(row[NAME]);
    bool is_consumable = !equal(row[CONSUMABLE], "NO");
    if (builtin)
        return builtin->meaning;
    if (equal(row[RELOP], "EXCL"))
        return MEANING__MEANS_WHOLE_NODES;
    if (equal(row[TYPE], "RSMAP") || (equal(row[TYPE], "INT") && is_consumable))
        return equal(row[TYPE], "INT") ? MEANING__MEANS_COUNT : MEANING__MEANS_MAP;
    return equal(row[TYPE], "BOOL") || strstr(row[TYPE], "STRING") ? MEANING__MEANS_FEATURE
                                                                   : MEANING__MEANS_LABEL;
}

static char *format_row(Arena *arena, const ResourceSettings *resource)
{
    const char *type = type_of(resource);
    bool is_text = strstr(type, "STRING") || equal(type, "HOST"),
         is_exclusive = resource->meaning == MEANING__MEANS_WHOLE_NODES;
    bool is_counted = resource->per || is_exclusive || is_booked_on_nodes(&(Translation){0}, resource) ||
                      equal(resource->name, "slots");
    char *row[COLUMNS] = {
        resource->name,
        (char *)or_else(resource->shortcut, resource->name),
        (char *)type,
        is_exclusive                     ? "EXCL"
        : is_text || equal(type, "BOOL") ? "=="
                                         : "<=",
        "YES",
        (char *)consumables[is_counted ? ge_per(resource) % LENGTH(consumables) : PER__PER_USUAL],
        (char *)or_else(resource->default_value, is_text               ? "NONE"
                                                 : equal(type, "TIME") ? "0:0:0"
                                                                       : "0"),
        "0",
    };
    bool is_plain = implied_meaning(row) == resource->meaning && !*resource->gpu_type;
    return format(arena, "%-19s %-10s %-9s %-5s %-11s %-10s %-8s %s%s%s", row[NAME], row[SHORTCUT], row[TYPE],
                  row[RELOP], row[REQUESTABLE], row[CONSUMABLE], row[DEFAULT], row[URGENCY],
                  is_plain ? "" : "  " ALIAS, is_plain ? "" : meaning_format(arena, resource));
}

static const ResourceSettings *as_built_in(Arena *arena, const Builtin *builtin)
{
    ResourceSettings *resource = NEW(arena, resource_settings);
    resource->name = (char *)builtin->name;
    resource->shortcut = (char *)or_else(builtin->shortcut, "");
    resource->meaning = builtin->meaning;
    resource->value_type = (char *)or_else(builtin->type, "");
    return resource;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *complexes_format(Arena *arena, const Config *config)
{
    Strings rows = {0};
    for (size_t i = 0; i < ge_notation.builtin_count; i++)
        if (!config_resource(config, ge_notation.builtins[i].name))
            strings_add(arena, &rows, format_row(arena, as_built_in(arena, &ge_notation.builtins[i])));
    for (size_t i = 0; i < config->n_resources; i++)
        strings_add(arena, &rows, format_row(arena, config->resources[i]));
    if (rows.count)
        qsort(rows.items, rows.count, sizeof *rows.items, by_text);
    return format(
        arena,
        "#name               shortcut   type      relop requestable consumable default  urgency\n#%s\n%s\n"
        "# A ninth column, " ALIAS "gpu, makes a complex another name for the GPUs. Comments are not kept.\n",
        repeated(arena, '-', 86), strings_join(arena, rows, "\n"));
}

static bool is_nothing(const char *value)
{
    return !value[strspn(value, "0:.")] || strcasecmp(value, "NONE") == 0 || strcasecmp(value, "FALSE") == 0;
}

static ResourceSettings *read_row(Arena *arena, Strings words, Error *error)
{
    char **row = words.items;
    const char *alias = words.count == COLUMNS + 1 ? after_prefix(row[COLUMNS], ALIAS) : NULL;
    if (words.count != COLUMNS && !alias)
        return fail_null(error, "a complex has %d columns, and then perhaps " ALIAS "gpu", COLUMNS);
    for (size_t column = TYPE; column <= CONSUMABLE; column++)
        for (char *at = row[column]; *at; at++)
            *at = (char)toupper((unsigned char)*at);
    ResourceSettings *resource = NEW(arena, resource_settings);
    while (resource->per < LENGTH(consumables) && !equal(consumables[resource->per], row[CONSUMABLE]))
        resource->per++;
    if (!strings_contain(split(arena, "INT DOUBLE MEMORY TIME BOOL STRING CSTRING RESTRING HOST RSMAP", " "),
                         row[TYPE]) ||
        resource->per == LENGTH(consumables))
        return fail_null(error, "\"%s\" is not a type, or \"%s\" is none of NO, YES, JOB and HOST", row[TYPE],
                         row[CONSUMABLE]);
    if (equal(row[TYPE], "RSMAP") && !resource->per)
        return fail_null(error, "RSMAP complex \"%s\" needs to be a consumable", row[NAME]);
    if (!is_name(row[SHORTCUT]))
        return fail_null(error, "\"%s\" cannot be a shortcut", row[SHORTCUT]);
    if (equal(row[REQUESTABLE], "FORCED"))
        say("warning: %s is only requestable, not forced; a queue of their own keeps other jobs off its "
            "hosts",
            row[NAME]);
    resource->name = row[NAME];
    resource->shortcut = equal(row[SHORTCUT], row[NAME]) ? "" : row[SHORTCUT];
    resource->value_type = row[TYPE];
    resource->default_value = is_nothing(row[DEFAULT]) || equal(row[NAME], "slots") ? "" : row[DEFAULT];
    resource->meaning = implied_meaning(row);
    return !alias || meaning_parse(alias, resource, error) ? resource : NULL;
}

/* A row that has not been touched keeps its settings as they were written. */
static bool take_row(Arena *arena, const Config *before, Config *after, ResourceSettings *resource,
                     Strings *news, Error *error)
{
    const Builtin *builtin = builtin_named(resource->name);
    ResourceSettings *old = config_resource(before, resource->name);
    const char *row = format_row(arena, resource);
    bool is_same = old ? equal(row, format_row(arena, old))
                       : builtin && equal(row, format_row(arena, as_built_in(arena, builtin)));
    if (config_resource(after, resource->name))
        return fail(error, "%s is in the table twice", resource->name);
    if (after->n_resources == MAX_RESOURCES)
        return fail(error, "a cluster can have at most %d resources", MAX_RESOURCES);
    if (old || !is_same)
        ADD(arena, after, resources, is_same ? old : resource);
    if (!is_same)
        strings_add(arena, news,
                    format(arena, "%s \"%s\" %s complex entry list", old || builtin ? "modified" : "added",
                           resource->name, old || builtin ? "in" : "to"));
    return true;
}

bool complexes_load(Arena *arena, Config *config, const char *text, Strings *news, Error *error)
{
    Config after = CONFIG__INIT;
    LineWalk walk = {text, 0};
    *news = (Strings){0};
    for (char *line; (line = next_line(arena, &walk));) {
        Strings words = split(arena, strsep(&line, "#"), " \t");
        ResourceSettings *resource = words.count ? read_row(arena, words, error) : NULL;
        if (words.count && (!resource || !take_row(arena, config, &after, resource, news, error)))
            return fail_within(error, "line %zu", walk.number);
    }
    for (size_t i = 0; i < config->n_resources; i++) {
        const char *name = config->resources[i]->name;
        for (size_t s = 0; !config_resource(&after, name) && !builtin_named(name) && s < config->n_nodes; s++)
            for (size_t m = 0; m < config->nodes[s]->n_maps; m++)
                if (equal(config->nodes[s]->maps[m]->name, name))
                    return fail(error, "denied: attribute \"%s\" is still referenced in exechost %s", name,
                                config->nodes[s]->names);
        if (!config_resource(&after, name))
            strings_add(arena, news, format(arena, "removed \"%s\" from complex list", name));
    }
    config->resources = after.resources;
    config->n_resources = after.n_resources;
    return true;
}
