#include "base/moments.h"

#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "base/bounds.h"
#include "base/text.h"

static bool parse_offset(const char *text, Millis *offset)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = {{"seconds", 1}, {"minutes", 60}, {"mins", 60},     {"hours", 3600},
                 {"hrs", 3600},  {"days", 86400}, {"weeks", 604800}};
    char *unit;
    int64_t count = strtoll(text, &unit, 10);
    if (*text &&
        (unit == text || !strchr("+-", *text) || count < -(int64_t)MAX_SECONDS || count > MAX_SECONDS))
        return false;
    unit += strspn(unit, " ");
    for (size_t i = 0; i < LENGTH(units); i++) {
        if (strncasecmp(units[i].name, unit, strlen(unit)) == 0) {
            *offset = SECONDS(count * units[i].seconds);
            return llabs(*offset) <= SECONDS(MAX_SECONDS);
        }
    }
    return false;
}

static bool parse_clock(const char *text, struct tm *fields)
{
    static const char *const forms[] = {"%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%I %p"};
    static const struct {
        const char *name;
        int hour;
    } names[] = {{"midnight", 0}, {"elevenses", 11}, {"noon", 12}, {"fika", 15}, {"teatime", 16}};
    for (size_t i = 0; i < LENGTH(names); i++) {
        if (strcasecmp(text, names[i].name) == 0) {
            fields->tm_hour = names[i].hour;
            return true;
        }
    }
    for (size_t i = 0; i < LENGTH(forms); i++) {
        struct tm read = *fields;
        const char *rest = strptime(text, forms[i], &read);
        if (rest && !*rest) {
            *fields = read;
            return true;
        }
    }
    return false;
}

static bool day_exists(struct tm fields)
{
    int day = fields.tm_mday;
    return timegm(&fields) != -1 && fields.tm_mday == day;
}

/* With a time of day after it, if any. */
static bool parse_date(const char *text, struct tm *fields)
{
    static const char *const forms[] = {"%Y-%m-%d", "%m/%d/%y", "%m/%d/%Y", "%m/%d", "%m.%d.%y",
                                        "%m.%d",    "%m%d%y",   "%m%d",     "today", "tomorrow"};
    for (size_t i = 0; i < LENGTH(forms); i++) {
        struct tm read = *fields;
        const char *rest = strptime(text, forms[i], &read);
        if (!rest || (after_prefix(forms[i], "%m%d") && (size_t)(rest - text) != strlen(forms[i])) ||
            read.tm_year < 70 || !day_exists(read) ||
            (*rest && (!strchr("T- ", *rest) || !parse_clock(rest + 1, &read))))
            continue;
        read.tm_mday += equal(forms[i], "tomorrow");
        *fields = read;
        return true;
    }
    return false;
}

static Millis moment_of(struct tm fields)
{
    fields.tm_isdst = -1;
    return SECONDS(mktime(&fields));
}

bool parse_moment(const char *text, Millis now, Outlook outlook, Millis *moment, Error *error)
{
    struct tm fields;
    Millis offset;
    if (!localtime_r(&(time_t){now / 1000}, &fields))
        return fail(error, "cannot tell the local time: %m");
    fields.tm_hour = fields.tm_min = fields.tm_sec = 0;
    if (strncasecmp(text, "now", strlen("now")) == 0 && parse_offset(text + strlen("now"), &offset)) {
        *moment = now + offset;
    } else if (parse_clock(text, &fields)) {
        fields.tm_mday += outlook == LOOKING_AHEAD && moment_of(fields) < now - now % SECONDS(60);
        *moment = moment_of(fields);
    } else if (parse_date(text, &fields)) {
        *moment = MAX(moment_of(fields), 1);
    } else {
        return fail(error, "\"%s\" is not a time such as 16:00, now+2hours or 2026-01-30T16:00", text);
    }
    return true;
}
