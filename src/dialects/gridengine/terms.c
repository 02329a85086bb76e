#include "dialects/gridengine/terms.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/hostlist.h"
#include "base/request.h"
#include "base/typed.h"
#include "dialects/common/terms.h"
#include "dialects/gridengine/profile.h"

bool ge_parse_size(const char *text, uint64_t *mib, Error *error)
{
    static const char multiples[] = "kmgt";
    size_t length = strspn(text, "0123456789.");
    char *end;
    double bytes = strtod(text, &end);
    const char *unit = text + length,
               *multiple = *unit ? strchr(multiples, tolower((unsigned char)*unit)) : NULL;
    for (const char *at = multiples; multiple && at <= multiple; at++)
        bytes *= isupper((unsigned char)*unit) ? 1024 : 1000;
    unit += multiple != NULL;
    *mib = 0;
    if (strcasecmp(text, "INFINITY") == 0)
        return true;
    if (!length || end != text + length || (*unit && strcasecmp(unit, "B") != 0))
        return fail(error, "\"%s\" is not a size such as 500M or 4G", text);
    double exact = bytes / (double)MIB;
    if (exact > (double)MAX_MEMORY_MIB)
        return fail(error, "%s is more memory than any machine has", text);
    if (!multiple && exact > 0 && exact < 1)
        return fail(error, "%s is so many bytes; write a unit after it, as in %.*sG", text, (int)length,
                    text);
    *mib = (uint64_t)exact + ((double)(uint64_t)exact < exact);
    return true;
}

bool ge_parse_time(const char *text, uint32_t *seconds, Error *error)
{
    SCRATCH(scratch);
    *seconds = LONGEST_ALLOWED;
    if (strcasecmp(text, "INFINITY") == 0)
        return true;
    Strings fields = {0};
    for (char *rest = copy_text(&scratch, text); rest;)
        strings_add(&scratch, &fields, or_else(strsep(&rest, ":"), "0"));
    if (!*text || fields.count == 2 || text[strspn(text, "0123456789:")])
        return fail(error, "\"%s\" is neither seconds nor HOURS:MINUTES:SECONDS", text);
    return parse_clock(strings_join(&scratch, fields, ":"), seconds, error);
}

bool ge_parse_slots(const char *text, uint32_t *least, uint32_t *most, Error *error)
{
    SCRATCH(scratch);
    bool is_open = *text && text[strlen(text) - 1] == '-';
    return parse_range(format(&scratch, "%s%s%s", *text == '-' ? "1" : "", text,
                              is_open ? format(&scratch, "%d", MAX_TASKS) : ""),
                       1, MAX_TASKS, least, most, error);
}

char *ge_format_size(Arena *arena, uint64_t mib)
{
    return mib < 1024 ? format(arena, "%.1fM", (double)mib) : format(arena, "%.1fG", (double)mib / 1024);
}

const char *ge_architecture(Arena *arena, const char *machine)
{
    return !*machine ? "-NA-"
                     : format(arena, "lx-%s",
                              equal(machine, "x86_64")    ? "amd64"
                              : equal(machine, "aarch64") ? "arm64"
                                                          : printable(arena, machine));
}

char *ge_state(Arena *arena, const JobView *view)
{
    const Job *job = view->job;
    Hold hold = job->request->hold;
    bool is_held = hold || view->reason == WAIT_REASON__DEPENDENCY ||
                   view->reason == WAIT_REASON__BROKEN_DEPENDENCY,
         has_run = job->restarts || job->false_starts;
    if (job->state == JOB_STATE__ENDED)
        return "z";
    if (job->state == JOB_STATE__PENDING)
        return hold == HOLD__FOR_ERROR ? "Eqw"
                                       : format(arena, "%s%s", is_held ? "h" : "", has_run ? "Rq" : "qw");
    return format(arena, "%s%s%s%c", job->ending && job->ending->outcome == OUTCOME__CANCELLED ? "d" : "",
                  is_held ? "h" : "", has_run ? "R" : "",
                  job->suspend_time       ? 's'
                  : job_is_preparing(job) ? 't'
                                          : 'r');
}

char *ge_tasks(Arena *arena, const Indexes *tasks)
{
    Text text = text_new(arena);
    for (const uint32_t *run = tasks ? tasks->runs : NULL; run && run < tasks->runs + tasks->n_runs;
         run += 3) {
        text_separate(&text, ",");
        text_format(&text, "%u", run[0]);
        if (run[1] > run[0] + run[2])
            text_format(&text, "-%u:%u", run[1], run[2]);
        else if (run[1] > run[0])
            text_format(&text, ",%u", run[1]);
    }
    return text.data;
}

char *ge_array_range(Arena *arena, const ArrayFacts *array)
{
    return format(arena, "%u-%u:%u", array->first, array->last, array->step);
}

static bool is_own(const Job *job)
{
    return equal(job->request->program->dialect, gridengine_profile.dialect);
}

uint32_t ge_slots(const Job *job, const Share *share)
{
    if (share)
        return is_own(job) ? share->tasks : share->cpus;
    return is_own(job) ? job_tasks(job) : job_cpus(job);
}

char *ge_queue_instance(Arena *arena, const Job *job)
{
    return job->n_shares ? format(arena, "%s@%s", job->request->queue, job->shares[0]->node) : "";
}

char *ge_pe_name(Arena *arena, const Job *job)
{
    const char *asked = setting_of(STRINGS_OF(job->request, resources), PE_ENTRY) ?: "";
    return copy_bytes(arena, asked, strcspn(asked, " "));
}

Strings ge_resources(Arena *arena, const Job *job)
{
    const Request *request = job->request;
    Environment list = {.arena = arena};
    for (size_t i = 0; is_own(job) && i < request->n_resources; i++)
        if (*request->resources[i] != '-')
            strings_add(arena, &list.entries, request->resources[i]);
    if (!is_own(job) && job_gpus(job))
        environment_set(&list, RESOURCE_GPU, "%" PRIu64,
                        divide_up(job_gpus(job), MAX(job_node_count(job), 1)));
    if (request->time_limit_s)
        environment_set(&list, "h_rt", "%u", request->time_limit_s);
    hostlist_sort(&list.entries);
    return list.entries;
}

const char *job_name_for_map(const Job *job, const char *map)
{
    const Amount *amount = part_amount(job->request->parts[0], map);
    return amount && is_name(amount->asked_as) ? amount->asked_as : map;
}

bool ge_is_unsuitable(Refusal refusal)
{
    return refusal == REFUSAL__NEVER_FITS || refusal == REFUSAL__OVER_TIME_LIMIT ||
           refusal == REFUSAL__OVER_LIMIT || refusal == REFUSAL__QUEUE_CLOSED;
}
