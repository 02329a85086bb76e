#include "dialects/slurm/values.h"

#include <ctype.h>
#include <strings.h>
#include <sys/resource.h>

#include "base/bounds.h"
#include "base/constraint.h"
#include "base/file.h"
#include "base/hostlist.h"
#include "base/request.h"
#include "base/signals.h"
#include "base/typed.h"
#include "base/units.h"

/* As in -c=4. */
static const char *without_equals(const char *value)
{
    return value + (*value == '=');
}

bool set_count(Arena *arena, void *field, const char *value, Error *error)
{
    return parse_count(without_equals(value), 1, MAX_TASKS, field, error);
}

bool set_cpus_per_task(Arena *arena, void *field, const char *value, Error *error)
{
    Wishes *wishes = field;
    uint64_t thousandths;
    if (!parse_thousandths(without_equals(value), MAX_TASKS, &thousandths, error))
        return false;
    wishes->cpus_per_task = (uint32_t)divide_up(thousandths, WHOLE);
    wishes->spare_cpu_thousandths = (uint32_t)((uint64_t)wishes->cpus_per_task * WHOLE - thousandths);
    return thousandths || set_count(arena, &wishes->cpus_per_task, "0", error);
}

bool set_span(Arena *arena, void *field, const char *value, Error *error)
{
    Span *span = field;
    return parse_range(without_equals(value), 1, MAX_HOSTS, &span->least, &span->most, error);
}

bool set_size(Arena *arena, void *field, const char *value, Error *error)
{
    Size *size = field;
    size->given = true;
    return parse_size(value, &size->mib, error);
}

bool set_time_limit(Arena *arena, void *field, const char *value, Error *error)
{
    uint32_t *seconds = field;
    if (!parse_duration(without_equals(value), seconds, error))
        return false;
    *seconds = *seconds ?: LONGEST_ALLOWED;
    return true;
}

static bool add_count(Arena *arena, Counts *counts, const char *text, Error *error)
{
    Strings fields = split(arena, after_prefix(text, "gres:") ?: after_prefix(text, "gres/") ?: text, ":=");
    const char *last = fields.count > 1 ? fields.items[fields.count - 1] : "";
    bool counted = fields.count == 3 || (*last && !last[strspn(last, "-+.0123456789")]);
    uint64_t count = WHOLE;
    if (!fields.count || fields.count > 3 || text[strlen(text) - 1] == ':')
        return fail(error, "\"%s\" is not in the form gpu:2 or gpu:TYPE:2", text);
    if (counted && !parse_thousandths(last, MAX_TASKS, &count, error))
        return false;
    Amount *amount = NEW(arena, amount);
    amount->resource = strcasecmp(fields.items[0], RESOURCE_GPU) == 0 ? RESOURCE_GPU : fields.items[0];
    amount->type = fields.count - counted == 2 ? fields.items[1] : "";
    amount->value = count;
    if (strcasecmp(amount->resource, "shard") == 0) {
        if (count % WHOLE)
            return fail(error, "shards come whole; for any part of a GPU, write gpu:0.25");
        amount->resource = RESOURCE_GPU;
        amount->shards = (uint32_t)(count / WHOLE);
        amount->value = count > 0;
    }
    ADD(arena, counts, amounts, amount);
    return true;
}

static bool set_counts(Arena *arena, Counts *counts, const char *prefix, const char *value, Error *error)
{
    *counts = (Counts){.text = value};
    Strings entries = split(arena, value, ",");
    for (size_t i = 0; i < entries.count; i++)
        if (!add_count(arena, counts, format(arena, "%s%s", prefix, entries.items[i]), error))
            return false;
    return entries.count || fail(error, "the list is empty");
}

bool set_gres(Arena *arena, void *field, const char *value, Error *error)
{
    return set_counts(arena, field, "", strcasecmp(value, "none") == 0 ? "gpu:0" : value, error);
}

bool set_gpus(Arena *arena, void *field, const char *value, Error *error)
{
    value = without_equals(value);
    if (*value && !isdigit((unsigned char)value[strlen(value) - 1]))
        return fail(error, "\"%s\" is not in the form 2 or TYPE:2", value);
    return set_counts(arena, field, "gpu:", after_prefix(value, "gpu:") ?: value, error);
}

bool set_constraint(Arena *arena, void *field, const char *value, Error *error)
{
    Constraint checked;
    return constraint_parse(arena, value, &checked, error) && set_text(arena, field, value, error);
}

bool set_hosts(Arena *arena, void *field, const char *value, Error *error)
{
    Bytes contents = bytes_of(value);
    if (strchr(value, '/') &&
        (!read_file(arena, value, MAX_CONFIG_BYTES, &contents, error) || !tidy_text_file(&contents, error)))
        return false;
    Hosts *hosts = field;
    Strings names;
    const char *list = plain_dashes(arena, (char *)contents.data);
    if (!hostlist_expand(arena, list, &hosts->in_order, error) || !hostlist_set(arena, list, &names, error))
        return false;
    hosts->set = hostlist_format(arena, names);
    return true;
}

bool set_host_file(Arena *arena, void *field, const char *value, Error *error)
{
    return set_hosts(arena, field, path_from(arena, ".", value), error);
}

bool set_number(Arena *arena, void *field, const char *value, Error *error)
{
    return parse_count(without_equals(value), 0, MAX_SECONDS, field, error);
}

bool set_job_id(Arena *arena, void *field, const char *value, Error *error)
{
    return parse_number(value, 1, INT64_MAX, field, error);
}

bool set_immediate(Arena *arena, void *field, const char *value, Error *error)
{
    uint32_t *seconds = field;
    if (!set_number(arena, seconds, value ?: "0", error))
        return false;
    ++*seconds;
    return true;
}

bool set_switch(Arena *arena, void *field, const char *value, Error *error)
{
    uint32_t number = 1;
    if (value && !parse_count(without_equals(value), 0, 1, &number, error))
        return false;
    *(bool *)field = number;
    return true;
}

bool set_open_mode(Arena *arena, void *field, const char *value, Error *error)
{
    *(bool *)field = *value && after_prefix("append", value);
    return *(bool *)field || (*value && after_prefix("truncate", value)) ||
           fail(error, "\"%s\" is neither append nor truncate", value);
}

bool clear_flag(Arena *arena, void *field, const char *value, Error *error)
{
    *(bool *)field = false;
    return true;
}

bool set_boolean(Arena *arena, void *field, const char *value, Error *error)
{
    bool yes = strcasecmp(value, "yes") == 0 || equal(value, "1");
    *(protobuf_c_boolean *)field = yes;
    return yes || strcasecmp(value, "no") == 0 || equal(value, "0") ||
           fail(error, "\"%s\" is neither yes nor no", value);
}

bool set_layout(Arena *arena, void *field, const char *value, Error *error)
{
    CpuLayout *layout = field;
    uint32_t *counts[] = {&layout->sockets, &layout->cores_per_socket, &layout->threads_per_core};
    Strings fields = split(arena, value, ":");
    if (!fields.count || fields.count > LENGTH(counts))
        return fail(error, "\"%s\" is not in the form SOCKETS[:CORES[:THREADS]]", value);
    for (size_t i = 0; i < fields.count; i++)
        if (!equal(fields.items[i], "*") &&
            !parse_range(fields.items[i], 1, MAX_TASKS, counts[i], &(uint32_t){0}, error))
            return false;
    return true;
}

bool set_limits(Arena *arena, void *field, const char *value, Error *error)
{
    static const struct {
        const char *name;
        unsigned bits;
    } limits[] = {
        {"NONE", 0},
        {"ALL", (1U << RLIMIT_LOCKS) - 1},
        {"AS", 1U << RLIMIT_AS},
        {"CORE", 1U << RLIMIT_CORE},
        {"CPU", 1U << RLIMIT_CPU},
        {"DATA", 1U << RLIMIT_DATA},
        {"FSIZE", 1U << RLIMIT_FSIZE},
        {"MEMLOCK", 1U << RLIMIT_MEMLOCK},
        {"NOFILE", 1U << RLIMIT_NOFILE},
        {"NPROC", 1U << RLIMIT_NPROC},
        {"RSS", 1U << RLIMIT_RSS},
        {"STACK", 1U << RLIMIT_STACK},
    };
    Strings names = split(arena, value ?: "ALL", ",");
    unsigned bits = 0;
    for (size_t n = 0; n < names.count; n++) {
        size_t i = 0;
        while (i < LENGTH(limits) && strcasecmp(limits[i].name, names.items[n]) != 0)
            i++;
        if (i == LENGTH(limits))
            return fail(error, "\"%s\" is not a limit such as STACK, NOFILE, ALL or NONE", names.items[n]);
        bits |= limits[i].bits;
    }
    *(unsigned *)field = bits + 1;
    return true;
}

bool set_signal(Arena *arena, void *field, const char *value, Error *error)
{
    return parse_signal(value ?: "TERM", field, error);
}
