/* The inputs are words, and the slower targets manage too few runs to find those byte by byte. So half of the
 * mutations add, drop or change a whole word. $FUZZ_WORDS names libFuzzer's dictionary. */
#include "base/file.h"
#include "fuzz.h"

#define PUNCTUATION " \n={},:"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* clang-format off */
static const char *const edges[] = {
    "", "0", "1", "2", "3", "9", "-1", "0.5", "500", "1000", "1024", "4096", "16777216", "2147483647",
    "4294967295", "9223372036854775807", "18446744073709551615", "1-2", "1:2", "n1", "n[1-2]", "*", "%", "/"};
/* clang-format on */

static size_t below(unsigned *seed, size_t count)
{
    return (size_t)rand_r(seed) % count;
}

static const char *some_word(unsigned *seed)
{
    static Arena arena;
    static Strings words;
    if (!words.count)
        words = split(&arena, read_value(&arena, getenv("FUZZ_WORDS") ?: "") ?: "x", "\"\n");
    return words.items[below(seed, words.count)];
}

static const char *some_setting(Arena *arena, unsigned *seed, const char *value)
{
    const char *name = some_word(seed),
               *forms[] = {
                   format(arena, " %s=%s", name, value),
                   format(arena, " --%s=%s", name, value),
                   format(arena, " -%s %s", name, value),
                   format(arena, " -%c %s", "aA"[below(seed, 2)] + (int)below(seed, 26), value),
                   format(arena, " %s{%s=%s}", name, some_word(seed), value),
                   format(arena, "\n%s = %s", name, value),
               };
    return forms[below(seed, LENGTH(forms))];
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    SCRATCH(scratch);
    const char *text = copy_bytes(&scratch, data, size), *start = text + below(&seed, strlen(text) + 1);
    if (below(&seed, 2))
        return LLVMFuzzerMutate(data, size, room);
    const char *put = below(&seed, 4) ? edges[below(&seed, LENGTH(edges))] : some_word(&seed), *end;
    size_t kind = below(&seed, 5);
    if (kind < 2) {
        start += strcspn(start, "=: ");
        start += *start != '\0';
        end = start + strcspn(start, PUNCTUATION);
    } else {
        start += strcspn(start, " \n}");
        end = kind == 2 && *start ? start + 1 + strcspn(start + 1, " \n}") : start;
        put = kind == 2 ? "" : some_setting(&scratch, &seed, put);
    }
    const char *mutant = format(&scratch, "%.*s%s%s", (int)(start - text), text, put, end);
    size = MIN(strlen(mutant), room);
    memcpy(data, mutant, size);
    return size;
}
