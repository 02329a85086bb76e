#include "dialects/common/terms.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "base/bounds.h"
#include "base/processes.h"
#include "base/request.h"
#include "base/typed.h"
#include "base/usage.h"

#define MAX_SETTINGS 1024
#define MAX_RESOURCE_VALUE 8192
#define DIGITS "0123456789"

const char *setting_of(Strings list, const char *name)
{
    return environment_get(&(Environment){.entries = list}, name);
}

bool put_setting(Arena *arena, Strings *list, const char *name, const char *value, Error *error)
{
    Environment settings = {arena, *list};
    environment_set(&settings, name, "%s", value);
    *list = settings.entries;
    return list->count <= MAX_SETTINGS || fail(error, "a list can have at most %d names", MAX_SETTINGS);
}

bool put_resource(Arena *arena, Strings *list, const char *name, const char *value, Error *error)
{
    if (strlen(value) > MAX_RESOURCE_VALUE)
        return fail(error, "the value of %s can have at most %d bytes", name, MAX_RESOURCE_VALUE);
    return put_setting(arena, list, name, value, error);
}

const char *job_attribute(const Job *job, const char *name)
{
    return setting_of(STRINGS_OF(job->request->program, attributes), name) ?: "";
}

const char *job_variable(const Job *job, const char *name)
{
    return setting_of(STRINGS_OF(job->request->program, variables), name);
}

void set_attribute(Arena *arena, Program *program, const char *name, const char *value)
{
    Environment attributes = {arena, STRINGS_OF(program, attributes)};
    if (value)
        environment_set(&attributes, name, "%s", value);
    SET_STRINGS_OF(program, attributes, attributes.entries);
}

Strings split_list(Arena *arena, const char *text)
{
    Strings list = {0};
    while (*text) {
        Text piece = text_new(arena);
        char quote = '\0';
        bool starts_value = true; /* elsewhere a quote is an apostrophe */
        for (int depth = 0; *text && (quote || depth > 0 || *text != ','); text++) {
            bool opens = !quote && strchr("'\"", *text) && starts_value;
            depth += quote ? 0 : (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
            starts_value = *text == '=' || (starts_value && *text == ' ');
            if (opens || *text == quote)
                quote = (char)(opens ? *text : '\0');
            else
                text_add_bytes(&piece, *text == '\\' && text[1] == ',' ? ++text : text, 1);
        }
        text += *text == ',';
        if (*trim(piece.data))
            APPEND(arena, list.items, list.count, trim(piece.data));
    }
    return list;
}

bool parse_truth(const char *text, bool *truth, Error *error)
{
    static const char *const words[] = {"n", "y", "no", "yes", "f", "t", "false", "true", "0", "1"};
    for (size_t i = 0; i < LENGTH(words); i++) {
        *truth = i % 2;
        if (strcasecmp(text, words[i]) == 0)
            return true;
    }
    return fail(error, "\"%s\" is neither yes nor no", text);
}

static int two_digits(const char *text)
{
    return (text[0] - '0') * 10 + text[1] - '0';
}

bool parse_stamp(const char *text, Millis now, Millis *moment, Error *error)
{
    size_t length = strspn(text, "0123456789"), pairs = length / 2;
    const char *rest = text + length;
    bool has_seconds = *rest == '.' && strlen(rest) == 3 && isdigit((unsigned char)rest[1]) &&
                       isdigit((unsigned char)rest[2]);
    struct tm when;
    if (length % 2 || pairs < 2 || pairs > 6 || (*rest && !has_seconds) ||
        !localtime_r(&(time_t){now / 1000}, &when))
        return fail(error, "\"%s\" is not a time such as 1630, 12251630 or 202612251630.00", text);
    const struct {
        int *field, least, most, origin;
    } units[] = {{&when.tm_min, 0, 59, 0},
                 {&when.tm_hour, 0, 23, 0},
                 {&when.tm_mday, 1, 31, 0},
                 {&when.tm_mon, 1, 12, -1},
                 {&when.tm_year, 0, 99, pairs == 6 ? two_digits(text) * 100 - 1900 : 100}};
    for (size_t i = 0; i < MIN(pairs, LENGTH(units)); i++) {
        int value = two_digits(rest - 2 * (i + 1));
        if (value < units[i].least || value > units[i].most)
            return fail(error, "no date or time is written %s", text);
        *units[i].field = value + units[i].origin;
    }
    when.tm_sec = has_seconds ? two_digits(rest + 1) : 0;
    when.tm_isdst = -1;
    /* The present minute counts as still to come. A date with its month that has passed means at once. */
    if (pairs < 4 && SECONDS(mktime((struct tm[]){when}) + 60) <= now)
        ++*units[pairs].field;
    *moment = MAX(SECONDS(mktime(&when)), 1);
    return true;
}

bool parse_clock(const char *text, uint32_t *seconds, Error *error)
{
    static const uint32_t worth[] = {1, 60, 3600, 86400};
    SCRATCH(scratch);
    char *fraction = copy_text(&scratch, text), *rest = strsep(&fraction, ".");
    uint64_t fields[LENGTH(worth)], total = fraction && *fraction >= '5';
    size_t count = 0;
    bool is_time = !fraction || !fraction[strspn(fraction, DIGITS)];
    while (rest && is_time)
        is_time = count < LENGTH(fields) &&
                  parse_number(strsep(&rest, ":"), 0, UINT32_MAX, &fields[count++], error);
    if (!is_time)
        return fail(error, "\"%s\" is not a time such as 3600 (seconds) or 1:30:00", text);
    for (size_t i = 0; i < count; i++)
        total += fields[i] * worth[count - 1 - i];
    *seconds = (uint32_t)total;
    return total <= MAX_SECONDS || fail(error, "%s is more than ten years", text);
}

char *format_clock(Arena *arena, uint64_t seconds)
{
    return format(arena, "%02" PRIu64 ":%02u:%02u", seconds / 3600, (unsigned)(seconds / 60 % 60),
                  (unsigned)(seconds % 60));
}

static size_t characters_in(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

char *in_column(Arena *arena, const char *text, int width, const char *mark)
{
    char *shown = printable(arena, text), *end = shown;
    size_t room = (size_t)abs(width), length = characters_in(shown);
    if (length <= room) {
        const char *blanks = repeated(arena, ' ', room - length);
        return format(arena, "%s%s", width < 0 ? shown : blanks, width < 0 ? blanks : shown);
    }
    for (size_t kept = 0; kept < room - strlen(mark) || (*end & 0xC0) == 0x80; end++)
        kept += (*end & 0xC0) != 0x80;
    return format(arena, "%.*s%s", (int)(end - shown), shown, mark);
}

char *repeated(Arena *arena, char letter, size_t count)
{
    return memset(arena_allocate(arena, count + 1), letter, count);
}

uint64_t job_cpu_ms(const Job *job)
{
    Usage used = job_usage(job);
    return (used.user_us + used.system_us) / 1000;
}

uint64_t job_used_memory_kib(const Job *job)
{
    Usage used = job_usage(job);
    return MAX(used.memory_kib, used.task_memory_kib);
}

char *out_of_memory_remark(Arena *arena, const Casualty *casualty)
{
    return casualty->outcome == OUTCOME__OUT_OF_MEMORY
               ? format(arena, "roster: a process ran out of memory and was killed; the job may use %s on %s",
                        format_size(arena, casualty->share->memory_mib), casualty->share->node)
               : NULL;
}

char *letter_body(Arena *arena, const Job *job, MailEvent event, bool for_array)
{
    Text body = text_new(arena);
    text_format(&body, "Job Name: %s\nQueue: %s\n%s\n", printable(arena, job->request->name),
                job->request->queue,
                event == MAIL_EVENT__MAIL_BEGIN ? "Begun execution" : "Execution terminated");
    if (for_array && event != MAIL_EVENT__MAIL_BEGIN && job->tally)
        text_format(&body, "%u of %u tasks failed\n", job->tally->failures, job->array->count);
    if (!for_array && job->n_shares)
        text_format(&body, "Nodes: %s\n", job_nodes(arena, job));
    if (!for_array && job->ending)
        text_format(&body, "Exit_status=%d\nwalltime=%s\n%s\n", exit_code_of(job->ending),
                    format_clock(arena, (uint64_t)job_elapsed(job, job->ending->time) / 1000),
                    job->ending->detail);
    return body.data;
}

Strings job_task_nodes(Arena *arena, const Job *job)
{
    Strings lines = {0};
    for (size_t part = 0; part < job->request->n_parts; part++) {
        for (size_t s = 0; s < job->n_shares; s++) {
            uint32_t count = share_part_tasks(job->shares[s], part) *
                             MAX(job->request->parts[part]->processes_per_task, 1);
            while (count--)
                APPEND(arena, lines.items, lines.count, job->shares[s]->node);
        }
    }
    return lines;
}
