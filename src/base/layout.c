#include "base/layout.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"

const char *daemon_name(const char *node)
{
    if (!node)
        return "controller";
    return equal(node, "controller") ? "agent@controller" : node;
}

const char *own_directory(Arena *arena)
{
    const char *named = getenv(DIRECTORY_VARIABLE);
    if (geteuid() == 0 || (named && *named))
        return or_else(named, SYSTEM_DIRECTORY);
    /* Machines often share a home directory. */
    const char *usual = format(arena, "%s/.local/state", or_else(getenv("HOME"), ""));
    return format(arena, "%s/roster/%s", or_else(getenv("XDG_STATE_HOME"), usual), short_host_name(arena));
}

const char *cluster_directory(Arena *arena)
{
    const char *own = own_directory(arena);
    if (*or_else(getenv(DIRECTORY_VARIABLE), "") || file_exists(format(arena, SOCKET_PATH, own)))
        return own;
    return file_exists(format(arena, SOCKET_PATH, SYSTEM_DIRECTORY)) ? SYSTEM_DIRECTORY : own;
}

Setup *setup_read(Arena *arena, const char *directory, Error *error)
{
    const char *path = format(arena, SETUP_PATH, directory);
    if (!file_exists(path) && errno == ENOENT) {
        error_set(error, REFUSAL__NO_CLUSTER, "there is no cluster in %s; `roster up` makes one", directory);
        return NULL;
    }
    Setup *setup = read_record(arena, path, &setup__descriptor, error);
    return !setup || setup->n_nodes ? setup : fail_null(error, "%s is damaged", path);
}

const char *store_place(Arena *arena, const char *directory, Error *error)
{
    const char *path = format(arena, STORE_URL_PATH, directory);
    if (!file_exists(path) && errno == ENOENT)
        return format(arena, STORE_PATH, directory);
    return read_value(arena, path) ?: fail_null(error, "cannot read %s: %m", path);
}
