#include "dialects/slurm/binding_values.h"

#include <ctype.h>
#include <strings.h>

#include "base/bitset.h"
#include "base/bounds.h"
#include "base/typed.h"
#include "base/units.h"

typedef struct {
    const char *name;
    unsigned meaning;
} Word;

#define FIND_WORD(words, typed, error) find_word(words, LENGTH(words), typed, error)

static const Word *find_word(const Word *words, size_t count, const char *typed, Error *error)
{
    SCRATCH(scratch);
    Guess guess = {.typed = typed};
    Strings names = {0};
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(words[i].name, typed) == 0)
            return &words[i];
        guess_consider(&guess, words[i].name);
        strings_add(&scratch, &names, words[i].name);
    }
    return fail_null(error, "there is no \"%s\"%s", typed,
                     or_else(guess_hint(&scratch, &guess, ""),
                             format(&scratch, "; there are %s", strings_join(&scratch, names, ", "))));
}

bool set_gres_flags(Arena *arena, void *field, const char *value, Error *error)
{
    static const Word flags[] = {{"enforce-binding", NEARNESS__ENFORCED},
                                 {"disable-binding", NEARNESS__IGNORED}};
    Text plain = text_new(arena);
    for (const char *at = value; *at; at += MAX(fancy_dash(at), 1))
        text_add_bytes(&plain, fancy_dash(at) ? "-" : at, 1);
    const Word *flag = FIND_WORD(flags, plain.data, error);
    if (flag)
        *(Nearness *)field = flag->meaning;
    return flag != NULL;
}

bool set_hint(Arena *arena, void *field, const char *value, Error *error)
{
    static const Word hints[] = {
        {"nomultithread", 0}, {"multithread", 0}, {"compute_bound", 0}, {"memory_bound", 0}};
    const Word *hint = FIND_WORD(hints, value, error);
    return hint && set_text(arena, field, hint->name, error);
}

bool set_mpi(Arena *arena, void *field, const char *value, Error *error)
{
    static const Word kinds[] = {{"none", 0}, {"pmi2", 0}, {"pmix", 0}, {"list", 0}};
    const Word *kind = FIND_WORD(kinds,
                                 after_prefix(value, "pmix_v") ? "pmix"
                                 : equal(value, "pmi1")        ? "pmi2"
                                                               : value,
                                 error);
    return kind && set_text(arena, field, kind->name, error);
}

/* NODES[:SOCKETS[:CORES]][,Pack|,NoPack] */
bool set_distribution(Arena *arena, void *field, const char *value, Error *error)
{
    static const Word node_ways[] = {
        {"block", BLOCK}, {"cyclic", CYCLIC}, {"plane", PLANE}, {"arbitrary", ARBITRARY}, {"*", BLOCK}};
    static const Word inner_ways[] = {{"block", false}, {"cyclic", true}, {"fcyclic", true}, {"*", false}};
    static const Word packings[] = {{"pack", 0}, {"nopack", 0}};
    Distribution *distribution = field;
    *distribution = (Distribution){.text = value};
    char *packing = copy_text(arena, value), *levels = strsep(&packing, ","), *size = strsep(&levels, ":");
    const Word *way = FIND_WORD(node_ways, strsep(&size, "="), error);
    if (!way || (packing && !FIND_WORD(packings, packing, error)))
        return false;
    distribution->across_nodes = way->meaning;
    if ((way->meaning == PLANE) != (size != NULL))
        return fail(error, "only plane takes a size, as in plane=2");
    for (int level = 0; levels; level++) {
        if (!(way = FIND_WORD(inner_ways, strsep(&levels, ":"), error)))
            return false;
        distribution->across_sockets |= level == 0 && way->meaning;
    }
    return !size || parse_count(size, 1, MAX_TASKS, &distribution->plane_size, error);
}

static bool read_mask(const char *text, Bitset *set, Error *error)
{
    const char *digits = strncasecmp(text, "0x", 2) == 0 ? text + 2 : text;
    size_t length = strlen(digits);
    if (length > BITSET_SIZE / 4 || digits[strspn(digits, "0123456789abcdefABCDEF")])
        return fail(error, "\"%s\" is not a hexadecimal mask of at most %u bits", text, BITSET_SIZE);
    for (size_t bit = 0; bit < 4 * length; bit++) {
        int letter = tolower((unsigned char)digits[length - 1 - bit / 4]);
        if ((isdigit(letter) ? letter - '0' : letter - 'a' + 10) >> bit % 4 & 1)
            bitset_add(set, bit);
    }
    return bitset_count(set) || fail(error, "the mask \"%s\" is empty", text);
}

/* Numbers or masks, each of which may be repeated as in 0*2. */
static bool read_lists(Arena *arena, const char *text, bool masks, BindRule *bind, Error *error)
{
    Strings entries = split(arena, text, ",");
    for (size_t i = 0; i < entries.count; i++) {
        char *repeats = entries.items[i], *entry = strsep(&repeats, "*");
        uint32_t number, times = 1;
        Bitset set = {0};
        if ((repeats && !parse_count(repeats, 1, MAX_NODE_TASKS, &times, error)) ||
            !(masks ? read_mask(entry, &set, error) : parse_count(entry, 0, BITSET_SIZE - 1, &number, error)))
            return false;
        char *ranges = masks ? bitset_format(arena, &set) : format(arena, "%u", number);
        for (; times && bind->lists.count < MAX_NODE_TASKS; times--)
            APPEND(arena, bind->lists.items, bind->lists.count, ranges);
    }
    return entries.count || fail(error, "the list is empty");
}

/* [verbose,]RULE[:DETAIL]. Leaves `word` NULL if there is no rule. */
static bool read_rule(Arena *arena, const char *value, const Word *rules, size_t count, BindRule *bind,
                      const Word **word, char **detail, Error *error)
{
    *bind = (BindRule){.text = value};
    *detail = copy_text(arena, value);
    Strings words = split(arena, strsep(detail, ":"), ",");
    *word = NULL;
    for (size_t i = 0; i < words.count; i++) {
        bind->verbose |= after_prefix("verbose", words.items[i]) != NULL;
        if (!after_prefix("verbose", words.items[i]) && !after_prefix("quiet", words.items[i]) &&
            !(*word = find_word(rules, count, words.items[i], error)))
            return false;
    }
    bind->rule = *word ? (*word)->meaning : 0;
    return true;
}

bool set_cpu_bind(Arena *arena, void *field, const char *value, Error *error)
{
    static const Word rules[] = {
        {"none", CPU_RULE__CPUS_UNBOUND},      {"no", CPU_RULE__CPUS_UNBOUND},
        {"threads", CPU_RULE__CPUS_BY_THREAD}, {"thread", CPU_RULE__CPUS_BY_THREAD},
        {"rank", CPU_RULE__CPUS_BY_THREAD},    {"cores", CPU_RULE__CPUS_BY_CORE},
        {"core", CPU_RULE__CPUS_BY_CORE},      {"sockets", CPU_RULE__CPUS_BY_SOCKET},
        {"socket", CPU_RULE__CPUS_BY_SOCKET},  {"ldoms", CPU_RULE__CPUS_BY_SOCKET},
        {"map_cpu", CPU_RULE__CPUS_LISTED},    {"mask_cpu", CPU_RULE__CPUS_LISTED},
    };
    BindRule *bind = field;
    const Word *word;
    char *detail;
    if (!read_rule(arena, value, rules, LENGTH(rules), bind, &word, &detail, error))
        return false;
    if (word && bind->rule == CPU_RULE__CPUS_LISTED)
        return read_lists(arena, detail ?: "", after_prefix(word->name, "mask"), bind, error);
    return !detail || fail(error, "only map_cpu and mask_cpu take a list");
}

bool set_gpu_bind(Arena *arena, void *field, const char *value, Error *error)
{
    static const Word rules[] = {
        {"none", GPU_RULE__GPUS_ALL},        {"closest", GPU_RULE__GPUS_CLOSEST},
        {"single", GPU_RULE__TASKS_PER_GPU}, {"per_task", GPU_RULE__GPUS_PER_TASK},
        {"map_gpu", GPU_RULE__GPUS_LISTED},  {"mask_gpu", GPU_RULE__GPUS_LISTED},
    };
    BindRule *bind = field;
    const Word *word;
    char *detail;
    if (!read_rule(arena, value, rules, LENGTH(rules), bind, &word, &detail, error))
        return false;
    if (!word)
        bind->text = NULL;
    if (word && bind->rule == GPU_RULE__GPUS_LISTED)
        return read_lists(arena, detail ?: "", after_prefix(word->name, "mask"), bind, error);
    if (bind->rule == GPU_RULE__TASKS_PER_GPU || bind->rule == GPU_RULE__GPUS_PER_TASK)
        return parse_count(detail ?: "1", 1, MAX_NODE_TASKS, &bind->count, error);
    return !detail || fail(error, "nothing can follow \"%s\"", word ? word->name : "verbose");
}
