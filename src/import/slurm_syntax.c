#include "import/slurm_syntax.h"

#include <strings.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/units.h"

#define BLANKS " \t\f\v\r"
#define KEY_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_."
#define MAX_INCLUDE_DEPTH 16
#define MAX_INCLUDES 4096
#define MAX_PAIRS 256

static const char *included_path(const char *line)
{
    size_t length = strlen("include");
    return strncasecmp(line, "include", length) == 0 && line[length] && strchr(BLANKS, line[length])
               ? line + length + strspn(line + length, BLANKS)
               : NULL;
}

/* Where its value starts, if the text starts with KEY=; otherwise NULL. */
static const char *after_key(const char *text)
{
    const char *sign = text + strspn(text, KEY_LETTERS);
    return sign > text && sign[strspn(sign, BLANKS)] == '=' ? sign + strspn(sign, BLANKS) + 1 : NULL;
}

bool looks_like_slurm(const char *line)
{
    return included_path(line) || after_key(line);
}

static bool read_pairs(Arena *arena, Statement *statement, Error *error)
{
    for (const char *at = statement->line.text; *at; at += strspn(at, BLANKS)) {
        const char *value = after_key(at);
        if (!value)
            return fail(error, "expected KEY=VALUE, not \"%.60s\"; a value with blanks in it needs quotes",
                        at);
        if (statement->count == MAX_PAIRS)
            return fail(error, "a line can have at most %d settings", MAX_PAIRS);
        Pair pair = {.key = copy_bytes(arena, at, strspn(at, KEY_LETTERS))};
        const char *next = value + strspn(value, BLANKS);
        value = next > value && after_key(next) ? value : next; /* "Features= State=UP" has an empty one */
        bool quoted = *value == '"';
        size_t length = strcspn(value + quoted, quoted ? "\"" : BLANKS);
        if (quoted && !value[1 + length])
            return fail(error, "a closing \" is missing");
        pair.value = copy_bytes(arena, value + quoted, length);
        APPEND(arena, statement->pairs, statement->count, pair);
        at = value + length + (quoted ? 2 : 0);
    }
    return true;
}

const char *statement_value(const Statement *statement, const char *key)
{
    for (size_t i = statement->count; i-- > 0;)
        if (strcasecmp(statement->pairs[i].key, key) == 0)
            return statement->pairs[i].value;
    return NULL;
}

bool statement_is_for_gres(const Statement *statement)
{
    return statement_value(statement, "Name") || statement_value(statement, "AutoDetect");
}

typedef struct {
    Draft *draft;
    Statements *statements;
    const char *cluster;
    size_t depth, includes;
    bool has_gres;
} Gathering;

static bool gather(Gathering *gathering, Lines lines, Error *error);

static bool gather_file(Gathering *gathering, const char *beside, const char *path, Error *error)
{
    Draft *draft = gathering->draft;
    Source source;
    Lines lines = {0};
    if (gathering->depth == MAX_INCLUDE_DEPTH || ++gathering->includes > MAX_INCLUDES)
        return fail(error, "Include goes round in a circle, or names more than %d files", MAX_INCLUDES);
    if (!draft->fetch)
        return refuse(error, REFUSAL__NO_SUCH_RESOURCE, "cannot read %s from here", path);
    const char *directory = strchr(beside, '/') ? path_parent(draft->arena, beside) : NULL;
    gathering->depth++;
    bool gathered = draft->fetch(draft->arena, directory ? path_from(draft->arena, directory, path) : path,
                                 &source, error) &&
                    draft_add_lines(draft, source, &lines, error) && gather(gathering, lines, error);
    gathering->depth--;
    return gathered;
}

/* %c stands for the cluster's name. Files that were copied from the cluster lie side by side. */
static bool include(Gathering *gathering, const Line *line, const char *written, Error *error)
{
    Text path = text_new(gathering->draft->arena);
    for (const char *at = written; *at && path.length < PATH_MAX; at++) {
        if (after_prefix(at, "%c") && at++)
            text_add(&path, gathering->cluster);
        else if (*at != '"')
            text_add_bytes(&path, at, 1);
    }
    if (gather_file(gathering, line->file, path.data, error))
        return true;
    if (error->kind != REFUSAL__NO_SUCH_RESOURCE)
        return false;
    Error absent = *error;
    if (gather_file(gathering, line->file, basename(path.data), error))
        return true;
    return error->kind == REFUSAL__NO_SUCH_RESOURCE &&
           fail(error, "%s; put a copy beside %s", absent.message, line->file);
}

static bool gather(Gathering *gathering, Lines lines, Error *error)
{
    Draft *draft = gathering->draft;
    for (size_t i = 0; i < lines.count; i++) {
        const Line *line = draft->line = &lines.items[i];
        Statement statement = {.line = *line};
        const char *path = included_path(line->text);
        if (path ? !include(gathering, line, path, error) : !read_pairs(draft->arena, &statement, error))
            return false;
        if (!statement.count)
            continue;
        gathering->cluster = statement_value(&statement, "ClusterName") ?: gathering->cluster;
        gathering->has_gres |= statement_is_for_gres(&statement);
        APPEND(draft->arena, gathering->statements->items, gathering->statements->count, statement);
    }
    return true;
}

bool slurm_statements(Draft *draft, Lines lines, Statements *statements, Error *error)
{
    Gathering gathering = {.draft = draft, .statements = statements, .cluster = ""};
    if (!gather(&gathering, lines, error))
        return false;
    draft->line = NULL;
    return gathering.has_gres || gather_file(&gathering, lines.items[0].file, "gres.conf", error) ||
           error->kind == REFUSAL__NO_SUCH_RESOURCE;
}

bool statement_apply(Draft *draft, const Statement *statement, size_t first, const SlurmKey *table,
                     void *target, Error *error)
{
    draft->line = &statement->line;
    for (const Pair *pair = statement->pairs + first; pair < statement->pairs + statement->count; pair++) {
        const SlurmKey *key = table;
        while (!is_among(key->keys, pair->key))
            key++;
        if (key->idle_values && (!*pair->value || is_among(key->idle_values, pair->value)))
            continue;
        if (!key->read)
            draft_omit(draft, "%s=%s%s%s", pair->key, pair->value, key->advice ? ": " : "",
                       key->advice ?: "");
        else if (!key->read(draft, (char *)target + key->offset, *pair, error))
            return fail_within(error, "%s", pair->key);
    }
    return true;
}

bool take_text(Draft *draft, void *field, Pair pair, Error *error)
{
    *(char **)field = pair.value;
    return true;
}

bool take_count(Draft *draft, void *field, Pair pair, Error *error)
{
    return parse_count(is_among("UNLIMITED INFINITE", pair.value) ? "0" : pair.value, 0, MAX_TASKS, field,
                       error);
}

bool take_mib(Draft *draft, void *field, Pair pair, Error *error)
{
    return parse_size(is_among("UNLIMITED INFINITE", pair.value) ? "0" : pair.value, field, error);
}

bool take_time(Draft *draft, void *field, Pair pair, Error *error)
{
    return parse_duration(is_among("NONE", pair.value) ? "0" : pair.value, field, error);
}

bool take_needless(Draft *draft, void *field, Pair pair, Error *error)
{
    draft_needless(draft, pair.key);
    return true;
}
