#include "dialects/common/batch.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/layout.h"
#include "base/request.h"
#include "base/system.h"
#include "base/typed.h"
#include "client/command.h"
#include "client/login.h"
#include "dialects/common/terms.h"

int complain(const Error *error, int status)
{
    say("%s", error->message);
    return status;
}

Translation translation_new(Arena *arena, const Config *config, const Profile *profile)
{
    Request *request = NEW(arena, request);
    request->program = NEW(arena, program);
    request->program->dialect = (char *)profile->dialect;
    return (Translation){.arena = arena, .config = config, .request = request};
}

char *next_line(Arena *arena, LineWalk *walk)
{
    const char *start = walk->rest;
    size_t length = strcspn(start, "\n");
    if (!*start)
        return NULL;
    walk->rest += length + (start[length] != '\0');
    walk->number++;
    return plain_punctuation(arena, copy_bytes(arena, start, length));
}

char *with_continuations(Arena *arena, const char *start, LineWalk *walk)
{
    Text text = text_new(arena);
    for (char *line = copy_text(arena, start); line;) {
        text_add(&text, trim(line));
        bool goes_on = text.length && text.data[text.length - 1] == '\\';
        if (goes_on)
            text.data[--text.length] = '\0';
        line = goes_on ? next_line(arena, walk) : NULL;
    }
    return text.data;
}

bool set_truth(Arena *arena, void *field, const char *value, Error *error)
{
    bool truth;
    if (!parse_truth(value, &truth, error))
        return false;
    *(const char **)field = truth ? "y" : "n";
    return true;
}

bool set_exports(Arena *arena, void *field, const char *value, Error *error)
{
    Strings list = split_list(arena, value);
    for (size_t i = 0; i < list.count; i++) {
        char *own = list.items[i], *name = strsep(&own, "=");
        if (!*name || strpbrk(name, " \t*"))
            return fail(
                error, "\"%s\" cannot be the name of a variable; a value with commas needs quotes of its own",
                name);
        if ((own || getenv(name)) && !put_setting(arena, field, name, own ?: getenv(name), error))
            return false;
    }
    return true;
}

bool set_from_letters(const char *allowed, void *field, const char *value, Error *error)
{
    *(const char **)field = value;
    return (*value && !value[strspn(value, allowed)]) ||
           fail(error, "\"%s\" is not made of the letters %s", value, allowed);
}

bool set_stamp(Arena *arena, void *field, const char *value, Error *error)
{
    return parse_stamp(value, wall_clock(), field, error);
}

bool set_host_path(Arena *arena, void *field, const char *value, Error *error)
{
    size_t host = strcspn(value, ":/");
    const char *path =
        value[host] == ':' && (!host || strchr("/$~", value[host + 1])) ? value + host + 1 : value;
    *(const char **)field =
        after_prefix(path, "~/") ? format(arena, "%s%s", home_directory(arena), path + 1) : path;
    return *path || fail(error, "the path is empty");
}

Environment job_environment(Arena *arena, bool all, Strings exports)
{
    Environment bare = bare_environment(arena), environment = all ? environment_current(arena) : bare;
    for (size_t i = 0; all && i < bare.entries.count; i++)
        if (!getenv(copy_bytes(arena, bare.entries.items[i], strcspn(bare.entries.items[i], "="))))
            environment_put(&environment, bare.entries.items[i]);
    for (size_t i = 0; i < exports.count; i++)
        environment_put(&environment, exports.items[i]);
    if (all || setting_of(exports, "PATH"))
        environment_set(&environment, KEPT_PATH_VARIABLE, "%s", environment_get(&environment, "PATH"));
    return environment;
}

void note_origin(Arena *arena, Program *program, const char *prefix)
{
    const Setting facts[] = {
        {"HOME", home_directory(arena)},
        {"LANG", getenv("LANG")},
        {"LOGNAME", user_name(arena, geteuid())},
        {"PATH", getenv("PATH")},
        {"MAIL", getenv("MAIL")},
        {"SHELL", own_shell(arena)},
        {"TZ", getenv("TZ")},
        {"HOST", program->submit_host},
        {"WORKDIR", program->submit_directory},
    };
    for (size_t i = 0; i < LENGTH(facts); i++)
        if (facts[i].value)
            ADD(arena, program, variables, format(arena, "%s%s=%s", prefix, facts[i].name, facts[i].value));
}

const char *home_directory(Arena *arena)
{
    Environment bare = bare_environment(arena);
    return or_else(environment_get(&bare, "HOME"), "/");
}

const char *own_shell(Arena *arena)
{
    Environment bare = bare_environment(arena);
    const char *shell = or_else(environment_get(&bare, "SHELL"), "/bin/sh");
    return equal(basename(shell), "nologin") || equal(basename(shell), "false") ? "/bin/sh" : shell;
}

const char *login_shell_for(const char *shell)
{
    static const char *const kinds[] = {"bash", "sh", "dash", "ksh", "zsh"};
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (equal(basename(shell), kinds[i]))
            return shell;
    return "/bin/sh";
}

static uint32_t mail_events_of(const char *letters)
{
    return (strchr(letters, 'a') ? MAIL_BIT(FAIL) : 0) | (strchr(letters, 'b') ? MAIL_BIT(BEGIN) : 0) |
           (strchr(letters, 'e') ? MAIL_BIT(END) : 0) | (strchr(letters, 'j') ? MAIL_BIT(EACH_TASK) : 0);
}

void apply_basics(Translation *translation, const Basics *basics)
{
    if (basics->name)
        CHANGE(translation, name, (char *)basics->name);
    if (basics->account)
        CHANGE(translation, account, (char *)basics->account);
    if (basics->rerunnable)
        CHANGE(translation, rerunnable, is_yes(basics->rerunnable));
    if (basics->priority)
        CHANGE(translation, nice, -(int32_t)strtol(basics->priority, NULL, 10));
    if (basics->mail_points)
        CHANGE(translation, mail_events, mail_events_of(basics->mail_points));
    if (basics->mail_users)
        CHANGE(translation, mail_address, (char *)basics->mail_users);
    if (basics->begin_time)
        CHANGE(translation, begin_time, basics->begin_time);
}
