#include "dialects/slurm/export.h"

#include <stdlib.h>
#include <strings.h>

/* Without these, a job that asked for a clean environment could not even find its programs. */
static const char *const essentials[] = {"HOME", "USER", "LOGNAME", "SHELL"};
#define PLAIN_PATH "PATH=/usr/local/bin:/usr/bin:/bin"

static void carry_over(Environment *environment, const char *name)
{
    const char *value = getenv(name);
    if (value)
        environment_set(environment, name, "%s", value);
}

Environment exported_environment(Arena *arena, const char *list)
{
    Strings entries = split(arena, or_else(list, "ALL"), ",");
    bool all = false;
    for (size_t i = 0; i < entries.count; i++)
        all |= strcasecmp(entries.items[i], "ALL") == 0;
    Environment environment = all ? environment_current(arena) : (Environment){.arena = arena};
    if (!all) {
        environment_put(&environment, PLAIN_PATH);
        for (size_t i = 0; i < LENGTH(essentials); i++)
            carry_over(&environment, essentials[i]);
    }
    for (size_t i = 0; i < entries.count; i++) {
        if (strchr(entries.items[i], '='))
            environment_put(&environment, entries.items[i]);
        else if (!all)
            carry_over(&environment, entries.items[i]);
    }
    return environment;
}
