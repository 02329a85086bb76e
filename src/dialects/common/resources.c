#include "dialects/common/resources.h"

#include <fnmatch.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/config.h"
#include "base/hostlist.h"
#include "base/request.h"
#include "base/typed.h"
#include "dialects/common/terms.h"

void note_change(Translation *translation, const char *field)
{
    if (!strings_contain(translation->changed, field))
        strings_add(translation->arena, &translation->changed, field);
}

void warn_that(Translation *translation, const char *pattern, ...)
{
    enum {
        MAX_WARNINGS = 10
    };
    Text text = text_new(translation->arena);
    va_list arguments;
    va_start(arguments, pattern);
    text_format_list(&text, pattern, arguments);
    va_end(arguments);
    if (translation->warnings.count < MAX_WARNINGS && !strings_contain(translation->warnings, text.data))
        strings_add(translation->arena, &translation->warnings, text.data);
}

Strings site_hosts(Arena *arena, const Config *config)
{
    Strings hosts = {0};
    for (size_t s = 0; s < config->n_nodes; s++) {
        Strings names;
        Error checked_earlier;
        if (!hostlist_expand(arena, config->nodes[s]->names, &names, &checked_earlier))
            continue;
        for (size_t i = 0; i < names.count; i++)
            APPEND(arena, hosts.items, hosts.count, names.items[i]);
    }
    hostlist_sort(&hosts);
    return hosts;
}

const char *site_host_named(Strings hosts, const char *name)
{
    SCRATCH(scratch);
    size_t at = hostlist_position(
        hosts, hostlist_has(hosts, name) ? name : copy_bytes(&scratch, name, strcspn(name, ".")));
    return at < hosts.count ? hosts.items[at] : NULL;
}

Strings site_features(Arena *arena, const Config *config)
{
    Strings features = {0};
    for (size_t s = 0; s < config->n_nodes; s++)
        for (size_t i = 0; i < config->nodes[s]->n_features; i++)
            APPEND(arena, features.items, features.count, config->nodes[s]->features[i]);
    hostlist_sort(&features);
    return features;
}

const Builtin *find_builtin(const Notation *notation, const char *name)
{
    for (const Builtin *builtin = notation->builtins; builtin < notation->builtins + notation->builtin_count;
         builtin++)
        if (equal(builtin->name, name) || equal(or_else(builtin->shortcut, builtin->name), name))
            return builtin;
    return NULL;
}

static const ResourceSettings *meaning_only(Arena *arena, const char *name, Meaning meaning)
{
    ResourceSettings *resource = NEW(arena, resource_settings);
    resource->name = (char *)name;
    resource->meaning = meaning;
    return resource;
}

static bool is_licence(const Config *config, const char *name)
{
    for (size_t i = 0; config && i < config->n_licences; i++)
        if (equal(config->licences[i]->name, name))
            return true;
    return false;
}

static const ResourceSettings *find_implied(Arena *arena, const Config *config, const char *name)
{
    for (size_t s = 0; s < config->n_nodes; s++)
        for (size_t i = 0; i < config->nodes[s]->n_maps; i++)
            if (equal(config->nodes[s]->maps[i]->name, name))
                return meaning_only(arena, name, MEANING__MEANS_MAP);
    if (is_licence(config, name))
        return meaning_only(arena, name, MEANING__MEANS_COUNT);
    return hostlist_has(site_features(arena, config), name)
               ? meaning_only(arena, name, MEANING__MEANS_FEATURE)
               : NULL;
}

static void refuse_unknown(const Translation *translation, const Notation *notation, const char *name,
                           Error *error)
{
    Guess guess = {.typed = name};
    for (size_t i = 0; i < translation->config->n_resources; i++)
        guess_consider(&guess, translation->config->resources[i]->name);
    for (size_t i = 0; i < notation->builtin_count; i++)
        guess_consider(&guess, notation->builtins[i].name);
    error_set(error, REFUSAL__NO_SUCH_RESOURCE, "\"%.200s\"%s", name,
              or_else(guess_hint(translation->arena, &guess, ""),
                      "; a site declares its own names in [resource NAME] sections"));
}

const ResourceSettings *find_resource(Translation *translation, const Notation *notation, const char *name,
                                      Error *error)
{
    Arena *arena = translation->arena;
    const Config *config = translation->config;
    const Builtin *builtin = find_builtin(notation, name);
    if (!is_name(name))
        return fail_null(error, "\"%.200s\" cannot be the name of a resource", name);
    const ResourceSettings *found = config ? config_resource(config, name) : NULL;
    for (size_t i = 0; config && !found && i < config->n_resources; i++)
        if (equal(config->resources[i]->shortcut, name) ||
            (builtin && equal(config->resources[i]->name, builtin->name)))
            found = config->resources[i];
    if (!found && builtin)
        found = meaning_only(arena, builtin->meaning == MEANING__MEANS_GPU ? RESOURCE_GPU : builtin->name,
                             builtin->meaning);
    if (!found && !config && !strings_contain(translation->site_names, name))
        strings_add(arena, &translation->site_names, name);
    found = found
                ?: config ? find_implied(arena, config, name)
                          : meaning_only(arena, name, MEANING__MEANS_LABEL);
    if (!found)
        refuse_unknown(translation, notation, name, error);
    return found;
}

bool is_booked_on_nodes(const Translation *translation, const ResourceSettings *resource)
{
    Meaning meaning = resource->meaning;
    return meaning == MEANING__MEANS_GPU || meaning == MEANING__MEANS_CPU ||
           meaning == MEANING__MEANS_MEMORY || meaning == MEANING__MEANS_MAP ||
           (meaning == MEANING__MEANS_COUNT && !is_licence(translation->config, resource->name));
}

typedef struct {
    Translation *translation;
    const Notation *notation;
    Asking asking;
    PartDraft *draft;
} Adding;

static bool read_count(const char *text, uint32_t *count, Error *error)
{
    return parse_count(strcasecmp(text, "true") == 0 ? "1" : text, 0, MAX_TASKS, count, error);
}

/* Two names for one thing, such as a hard and a soft limit, ask for the larger. */
static Amount *raise_amount(const Adding *adding, const char *resource, uint64_t value)
{
    Part *part = adding->draft->part;
    Amount *amount =
        part_scoped_amount(part, resource, adding->asking.scope)
            ?: part_add_amount(adding->translation->arena, part, resource, adding->asking.scope, 0);
    amount->value = MAX(amount->value, value);
    return amount;
}

static bool add_items(const Adding *adding, Error *error)
{
    Translation *translation = adding->translation;
    const ResourceSettings *resource = adding->asking.resource;
    Request *request = translation->request;
    uint32_t count;
    if (!read_count(adding->asking.value, &count, error))
        return false;
    if (is_booked_on_nodes(translation, resource))
        return raise_amount(adding, resource->meaning == MEANING__MEANS_CPU ? RESOURCE_CPU : resource->name,
                            (uint64_t)count * WHOLE);
    return !count || parse_licences(translation->arena,
                                    format(translation->arena, "%s:%" PRIu64, resource->name,
                                           (uint64_t)count * adding->asking.times),
                                    &request->licences, &request->n_licences, error);
}

static bool add_memory(const Adding *adding, Error *error)
{
    uint64_t mib;
    if (!adding->notation->read_size(adding->asking.value, &mib, error))
        return false;
    return !mib || raise_amount(adding, RESOURCE_MEMORY, mib);
}

static bool add_time(const Adding *adding, Error *error)
{
    return adding->notation->read_time(adding->asking.value, &adding->translation->request->time_limit_s,
                                       error);
}

static bool add_gpu_type(const Adding *adding, Error *error)
{
    adding->draft->gpu_type = adding->asking.value;
    return is_name(adding->asking.value) ||
           fail(error, "\"%s\" cannot be a type of GPU", adding->asking.value);
}

static bool add_whole_nodes(const Adding *adding, Error *error)
{
    bool wanted;
    if (!parse_truth(adding->asking.value, &wanted, error))
        return false;
    adding->draft->part->whole_nodes |= wanted;
    return true;
}

void require_features(Arena *arena, char **constraint, const char *expression)
{
    if (*expression)
        *constraint = format(arena, "%s%s%s", *constraint, **constraint ? "&" : "", expression);
}

/* A truth stands for the feature with the resource's name. A value is a feature, or is in one as NAME.VALUE.
 */
static bool add_feature(const Adding *adding, Error *error)
{
    Arena *arena = adding->translation->arena;
    const char *name = adding->asking.resource->name;
    Strings known = site_features(arena, adding->translation->config),
            wanted = split(arena, adding->asking.value, "|()"), chosen = {0};
    for (size_t w = 0; w < wanted.count; w++) {
        size_t before = chosen.count;
        for (size_t i = 0; i < known.count; i++)
            if (fnmatch(format(arena, "%s.%s", name, wanted.items[w]), known.items[i], FNM_CASEFOLD) == 0 ||
                (wanted.items[w][1] && fnmatch(wanted.items[w], known.items[i], FNM_CASEFOLD) == 0))
                strings_add(arena, &chosen, known.items[i]);
        bool truth, is_truth = parse_truth(wanted.items[w], &truth, error);
        if (chosen.count > before || (is_truth && !truth))
            continue;
        if (!is_truth && !is_name(wanted.items[w]))
            return refuse(error, REFUSAL__NO_SUCH_FEATURE, "no node has %s=%s", name, wanted.items[w]);
        strings_add(arena, &chosen, is_truth ? name : wanted.items[w]);
    }
    const char *any = strings_join(arena, chosen, "|");
    require_features(arena, &adding->draft->part->constraint,
                     chosen.count > 1 ? format(arena, "(%s)", any) : any);
    return true;
}

bool add_resource(Translation *translation, const Notation *notation, Asking asking, PartDraft *draft,
                  Error *error)
{
    static bool (*const adders[])(const Adding *, Error *) = {
        [MEANING__MEANS_GPU] = add_items,
        [MEANING__MEANS_GPU_TYPE] = add_gpu_type,
        [MEANING__MEANS_CPU] = add_items,
        [MEANING__MEANS_MEMORY] = add_memory,
        [MEANING__MEANS_TIME] = add_time,
        [MEANING__MEANS_FEATURE] = add_feature,
        [MEANING__MEANS_WHOLE_NODES] = add_whole_nodes,
        [MEANING__MEANS_MAP] = add_items,
        [MEANING__MEANS_COUNT] = add_items,
    };
    Meaning meaning = asking.resource->meaning;
    return meaning >= LENGTH(adders) || !adders[meaning] ||
           adders[meaning](&(Adding){translation, notation, asking, draft}, error);
}

Part *finish_part(const Translation *translation, const PartDraft *draft)
{
    for (size_t i = 0; draft->gpu_type && i < draft->part->n_amounts; i++) {
        Amount *amount = draft->part->amounts[i];
        if (equal(translation->config ? config_map_name(translation->config, amount->resource)
                                      : amount->resource,
                  RESOURCE_GPU))
            amount->type = (char *)draft->gpu_type;
    }
    return draft->part;
}
