#include "dialects/slurm/export.h"

#include <stdlib.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/units.h"
#include "client/login.h"

/* A comma inside quotes is part of a value. */
static Strings split_list(Arena *arena, const char *list)
{
    Strings entries = {0};
    for (const char *at = list; *at; at += *at == ',') {
        Text entry = text_new(arena);
        for (at += strspn(at, " "); *at && *at != ','; at++) {
            const char *closing = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
            text_add_bytes(&entry, at + (closing != NULL), closing ? (size_t)(closing - at - 1) : 1);
            at = closing ?: at;
        }
        if (entry.length)
            strings_add(arena, &entries, entry.data);
    }
    return entries;
}

static bool has_word(Strings entries, const char *word)
{
    for (size_t i = 0; i < entries.count; i++)
        if (strcasecmp(entries.items[i], word) == 0)
            return true;
    return false;
}

static void put_all(Environment *environment, Environment more)
{
    if (!environment->entries.count)
        *environment = more;
    else
        for (size_t i = 0; i < more.entries.count; i++)
            environment_put(environment, more.entries.items[i]);
}

static bool put_file(Environment *environment, const char *name, Error *error)
{
    Arena *arena = environment->arena;
    uint32_t descriptor;
    Bytes packed;
    if (!(parse_count(name, 0, INT32_MAX, &descriptor, error)
              ? read_all(arena, (int)descriptor, MAX_ENVIRONMENT_BYTES, &packed, error)
              : read_file(arena, name, MAX_ENVIRONMENT_BYTES, &packed, error)))
        return fail_within(error, "%s", "--export-file");
    packed.len += packed.len && packed.data[packed.len - 1];
    put_all(environment, environment_unpack(arena, packed));
    return true;
}

bool exported_environment(Arena *arena, const Wishes *wishes, bool for_script, Environment *environment,
                          Error *error)
{
    Strings entries = split_list(arena, or_else(wishes->export, wishes->export_file ? "NIL" : "ALL"));
    bool all = has_word(entries, "ALL");
    if (wishes->login_environment || (for_script && !all && !has_word(entries, "NIL")))
        *environment = login_environment(arena);
    else
        *environment = all ? (Environment){.arena = arena} : bare_environment(arena);
    if (all)
        put_all(environment, environment_current(arena));
    if (wishes->export_file && !put_file(environment, wishes->export_file, error))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i], *value = getenv(entry);
        if (strchr(entry, '='))
            environment_put(environment, entry);
        else if (value)
            environment_set(environment, entry, "%s", value);
    }
    return true;
}
