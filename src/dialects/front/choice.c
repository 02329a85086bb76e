#include "dialects/front/choice.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/processes.h"
#include "client/client.h"
#include "client/submission.h"
#include "dialects/cleo/profile.h"
#include "dialects/common/terms.h"
#include "dialects/gridengine/job_names.h"
#include "dialects/gridengine/job_options.h"
#include "dialects/gridengine/profile.h"
#include "dialects/gridengine/shape.h"
#include "dialects/pbs/chunks.h"
#include "dialects/pbs/job_options.h"
#include "dialects/pbs/profile.h"
#include "dialects/pbs/terms.h"

#define USER_SETTING "ROSTER_QSUB_DIALECT"

static const char *const side_names[] = {[PBS] = "PBS", [GRID_ENGINE] = "Grid Engine"};

typedef struct {
    Arena *arena;
    const SharedCommand *command;
    const char *signs[GRID_ENGINE + 1]; /* for each side, the first thing that only it has */
    Strings operands;
    bool has_no_script;
} Evidence;

static void note(Evidence *evidence, Side side, const char *sign)
{
    evidence->signs[side] = evidence->signs[side] ?: sign;
}

static Side one_of(bool pbs, bool grid_engine)
{
    return pbs == grid_engine ? EITHER : pbs ? PBS : GRID_ENGINE;
}

static bool accepts(const Evidence *evidence, Side side, Strings words)
{
    SCRATCH(scratch);
    const FlagTable *table = evidence->command->flags[side];
    Error unused;
    return flags_parse(&scratch, table, words, OPTIONS_FIRST, arena_allocate(&scratch, table->target_size),
                       NULL, &unused);
}

/* Only names that no site of the other kind would have made up. */
static void note_resources(Evidence *evidence, const char *list)
{
    Arena *arena = evidence->arena;
    Strings entries = split_list(arena, list),
            pbs = split(arena, "select nodes place walltime procs mpiprocs cput pmem", " ");
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = copy_bytes(arena, entries.items[i], strcspn(entries.items[i], "="));
        bool is_grid_engines = find_builtin(&ge_notation, name) &&
                               (strchr(name, '_') || equal(name, "h") || equal(name, "hostname")) &&
                               !find_builtin(&pbs_notation, name);
        note(evidence, one_of(strings_contain(pbs, name), is_grid_engines), format(arena, "-l %s", name));
    }
}

/* For a flag that both have. Returns how many of the words after it are its value. */
static size_t note_value(Evidence *evidence, const char *name, Strings words)
{
    const Flag *pbs = flag_find(evidence->command->flags[PBS], name),
               *grid_engine = flag_find(evidence->command->flags[GRID_ENGINE], name);
    const char *value = words.count > 1 && (!flag_name(words.items[1]) || (pbs->value && grid_engine->value))
                            ? words.items[1]
                            : NULL;
    const char *sign = value ? format(evidence->arena, "-%s %s", name, value) : words.items[0];
    bool is_listing = evidence->command->operands == TAKES_PBS_OPERANDS;
    if (!pbs->value && !grid_engine->value)
        return 0;
    if (equal(name, "l") && value)
        note_resources(evidence, value);
    else if (is_listing && equal(name, "u"))
        note(evidence, value && equal(value, "*") ? GRID_ENGINE : EITHER, sign);
    else if (is_listing && equal(name, "F"))
        note(evidence, value && accepts(evidence, PBS, (Strings){words.items, 2}) ? PBS : GRID_ENGINE, sign);
    else if (is_listing && !value)
        note(evidence, pbs->value ? EITHER : PBS, sign);
    else if (is_listing && equal(name, "s"))
        note(evidence, accepts(evidence, GRID_ENGINE, (Strings){words.items, 2}) ? GRID_ENGINE : PBS, sign);
    else if (value && equal(name, "w"))
        note(evidence,
             accepts(evidence, GRID_ENGINE, (Strings){words.items, 2}) ? GRID_ENGINE
             : strchr(value, '/')                                      ? PBS
                                                                       : EITHER,
             sign);
    else if (value && (equal(name, "j") || equal(name, "R")))
        note(evidence,
             one_of(accepts(evidence, PBS, (Strings){words.items, 2}),
                    accepts(evidence, GRID_ENGINE, (Strings){words.items, 2})),
             sign);
    else if (value && (equal(name, "o") || equal(name, "e")))
        note(evidence,
             one_of(strstr(value, ARRAY_INDEX_MARK) || strstr(value, "$PBS_"),
                    strstr(value, "$JOB_") || strstr(value, "$TASK_ID")),
             sign);
    return value != NULL;
}

/* `words` starts with the flag. Grid Engine's words come first, since getopt would misread many of them. */
static size_t note_flag(Evidence *evidence, Strings words)
{
    const char *name = flag_name(words.items[0]);
    const Flag *pbs = flag_find(evidence->command->flags[PBS], name),
               *grid_engine = flag_find(evidence->command->flags[GRID_ENGINE], name);
    Strings after = {words.items + 1, words.count - 1};
    if (pbs && grid_engine)
        return note_value(evidence, name, words);
    if (pbs || grid_engine) {
        note(evidence,
             equal(name, "-help") || equal(name, "help") ? EITHER
             : pbs                                       ? PBS
                                                         : GRID_ENGINE,
             words.items[0]);
        evidence->has_no_script |=
            strstr(name, "help") || equal(name, "-version") || equal(name, "I") ||
            (equal(name, "b") && after.count && tolower((unsigned char)*after.items[0]) == 'y');
        return MIN(flag_arity(pbs ?: grid_engine, after), after.count);
    }
    for (size_t count = 1; count <= MIN(words.count, 2); count++) {
        if (accepts(evidence, PBS, (Strings){words.items, count})) {
            /* Getopt finds a meaning in most mistyped words, and a job must not be started on that. */
            bool may_be_a_slip = evidence->command->operands != TAKES_PBS_OPERANDS &&
                                 !name[strspn(name, "abcdefghijklmnopqrstuvwxyz_")];
            note(evidence, may_be_a_slip ? EITHER : PBS, words.items[0]);
            evidence->has_no_script |= *name == 'I' || after_prefix(name, "VI") || equal(name, "-");
            return equal(name, "-") ? after.count : count - 1;
        }
    }
    return 0;
}

/* After the dot, digits are a task and a name is a server. */
static Side side_of_job(const char *word)
{
    const char *rest = word + strspn(word, "0123456789");
    if (rest == word || strchr(word, ','))
        return GRID_ENGINE;
    return !*rest ? EITHER : ge_is_id(word) ? GRID_ENGINE : strchr(".[@", *rest) ? PBS : EITHER;
}

static void note_words(Evidence *evidence, Strings words)
{
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        bool follows_script = evidence->operands.count && evidence->command->operands == TAKES_SCRIPT;
        if (flag_name(word) && !follows_script) {
            i += note_flag(evidence, (Strings){words.items + i, words.count - i});
            continue;
        }
        strings_add(evidence->arena, &evidence->operands, word);
        if (follows_script)
            note(evidence, GRID_ENGINE, "a word after the script");
        else if (evidence->command->operands != TAKES_SCRIPT)
            note(evidence, evidence->command->operands == TAKES_JOBS ? side_of_job(word) : PBS, word);
    }
}

Side side_of_script(const char *script)
{
    return one_of(pbs_has_directives(script), ge_has_directives(script));
}

/* What has been read of a stream is put where the command will look for it. A failure is the command's to
 * report. */
static bool note_script(Evidence *evidence, Error *error)
{
    const char *path = evidence->operands.count && !equal(evidence->operands.items[0], "-")
                           ? evidence->operands.items[0]
                           : NULL;
    struct stat status;
    Bytes script;
    if (evidence->has_no_script ||
        (path ? stat(path, &status) != 0 || !S_ISREG(status.st_mode) : isatty(STDIN_FILENO)))
        return true;
    if (!read_script(evidence->arena, path, &script, error))
        return path != NULL;
    Side side = side_of_script((char *)script.data);
    note(evidence, side, side == PBS ? "the script's #PBS" : "the script's #$");
    DESCRIPTOR(copy) = path ? -1 : memfd_create("script", 0);
    return path ||
           (copy >= 0 && write_all(copy, script.data, script.len) && lseek(copy, 0, SEEK_SET) == 0 &&
            dup2(copy, STDIN_FILENO) == STDIN_FILENO) ||
           fail(error, "cannot keep the script: %m");
}

static Side side_named(const char *name)
{
    return one_of(equal(name, pbs_profile.dialect), equal(name, gridengine_profile.dialect));
}

static Side usual_side(Arena *arena, bool needs_cluster, Error *error)
{
    Side enclosing = getenv(LABEL_VARIABLE)
                         ? one_of(getenv(*pbs_profile.marks) && !getenv(*cleo_profile.marks),
                                  getenv(*gridengine_profile.marks))
                         : EITHER;
    const char *own = or_else(getenv(USER_SETTING), NULL);
    if (enclosing || (own && side_named(own)))
        return enclosing ?: side_named(own);
    if (own) {
        error_set(error, REFUSAL__INVALID, USER_SETTING " is \"%s\"; it can be pbs or gridengine", own);
        return EITHER;
    }
    const Reply *reply = call_cluster(arena, CALL(PING, .ping = NO_DETAILS), error);
    return reply ? side_named(reply->qsub_dialect) ?: PBS : needs_cluster ? EITHER : PBS;
}

Side choose_side(Arena *arena, const SharedCommand *command, Strings words, Error *error)
{
    Evidence evidence = {.arena = arena, .command = command};
    note_words(&evidence, words);
    if (command->operands == TAKES_SCRIPT && !note_script(&evidence, error))
        return EITHER;
    if (!evidence.signs[PBS] && !evidence.signs[GRID_ENGINE]) {
        bool asks_for_help = strings_contain(words, "--help") || strings_contain(words, "-help");
        return usual_side(arena, !asks_for_help, error);
    }
    if (evidence.signs[PBS] && evidence.signs[GRID_ENGINE])
        error_set(error, REFUSAL__INVALID,
                  "%.200s belongs to %s, and %.200s to %s; use one of them, or say which with %s.pbs or "
                  "%s.gridengine",
                  evidence.signs[PBS], side_names[PBS], evidence.signs[GRID_ENGINE], side_names[GRID_ENGINE],
                  command->name, command->name);
    return one_of(evidence.signs[PBS], evidence.signs[GRID_ENGINE]);
}
