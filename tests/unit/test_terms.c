/* Sets of array indexes, and moments in time. */
#include <stdlib.h>
#include <time.h>

#include "base/indexes.h"
#include "base/moments.h"
#include "base/system.h"
#include "testing.h"

TEST(indexes_as_typed)
{
    static const char *const cases[][2] = {
        {"0-9", "0-9"}, {"7", "7"}, {"9,1-3,2", "1-3,9"}, {"1-8:2", "1,3,5,7"}, {"0-999999", "0-999999"}};
    SCRATCH(arena);
    Error error;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const Indexes *set = indexes_parse(&arena, cases[i][0], &error);
        assert_works(set);
        assert_string_equal(indexes_format(&arena, set), cases[i][1]);
    }
    static const char *const bad[] = {"", "5-1", "1-3:0", "a", "-1", "1-4000001"};
    for (size_t i = 0; i < LENGTH(bad); i++)
        assert_null(indexes_parse(&arena, bad[i], &error));
}

static const Indexes *draw_set(Arena *arena, uint64_t *seed, uint64_t *bits)
{
    Text text = text_new(arena);
    for (uint32_t runs = 1 + draw(seed, 4); runs--;) {
        uint32_t first = draw(seed, 64), last = first + draw(seed, 64 - first), step = 1 + draw(seed, 5);
        text_separate(&text, ",");
        text_format(&text, "%u-%u:%u", first, last, step);
        for (uint32_t index = first; index <= last; index += step)
            *bits |= 1ULL << index;
    }
    return indexes_parse(arena, text.data, &(Error){0});
}

static void assert_holds(const Indexes *set, uint64_t bits)
{
    assert_int_equal(indexes_count(set), __builtin_popcountll(bits));
    for (uint32_t index = 0; index < 64; index++)
        assert_int_equal(indexes_has(set, index), bits >> index & 1);
}

TEST(indexes_behave_as_sets)
{
    for (uint64_t round = 0, seed = 1; round < 2000; round++) {
        SCRATCH(arena);
        uint64_t a_bits = 0, b_bits = 0;
        const Indexes *a = draw_set(&arena, &seed, &a_bits), *b = draw_set(&arena, &seed, &b_bits);
        assert_true(indexes_are_valid(a));
        assert_holds(indexes_parse(&arena, indexes_format(&arena, a), &(Error){0}), a_bits);
        assert_holds(indexes_common(&arena, a, b), a_bits & b_bits);
        assert_holds(indexes_without(&arena, a, b), a_bits & ~b_bits);
    }
}

TEST(moments)
{
    /* The clocks there go forward in the night after this day. */
    static const char *const cases[][2] = {{"now", "2026-03-28T14:30:00"},
                                           {"now+90", "2026-03-28T14:31:30"},
                                           {"now+2hours", "2026-03-28T16:30:00"},
                                           {"now-1day", "2026-03-27T14:30:00"},
                                           {"now+5min", "2026-03-28T14:35:00"},
                                           {"16:00", "2026-03-28T16:00:00"},
                                           {"9:15", "2026-03-29T09:15:00"},
                                           {"4:30pm", "2026-03-28T16:30:00"},
                                           {"noon", "2026-03-29T12:00:00"},
                                           {"midnight", "2026-03-29T00:00:00"},
                                           {"tomorrow", "2026-03-29T00:00:00"},
                                           {"2027-01-30", "2027-01-30T00:00:00"},
                                           {"2027-01-30T16:00", "2027-01-30T16:00:00"},
                                           {"2027-01-30 16:00:05", "2027-01-30T16:00:05"},
                                           {"04/05/27-08:00", "2027-04-05T08:00:00"},
                                           {"04/05/2027", "2027-04-05T00:00:00"},
                                           {"0405", "2026-04-05T00:00:00"},
                                           {"040527", "2027-04-05T00:00:00"}};
    SCRATCH(arena);
    Error error;
    assert_int_equal(setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1), 0);
    tzset();
    Millis now = SECONDS(1774704600), moment;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_works(parse_moment(cases[i][0], now, LOOKING_AHEAD, &moment, &error));
        assert_string_equal(format_time(&arena, moment), cases[i][1]);
    }
    assert_works(parse_moment("9:15", now, LOOKING_BACK, &moment, &error));
    assert_string_equal(format_time(&arena, moment), "2026-03-28T09:15:00");
    static const char *const bad[] = {"",      "soon",       "now+", "now+2years",
                                      "25:00", "2026-02-30", "123",  "now+99999999999999999999"};
    for (size_t i = 0; i < LENGTH(bad); i++)
        assert_refused(parse_moment(bad[i], now, LOOKING_AHEAD, &moment, &error), "is not a time");
}

RUN_TESTS(T(indexes_as_typed), T(indexes_behave_as_sets), T(moments))
