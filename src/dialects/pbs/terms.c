#include "dialects/pbs/terms.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/request.h"
#include "dialects/common/terms.h"

#define DIGITS "0123456789"

char *pbs_array_id(Arena *arena, const Job *job, const char *server)
{
    return format(arena, "%" PRIu64 "%s.%s", job_submitted_id(job), job->request->array ? "[]" : "", server);
}

char *pbs_task_id(Arena *arena, const Job *job, uint32_t index, const char *server)
{
    return format(arena, "%" PRIu64 "[%u].%s", job_submitted_id(job), index, server);
}

char *pbs_id(Arena *arena, const Job *job, const char *server)
{
    const Indexes *tasks = job->request->array;
    return tasks && indexes_is_one(tasks) ? pbs_task_id(arena, job, indexes_first(tasks), server)
                                          : pbs_array_id(arena, job, server);
}

bool pbs_parse_id(Arena *arena, const char *text, uint64_t *id, Indexes **tasks, Error *error)
{
    size_t digits = strspn(text, DIGITS);
    const char *rest = text + digits, *close = *rest == '[' ? strchr(rest, ']') : NULL;
    *tasks = close && close > rest + 1
                 ? indexes_parse(arena, copy_bytes(arena, rest + 1, (size_t)(close - rest - 1)), error)
                 : NULL;
    return (parse_number(copy_bytes(arena, text, digits), 0, INT64_MAX, id, error) &&
            (*tasks || !close || close == rest + 1) && strchr(".@", close ? close[1] : *rest)) ||
           fail(error, "illegally formed job identifier: %.200s", text);
}

bool pbs_parse_size(const char *text, uint64_t *mib, Error *error)
{
    static const char multiples[] = "kmgtp";
    size_t length = strspn(text, DIGITS ".");
    char *end;
    double bytes = strtod(text, &end);
    const char *unit = text + length,
               *multiple = *unit ? strchr(multiples, tolower((unsigned char)*unit)) : NULL;
    unit += multiple != NULL;
    for (const char *at = multiples; multiple && at <= multiple; at++)
        bytes *= 1024;
    bool in_words = strcasecmp(unit, "w") == 0;
    if (!length || end != text + length ||
        (*unit && !in_words && strcasecmp(unit, "b") != 0 && strcasecmp(unit, "ib") != 0))
        return fail(error, "\"%s\" is not a size such as 500mb or 4gb", text);
    double exact = bytes * (in_words ? 8 : 1) / (double)MIB;
    if (exact > (double)MAX_MEMORY_MIB)
        return fail(error, "%s is more memory than any machine has", text);
    if (!multiple && exact > 0 && exact < 1)
        return fail(error, "%s is so many bytes; write a unit after it, as in %.*sgb", text, (int)length,
                    text);
    *mib = (uint64_t)exact + ((double)(uint64_t)exact < exact);
    return true;
}

char *pbs_format_size(Arena *arena, uint64_t mib)
{
    return mib % 1024 ? format(arena, "%" PRIu64 "mb", mib) : format(arena, "%" PRIu64 "gb", mib / 1024);
}

char pbs_state(const JobView *view)
{
    const Job *job = view->job;
    if (job->state != JOB_STATE__PENDING)
        return " REFS"[MIN(job_shown_state(job), JOB_STATE__SUSPENDED)];
    if (job->request->hold || view->reason == WAIT_REASON__DEPENDENCY ||
        view->reason == WAIT_REASON__BROKEN_DEPENDENCY)
        return 'H';
    return view->reason == WAIT_REASON__BEGIN_TIME ? 'W' : 'Q';
}

int pbs_exit_status(const Ending *ending)
{
    static const int own_reasons[] = {
        [OUTCOME__TIMED_OUT] = -29,       [OUTCOME__OUT_OF_MEMORY] = -27, [OUTCOME__LAUNCH_FAILED] = -1,
        [OUTCOME__PROLOG_FAILED] = -1,    [OUTCOME__NODE_FAILED] = -4,    [OUTCOME__SHEPHERD_LOST] = -4,
        [OUTCOME__OVER_GPU_MEMORY] = -27,
    };
    if (ending->outcome < LENGTH(own_reasons) && own_reasons[ending->outcome])
        return own_reasons[ending->outcome];
    return (int)(ending->signal ? 256 + ending->signal : ending->exit_code);
}

const char *pbs_chunk_value(Arena *arena, const Job *job, const char *name)
{
    Strings resources = STRINGS_OF(job->request, resources);
    const char *select = setting_of(resources, "select");
    return setting_of(select ? split(arena, copy_bytes(arena, select, strcspn(select, "+")), ":") : resources,
                      name);
}
