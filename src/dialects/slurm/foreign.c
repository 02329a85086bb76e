#include "dialects/slurm/foreign.h"

typedef struct {
    const char *theirs, *ours;
} Rename;

static const Rename pbs_options[] = {
    {"-N", "--job-name="}, {"-q", "--partition="},
    {"-o", "--output="},   {"-e", "--error="},
    {"-A", "--account="},  {"-d", "--chdir="},
    {"-J", "--array="},    {"-t", "--array="},
    {"-a", "--begin="},    {0},
};

static const Rename pbs_resources[] = {
    {"walltime", "--time="},         {"nodes", "--nodes="},
    {"select", "--nodes="},          {"ppn", "--ntasks-per-node="},
    {"ncpus", "--ntasks-per-node="}, {"mem", "--mem="},
    {"pmem", "--mem-per-cpu="},      {"gpus", "--gpus-per-node="},
    {"ngpus", "--gpus-per-node="},   {0},
};

static const Rename lsf_options[] = {
    {"-J", "--job-name="}, {"-q", "--partition="}, {"-o", "--output="}, {"-e", "--error="},
    {"-n", "--ntasks="},   {"-cwd", "--chdir="},   {"-W", "--time="},   {0},
};

/* Each system writes a time its own way: PBS counts from seconds, and LSF from minutes. */
static const char *with_plain_time(Arena *arena, const char *theirs, const char *value)
{
    if (equal(theirs, "walltime") && !strchr(value, ':'))
        return format(arena, "0:%s", value);
    return equal(theirs, "-W") && strchr(value, ':') ? format(arena, "%s:00", value) : value;
}

static void translate(Arena *arena, const Rename *table, const char *name, const char *value, Strings *ours,
                      Strings *unknown)
{
    while (table->theirs && !equal(table->theirs, name))
        table++;
    if (table->theirs && value)
        strings_add(arena, ours, format(arena, "%s%s", table->ours, with_plain_time(arena, name, value)));
    else
        strings_add(arena, unknown, name);
}

static void translate_resources(Arena *arena, const char *list, Strings *ours, Strings *unknown)
{
    Strings settings = split(arena, list, ",");
    for (size_t i = 0; i < settings.count; i++) {
        const char *setting = settings.items[i];
        Strings fields = split(arena, setting, after_prefix(setting, "walltime") ? "" : ":");
        for (size_t f = 0; f < fields.count; f++) {
            char *value = fields.items[f];
            const char *name = strsep(&value, "=");
            translate(arena, pbs_resources, name, value, ours, unknown);
        }
    }
}

static Strings translate_all(Arena *arena, const Rename *table, Strings words, Strings *unknown)
{
    Strings ours = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *name = words.items[i];
        const char *value = i + 1 < words.count && words.items[i + 1][0] != '-' ? words.items[++i] : NULL;
        if (table == pbs_options && after_prefix(name, "-l"))
            translate_resources(arena, or_else(name + 2, value ?: ""), &ours, unknown);
        else
            translate(arena, table, name, value, &ours, unknown);
    }
    return ours;
}

Strings from_pbs(Arena *arena, Strings words, Strings *unknown)
{
    return translate_all(arena, pbs_options, words, unknown);
}

Strings from_lsf(Arena *arena, Strings words, Strings *unknown)
{
    return translate_all(arena, lsf_options, words, unknown);
}
