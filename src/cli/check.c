/* roster check */
#include <stdio.h>

#include "base/bounds.h"
#include "base/constraint.h"
#include "base/indexes.h"
#include "base/request.h"
#include "cli/commands.h"
#include "client/json.h"
#include "client/submission.h"
#include "core/demand.h"
#include "dialects/slurm/compatibility.h"
#include "dialects/slurm/directives.h"

typedef struct {
    Common common;
    const char *dialect;
    bool options;
} Settings;

static const Option options[] = {
    {"dialect", 0, "NAME", "whose directives to read: slurm", set_text, offsetof(Settings, dialect), NULL},
    {"options", 0, NULL, "list what becomes of each of Slurm's options instead", set_flag,
     offsetof(Settings, options), NULL},
    HELP_OPTION,
};

static const struct {
    const char *name;
    Request *(*read)(Arena *arena, const char *name, const char *text, Strings *warnings, Error *error);
} dialects[] = {{"slurm", slurm_read_script}};

static json_t *amount_or_null(const Part *part, const char *resource, Scope scope)
{
    uint64_t total = 0;
    for (size_t i = 0; i < part->n_amounts; i++)
        total += part->amounts[i]->scope == scope && equal(part->amounts[i]->resource, resource)
                     ? part->amounts[i]->value
                     : 0;
    return json_count_or_null(equal(resource, RESOURCE_MEMORY) ? total : total / WHOLE);
}

static json_t *describe(Arena *arena, const Request *request, const Demand *demand, Strings warnings)
{
    const Part *part = request->parts[0];
    Strings resources = {0};
    for (const ItemNeed *need = demand->needs; need < demand->needs + demand->need_count; need++)
        strings_add(arena, &resources,
                    format(arena, "%s%s%s", need->map, *need->type ? ":" : "", need->type));
    const Member fields[] = {
        {"name", json_text_or_null(request->name)},
        {"queue", json_text_or_null(request->queue)},
        {"nodes", json_count_or_null(part->min_nodes)},
        {"tasks", json_count_or_null(part->tasks)},
        {"tasks_per_node", json_count_or_null(part->tasks_per_node)},
        {"cpus_per_task", amount_or_null(part, RESOURCE_CPU, SCOPE__PER_TASK)},
        {"gpus", amount_or_null(part, RESOURCE_GPU, SCOPE__PER_JOB)},
        {"gpus_per_node", amount_or_null(part, RESOURCE_GPU, SCOPE__PER_NODE)},
        {"gpus_per_task", amount_or_null(part, RESOURCE_GPU, SCOPE__PER_TASK)},
        {"memory_per_node_mib", amount_or_null(part, RESOURCE_MEMORY, SCOPE__PER_NODE)},
        {"memory_per_cpu_mib", amount_or_null(part, RESOURCE_MEMORY, SCOPE__PER_CPU)},
        {"time_limit_s",
         json_count_or_null(request->time_limit_s == LONGEST_ALLOWED ? 0 : request->time_limit_s)},
        {"array", json_text_or_null(request->array ? indexes_format(arena, request->array) : "")},
        {"licences", json_text_or_null(format_licences(arena, request->licences, request->n_licences))},
        {"resources", json_texts(resources)},
        {"features", json_texts(demand->constraint.names)},
        {"warnings", json_texts(warnings)},
    };
    return json_from(fields, LENGTH(fields));
}

static bool check(Arena *arena, const char *dialect, const char *path, Error *error)
{
    size_t i = 0;
    while (i < LENGTH(dialects) && !equal(dialects[i].name, dialect))
        i++;
    if (i == LENGTH(dialects))
        return fail(error, "there is no dialect \"%s\"; --help lists them", dialect);
    Bytes script;
    Strings warnings = {0};
    Demand demand;
    const Request *request = read_script(arena, path, &script, error)
                                 ? dialects[i].read(arena, path, (char *)script.data, &warnings, error)
                                 : NULL;
    if (!request || !demand_from_part(arena, request->parts[0], 0, &demand, error))
        return false;
    json_print(describe(arena, request, &demand, warnings), JSON_INDENT(2));
    putchar('\n');
    return true;
}

int check_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] =
        "roster check [OPTION]... SCRIPT\nPrints what the script asks for, as JSON. It needs no cluster.";
    Settings settings = {.dialect = dialects[0].name};
    Strings scripts;
    int status;
    if (!read_command_line(arena, (Syntax){usage, OPTION_TABLE(options)}, words, &settings.common, &scripts,
                           &status, error))
        return status;
    if (settings.options) {
        print_compatibility(arena);
        return 0;
    }
    if (scripts.count == 1)
        return !check(arena, settings.dialect, scripts.items[0], error);
    error_set(error, REFUSAL__INVALID, "name one script");
    return EXIT_USAGE;
}
