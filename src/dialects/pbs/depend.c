#include "dialects/pbs/depend.h"

#include <stdlib.h>

#include "base/bounds.h"
#include "dialects/common/queries.h"
#include "dialects/common/terms.h"
#include "dialects/pbs/terms.h"

/* A job with on:COUNT is held until that many others have said that they come before it. */
#define AWAITED "on"

static const struct {
    const char *ending;
    DependencyKind kind;
} kinds[] = {
    {"any", DEPENDENCY_KIND__AFTER_END},         {"", DEPENDENCY_KIND__AFTER_START},
    {"ok", DEPENDENCY_KIND__AFTER_SUCCESS},      {"notok", DEPENDENCY_KIND__AFTER_FAILURE},
    {"anyarray", DEPENDENCY_KIND__AFTER_END},    {"startarray", DEPENDENCY_KIND__AFTER_START},
    {"okarray", DEPENDENCY_KIND__AFTER_SUCCESS}, {"notokarray", DEPENDENCY_KIND__AFTER_FAILURE},
};

static bool add_dependency(Arena *arena, Request *request, DependencyKind kind, const char *name,
                           Error *error)
{
    uint64_t id;
    Indexes *tasks;
    if (!pbs_parse_id(arena, name, &id, &tasks, error))
        return false;
    if (tasks && !indexes_is_one(tasks))
        return fail(error, "%s: name one subjob, or the whole array with []", name);
    Dependency *dependency = NEW(arena, dependency);
    dependency->kind = kind;
    dependency->job = id;
    dependency->task = tasks ? indexes_first(tasks) + 1 : 0;
    ADD(arena, request, dependencies, dependency);
    return true;
}

/* What the job follows goes in `after`, and what is to follow it in `before`. */
static bool read_clause(Arena *arena, const char *clause, Request *after, Request *before, Error *error)
{
    Strings fields = split(arena, clause, ":");
    if (fields.count < 2)
        return refuse(error, REFUSAL__BAD_DEPENDENCY, "\"%s\" names no job", clause);
    if (equal(fields.items[0], AWAITED)) {
        after->hold = HOLD__BY_OWNER;
        set_attribute(arena, after->program, AWAITED, fields.items[1]);
        return parse_count(fields.items[1], 1, MAX_DEPENDENCIES, &(uint32_t){0}, error);
    }
    const char *follows = after_prefix(fields.items[0], "after"),
               *ending = follows ?: after_prefix(fields.items[0], "before");
    size_t k = 0;
    while (ending && k < LENGTH(kinds) && !equal(kinds[k].ending, ending))
        k++;
    if (!ending || k == LENGTH(kinds))
        return fail(error,
                    "\"%s\" is none of after, afterok, afternotok, afterany, the same with before, and on",
                    fields.items[0]);
    for (size_t i = 1; i < fields.count; i++)
        if (!add_dependency(arena, follows ? after : before, kinds[k].kind, fields.items[i], error))
            return false;
    return true;
}

static bool read_clauses(Arena *arena, const char *text, Request *after, Request *before, Error *error)
{
    Strings clauses = split(arena, text, ",");
    for (size_t i = 0; i < clauses.count; i++)
        if (!read_clause(arena, clauses.items[i], after, before, error))
            return false;
    return true;
}

bool pbs_read_dependencies(Translation *translation, const char *text, Error *error)
{
    CHANGE(translation, dependencies, NULL);
    translation->request->n_dependencies = 0;
    translation->request->cancel_if_stuck = true;
    return read_clauses(translation->arena, text, translation->request, &(Request)REQUEST__INIT, error);
}

/* The dependency names the follower, and is turned round. */
static bool tell_follower(Arena *arena, Dependency *dependency, uint64_t id, Error *error)
{
    JobFilter *filter = filter_for_job(arena, dependency->job, NULL);
    const Reply *reply = fetch_jobs(arena, filter, (Inquiry){0}, error);
    if (!reply || !reply->n_jobs)
        return reply && refuse(error, REFUSAL__BAD_DEPENDENCY, "there is no job %" PRIu64, dependency->job);
    const Job *follower = reply->jobs[0]->job;
    Translation translation = {.arena = arena, .request = follower->request};
    dependency->job = id;
    dependency->task = 0;
    ADD(arena, follower->request, dependencies, dependency);
    note_change(&translation, "dependencies");
    return change_job(filter, &translation, error) &&
           (follower->request->n_dependencies != strtoul(job_attribute(follower, AWAITED), NULL, 10) ||
            act_on_job(arena, filter, ACTION__RELEASE, error));
}

bool pbs_tell_followers(Arena *arena, const char *text, uint64_t id, Error *error)
{
    Request after = REQUEST__INIT, before = REQUEST__INIT;
    after.program = NEW(arena, program);
    bool told = read_clauses(arena, text, &after, &before, error);
    for (size_t i = 0; told && i < before.n_dependencies; i++)
        told = tell_follower(arena, before.dependencies[i], id, error);
    return told;
}

char *pbs_format_dependencies(Arena *arena, const Request *request, const char *server)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < request->n_dependencies; i++) {
        const Dependency *dependency = request->dependencies[i];
        size_t k = 0;
        while (k < LENGTH(kinds) && kinds[k].kind != dependency->kind)
            k++;
        if (dependency->verdict == VERDICT__MET || !dependency->job)
            continue;
        text_separate(&text, ",");
        text_format(&text, "after%s:%" PRIu64 "%s.%s", kinds[k % LENGTH(kinds)].ending, dependency->job,
                    dependency->task       ? format(arena, "[%u]", dependency->task - 1)
                    : dependency->on_array ? "[]"
                                           : "",
                    server);
    }
    return text.data;
}
