#include "cli/config_file.h"

#include <strings.h>

#include "base/bitset.h"
#include "base/bounds.h"
#include "base/config.h"
#include "base/file.h"
#include "base/hostlist.h"
#include "base/request.h"
#include "base/typed.h"
#include "cli/config_keys.h"
#include "dialects/pbs/queues.h"

typedef struct {
    Arena *arena;
    Config *config;
    uint32_t line;
    const ConfigKey *keys; /* of the open section; NULL before the first */
    void **sections;       /* [queue q[1-2]] opens two */
    size_t section_count;
    Bitset keys_seen;
} Reader;

static void open_on(Reader *reader, void *section)
{
    APPEND(reader->arena, reader->sections, reader->section_count, section);
}

static bool open_cluster(Reader *reader, Strings names, Error *error)
{
    open_on(reader, reader->config);
    return !names.count || fail(error, "[cluster] takes no name; write name = %s under it", names.items[0]);
}

static bool open_nodes(Reader *reader, Strings names, Error *error)
{
    NodeSettings *section = NEW(reader->arena, node_settings);
    section->line = reader->line;
    section->names = hostlist_format(reader->arena, names);
    ADD(reader->arena, reader->config, nodes, section);
    open_on(reader, section);
    return names.count || fail(error, "the section needs its nodes' names, as in [node gpu[1-4]]");
}

static bool open_queues(Reader *reader, Strings names, Error *error)
{
    Config *config = reader->config;
    for (size_t i = 0; i < names.count; i++) {
        QueueSettings *queue = config_queue(config, names.items[i]);
        if (!queue && config->n_queues == BITSET_SIZE)
            return fail(error, "a cluster can have at most %u queues", BITSET_SIZE);
        if (!queue) {
            ADD(reader->arena, config, queues, queue = NEW(reader->arena, queue_settings));
            queue->name = copy_text(reader->arena, names.items[i]);
            queue->line = reader->line;
        }
        open_on(reader, queue);
    }
    return names.count || fail(error, "the section needs the queue's name, as in [queue short]");
}

static bool open_accounts(Reader *reader, Strings names, Error *error)
{
    Config *config = reader->config;
    for (size_t i = 0; i < names.count; i++) {
        if (config->n_accounts == MAX_ACCOUNTS)
            return fail(error, "a cluster can have at most %d accounts", MAX_ACCOUNTS);
        AccountSettings *account = config_account(config, names.items[i]);
        if (!account) {
            ADD(reader->arena, config, accounts, account = NEW(reader->arena, account_settings));
            account->name = copy_text(reader->arena, names.items[i]);
            account->line = reader->line;
        }
        open_on(reader, account);
    }
    return names.count || fail(error, "the section needs the account's name, as in [account vision]");
}

static bool open_resources(Reader *reader, Strings names, Error *error)
{
    Config *config = reader->config;
    for (size_t i = 0; i < names.count; i++) {
        ResourceSettings *resource = config_resource(config, names.items[i]);
        if (!resource && config->n_resources == MAX_RESOURCES)
            return fail(error, "a cluster can have at most %d resources", MAX_RESOURCES);
        if (!resource) {
            ADD(reader->arena, config, resources, resource = NEW(reader->arena, resource_settings));
            resource->name = copy_text(reader->arena, names.items[i]);
            resource->line = reader->line;
            resource->meaning =
                equal(resource->name, RESOURCE_GPU) ? MEANING__MEANS_GPU : MEANING__MEANS_LABEL;
        }
        open_on(reader, resource);
    }
    return names.count || fail(error, "the section needs the resource's name, as in [resource cuda]");
}

static bool open_pes(Reader *reader, Strings names, Error *error)
{
    Config *config = reader->config;
    for (size_t i = 0; i < names.count; i++) {
        PeSettings *pe = config_pe(config, names.items[i]);
        if (!pe && config->n_pes == MAX_RESOURCES)
            return fail(error, "a cluster can have at most %d parallel environments", MAX_RESOURCES);
        if (!pe) {
            ADD(reader->arena, config, pes, pe = NEW(reader->arena, pe_settings));
            pe->name = copy_text(reader->arena, names.items[i]);
            pe->line = reader->line;
        }
        open_on(reader, pe);
    }
    return names.count || fail(error, "the section needs the parallel environment's name, as in [pe openmp]");
}

static const struct {
    const char *name;
    const ConfigKey *keys;
    bool (*open)(Reader *reader, Strings names, Error *error);
} section_kinds[] = {
    {"cluster", cluster_keys, open_cluster},     {"node", node_keys, open_nodes},
    {"queue", queue_keys, open_queues},          {"account", account_keys, open_accounts},
    {"resource", resource_keys, open_resources}, {"pe", pe_keys, open_pes},
};

static bool read_heading(Reader *reader, char *line, Error *error)
{
    SCRATCH(scratch);
    line = trim(strsep(&line, "#;"));
    size_t length = strlen(line);
    if (line[length - 1] != ']')
        return fail(error, "the section's closing ] is missing");
    line[length - 1] = '\0';
    char *list = trim(line + 1);
    Guess guess = {.typed = strsep(&list, " \t")};
    for (size_t i = 0; i < LENGTH(section_kinds); i++) {
        guess_consider(&guess, section_kinds[i].name);
        if (strcasecmp(guess.typed, section_kinds[i].name) != 0)
            continue;
        *reader =
            (Reader){reader->arena, reader->config, reader->line, section_kinds[i].keys, NULL, 0, {{0}}};
        Strings names;
        return hostlist_set(&scratch, list ?: "", &names, error) &&
               section_kinds[i].open(reader, names, error);
    }
    return fail(error, "there is no section [%s]%s", guess.typed,
                or_else(guess_hint(&scratch, &guess, ""),
                        "; there are [cluster], [node NAMES], [queue NAME], "
                        "[account NAME], [resource NAME] and [pe NAME]"));
}

static const ConfigKey *find_key(const Reader *reader, const char *name, Error *error)
{
    Guess guess = {.typed = name};
    Strings known = {0};
    for (const ConfigKey *key = reader->keys; key->name; key++)
        if (strcasecmp(key->name, name) == 0)
            return key;
    for (const ConfigKey *key = reader->keys; key->name; key++) {
        guess_consider(&guess, key->name);
        strings_add(reader->arena, &known, key->name);
    }
    const char *list = format(reader->arena, "; it takes %s", strings_join(reader->arena, known, ", "));
    return fail_null(error, "this section has no key \"%s\"%s", name,
                     or_else(guess_hint(reader->arena, &guess, ""), list));
}

static bool read_setting(Reader *reader, char *line, Error *error)
{
    const char *name = trim(strsep(&line, "="));
    if (!line)
        return fail(error, "expected KEY = VALUE or a [section], not \"%.80s\"", name);
    if (!reader->keys)
        return fail(error,
                    "%.80s is outside any section; put [cluster], [node NAMES] or [queue NAME] above it",
                    name);
    const ConfigKey *key = find_key(reader, name, error);
    Value value = {.arena = reader->arena, .path = reader->config->source, .line = reader->line};
    if (!key || !split_words(reader->arena, line, &value.words, error))
        return false;
    value.text = strings_join(reader->arena, value.words, " ");
    if (!*value.text)
        return fail(error, "%s has no value", key->name);
    if (bitset_has(&reader->keys_seen, (size_t)(key - reader->keys)) && !key->kind->adds_up)
        return fail(error, "%s is set twice in this section", key->name);
    bitset_add(&reader->keys_seen, (size_t)(key - reader->keys));
    for (size_t i = 0; i < reader->section_count; i++) {
        value.section = reader->sections[i];
        if (!key->kind->read(&value, (char *)value.section + key->offset, error))
            return fail_within(error, "%s", key->name);
    }
    return true;
}

static bool read_line(Reader *reader, const char *typed, Error *error)
{
    SCRATCH(scratch);
    Text plain = text_new(&scratch);
    for (const char *at = plain_punctuation(&scratch, typed); *at; at += MAX(fancy_dash(at), 1))
        text_add_bytes(&plain, fancy_dash(at) ? "-" : at, 1);
    char *line = trim(plain.data);
    if (!*line || strchr("#;", *line))
        return true;
    return *line == '[' ? read_heading(reader, line, error) : read_setting(reader, line, error);
}

Config *config_read(Arena *arena, const char *path, Error *error)
{
    Bytes contents;
    if (!read_file(arena, path, MAX_CONFIG_BYTES, &contents, error))
        return NULL;
    if (!tidy_text_file(&contents, error))
        return fail_null(error, "%s: %s", path, error->message);
    if (strlen((char *)contents.data) != contents.len)
        return fail_null(error, "%s is not a text file", path);
    Reader reader = {.arena = arena, .config = NEW(arena, config)};
    reader.config->source = copy_text(arena, path);
    for (char *rest = (char *)contents.data; rest;) {
        reader.line++;
        if (!read_line(&reader, strsep(&rest, "\n"), error))
            return fail_null(error, "%s:%u: %s", path, reader.line, error->message);
    }
    return reader.keys
               ? reader.config
               : fail_null(error,
                           "%s has no sections; to clear the configuration, apply a file with only [cluster]",
                           path);
}

static void format_section(Text *text, const char *kind, const char *name, const ConfigKey *keys,
                           const void *section)
{
    text_separate(text, "\n");
    text_format(text, "[%s%s%s]\n", kind, *name ? " " : "", name);
    for (const ConfigKey *key = keys; key->name; key++) {
        Strings values = key->kind->write(text->arena, section, (const char *)section + key->offset);
        for (size_t i = 0; i < values.count; i++)
            text_format(text, "%s = %s\n", key->name, values.items[i]);
    }
}

char *config_format(Arena *arena, const Config *config)
{
    Text text = text_new(arena);
    format_section(&text, "cluster", "", cluster_keys, config);
    for (size_t i = 0; i < config->n_nodes; i++)
        format_section(&text, "node", config->nodes[i]->names, node_keys, config->nodes[i]);
    for (size_t i = 0; i < config->n_queues; i++)
        format_section(&text, "queue", config->queues[i]->name, queue_keys, config->queues[i]);
    for (size_t i = 0; i < config->n_accounts; i++)
        format_section(&text, "account", config->accounts[i]->name, account_keys, config->accounts[i]);
    for (size_t i = 0; i < config->n_resources; i++)
        format_section(&text, "resource", config->resources[i]->name, resource_keys, config->resources[i]);
    for (size_t i = 0; i < config->n_pes; i++)
        format_section(&text, "pe", config->pes[i]->name, pe_keys, config->pes[i]);
    return text.data;
}
