#include "base/config.h"

#include "base/request.h"
#include "base/text.h"

QueueSettings *config_queue(const Config *config, const char *name)
{
    for (size_t i = 0; i < config->n_queues; i++)
        if (equal(config->queues[i]->name, name))
            return config->queues[i];
    return NULL;
}

AccountSettings *config_account(const Config *config, const char *name)
{
    for (size_t i = 0; i < config->n_accounts; i++)
        if (equal(config->accounts[i]->name, name))
            return config->accounts[i];
    return NULL;
}

ResourceSettings *config_resource(const Config *config, const char *name)
{
    for (size_t i = 0; i < config->n_resources; i++)
        if (equal(config->resources[i]->name, name))
            return config->resources[i];
    return NULL;
}

PeSettings *config_pe(const Config *config, const char *name)
{
    for (size_t i = 0; i < config->n_pes; i++)
        if (equal(config->pes[i]->name, name))
            return config->pes[i];
    return NULL;
}

void config_remove_queue(Config *config, const char *name)
{
    size_t kept = 0;
    for (size_t i = 0; i < config->n_queues; i++)
        if (!equal(config->queues[i]->name, name))
            config->queues[kept++] = config->queues[i];
    config->n_queues = kept;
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
