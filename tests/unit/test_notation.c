/* Sizes, durations, ranges, host lists, constraints and options, as people write them. */
#include "base/bitset.h"
#include "base/constraint.h"
#include "base/hostlist.h"
#include "base/options.h"
#include "base/typed.h"
#include "base/units.h"
#include "testing.h"

TEST(sizes)
{
    static const struct {
        const char *text;
        uint64_t mib;
    } cases[] = {{"512", 512}, {"4G", 4096},    {"4gb", 4096},  {"4GiB", 4096}, {"1.5G", 1536},
                 {"1K", 1},    {"2T", 2097152}, {"4 GB", 4096}, {"0", 0}};
    Error error;
    uint64_t mib;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_works(parse_size(cases[i].text, &mib, &error));
        assert_int_equal(mib, cases[i].mib);
    }
    static const char *const bad[] = {"", "G", "lots", "-1G", "4X", "4GG", "1,5G", "1e3"};
    for (size_t i = 0; i < LENGTH(bad); i++)
        assert_refused(parse_size(bad[i], &mib, &error), "is not a size");
    assert_refused(parse_size("99999999999999999999T", &mib, &error), "more memory than");
}

TEST(durations)
{
    static const struct {
        const char *text;
        uint32_t seconds;
    } cases[] = {{"10", 600},         {"10:30", 630}, {"1:2:3", 3723},  {"2-3", 183600}, {"2-3:4", 183840},
                 {"2-3:4:5", 183845}, {"0:01", 1},    {"00:00:60", 60}, {"1h30m", 5400}, {"UNLIMITED", 0}};
    Error error;
    uint32_t seconds;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_works(parse_duration(cases[i].text, &seconds, &error));
        assert_int_equal(seconds, cases[i].seconds);
    }
    static const char *const bad[] = {"", "soon", "1:", ":1", "1-", "1.5", "1:2:3:4:5", "1 h"};
    for (size_t i = 0; i < LENGTH(bad); i++)
        assert_refused(parse_duration(bad[i], &seconds, &error), "is not a time");
    assert_refused(parse_duration("99999999999999999999", &seconds, &error), "ten years");
}

TEST(durations_and_sizes_read_back)
{
    Error error;
    for (uint64_t seed = 1, round = 0; round < 2000; round++) {
        SCRATCH(arena);
        uint32_t seconds = draw(&seed, 400 * 86400), seconds_again;
        uint64_t mib = draw(&seed, 5000), mib_again;
        mib <<= draw(&seed, 21);
        assert_works(parse_duration(format_duration(&arena, seconds), &seconds_again, &error));
        assert_works(parse_size(format_size(&arena, mib), &mib_again, &error));
        assert_int_equal(seconds, seconds_again);
        assert_int_equal(mib, mib_again);
    }
}

TEST(ranges_read_back)
{
    Error error;
    Bitset read;
    for (uint64_t seed = 1, round = 0; round < 500; round++) {
        SCRATCH(arena);
        Bitset set = {0};
        for (uint32_t count = draw(&seed, 60); count; count--)
            bitset_add(&set, draw(&seed, round % 2 ? 70 : BITSET_SIZE));
        assert_works(bitset_parse(bitset_format(&arena, &set), &read, &error));
        assert_memory_equal(&set, &read, sizeof set);
    }
    assert_refused(bitset_parse("3-1", &read, &error), "backwards");
    assert_refused(bitset_parse("0-1024", &read, &error), "1024");
}

TEST(host_lists)
{
    SCRATCH(arena);
    Error error;
    Strings names;
    assert_works(hostlist_expand(&arena, "n[08-11],g[1-2]x[1,3] login", &names, &error));
    assert_string_equal(strings_join(&arena, names, " "), "n08 n09 n10 n11 g1x1 g1x3 g2x1 g2x3 login");
    assert_string_equal(hostlist_format(&arena, split(&arena, "node3,node1,node2", ",")), "node[3,1-2]");
    assert_works(hostlist_set(&arena, "n10,n9,n9,n8", &names, &error));
    assert_string_equal(hostlist_format(&arena, names), "n[8-10]");
    assert_refused(hostlist_expand(&arena, "n[1-2", &names, &error), "brackets");
    assert_refused(hostlist_expand(&arena, "n[]", &names, &error), "empty");
    assert_refused(hostlist_expand(&arena, "a[1-99999]b[1-99999]", &names, &error), "more than");
}

TEST(host_lists_read_back)
{
    static const char *const prefixes[] = {"n", "gpu-", "r1n", ""};
    Error error;
    for (uint64_t seed = 1, round = 0; round < 2000; round++) {
        SCRATCH(arena);
        Strings names = {0}, again;
        for (uint32_t count = 1 + draw(&seed, 12); count; count--) {
            const char *prefix = prefixes[draw(&seed, LENGTH(prefixes))];
            int width = (int)draw(&seed, 4);
            strings_add(&arena, &names, format(&arena, "%s%0*u", prefix, width, 7 + draw(&seed, 6)));
        }
        if (round % 2)
            hostlist_sort(&names);
        assert_works(hostlist_expand(&arena, hostlist_format(&arena, names), &again, &error));
        assert_string_equal(strings_join(&arena, again, " "), strings_join(&arena, names, " "));
    }
}

TEST(constraints)
{
    static const struct {
        const char *text, *features;
        bool holds;
    } cases[] = {{"a", "a", true},          {"a", "b", false},      {"a&b", "a,b", true},
                 {"a,b", "a", false},       {"a|b", "b", true},     {"(a|b)&c", "b,c", true},
                 {"(a|b)&c", "a,b", false}, {"a|(b&c)", "a", true}, {"A", "a", false}};
    SCRATCH(arena);
    Error error;
    Constraint constraint;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_works(constraint_parse(&arena, cases[i].text, &constraint, &error));
        assert_int_equal(term_holds(constraint.each_node, NULL, split(&arena, cases[i].features, ",")),
                         cases[i].holds);
    }
    static const char *const bad[] = {"a&",   "|a", "(a",  "a)",
                                      "[a|b", "!a", "a*0", "((((((((((((((((((a))))))))))))))))))"};
    for (size_t i = 0; i < LENGTH(bad); i++)
        assert_false(constraint_parse(&arena, bad[i], &constraint, &error));
}

TEST(words_split_as_in_a_shell)
{
    static const char *const cases[][2] = {{"-J \"a b\"", "-J|a b"},
                                           {"-J 'a # b' # c", "-J|a # b"},
                                           {"-J a#b", "-J|a"},
                                           {"-J a\\#b", "-J|a#b"},
                                           {"\t-J\t$USER-~ ", "-J|$USER-~"}};
    SCRATCH(arena);
    Error error;
    Strings words;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_works(split_words(&arena, cases[i][0], &words, &error));
        assert_string_equal(strings_join(&arena, words, "|"), cases[i][1]);
    }
    assert_refused(split_words(&arena, "-J \"open", &words, &error), "closing");
}

typedef struct {
    const char *queue;
    bool wait;
} Chosen;

static bool choose(Arena *arena, const char *line, Chosen *chosen, Error *error)
{
    static const Option options[] = {
        {"partition", 'p', "NAME", "", set_text, offsetof(Chosen, queue), NULL},
        {"parsable", 0, NULL, "", set_nothing, 0, NULL},
        {"wait", 'W', NULL, "", set_flag, offsetof(Chosen, wait), NULL},
    };
    *chosen = (Chosen){0};
    return options_parse(arena, OPTION_TABLE(options), split(arena, line, " "), chosen, NULL, error);
}

TEST(options_in_every_spelling)
{
    static const char *const spellings[] = {"-W -p gpu",
                                            "-Wpgpu",
                                            "--wait --part=gpu",
                                            "--partition gpu -W",
                                            "-p cpu -W -p gpu",
                                            "\u2013W \u2013partition=gpu",
                                            "\u2212\u2212wait \u2014partition gpu",
                                            "\u2013wait \u2013p gpu"};
    SCRATCH(arena);
    Error error;
    Chosen chosen;
    for (size_t i = 0; i < LENGTH(spellings); i++) {
        assert_works(choose(&arena, spellings[i], &chosen, &error));
        assert_string_equal(chosen.queue, "gpu");
        assert_true(chosen.wait);
    }
    assert_refused(choose(&arena, "--par=gpu", &chosen, &error), "ambiguous");
    assert_refused(choose(&arena, "--partitoin=gpu", &chosen, &error), "did you mean --partition?");
    assert_refused(choose(&arena, "--partition = gpu", &chosen, &error), "without spaces");
    assert_refused(choose(&arena, "-p", &chosen, &error), "needs a value");
}

RUN_TESTS(T(sizes), T(durations), T(durations_and_sizes_read_back), T(ranges_read_back), T(host_lists),
          T(host_lists_read_back), T(constraints), T(words_split_as_in_a_shell), T(options_in_every_spelling))
