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
#include "dialects/common/batch.h"
#include "dialects/front/choice.h"
#include "dialects/gridengine/job_options.h"
#include "dialects/gridengine/profile.h"
#include "dialects/pbs/job_options.h"
#include "dialects/pbs/profile.h"
#include "dialects/slurm/compatibility.h"
#include "dialects/slurm/directives.h"
#include "dialects/slurm/profile.h"

typedef struct {
    Common common;
    const char *dialect;
    bool options;
} Settings;

static const Option options[] = {
    {"dialect", 0, "NAME", "whose directives to read: slurm, pbs or gridengine; otherwise those it has",
     set_text, offsetof(Settings, dialect), NULL},
    {"options", 0, NULL, "list what becomes of each of Slurm's options instead", set_flag,
     offsetof(Settings, options), NULL},
    HELP_OPTION,
};

static bool read_slurm(Translation *translation, const char *name, const char *script, Error *error)
{
    translation->request = slurm_read_script(translation->arena, name, script, &translation->warnings, error);
    return translation->request != NULL;
}

static const struct {
    const Profile *profile;
    bool (*read)(Translation *translation, const char *name, const char *script, Error *error);
} dialects[] = {[EITHER] = {&slurm_profile, read_slurm},
                [PBS] = {&pbs_profile, pbs_read_script},
                [GRID_ENGINE] = {&gridengine_profile, ge_read_script}};

static uint64_t amount_of(const Part *part, const char *resource, Scope scope)
{
    uint64_t total = 0;
    for (size_t i = 0; i < part->n_amounts; i++)
        total += part->amounts[i]->scope == scope && equal(part->amounts[i]->resource, resource)
                     ? part->amounts[i]->value
                     : 0;
    return equal(resource, RESOURCE_MEMORY) ? total : divide_up(total, WHOLE);
}

/* What each task asks for counts too, if it is known how many a node has. */
static uint64_t on_each_node(const Part *part, const char *resource)
{
    uint64_t tasks = part->max_nodes == 1 && part->tasks ? part->tasks
                     : part->tasks                       ? 0
                                                         : part->tasks_per_node;
    return amount_of(part, resource, SCOPE__PER_NODE) + tasks * amount_of(part, resource, SCOPE__PER_TASK);
}

static json_t *describe_part(const Part *part)
{
    const Amount *gpu = part_amount(part, RESOURCE_GPU);
    const Member fields[] = {
        {"nodes", json_count_or_null(part->min_nodes)},
        {"tasks", json_count_or_null(part->tasks)},
        {"tasks_per_node", json_count_or_null(part->tasks_per_node)},
        {"cpus_per_task", json_count_or_null(amount_of(part, RESOURCE_CPU, SCOPE__PER_TASK))},
        {"gpus", json_count_or_null(amount_of(part, RESOURCE_GPU, SCOPE__PER_JOB))},
        {"gpus_per_node", gpu && gpu->value % WHOLE
                              ? gpu->value > 1 ? json_real((double)gpu->value / WHOLE) : json_null()
                              : json_count_or_null(on_each_node(part, RESOURCE_GPU))},
        {"gpu_memory_mib", json_count_or_null(gpu ? gpu->item_memory_mib : 0)},
        {"shards", json_count_or_null(gpu ? gpu->shards : 0)},
        {"gpus_per_task", json_count_or_null(amount_of(part, RESOURCE_GPU, SCOPE__PER_TASK))},
        {"memory_per_node_mib", json_count_or_null(on_each_node(part, RESOURCE_MEMORY))},
        {"memory_per_task_mib", json_count_or_null(amount_of(part, RESOURCE_MEMORY, SCOPE__PER_TASK))},
        {"memory_per_cpu_mib", json_count_or_null(amount_of(part, RESOURCE_MEMORY, SCOPE__PER_CPU))},
    };
    return json_from(fields, LENGTH(fields));
}

/* The first part's figures stand at the top; any others follow in "other_parts". */
static json_t *describe(Arena *arena, const Translation *translation, const Demand *demand)
{
    const Request *request = translation->request;
    Strings resources = translation->site_names, features = {0};
    json_t *others = json_array();
    for (; demand; demand = demand->next) {
        for (const ItemNeed *need = demand->needs; need < demand->needs + demand->need_count; need++)
            strings_add(arena, &resources,
                        format(arena, "%s%s%s", need->map, *need->type ? ":" : "", need->type));
        for (size_t i = 0; i < demand->constraint.names.count; i++)
            strings_add(arena, &features, demand->constraint.names.items[i]);
        if (demand->part)
            json_add(others, describe_part(request->parts[demand->part]));
    }
    json_t *whole = JSON_OBJECT_OF({"dialect", json_text(request->program->dialect)},
                                   {"name", json_text_or_null(request->name)},
                                   {"queue", json_text_or_null(request->queue)});
    const Member rest[] = {
        {"other_parts", others},
        {"time_limit_s",
         json_count_or_null(request->time_limit_s == LONGEST_ALLOWED ? 0 : request->time_limit_s)},
        {"array", json_text_or_null(request->array ? indexes_format(arena, request->array) : "")},
        {"licences", json_text_or_null(format_licences(arena, request->licences, request->n_licences))},
        {"resources", json_texts(resources)},
        {"features", json_texts(features)},
        {"warnings", json_texts(translation->warnings)},
    };
    insist(json_object_update_new(whole, describe_part(request->parts[0])) == 0 &&
           json_object_update_new(whole, json_from(rest, LENGTH(rest))) == 0);
    return whole;
}

static bool check(Arena *arena, const char *dialect, const char *path, Error *error)
{
    size_t i = 0;
    while (dialect && i < LENGTH(dialects) && !equal(dialects[i].profile->dialect, dialect))
        i++;
    if (i == LENGTH(dialects))
        return fail(error,
                    equal(dialect, "cleo") ? "a %s job is a command line, and has no script"
                                           : "there is no dialect \"%s\"; --help lists them",
                    dialect);
    Bytes script;
    if (!read_script(arena, path, &script, error))
        return false;
    const char *text = (char *)script.data;
    i = dialect || strstr(text, "#SBATCH") ? i : side_of_script(text) ?: pbs_has_directives(text) ? PBS : EITHER;
    Translation translation = translation_new(arena, NULL, dialects[i].profile);
    Demand demand;
    if (!dialects[i].read(&translation, path, text, error) ||
        !demand_from_parts(arena, translation.request->parts, translation.request->n_parts, 0, &demand,
                           error))
        return false;
    json_print(describe(arena, &translation, &demand), JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    putchar('\n');
    return true;
}

int check_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] =
        "roster check [OPTION]... SCRIPT\nPrints what the script asks for, as JSON. It needs no cluster.";
    Settings settings = {0};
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
