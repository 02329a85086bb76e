#include "base/constraint.h"

#include "base/bounds.h"
#include "base/units.h"

#define PUNCTUATION "&,|()[]* \t"

struct Term {
    enum {
        FEATURE,
        BOTH,
        EITHER,
        CHOSEN,
        ANYTHING
    } kind;
    const char *feature;
    const Term *left, *right;
};

typedef struct {
    Arena *arena;
    const char *rest;
    Constraint *constraint;
    Error *error;
    int depth;
    bool bracketed;
} Parser;

static const Term *parse_chain(Parser *parser, const char *operators);

static const Term *term_new(Parser *parser, Term term)
{
    return arena_copy(parser->arena, &term, sizeof term);
}

/* Moves past the next character if it is one of `marks`, and returns it. */
static char take(Parser *parser, const char *marks)
{
    parser->rest += strspn(parser->rest, " \t");
    if (!*parser->rest || !strchr(marks, *parser->rest))
        return '\0';
    return *parser->rest++;
}

static char *take_word(Parser *parser)
{
    parser->rest += strspn(parser->rest, " \t");
    size_t length = strcspn(parser->rest, PUNCTUATION);
    parser->rest += length;
    return copy_bytes(parser->arena, parser->rest - length, length);
}

static const Term *parse_feature(Parser *parser)
{
    const char *name = take_word(parser);
    if (!*name)
        return fail_null(parser->error, "a feature is missing before \"%s\"",
                         or_else(parser->rest, "the end"));
    if (!is_name(name))
        return fail_null(parser->error, "\"%s\" cannot be the name of a feature", name);
    if (!strings_contain(parser->constraint->names, name))
        strings_add(parser->arena, &parser->constraint->names, name);
    return term_new(parser, (Term){.kind = FEATURE, .feature = name});
}

static const Term *parse_parentheses(Parser *parser)
{
    if (++parser->depth > MAX_CONSTRAINT_DEPTH)
        return fail_null(parser->error, "it nests more than %d deep", MAX_CONSTRAINT_DEPTH);
    const Term *term = parse_chain(parser, "&,|");
    parser->depth--;
    return !term || take(parser, ")") ? term : fail_null(parser->error, "a \")\" is missing");
}

static const Term *parse_brackets(Parser *parser)
{
    Constraint *constraint = parser->constraint;
    if (parser->bracketed)
        return fail_null(parser->error, "it may have only one pair of brackets");
    parser->bracketed = true;
    do {
        const Term *choice = parse_chain(parser, "&,");
        if (!choice)
            return NULL;
        APPEND(parser->arena, constraint->choices, constraint->choice_count, choice);
    } while (take(parser, "|"));
    if (!take(parser, "]"))
        return fail_null(parser->error, "a \"]\" is missing");
    if (constraint->choice_count > 1 && constraint->quota_count)
        return fail_null(parser->error, "a count cannot be one side of \"|\"");
    return term_new(parser, (Term){.kind = CHOSEN});
}

static const Term *parse_operand(Parser *parser)
{
    if (take(parser, "["))
        return parse_brackets(parser);
    const Term *term = take(parser, "(") ? parse_parentheses(parser) : parse_feature(parser);
    if (!term || !take(parser, "*"))
        return term;
    Quota quota = {.term = term};
    if (!parse_count(take_word(parser), 1, MAX_HOSTS, &quota.nodes, parser->error))
        return NULL;
    APPEND(parser->arena, parser->constraint->quotas, parser->constraint->quota_count, quota);
    return term_new(parser, (Term){.kind = ANYTHING});
}

static const Term *parse_chain(Parser *parser, const char *operators)
{
    size_t quotas_before = parser->constraint->quota_count;
    const Term *term = parse_operand(parser);
    for (char mark; term && (mark = take(parser, operators));) {
        const Term *right = parse_operand(parser);
        if (!right)
            return NULL;
        if (mark == '|' && parser->constraint->quota_count > quotas_before)
            return fail_null(parser->error, "a count cannot be one side of \"|\"");
        term = term_new(parser, (Term){.kind = mark == '|' ? EITHER : BOTH, .left = term, .right = right});
    }
    return term;
}

bool constraint_parse(Arena *arena, const char *text, Constraint *constraint, Error *error)
{
    *constraint = (Constraint){0};
    if (!*text)
        return true;
    if (strlen(text) > MAX_CONSTRAINT_LENGTH)
        return fail(error, "the constraint is longer than %d characters", MAX_CONSTRAINT_LENGTH);
    Parser parser = {.arena = arena, .rest = text, .constraint = constraint, .error = error};
    constraint->each_node = parse_chain(&parser, "&,|");
    if (constraint->each_node && *parser.rest)
        constraint->each_node = fail_null(error, "\"&\" or \"|\" is missing before \"%s\"", parser.rest);
    return constraint->each_node ||
           refuse(error, REFUSAL__NO_SUCH_FEATURE, "in \"%s\", %s", text, error->message);
}

bool term_holds(const Term *term, const Term *choice, Strings features)
{
    if (!term || term->kind == ANYTHING)
        return true;
    if (term->kind == FEATURE)
        return strings_contain(features, term->feature);
    if (term->kind == CHOSEN)
        return term_holds(choice, NULL, features);
    if (term_holds(term->left, choice, features) == (term->kind == EITHER))
        return term->kind == EITHER;
    return term_holds(term->right, choice, features);
}

bool constraint_allows(const Constraint *constraint, Strings features)
{
    for (size_t i = 0; i < MAX(constraint->choice_count, 1); i++)
        if (term_holds(constraint->each_node, constraint->choices ? constraint->choices[i] : NULL, features))
            return true;
    return false;
}
