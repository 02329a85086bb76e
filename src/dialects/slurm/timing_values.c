#include "dialects/slurm/timing_values.h"

#include <stdlib.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/indexes.h"
#include "base/message.h"
#include "base/moments.h"
#include "base/request.h"
#include "base/signals.h"
#include "base/system.h"
#include "base/typed.h"

#define USUAL_LEAD_S 60
#define USUAL_NICE "100"
#define MAX_NICE 2147483645

bool set_array(Arena *arena, void *field, const char *value, Error *error)
{
    Request *request = field;
    char *throttle = copy_text(arena, value + (*value == '='));
    Text indexes = text_new(arena);
    for (const char *at = strsep(&throttle, "%"); *at; at++)
        text_add_bytes(&indexes, at, *at != '[' && *at != ']');
    request->throttle = 0;
    request->array = indexes_parse(arena, indexes.data, error);
    const char *step = strchr(indexes.data, ',') ? NULL : strchr(indexes.data, ':');
    request->array_step = step ? (uint32_t)strtoul(step + 1, NULL, 10) : 1;
    return request->array &&
           (!throttle || parse_count(strsep(&throttle, "]"), 0, MAX_TASKS, &request->throttle, error));
}

/* The first name of each kind is the one that is shown. */
static const struct {
    const char *name;
    DependencyKind kind;
} kinds[] = {
    {"afterany", DEPENDENCY_KIND__AFTER_END},         {"after", DEPENDENCY_KIND__AFTER_START},
    {"afterok", DEPENDENCY_KIND__AFTER_SUCCESS},      {"afternotok", DEPENDENCY_KIND__AFTER_FAILURE},
    {"aftercorr", DEPENDENCY_KIND__AFTER_SAME_TASK},  {"singleton", DEPENDENCY_KIND__AFTER_NAMESAKES},
    {"afterburstbuffer", DEPENDENCY_KIND__AFTER_END}, {"aftercorr", DEPENDENCY_KIND__AFTER_SAME_TASK_END},
};

/* JOB[_TASK][+MINUTES] */
static bool read_target(Dependency *dependency, char *text, Error *error)
{
    char *minutes = text, *task = strsep(&minutes, "+"), *id = strsep(&task, "_");
    uint32_t index = 0, delay = 0;
    bool one_task = task && !equal(task, "*");
    if (!parse_number(id, 1, INT64_MAX, &dependency->job, error) ||
        (one_task && !parse_count(task, 0, MAX_ARRAY_INDEX, &index, error)) ||
        (minutes && !parse_count(minutes, 0, MAX_SECONDS / 60, &delay, error)))
        return false;
    dependency->task = one_task ? index + 1 : 0;
    dependency->delay_s = delay * 60;
    return true;
}

/* A bare id goes on with the kind before it, as in afterok:1,2. */
static bool add_dependencies(Arena *arena, Request *request, const char *clause, size_t *kind, Error *error)
{
    Strings fields = split(arena, clause, ":");
    bool is_named = fields.count && !strchr("0123456789", *fields.items[0]);
    Guess guess = {.typed = is_named ? fields.items[0] : ""};
    for (size_t i = 0; is_named; i++) {
        if (i == LENGTH(kinds))
            return fail(error, "\"%s\" is not a kind of dependency, such as afterok%s", guess.typed,
                        guess_hint(arena, &guess, ""));
        guess_consider(&guess, kinds[i].name);
        *kind = i;
        if (strcasecmp(kinds[i].name, guess.typed) == 0)
            break;
    }
    bool needs_jobs = kinds[*kind].kind != DEPENDENCY_KIND__AFTER_NAMESAKES;
    if (needs_jobs != (fields.count > is_named))
        return fail(error, needs_jobs ? "%s needs a job id" : "%s takes no job id", kinds[*kind].name);
    for (size_t i = is_named && needs_jobs; i < fields.count; i++) {
        Dependency *dependency = NEW(arena, dependency);
        dependency->kind = kinds[*kind].kind;
        ADD(arena, request, dependencies, dependency);
        if (needs_jobs && !read_target(dependency, fields.items[i], error))
            return false;
    }
    if (!needs_jobs)
        *kind = 0;
    return true;
}

bool set_dependencies(Arena *arena, void *field, const char *value, Error *error)
{
    Request *request = field;
    request->dependencies = NULL;
    request->n_dependencies = 0;
    request->any_dependency = strchr(value, '?') != NULL;
    if (request->any_dependency && strchr(value, ','))
        return fail(error, "\",\" means all of them and \"?\" any of them, so the two cannot be mixed");
    Strings clauses = split(arena, equal(value, "0") ? "" : value + (*value == '='), ",?");
    for (size_t i = 0, kind = 0; i < clauses.count; i++)
        if (!add_dependencies(arena, request, clauses.items[i], &kind, error))
            return fail_within(error, "%s", "Job dependency problem");
    return true;
}

char *format_dependencies(Arena *arena, const Request *request)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < request->n_dependencies; i++) {
        const Dependency *dependency = request->dependencies[i];
        bool is_met = dependency->verdict == VERDICT__MET && dependency->met_time <= wall_clock();
        if (is_met && request->any_dependency)
            return "";
        size_t kind = 0;
        while (kind + 1 < LENGTH(kinds) && kinds[kind].kind != dependency->kind)
            kind++;
        if (is_met)
            continue;
        text_separate(&text, request->any_dependency ? "?" : ",");
        text_add(&text, kinds[kind].name);
        if (dependency->job)
            text_format(&text, ":%" PRIu64, dependency->job);
        if (dependency->task)
            text_format(&text, "_%u", dependency->task - 1);
        else if (dependency->on_array)
            text_add(&text, "_*");
        if (dependency->delay_s)
            text_format(&text, "+%u", dependency->delay_s / 60);
        text_add(&text, dependency->verdict == VERDICT__BROKEN ? "(failed)" : "(unfulfilled)");
    }
    return text.data;
}

bool set_licences(Arena *arena, void *field, const char *value, Error *error)
{
    Request *request = field;
    request->licences = NULL;
    request->n_licences = 0;
    return parse_licences(arena, value, &request->licences, &request->n_licences, error);
}

bool set_moment(Arena *arena, void *field, const char *value, Error *error)
{
    return parse_moment(value, wall_clock(), LOOKING_AHEAD, field, error);
}

bool set_duration(Arena *arena, void *field, const char *value, Error *error)
{
    return parse_duration(value, field, error);
}

bool set_nice(Arena *arena, void *field, const char *value, Error *error)
{
    value = value ?: USUAL_NICE;
    uint32_t size;
    if (!parse_count(value + (*value == '-' || *value == '+'), 0, MAX_NICE, &size, error))
        return false;
    *(int32_t *)field = *value == '-' ? -(int32_t)size : (int32_t)size;
    return true;
}

bool set_notice(Arena *arena, void *field, const char *value, Error *error)
{
    Notice *notice = *(Notice **)field = NEW(arena, notice);
    size_t flags = strspn(value, "BRbr");
    flags = value[flags] == ':' ? flags + 1 : 0;
    notice->script_only = strcspn(value, "Bb") < flags;
    notice->lead_s = USUAL_LEAD_S;
    char *lead = copy_text(arena, value + flags);
    return parse_signal(strsep(&lead, "@"), &notice->signal, error) &&
           (!lead || parse_count(lead, 0, MAX_SECONDS, &notice->lead_s, error));
}

/* Those after the first NONE are only read. */
static const struct {
    const char *name;
    uint32_t events;
} mail_types[] = {
    {"INVALID_DEPEND", MAIL_BIT(STUCK)},
    {"BEGIN", MAIL_BIT(BEGIN)},
    {"END", MAIL_BIT(END)},
    {"FAIL", MAIL_BIT(FAIL)},
    {"REQUEUE", MAIL_BIT(REQUEUE)},
    {"TIME_LIMIT", MAIL_BIT(TIME_LIMIT)},
    {"TIME_LIMIT_90", MAIL_BIT(TIME_90)},
    {"TIME_LIMIT_80", MAIL_BIT(TIME_80)},
    {"TIME_LIMIT_50", MAIL_BIT(TIME_50)},
    {"ARRAY_TASKS", MAIL_BIT(EACH_TASK)},
    {"NONE", 0},
    {"STAGE_OUT", 0},
    {"ALL", MAIL_BIT(STUCK) | MAIL_BIT(BEGIN) | MAIL_BIT(END) | MAIL_BIT(FAIL) | MAIL_BIT(REQUEUE)},
};

/* Like Slurm, it passes over a word it does not know among words that it does, and repeats add up. */
bool set_mail_events(Arena *arena, void *field, const char *value, Error *error)
{
    uint32_t *events = field;
    Strings names = split(arena, value, ",");
    Guess guess = {.typed = value};
    bool understood = false;
    for (size_t i = 0; i < LENGTH(mail_types); i++) {
        guess_consider(&guess, mail_types[i].name);
        for (size_t n = 0; n < names.count; n++) {
            if (strcasecmp(names.items[n], mail_types[i].name) != 0)
                continue;
            *events = equal(mail_types[i].name, "NONE") ? 0 : *events | mail_types[i].events;
            understood = true;
        }
    }
    return understood || fail(error, "\"%s\" is not an event such as BEGIN, END, FAIL or ALL%s", value,
                              guess_hint(arena, &guess, ""));
}

char *format_mail_events(Arena *arena, uint32_t events)
{
    Strings names = {0};
    for (size_t i = 0; mail_types[i].events; i++)
        if (events & mail_types[i].events)
            strings_add(arena, &names, mail_types[i].name);
    return strings_join(arena, names, ",");
}
