/* Feature expressions.
 *
 *   a&b  a,b    each node has both           (a|b)&c    grouping; without it, left to right
 *   a|b         each node has either         [a|b]      all the nodes have the same one
 *   a*2         at least two nodes have it   [a*1&b*2]  one node with a, and two others with b
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct Term Term;

typedef struct {
    const Term *term;
    uint32_t nodes;
} Quota;

typedef struct {
    const Term *each_node; /* NULL when anything goes */
    const Term **choices;  /* the alternatives of [a|b] */
    size_t choice_count;
    Quota *quotas;
    size_t quota_count;
    Strings names; /* every feature that is mentioned */
} Constraint;

MUST_CHECK bool constraint_parse(Arena *arena, const char *text, Constraint *constraint, Error *error);

/* `choice` is the alternative that stands for the brackets, if there are any. */
bool term_holds(const Term *term, const Term *choice, Strings features);

/* Whether a node with those features could be among the job's, under any of the alternatives. */
bool constraint_allows(const Constraint *constraint, Strings features);
