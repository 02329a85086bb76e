/* The small notations, and the PMI wire. The first line is a row of the table below. Whatever can be written
 * as well as read must come back the same. */
#include <jansson.h>

#include "base/bitset.h"
#include "base/bounds.h"
#include "base/config.h"
#include "base/constraint.h"
#include "base/hostlist.h"
#include "base/indexes.h"
#include "base/maps.h"
#include "base/moments.h"
#include "base/options.h"
#include "base/request.h"
#include "base/signals.h"
#include "base/typed.h"
#include "fuzz.h"
#include "runner/pmi_wire.h"

static Error error;

static bool same_strings(Strings a, Strings b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (!equal(a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

static bool read_hosts(Arena *arena, char *text)
{
    Strings names, again;
    if (!hostlist_expand(arena, text, &names, &error))
        return false;
    require(hostlist_expand(arena, hostlist_format(arena, names), &again, &error), error.message);
    require(same_strings(names, again), text);
    hostlist_sort(&again);
    for (size_t i = 0; i < names.count; i++)
        require(hostlist_has(again, names.items[i]), names.items[i]);
    return true;
}

static bool read_constraint(Arena *arena, char *text)
{
    Constraint constraint;
    if (!constraint_parse(arena, text, &constraint, &error))
        return false;
    require(constraint_allows(&constraint, constraint.names), text);
    return true;
}

static bool read_indexes(Arena *arena, char *text)
{
    const Indexes *a = indexes_parse(arena, strsep(&text, "/"), &error),
                  *b = a ? indexes_parse(arena, text ?: "1", &error) : NULL;
    if (!b)
        return false;
    const Indexes *again = indexes_parse(arena, indexes_format(arena, a), &error);
    require(indexes_are_valid(a) && again && indexes_count(again) == indexes_count(a), error.message);
    require(indexes_count(indexes_common(arena, a, b)) + indexes_count(indexes_without(arena, a, b)) ==
                indexes_count(a),
            "an index was lost");
    return true;
}

static bool read_bits(Arena *arena, char *text)
{
    Bitset set;
    if (!bitset_parse(text, &set, &error))
        return false;
    Bitset again = bitset_of(bitset_format(arena, &set));
    require(memcmp(&set, &again, sizeof set) == 0, text);
    return true;
}

static bool read_size(Arena *arena, char *text)
{
    uint64_t mib, again;
    if (!parse_size(text, &mib, &error))
        return false;
    require(parse_size(format_size(arena, mib), &again, &error) && again == mib, text);
    return true;
}

static bool read_duration(Arena *arena, char *text)
{
    uint32_t seconds, again;
    if (!parse_duration(text, &seconds, &error))
        return false;
    require(parse_duration(format_duration(arena, seconds), &again, &error) && again == seconds, text);
    return true;
}

static bool read_number(Arena *arena, char *text)
{
    uint32_t first, last;
    uint64_t number;
    return parse_range(text, 1, MAX_TASKS, &first, &last, &error) ||
           parse_thousandths(text, MAX_TASKS, &number, &error) || parse_signal(text, &first, &error) ||
           parse_number(text, 0, UINT64_MAX, &number, &error);
}

static bool read_moment(Arena *arena, char *text)
{
    Millis moment;
    return parse_moment(text, FUZZ_NOW, LOOKING_AHEAD, &moment, &error) &&
           parse_moment(text, FUZZ_NOW, LOOKING_BACK, &moment, &error);
}

static bool read_map(Arena *arena, char *text)
{
    return map_expand(arena, split(arena, text, " "), &(MapIds){0}, &error);
}

static bool read_setting(Arena *arena, char *text)
{
    Request *request = NEW(arena, request);
    return run_from_name(text, NEW(arena, run_id)) ||
           meaning_parse(text, NEW(arena, resource_settings), &error) ||
           hook_parse(arena, text, &(HookCommand){0}, &error) ||
           parse_licences(arena, text, &request->licences, &request->n_licences, &error) ||
           check_mail_addresses(text, &error);
}

static bool read_typed(Arena *arena, char *text)
{
    Guess guess = {.typed = text};
    guess_consider(&guess, "partition");
    guess_hint(arena, &guess, "--");
    for (const char *at = printable(arena, text); *at; at++)
        require((unsigned char)*at >= ' ' && *at != '\x7f', "a control character is shown");
    json_t *shown = json_string(printable(arena, text));
    require(shown, "what is shown is not UTF-8");
    json_decref(shown);
    require(!strchr(as_file_name(arena, text), '/'), text);
    count_characters(text, 20, &(size_t){0});
    expand_names(arena, text, &(Setting){"HOME", "/home"}, 1);
    Strings words = {0};
    return tidy_text_file(&(Bytes){strlen(text), (uint8_t *)text}, &error) &&
           split_words(arena, plain_dashes(arena, plain_punctuation(arena, text)), &words, &error);
}

static bool read_options(Arena *arena, char *text)
{
    typedef struct {
        bool flag;
        const char *text;
        Strings list;
    } Target;
    static const Option options[] = {
        {"flag", 'f', NULL, "", set_flag, offsetof(Target, flag), NULL},
        {"file", 'F', "X", "", set_text, offsetof(Target, text), NULL},
        {"all", 'a', "[=X]", "", set_text_or_all, offsetof(Target, text), NULL},
        {"list", 0, "X", "", set_list, offsetof(Target, list), NULL},
        REFUSED_OPTION("no", 'n', "X", "because"),
    };
    return options_parse(arena, OPTION_TABLE(options), split(arena, text, " "), &(Target){0}, &(Strings){0},
                         &error);
}

static bool read_pmi(Arena *arena, char *text)
{
    struct evbuffer *wire = evbuffer_new(), *back = evbuffer_new();
    insist(wire && back && evbuffer_add(wire, text, strlen(text)) == 0);
    int version = 1;
    for (Fields fields = {arena}; pmi_read(wire, version, &fields) == PMI_READ; fields = (Fields){arena}) {
        pmi_write(back, version, &fields);
        version = equal(environment_get(&fields, "pmi_version") ?: "", "2") ? 2 : version;
    }
    evbuffer_free(wire);
    evbuffer_free(back);
    return true;
}

static const struct {
    const char *name;
    bool (*read)(Arena *arena, char *text);
} readers[] = {
    {"hosts", read_hosts},     {"constraint", read_constraint},
    {"indexes", read_indexes}, {"bits", read_bits},
    {"size", read_size},       {"duration", read_duration},
    {"number", read_number},   {"moment", read_moment},
    {"map", read_map},         {"setting", read_setting},
    {"typed", read_typed},     {"options", read_options},
    {"pmi", read_pmi},
};

void fuzz_one(Arena *arena, Bytes input)
{
    const char *name = take_line(&input);
    if (input.len && input.data[input.len - 1] == '\n')
        input.data[input.len - 1] = '\0';
    error = (Error){0};
    for (size_t i = 0; i < LENGTH(readers); i++)
        if (equal(readers[i].name, name))
            require(readers[i].read(arena, (char *)input.data) || *error.message,
                    "it failed without saying why");
}
