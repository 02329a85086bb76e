#include "base/config.h"

#include <strings.h>

#include "base/request.h"
#include "base/text.h"

void *config_section(const void *sections, size_t count, const char *name)
{
    Section *const *items = sections;
    for (size_t i = 0; i < count; i++)
        if (equal(items[i]->name, name))
            return items[i];
    return NULL;
}

bool config_remove_section(void *sections, size_t *count, const char *name)
{
    Section **items = sections;
    size_t before = *count;
    *count = 0;
    for (size_t i = 0; i < before; i++)
        if (!equal(items[i]->name, name))
            items[(*count)++] = items[i];
    return *count < before;
}

QueueSettings *config_default_queue(const Config *config)
{
    for (size_t i = 0; i < config->n_queues; i++)
        if (config->queues[i]->is_default)
            return config->queues[i];
    return config->n_queues ? config->queues[0] : NULL;
}

const char *config_map_name(const Config *config, const char *name)
{
    const ResourceSettings *resource = config_resource(config, name);
    return resource && resource->meaning == MEANING__MEANS_GPU ? RESOURCE_GPU : name;
}

static const char *const meanings[] = {
    [MEANING__MEANS_LABEL] = "label",       [MEANING__MEANS_GPU] = "gpu",
    [MEANING__MEANS_GPU_TYPE] = "gpu_type", [MEANING__MEANS_CPU] = "cpu",
    [MEANING__MEANS_MEMORY] = "memory",     [MEANING__MEANS_TIME] = "time",
    [MEANING__MEANS_FEATURE] = "feature",   [MEANING__MEANS_WHOLE_NODES] = "exclusive",
    [MEANING__MEANS_MAP] = "map",           [MEANING__MEANS_COUNT] = "count",
};

bool meaning_parse(const char *text, ResourceSettings *resource, Error *error)
{
    const char *type = after_prefix(text, RESOURCE_GPU ":");
    resource->gpu_type = (char *)(type ?: "");
    for (Meaning meaning = 0; meaning < LENGTH(meanings); meaning++) {
        resource->meaning = meaning;
        if (equal(meanings[meaning], type && is_name(type) ? RESOURCE_GPU : text))
            return true;
    }
    return fail(error,
                "\"%s\" is none of gpu, gpu:TYPE, gpu_type, cpu, memory, time, feature, exclusive, map, "
                "count and label",
                text);
}

char *meaning_format(Arena *arena, const ResourceSettings *resource)
{
    return format(arena, "%s%s%s", meanings[resource->meaning < LENGTH(meanings) ? resource->meaning : 0],
                  *resource->gpu_type ? ":" : "", resource->gpu_type);
}

bool hook_parse(Arena *arena, const char *text, HookCommand *hook, Error *error)
{
    *hook = (HookCommand){.words = split(arena, text, " \t")};
    if (hook->words.count && *hook->words.items[0] != '/' && strchr(hook->words.items[0], '@'))
        hook->user = strsep(&hook->words.items[0], "@");
    return (hook->words.count && *hook->words.items[0] == '/') ||
           fail(error, "\"%s\" is not a full path, as it is on the nodes, with perhaps USER@ before it",
                text);
}

static const char *const policies[] = {
    [POLICY__POLICY_DEFAULT] = "default", [POLICY__POLICY_FIFO] = "fifo", [POLICY__POLICY_EASY] = "easy"};

bool policy_parse(const char *text, Policy *policy, Error *error)
{
    for (*policy = 0; *policy < LENGTH(policies); ++*policy)
        if (strcasecmp(text, policies[*policy]) == 0)
            return true;
    return fail(error, "\"%s\" is none of default, easy and fifo", text);
}

const char *policy_name(Policy policy)
{
    return policies[policy < LENGTH(policies) ? policy : 0];
}
