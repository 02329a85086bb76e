#include "import/draft.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/bitset.h"
#include "base/bounds.h"
#include "base/config.h"
#include "base/hostlist.h"
#include "base/typed.h"
#include "dialects/common/batch.h"

#define MAX_EFFORT (32 * (size_t)MAX_HOSTS)
#define MAX_NOTES 1000
#define NOTE_LENGTH 300

static char *without_comment(char *line)
{
    char *to = line;
    for (const char *at = line; *at && *at != '#'; at++)
        *to++ = *(at += at[0] == '\\' && at[1] == '#');
    *to = '\0';
    return line;
}

bool draft_add_lines(Draft *draft, Source source, Lines *lines, Error *error)
{
    Arena *arena = draft->arena;
    draft->bytes += source.contents.len;
    if (draft->bytes > MAX_CONFIG_BYTES)
        return fail(error, "%s: the files together are over the limit of %lu MiB", source.name,
                    MAX_CONFIG_BYTES / MIB);
    Bytes text = {source.contents.len, arena_allocate(arena, source.contents.len + 1)};
    if (text.len)
        memcpy(text.data, source.contents.data, text.len);
    if (!tidy_text_file(&text, error))
        return fail_within(error, "%s", source.name);
    if (strlen((char *)text.data) != text.len)
        return fail(error, "%s is not a text file", source.name);

    LineWalk walk = {plain_dashes(arena, (char *)text.data), 0};
    for (bool goes_on = false; *walk.rest;) {
        Line line = {source.name, walk.number + 1, NULL};
        SCRATCH(scratch);
        Text joined = text_new(&scratch);
        do {
            char *piece = without_comment(next_line(&scratch, &walk));
            for (size_t end = strlen(piece); end && isspace((unsigned char)piece[end - 1]);)
                piece[--end] = '\0'; /* not at its start, where a blank parts two words */
            text_add(&joined, piece);
            goes_on = joined.length && joined.data[joined.length - 1] == '\\';
            if (goes_on)
                joined.data[--joined.length] = '\0';
        } while (goes_on && *walk.rest);
        if (*trim(joined.data)) {
            line.text = copy_text(arena, trim(joined.data));
            APPEND(arena, lines->items, lines->count, line);
        }
    }
    return true;
}

bool draft_spend(Draft *draft, size_t effort, Error *error)
{
    draft->effort += effort;
    return draft->effort <= MAX_EFFORT ||
           fail(error, "the files name too many nodes too often; import them in parts");
}

__attribute__((format(printf, 3, 0))) static void add_note(Draft *draft, Strings *notes, const char *pattern,
                                                           va_list arguments)
{
    SCRATCH(scratch);
    if (notes->count == MAX_NOTES)
        strings_add(draft->arena, notes, "and more, which are not listed");
    if (notes->count > MAX_NOTES)
        return;
    Text text = text_new(&scratch);
    if (draft->line)
        text_format(&text, "%s:%zu: ", basename(draft->line->file), draft->line->number);
    text_format_list(&text, pattern, arguments);
    size_t bytes;
    count_characters(text.data, NOTE_LENGTH, &bytes);
    const char *note =
        printable(&scratch, format(&scratch, "%.*s%s", (int)bytes, text.data, text.data[bytes] ? "..." : ""));
    if (!strings_contain(*notes, note))
        strings_add(draft->arena, notes, note);
}

void draft_omit(Draft *draft, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    add_note(draft, &draft->imported->omissions, pattern, arguments);
    va_end(arguments);
}

void draft_remark(Draft *draft, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    add_note(draft, &draft->imported->remarks, pattern, arguments);
    va_end(arguments);
}

void draft_needless(Draft *draft, const char *name)
{
    Strings *names = &draft->imported->needless;
    if (!is_name(name) || names->count == MAX_NOTES)
        draft_omit(draft, "%s", name);
    else if (!strings_contain(*names, name))
        strings_add(draft->arena, names, name);
}

bool is_among(const char *patterns, const char *word)
{
    char pattern[MAX_NAME_LENGTH + 1];
    for (size_t length; *patterns; patterns += length + (patterns[length] == ' ')) {
        length = MIN(strcspn(patterns, " "), MAX_NAME_LENGTH);
        memcpy(pattern, patterns, length);
        pattern[length] = '\0';
        if (fnmatch(pattern, word, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

bool check_is_name(const char *text, Error *error)
{
    return is_name(text) || fail(error, "\"%.80s\" is not a name of up to %d letters, digits, and . _ - +",
                                 text, MAX_NAME_LENGTH);
}

char *without_domain(Arena *arena, const char *host)
{
    return copy_bytes(arena, host, strcspn(host, "."));
}

DraftNode *draft_find_node(const Draft *draft, const char *name)
{
    DraftNode *node;
    HASH_FIND_STR(draft->nodes, name, node);
    return node;
}

DraftNode *draft_node(Draft *draft, const char *name, Error *error)
{
    DraftNode *node = draft_find_node(draft, name);
    if (node || !check_is_name(name, error))
        return node;
    if (HASH_COUNT(draft->nodes) == MAX_HOSTS)
        return fail_null(error, "a cluster can have at most %d nodes", MAX_HOSTS);
    node = arena_allocate(draft->arena, sizeof *node);
    node->settings = NEW(draft->arena, node_settings);
    node->settings->names = copy_text(draft->arena, name);
    HASH_ADD_KEYPTR(hh, draft->nodes, node->settings->names, strlen(name), node);
    return node;
}

QueueSettings *draft_queue(Draft *draft, const char *name, Error *error)
{
    QueueSettings *queue = config_queue(draft->config, name);
    if (queue || !check_is_name(name, error))
        return queue;
    if (draft->config->n_queues == BITSET_SIZE)
        return fail_null(error, "a cluster can have at most %u queues", BITSET_SIZE);
    ADD(draft->arena, draft->config, queues, queue = NEW(draft->arena, queue_settings));
    queue->name = copy_text(draft->arena, name);
    return queue;
}

void draft_set_processors(Draft *draft, NodeSettings *node, Processors processors)
{
    uint64_t cpus = processors.cpus, threads = MAX(processors.threads, 1);
    if (!cpus && !processors.sockets && !processors.cores_per_socket)
        return;
    if (!processors.sockets && !processors.cores_per_socket && !draft->has_guessed_cores) {
        draft->has_guessed_cores = true;
        draft_remark(draft,
                     "%s and others like it have only a count of CPUs, which is put on one socket; delete "
                     "sockets, cores_per_socket and threads_per_core to have them discovered",
                     node->names);
    }
    uint64_t per_socket = processors.cores_per_socket, sockets = processors.sockets;
    sockets = sockets ?: per_socket ? MAX(cpus / (per_socket * threads), 1) : 1;
    per_socket = per_socket ?: MAX(cpus / (sockets * threads), 1);
    node->sockets = (uint32_t)sockets;
    node->cores_per_socket = (uint32_t)per_socket;
    node->threads_per_core = cpus == sockets * per_socket ? 1 : (uint32_t)threads; /* a CPU is a core there */
    if (cpus && cpus != sockets * per_socket * node->threads_per_core)
        draft_omit(draft, "the count of %" PRIu64 " CPUs, which its sockets, cores and threads do not make",
                   cpus);
}

void draft_add_names(Draft *draft, const char *what, Strings names, char ***list, size_t *count)
{
    for (size_t i = 0; i < names.count; i++) {
        Error error = {.message = "there are too many"};
        if (*count == BITSET_SIZE || !check_is_name(names.items[i], &error))
            draft_omit(draft, "%s: %s", what, error.message);
        else if (!strings_contain((Strings){*list, *count}, names.items[i]))
            APPEND(draft->arena, *list, *count, names.items[i]);
    }
}

static char *range_of(Arena *arena, uint32_t first, uint32_t count)
{
    return count == 1 ? format(arena, "%u", first) : format(arena, "%u-%u", first, first + count - 1);
}

ItemSettings *draft_add_gpus(Draft *draft, NodeSettings *node, uint32_t first, uint32_t count)
{
    ItemSettings *gpus = NEW(draft->arena, item_settings);
    gpus->ids = range_of(draft->arena, first, count);
    ADD(draft->arena, node, gpus, gpus);
    return gpus;
}

void draft_add_count(Draft *draft, NodeSettings *node, const char *name, uint32_t count)
{
    MapSettings *map = NEW(draft->arena, map_settings);
    map->name = (char *)name;
    ADD(draft->arena, map, entries, range_of(draft->arena, 0, count));
    ADD(draft->arena, node, maps, map);
}

bool draft_set_queue_nodes(Draft *draft, QueueSettings *queue, Strings nodes, Error *error)
{
    hostlist_sort(&nodes);
    for (size_t i = 0; i < nodes.count; i++)
        if (!draft_node(draft, nodes.items[i], error))
            return false;
    queue->nodes = hostlist_format(draft->arena, nodes);
    if (!nodes.count) {
        queue->closed = queue->stopped = true;
        draft_remark(draft, "%s has no nodes, so it is closed and stopped", queue->name);
    }
    return true;
}

static int by_name(const DraftNode *a, const DraftNode *b)
{
    return host_compare(a->settings->names, b->settings->names);
}

void draft_write_nodes(Draft *draft)
{
    SCRATCH(scratch);
    struct {
        NodeSettings *settings;
        Strings names;
        UT_hash_handle hh;
    } *kinds = NULL, *kind;
    HASH_SORT(draft->nodes, by_name);
    for (const DraftNode *node = draft->nodes; node; node = node->hh.next) {
        NodeSettings nameless = *node->settings;
        nameless.names = "any";
        Bytes key = message_pack(&scratch, &nameless.base);
        HASH_FIND(hh, kinds, key.data, key.len, kind);
        if (!kind) {
            kind = arena_allocate(&scratch, sizeof *kind);
            kind->settings = arena_copy(draft->arena, &nameless, sizeof nameless);
            HASH_ADD_KEYPTR(hh, kinds, key.data, key.len, kind);
        }
        APPEND(&scratch, kind->names.items, kind->names.count, node->settings->names);
    }
    for (kind = kinds; kind; kind = kind->hh.next) {
        kind->settings->names = hostlist_format(draft->arena, kind->names);
        ADD(draft->arena, draft->config, nodes, kind->settings);
    }
    HASH_CLEAR(hh, kinds);
}
