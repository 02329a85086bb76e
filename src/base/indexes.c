#include "base/indexes.h"

#include <stdlib.h>

#include "base/bounds.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"

/* A run with a step is written as a list up to this length. */
#define LONGEST_LIST 10

enum {
    FIRST,
    LAST,
    STEP,
    RUN
};

bool index_next(IndexWalk *walk)
{
    const Indexes *set = walk->set;
    if (walk->started && walk->index < set->runs[walk->run + LAST]) {
        walk->index += set->runs[walk->run + STEP];
        return true;
    }
    walk->run += walk->started ? RUN : 0;
    walk->started = true;
    if (walk->run == set->n_runs)
        return false;
    walk->index = set->runs[walk->run + FIRST];
    return true;
}

static void add_run(Arena *arena, Indexes *set, uint32_t first, uint32_t last, uint32_t step)
{
    ADD(arena, set, runs, first);
    ADD(arena, set, runs, last);
    ADD(arena, set, runs, step);
}

void indexes_append(Arena *arena, Indexes *set, uint32_t index)
{
    uint32_t *run = set->n_runs ? set->runs + set->n_runs - RUN : NULL;
    if (run && (run[FIRST] == run[LAST] || index - run[LAST] == run[STEP])) {
        run[STEP] = index - run[LAST];
        run[LAST] = index;
    } else if (run && index - run[LAST] == 1) { /* 0,5-6 reads better than 0,5,6 */
        run[LAST] -= run[STEP];
        add_run(arena, set, index - 1, index, 1);
    } else {
        add_run(arena, set, index, index, 1);
    }
}

Indexes *indexes_of_one(Arena *arena, uint32_t index)
{
    Indexes *set = NEW(arena, indexes);
    add_run(arena, set, index, index, 1);
    return set;
}

static uint32_t run_length(const uint32_t *run)
{
    return (run[LAST] - run[FIRST]) / run[STEP] + 1;
}

static bool read_run(char *text, uint32_t *run, Error *error)
{
    const char *range = strsep(&text, ":");
    run[STEP] = 1;
    return parse_range(range, 0, MAX_ARRAY_INDEX, &run[FIRST], &run[LAST], error) &&
           (!text || parse_count(text, 1, MAX_ARRAY_INDEX, &run[STEP], error));
}

Indexes *indexes_parse(Arena *arena, const char *text, Error *error)
{
    SCRATCH(scratch);
    Strings pieces = split(&scratch, text, ",");
    uint32_t(*runs)[RUN] = arena_allocate(&scratch, pieces.count * sizeof *runs), lowest = UINT32_MAX,
    highest = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < pieces.count; i++) {
        if (!read_run(pieces.items[i], runs[i], error))
            return NULL;
        lowest = MIN(lowest, runs[i][FIRST]);
        highest = MAX(highest, runs[i][LAST]);
        total += run_length(runs[i]);
    }
    if (!total || total > MAX_ARRAY_INDEX + 1)
        return fail_null(error, "it must name from 1 to %d tasks", MAX_ARRAY_INDEX + 1);
    bool *named = arena_allocate(&scratch, highest - lowest + 1);
    for (size_t i = 0; i < pieces.count; i++)
        for (uint32_t index = runs[i][FIRST]; index <= runs[i][LAST]; index += runs[i][STEP])
            named[index - lowest] = true;
    Indexes *set = NEW(arena, indexes);
    for (uint32_t index = lowest; index <= highest; index++)
        if (named[index - lowest])
            indexes_append(arena, set, index);
    return set;
}

char *indexes_format(Arena *arena, const Indexes *set)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < set->n_runs; i += RUN) {
        const uint32_t *run = &set->runs[i];
        text_separate(&text, ",");
        text_format(&text, "%u", run[FIRST]);
        if (run_length(run) > LONGEST_LIST && run[STEP] > 1)
            text_format(&text, "-%u:%u", run[LAST], run[STEP]);
        else if (run_length(run) > 1 && run[STEP] == 1)
            text_format(&text, "-%u", run[LAST]);
        else
            for (uint32_t index = run[FIRST] + run[STEP]; index <= run[LAST]; index += run[STEP])
                text_format(&text, ",%u", index);
    }
    return text.data;
}

bool indexes_are_valid(const Indexes *set)
{
    bool valid = set->n_runs && set->n_runs % RUN == 0;
    for (size_t i = 0; valid && i < set->n_runs; i += RUN) {
        const uint32_t *run = &set->runs[i];
        valid = run[FIRST] <= run[LAST] && run[LAST] <= MAX_ARRAY_INDEX && run[STEP] &&
                run[STEP] <= MAX_ARRAY_INDEX && (run[LAST] - run[FIRST]) % run[STEP] == 0 &&
                (!i || set->runs[i - RUN + LAST] < run[FIRST]);
    }
    return valid;
}

static int against_run(const void *index, const void *entry)
{
    const uint32_t wanted = *(const uint32_t *)index, *run = entry;
    return wanted < run[FIRST] ? -1 : wanted > run[LAST];
}

static const uint32_t *run_with(const Indexes *set, uint32_t index)
{
    const uint32_t *run =
        set->n_runs ? bsearch(&index, set->runs, set->n_runs / RUN, RUN * sizeof index, against_run) : NULL;
    return run && (index - run[FIRST]) % run[STEP] == 0 ? run : NULL;
}

bool indexes_has(const Indexes *set, uint32_t index)
{
    return run_with(set, index) != NULL;
}

uint32_t indexes_count(const Indexes *set)
{
    uint32_t count = 0;
    for (size_t i = 0; i < set->n_runs; i += RUN)
        count += run_length(&set->runs[i]);
    return count;
}

void indexes_drop_first(Indexes *set)
{
    set->runs[FIRST] += set->runs[STEP];
    if (set->runs[FIRST] > set->runs[LAST]) {
        set->runs += RUN;
        set->n_runs -= RUN;
    }
}

static Indexes *sift(Arena *arena, const Indexes *from, const Indexes *sieve, bool in_sieve)
{
    Indexes *kept = NEW(arena, indexes);
    INDEXES_FOREACH (walk, from)
        if (indexes_has(sieve, walk.index) == in_sieve)
            indexes_append(arena, kept, walk.index);
    return kept;
}

Indexes *indexes_common(Arena *arena, const Indexes *a, const Indexes *b)
{
    bool a_is_smaller = indexes_is_one(a) || (!indexes_is_one(b) && indexes_count(a) < indexes_count(b));
    return a_is_smaller ? sift(arena, a, b, true) : sift(arena, b, a, true);
}

/* One index, the usual case, is cut out of its run without a walk over a million others. */
Indexes *indexes_without(Arena *arena, const Indexes *a, const Indexes *b)
{
    if (!indexes_is_one(b))
        return sift(arena, a, b, false);
    uint32_t index = indexes_first(b);
    const uint32_t *cut = run_with(a, index);
    Indexes *kept = NEW(arena, indexes);
    for (size_t i = 0; i < a->n_runs; i += RUN) {
        const uint32_t *run = &a->runs[i];
        if (run != cut || index > run[FIRST])
            add_run(arena, kept, run[FIRST], run == cut ? index - run[STEP] : run[LAST], run[STEP]);
        if (run == cut && index < run[LAST])
            add_run(arena, kept, index + run[STEP], run[LAST], run[STEP]);
    }
    return kept;
}
