#include "replay/trace.h"

#include <math.h>
#include <time.h>

#include "base/bitset.h"
#include "base/message.h"
#include "replay/rows.h"

#define LATEST_S 1e10

typedef struct {
    Arena *arena;
    Trace *trace;
} Filling;

static bool take_swf_row(Strings fields, void *context, Error *error)
{
    enum {
        ID,
        SUBMIT,
        WAIT,
        RUN,
        GIVEN,
        CPU,
        MEMORY,
        ASKED,
        LIMIT,
        ASKED_MEMORY,
        STATUS,
        USER,
        FIELDS = 18
    };
    static const char *const names[] = {
        "job number",      "submit time",      "wait time", "run time",
        "processor count", "CPU time",         "memory",    "requested processors",
        "requested time",  "requested memory", "status",    "user"};
    const Filling *filling = context;
    double values[LENGTH(names)];
    if (fields.count < FIELDS)
        return fail(error, "it has %zu field%s; a row of the Standard Workload Format has %d", fields.count,
                    plural(fields.count), FIELDS);
    for (size_t i = 0; i < LENGTH(names); i++)
        if (!field_number(fields.items[i], names[i], i == SUBMIT ? 0 : -1,
                          i == GIVEN || i == ASKED ? MAX_TASKS
                          : i == RUN               ? MAX_SECONDS
                                                   : LATEST_S,
                          &values[i], error))
            return false;
    double cores = values[ASKED] >= 1 ? values[ASKED] : values[GIVEN];
    if (values[RUN] < 0 || cores < 1) {
        filling->trace->skipped++;
        return true;
    }
    APPEND(filling->arena, filling->trace->jobs, filling->trace->count,
           (TraceJob){copy_text(filling->arena, fields.items[ID]),
                      copy_text(filling->arena, fields.items[USER]), llround(values[SUBMIT] * 1000),
                      llround(values[RUN] * 1000), (uint32_t)MIN(MAX(values[LIMIT], 0), MAX_SECONDS),
                      (uint32_t)cores});
    return true;
}

static bool check_some(const char *path, size_t count, Error *error)
{
    return count || fail(error, "%s has no rows to replay", path);
}

bool trace_read_swf(Arena *arena, const char *path, Trace *trace, Error *error)
{
    return read_spaced_rows(path, take_swf_row, &(Filling){arena, trace}, error) &&
           check_some(path, trace->count, error);
}

static bool read_timestamp(const char *text, double *seconds, Error *error)
{
    static const char *const forms[] = {"%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S"};
    for (size_t i = 0; i < LENGTH(forms); i++) {
        struct tm date = {0};
        const char *rest = strptime(text, forms[i], &date);
        if (rest && !*rest && date.tm_year >= 70) {
            *seconds = (double)timegm(&date);
            return true;
        }
    }
    return field_number(text, "", 0, LATEST_S, seconds, error) ||
           fail(error,
                "its timestamp, \"%.40s\", is neither like 2017-10-09 07:01:55 nor a number of seconds",
                text);
}

static bool take_philly_row(Strings fields, void *context, Error *error)
{
    const Filling *filling = context;
    double submit, run, gpus;
    if (!read_timestamp(fields.items[0], &submit, error) ||
        !field_number(fields.items[1], "duration", 0, MAX_SECONDS, &run, error) ||
        !field_number(fields.items[2], "num_gpus", 0, MAX_TASKS, &gpus, error))
        return false;
    APPEND(filling->arena, filling->trace->jobs, filling->trace->count,
           (TraceJob){format(filling->arena, "%zu", filling->trace->count + 1),
                      copy_text(filling->arena, or_else(fields.items[3], "all")), llround(submit * 1000),
                      llround(run * 1000), .gpus = (uint32_t)ceil(gpus)});
    return true;
}

bool trace_read_philly(Arena *arena, const char *path, Trace *trace, Error *error)
{
    return read_csv_rows(path, "timestamp,duration,num_gpus,?cluster", take_philly_row,
                         &(Filling){arena, trace}, error) &&
           check_some(path, trace->count, error);
}

NodeSettings *config_add_nodes(Arena *arena, Config *config, const char *names, uint32_t cores, uint32_t gpus)
{
    NodeSettings *nodes = NEW(arena, node_settings);
    nodes->names = copy_text(arena, names);
    nodes->sockets = 1;
    nodes->cores_per_socket = cores;
    if (gpus) {
        ADD(arena, nodes, gpus, NEW(arena, item_settings));
        nodes->gpus[0]->ids = format(arena, "0-%u", gpus - 1);
    }
    ADD(arena, config, nodes, nodes);
    return nodes;
}

typedef struct {
    Arena *arena;
    Config *config;
    Part **pods;
    size_t count;
} PodList;

static bool take_pod(Strings fields, void *context, Error *error)
{
    PodList *list = context;
    double cpus, memory_mib, gpus, each;
    if (!field_number(fields.items[0], "cpu_milli", 0, BITSET_SIZE * WHOLE, &cpus, error) ||
        !field_number(fields.items[1], "memory_mib", 0, MAX_MEMORY_MIB, &memory_mib, error) ||
        !field_number(fields.items[2], "num_gpu", 0, BITSET_SIZE, &gpus, error) ||
        !field_number(fields.items[3], "gpu_milli", 0, WHOLE, &each, error))
        return false;
    Part *pod = NEW(list->arena, part);
    part_add_amount(list->arena, pod, RESOURCE_CPU, SCOPE__PER_TASK, MAX((uint64_t)cpus, 1));
    part_add_amount(list->arena, pod, RESOURCE_MEMORY, SCOPE__PER_NODE, (uint64_t)memory_mib);
    part_add_amount(list->arena, pod, RESOURCE_GPU, SCOPE__PER_NODE,
                    (uint64_t)gpus * (gpus > 1 ? WHOLE : (uint64_t)each));
    pod->constraint = copy_text(list->arena, fields.items[4]); /* models with | between them */
    APPEND(list->arena, list->pods, list->count, pod);
    return true;
}

bool pods_read(Arena *arena, const char *path, Part ***pods, size_t *count, Error *error)
{
    PodList list = {arena};
    bool read =
        read_csv_rows(path, "cpu_milli,memory_mib,num_gpu,gpu_milli,?gpu_spec", take_pod, &list, error);
    *pods = list.pods;
    *count = list.count;
    return read && check_some(path, list.count, error);
}

static bool take_node(Strings fields, void *context, Error *error)
{
    PodList *list = context;
    double cpus, memory_mib, gpus;
    if (!field_number(fields.items[0], "cpu_milli", WHOLE, BITSET_SIZE * WHOLE, &cpus, error) ||
        !field_number(fields.items[1], "memory_mib", 1, MAX_MEMORY_MIB, &memory_mib, error) ||
        !field_number(fields.items[2], "gpu", 0, BITSET_SIZE - 1, &gpus, error))
        return false;
    if (*fields.items[3] && !is_name(fields.items[3]))
        return fail(error, "its model, \"%.40s\", is not a name", fields.items[3]);
    NodeSettings *node =
        config_add_nodes(list->arena, list->config, format(list->arena, "node%zu", ++list->count),
                         (uint32_t)cpus / WHOLE, (uint32_t)gpus);
    node->memory_mib = (uint64_t)memory_mib;
    if (*fields.items[3])
        ADD(list->arena, node, features, copy_text(list->arena, fields.items[3]));
    return true;
}

bool pod_nodes_read(Arena *arena, const char *path, Config *config, Error *error)
{
    PodList list = {arena, config};
    return read_csv_rows(path, "cpu_milli,memory_mib,gpu,?model", take_node, &list, error) &&
           check_some(path, list.count, error);
}
