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

/* The sections of one kind, as a repeated field of the configuration. */
typedef struct __attribute__((may_alias)) {
    size_t count;
    Section **items;
} Sections;

typedef struct {
    const char *name;
    const ConfigKey *keys;
    const ProtobufCMessageDescriptor *type;
    size_t offset, most;
    const char *plural, *example;
} SectionKind;

enum {
    CLUSTER,
    NODES
};

static const SectionKind section_kinds[] = {
    [CLUSTER] = {"cluster", cluster_keys},
    [NODES] = {"node", node_keys, &node_settings__descriptor, offsetof(Config, n_nodes), SIZE_MAX, "nodes",
               "gpu[1-4]"},
    {"queue", queue_keys, &queue_settings__descriptor, offsetof(Config, n_queues), BITSET_SIZE, "queues",
     "short"},
    {"account", account_keys, &account_settings__descriptor, offsetof(Config, n_accounts), MAX_ACCOUNTS,
     "accounts", "vision"},
    {"resource", resource_keys, &resource_settings__descriptor, offsetof(Config, n_resources), MAX_RESOURCES,
     "resources", "cuda"},
    {"pe", pe_keys, &pe_settings__descriptor, offsetof(Config, n_pes), MAX_RESOURCES, "parallel environments",
     "openmp"},
    {"qos", qos_keys, &qos_settings__descriptor, offsetof(Config, n_qos), MAX_RESOURCES,
     "qualities of service", "urgent"},
    {"user", user_keys, &user_settings__descriptor, offsetof(Config, n_users), MAX_ACCOUNTS,
     "users with limits of their own", "guest"},
    {"reservation", reservation_keys, &reservation_settings__descriptor, offsetof(Config, n_reservations),
     MAX_RESOURCES, "reservations", "course"},
};

static Sections *sections_of(const Config *config, const SectionKind *kind)
{
    return (Sections *)((char *)config + kind->offset);
}

/* Sections of nodes add up later, so each is kept as it is. */
static bool open_section(Reader *reader, const SectionKind *kind, const char *name, Error *error)
{
    Sections *all = sections_of(reader->config, kind);
    Section *section = kind == &section_kinds[NODES] ? NULL : config_section(all->items, all->count, name);
    if (!section && all->count == kind->most)
        return fail(error, "a cluster can have at most %zu %s", kind->most, kind->plural);
    if (!section) {
        APPEND(reader->arena, all->items, all->count, section = message_new(reader->arena, kind->type));
        section->name = copy_text(reader->arena, name);
        section->line = reader->line;
        if (kind->keys == resource_keys && equal(name, RESOURCE_GPU))
            ((ResourceSettings *)section)->meaning = MEANING__MEANS_GPU;
    }
    APPEND(reader->arena, reader->sections, reader->section_count, section);
    return true;
}

static bool open_sections(Reader *reader, const SectionKind *kind, Strings names, Error *error)
{
    if (kind == &section_kinds[CLUSTER]) {
        APPEND(reader->arena, reader->sections, reader->section_count, reader->config);
        return !names.count ||
               fail(error, "[cluster] takes no name; write name = %s under it", names.items[0]);
    }
    if (!names.count)
        return fail(error, "the section needs a name, as in [%s %s]", kind->name, kind->example);
    if (kind == &section_kinds[NODES])
        return open_section(reader, kind, hostlist_format(reader->arena, names), error);
    for (size_t i = 0; i < names.count; i++)
        if (!open_section(reader, kind, names.items[i], error))
            return false;
    return true;
}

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
               open_sections(reader, &section_kinds[i], names, error);
    }
    return fail(
        error, "there is no section [%s]%s", guess.typed,
        or_else(
            guess_hint(&scratch, &guess, ""),
            "; there are [cluster], [node NAMES], [queue NAME], "
            "[account NAME], [user NAME], [qos NAME], [reservation NAME], [resource NAME] and [pe NAME]"));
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
    for (const SectionKind *kind = &section_kinds[NODES]; kind < section_kinds + LENGTH(section_kinds);
         kind++) {
        const Sections *all = sections_of(config, kind);
        for (size_t i = 0; i < all->count; i++)
            format_section(&text, kind->name, all->items[i]->name, kind->keys, all->items[i]);
    }
    return text.data;
}
