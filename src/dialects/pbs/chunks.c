#include "dialects/pbs/chunks.h"

#include "base/bounds.h"
#include "base/config.h"
#include "base/hostlist.h"
#include "base/request.h"
#include "dialects/common/terms.h"
#include "dialects/pbs/terms.h"

/* Those that say how the job is laid out have no meaning in the table, since they are read here. */
static const Builtin builtins[] = {
    {"walltime", NULL, MEANING__MEANS_TIME},
    {"ncpus", NULL, MEANING__MEANS_CPU},
    {"mem", NULL, MEANING__MEANS_MEMORY},
    {"ngpus", "gpus", MEANING__MEANS_GPU},
    {"gpu", NULL, MEANING__MEANS_GPU},
    {"gpu_type", "gpu_model", MEANING__MEANS_GPU_TYPE},
    {"select"},
    {"nodes"},
    {"procs"},
    {"place"},
    {"mpiprocs"},
    {"ompthreads"},
    {"host", "vnode"},
    {"ppn"},
    {"pmem"},
    {"vmem"},
    {"pvmem"},
    {"wd"},
    {"cput"},
    {"pcput"},
    {"file"},
    {"nice"},
    {"arch"},
    {"software"},
    {"soft_walltime"},
    {"naccesspolicy"},
    {"feature"},
    {"qos"},
};

const Notation pbs_notation = {builtins, LENGTH(builtins), pbs_parse_size, parse_clock};

/* Until it is laid out, its amounts are for each task, and a task is one chunk. */
typedef struct {
    uint32_t count, processes;
    PartDraft draft;
} Chunk;

typedef struct {
    Translation *translation;
    Arena *arena;
    Strings resources, hosts;
    Chunk *chunks;
    size_t count;
    enum {
        UNSAID,
        FREE,
        PACK,
        SCATTER
    } arrangement;
    bool exclusive;
} Shaper;

static Chunk *add_chunk(Shaper *shaper, Error *error)
{
    if (shaper->count == MAX_PARTS)
        return fail_null(error, "a job can have at most %d kinds of chunk", MAX_PARTS);
    APPEND(shaper->arena, shaper->chunks, shaper->count, (Chunk){1, 1, {NEW(shaper->arena, part), NULL}});
    return &shaper->chunks[shaper->count - 1];
}

static bool pin(Shaper *shaper, Chunk *chunk, const char *name, Error *error)
{
    const Config *config = shaper->translation->config;
    shaper->hosts = config && !shaper->hosts.count ? site_hosts(shaper->arena, config) : shaper->hosts;
    const char *host = config ? site_host_named(shaper->hosts, name) : is_name(name) ? name : NULL;
    chunk->draft.part->required_nodes = (char *)or_else(host, "");
    return host || refuse(error, REFUSAL__NO_SUCH_NODE, "there is no node %s", name);
}

static bool add_to_chunk(Shaper *shaper, Chunk *chunk, const char *name, const char *value, Error *error)
{
    if (equal(name, "host") || equal(name, "vnode"))
        return pin(shaper, chunk, value, error);
    bool is_processes = equal(name, "mpiprocs") || equal(name, "ppn");
    if ((is_processes || equal(name, "ompthreads")) &&
        !parse_count(value, 0, MAX_NODE_TASKS, is_processes ? &chunk->processes : &(uint32_t){0}, error))
        return fail_within(error, "%s", name);
    const ResourceSettings *resource =
        find_resource(shaper->translation, &pbs_notation, equal(name, "ppn") ? "ncpus" : name, error);
    return resource &&
           (add_resource(shaper->translation, &pbs_notation,
                         (Asking){resource, value, SCOPE__PER_TASK, chunk->count}, &chunk->draft, error) ||
            fail_within(error, "%s", name));
}

/* In Torque's form, a bare word is a mode, a feature, one of the site's resources, a node, or a type of GPU.
 */
static bool add_property(Shaper *shaper, Chunk *chunk, const char *word, Error *error)
{
    const Config *config = shaper->translation->config;
    Part *part = chunk->draft.part;
    part->exclusive_compute |= after_prefix(word, "exclusive") != NULL;
    if (after_prefix(word, "exclusive") || equal(word, "shared") || equal(word, "default") ||
        equal(word, "reseterr"))
        return true;
    if (equal(word, "ppn") || equal(word, "gpus") || !is_name(word))
        return fail(error, "nodes: \"%s\" is neither a property nor NAME=VALUE, as in nodes=2:ppn=8", word);
    if (config && config_resource(config, word))
        return add_to_chunk(shaper, chunk, word, "true", error);
    bool is_feature = !config || hostlist_has(site_features(shaper->arena, config), word);
    if (!is_feature && pin(shaper, chunk, word, error))
        return true;
    if (!is_feature && part_amount(part, RESOURCE_GPU))
        chunk->draft.gpu_type = word;
    else
        require_features(shaper->arena, &part->constraint, word);
    return true;
}

/* Torque's form starts with a count, a node or a feature, and its other bare words are properties. */
static bool read_bare_word(Shaper *shaper, Chunk *chunk, const char *word, bool is_first, bool is_torque,
                           Error *error)
{
    const Config *config = shaper->translation->config;
    if (is_first && (!is_torque || !word[strspn(word, "0123456789")]))
        return parse_count(word, 1, MAX_TASKS, &chunk->count, error) ||
               fail_within(error, "%s", is_torque ? "nodes" : "select");
    if (!is_torque)
        return fail(error, "select: \"%s\" needs a value, as in %s=1", word, word);
    if (is_first && pin(shaper, chunk, word, error))
        return true;
    bool is_property = !is_first || (config && hostlist_has(site_features(shaper->arena, config), word));
    return is_property && add_property(shaper, chunk, word, error);
}

static bool read_chunk(Shaper *shaper, const char *text, bool is_torque, Error *error)
{
    Chunk *chunk = add_chunk(shaper, error);
    Strings fields = split(shaper->arena, text, ":");
    for (size_t i = 0; chunk && i < fields.count; i++) {
        char *value = fields.items[i], *name = strsep(&value, "=");
        if (value ? !add_to_chunk(shaper, chunk, name, value, error)
                  : !read_bare_word(shaper, chunk, name, i == 0, is_torque, error))
            return false;
    }
    return chunk != NULL;
}

static bool read_chunks(Shaper *shaper, const char *text, bool is_torque, Error *error)
{
    Strings chunks = split(shaper->arena, text, "+");
    for (size_t i = 0; i < chunks.count; i++)
        if (!read_chunk(shaper, chunks.items[i], is_torque, error))
            return false;
    return chunks.count || fail(error, "%s has no value", is_torque ? "nodes" : "select");
}

static bool read_place(Shaper *shaper, const char *text, Error *error)
{
    static const struct {
        const char *word;
        int arrangement;
        bool exclusive;
    } words[] = {{"free", FREE},
                 {"pack", PACK},
                 {"scatter", SCATTER},
                 {"vscatter", SCATTER},
                 {"excl", UNSAID, true},
                 {"exclhost", UNSAID, true},
                 {"shared"}};
    Strings fields = split(shaper->arena, text, ":");
    for (size_t f = 0; f < fields.count; f++) {
        size_t i = 0;
        while (i < LENGTH(words) && !equal(words[i].word, fields.items[f]))
            i++;
        if (after_prefix(fields.items[f], "group=")) {
            warn_that(shaper->translation, "place=%s is not heeded", fields.items[f]);
            continue;
        }
        if (i == LENGTH(words))
            return fail(error, "place: \"%s\" is none of free, pack, scatter, excl and shared",
                        fields.items[f]);
        shaper->arrangement = words[i].arrangement ?: (int)shaper->arrangement;
        shaper->exclusive |= words[i].exclusive;
    }
    return true;
}

/* Torque's sizes are for the whole job or for each process. The virtual ones count only if there is no other.
 */
static bool add_job_memory(Shaper *shaper, Error *error)
{
    static const struct {
        const char *name;
        bool for_each;
    } sizes[] = {{"mem", false}, {"pmem", true}, {"vmem", false}, {"pvmem", true}};
    uint64_t chunks = 0;
    for (size_t c = 0; c < shaper->count; c++)
        chunks += shaper->chunks[c].count;
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        const char *value = setting_of(shaper->resources, sizes[i].name);
        uint64_t mib = 0;
        if (value && !pbs_parse_size(value, &mib, error))
            return fail_within(error, "%s", sizes[i].name);
        for (const Chunk *chunk = shaper->chunks; mib && chunk < shaper->chunks + shaper->count; chunk++) {
            const Amount *cpus = part_amount(chunk->draft.part, RESOURCE_CPU);
            if (!part_amount(chunk->draft.part, RESOURCE_MEMORY))
                part_add_amount(shaper->arena, chunk->draft.part, RESOURCE_MEMORY, SCOPE__PER_TASK,
                                sizes[i].for_each ? mib * MAX(cpus ? cpus->value / WHOLE : 1, 1)
                                                  : divide_up(mib, MAX(chunks, 1)));
        }
    }
    return true;
}

static bool add_job_wide(Shaper *shaper, const char *name, const char *value, Error *error)
{
    Translation *translation = shaper->translation;
    const ResourceSettings *resource = find_resource(translation, &pbs_notation, name, error);
    if (!resource)
        return false;
    bool is_of_chunk = is_booked_on_nodes(translation, resource) || equal(name, "nodes") ||
                       equal(name, "procs") || equal(name, "mpiprocs") || equal(name, "ppn");
    if (is_of_chunk && setting_of(shaper->resources, "select"))
        return fail(error, MIXED_FORMS ": %s", name);
    if (equal(name, "mem"))
        return true;
    if (!is_of_chunk && resource->meaning == MEANING__MEANS_COUNT)
        return add_resource(translation, &pbs_notation, (Asking){resource, value, SCOPE__PER_JOB, 1},
                            &shaper->chunks->draft, error) ||
               fail_within(error, "%s", name);
    for (Chunk *chunk = shaper->chunks; chunk < shaper->chunks + shaper->count; chunk++) {
        Strings properties = equal(name, "feature") ? split(shaper->arena, value, ":") : (Strings){0};
        for (size_t i = 0; i < properties.count; i++)
            if (!add_property(shaper, chunk, properties.items[i], error))
                return false;
        chunk->draft.part->whole_nodes |= equal(name, "naccesspolicy") && equal(value, "singlejob");
        if (!add_to_chunk(shaper, chunk, name, value, error))
            return false;
    }
    return true;
}

/* Adds what all of `chunk`'s copies need to one chunk. */
static void fold_into(Shaper *shaper, Chunk *sum, const Chunk *chunk)
{
    Part *total = sum->draft.part;
    const Part *part = chunk->draft.part;
    for (size_t i = 0; i < part->n_amounts; i++) {
        const Amount *amount = part->amounts[i];
        Amount *same = NULL;
        for (size_t t = 0; t < total->n_amounts; t++)
            same = equal(total->amounts[t]->resource, amount->resource) &&
                           equal(total->amounts[t]->type, amount->type)
                       ? total->amounts[t]
                       : same;
        same = same ?: part_add_amount(shaper->arena, total, amount->resource, SCOPE__PER_TASK, 0);
        same->type = amount->type;
        same->value += amount->value * chunk->count;
    }
    sum->processes = (uint32_t)MIN(sum->processes + (uint64_t)chunk->processes * chunk->count, UINT32_MAX);
    require_features(shaper->arena, &total->constraint, part->constraint);
    if (*part->required_nodes)
        total->required_nodes = format(shaper->arena, "%s%s%s", total->required_nodes,
                                       *total->required_nodes ? "," : "", part->required_nodes);
    total->whole_nodes |= part->whole_nodes;
    total->exclusive_compute |= part->exclusive_compute;
}

static Chunk packed(Shaper *shaper, const Chunk *chunks, size_t count)
{
    Chunk sum = {1, 0, {NEW(shaper->arena, part), NULL}};
    for (size_t i = 0; i < count; i++)
        fold_into(shaper, &sum, &chunks[i]);
    return sum;
}

/* Where each chunk has a node, each of its processes is a task, as they would be to Slurm's commands. */
static Part *lay_out(Chunk chunk, bool one_to_a_node)
{
    Part *part = chunk.draft.part;
    uint32_t processes = MAX(chunk.processes, 1);
    if (!one_to_a_node) {
        part->tasks = chunk.count;
        part->processes_per_task = processes;
        return part;
    }
    part->min_nodes = part->max_nodes = chunk.count;
    part->tasks_per_node = processes;
    for (size_t i = 0; i < part->n_amounts; i++)
        part->amounts[i]->scope = SCOPE__PER_NODE;
    Amount *cpus = part_amount(part, RESOURCE_CPU);
    part->overcommit = cpus->value < (uint64_t)processes * WHOLE;
    if (cpus->value % ((uint64_t)processes * WHOLE) == 0) {
        cpus->scope = SCOPE__PER_TASK;
        cpus->value /= processes;
    }
    return part;
}

/* In a queue of whole nodes, chunks that do not say how large they are mean nodes. */
static void settle_arrangement(Shaper *shaper)
{
    const Config *config = shaper->translation->config;
    const char *name = shaper->translation->request->queue;
    const QueueSettings *queue = !config ? NULL
                                 : *name ? config_queue(config, name)
                                         : config_default_queue(config);
    bool has_sizes = false;
    for (Chunk *chunk = shaper->chunks; chunk < shaper->chunks + shaper->count; chunk++) {
        Part *part = finish_part(shaper->translation, &chunk->draft);
        Amount *cpus = part_amount(part, RESOURCE_CPU);
        has_sizes |= cpus != NULL;
        cpus = cpus
                   ?: part_add_amount(shaper->arena, part, RESOURCE_CPU, SCOPE__PER_TASK,
                                      (uint64_t)chunk->processes * WHOLE);
        cpus->value = MAX(cpus->value, WHOLE);
        shaper->exclusive |= part->whole_nodes;
    }
    if (!shaper->arrangement &&
        (setting_of(shaper->resources, "nodes") || (queue && queue->exclusive && !has_sizes)))
        shaper->arrangement = SCATTER;
}

static void make_parts(Shaper *shaper)
{
    Request *request = shaper->translation->request;
    settle_arrangement(shaper);
    if (shaper->arrangement == PACK) {
        shaper->chunks[0] = packed(shaper, shaper->chunks, shaper->count);
        shaper->count = 1;
    }
    for (size_t i = 0; i < shaper->count; i++) {
        bool is_pinned = *shaper->chunks[i].draft.part->required_nodes && shaper->arrangement != SCATTER;
        Chunk chunk = is_pinned ? packed(shaper, &shaper->chunks[i], 1) : shaper->chunks[i];
        Part *part = lay_out(chunk, chunk.count == 1 || shaper->arrangement == SCATTER);
        part->apart = shaper->arrangement == SCATTER && shaper->count > 1;
        part->whole_nodes = shaper->exclusive;
        ADD(shaper->arena, request, parts, part);
    }
}

bool pbs_shape(Translation *translation, Strings resources, Error *error)
{
    Request *request = translation->request;
    request->parts = NULL;
    request->licences = NULL;
    request->n_parts = request->n_licences = 0;
    Shaper shaper = {.translation = translation, .arena = translation->arena, .resources = resources};
    const char *select = setting_of(resources, "select"), *nodes = setting_of(resources, "nodes");
    if (!read_chunks(&shaper, select ?: nodes ?: setting_of(resources, "procs") ?: "1", !select && nodes, error) || !read_place(&shaper, setting_of(resources, "place") ?: "", error))
        return false;
    for (size_t i = 0; i < resources.count; i++) {
        char *value = copy_text(shaper.arena, resources.items[i]), *name = strsep(&value, "=");
        if (!add_job_wide(&shaper, name, value ?: "true", error))
            return false;
    }
    if (!add_job_memory(&shaper, error))
        return false;
    make_parts(&shaper);
    return true;
}
