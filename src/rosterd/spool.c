#include "rosterd/spool.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/request.h"
#include "base/system.h"
#include "base/typed.h"

#define RUNS_PATH "%s/runs"

/* Defines `module`, which only login shells have otherwise. */
#define MODULES_PROFILE "/etc/profile.d/modules.sh"

bool spool_open(Arena *arena, const char *directory, const char *node, Spool *spool, Error *error)
{
    spool->path = format(arena, SPOOL_PATH, directory, node);
    const char *runs = format(arena, RUNS_PATH, spool->path), *id_path = format(arena, "%s/.id", runs);
    if (!make_directories(arena, runs, 0711, NULL, error))
        return false;
    if (!file_exists(id_path) &&
        !write_file(id_path, bytes_of(unique_token(arena)), 0600, SURVIVE_POWER_CUT, error))
        return false;
    spool->id = read_value(arena, id_path);
    return (spool->id && is_name(spool->id)) || fail(error, "cannot read %s", id_path);
}

char *spool_write_bash_startup(Arena *arena, const Spool *spool, const char *commands, Error *error)
{
    char *path = path_from(arena, spool->path, "roster-startup.bash");
    const char *quoted = shell_quote(arena, commands);
    const char *text =
        format(arena,
               "if [ -n \"${" KEPT_PATH_VARIABLE "-}\" ]; then\n"
               "    case \":${PATH-}:\" in *\":$" KEPT_PATH_VARIABLE ":\"*) ;; *) PATH=$" KEPT_PATH_VARIABLE
               ":${PATH-} ;; esac\n"
               "    unset " KEPT_PATH_VARIABLE "\n"
               "fi\n"
               "case \":${PATH-}:\" in *:%s:*) ;; *) PATH=%s:${PATH-} ;; esac\n"
               "if [ -n \"${BASH-}\" ] && [ -r \"${ROSTER_BASH_ENV-}\" ]; then . \"$ROSTER_BASH_ENV\"; fi\n"
               "if [ -r " MODULES_PROFILE " ] && ! command -v module >/dev/null; then\n"
               "    module() { unset -f module; . " MODULES_PROFILE "; module \"$@\"; }\n"
               "fi\n",
               quoted, quoted);
    return write_file(path, bytes_of(text), 0644, SURVIVE_CRASH, error) ? path : NULL;
}

char *spool_run_path(Arena *arena, const Spool *spool, const RunId *run)
{
    return format(arena, RUNS_PATH "/%s", spool->path, run_name(arena, run));
}

char *spool_run_label(Arena *arena, const Spool *spool, const RunId *run)
{
    return format(arena, "roster-%s-%s", run_name(arena, run), spool->id);
}

bool spool_list(Arena *arena, const Spool *spool, RunId **runs, size_t *count, Error *error)
{
    Strings names;
    if (!list_directory(arena, format(arena, RUNS_PATH, spool->path), &names, error))
        return false;
    *runs = arena_allocate(arena, names.count * sizeof(RunId));
    *count = 0;
    for (size_t i = 0; i < names.count; i++)
        *count += run_from_name(names.items[i], &(*runs)[*count]);
    return true;
}

Remains spool_remains(Arena *arena, const Spool *spool, const RunId *run)
{
    const char *path = spool_run_path(arena, spool, run);
    Error none;
    const Ending *ending =
        read_record(arena, format(arena, RUN_ENDING_PATH, path), &ending__descriptor, &none);
    return (Remains){
        .marked = file_exists(format(arena, RUN_MARK_PATH, path)) || errno != ENOENT,
        .ending = ending && ending->outcome ? ending : NULL, /* a power cut can leave it empty */
    };
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path);
}

void spool_erase(const Spool *spool, const RunId *run)
{
    SCRATCH(scratch);
    const char *path = spool_run_path(&scratch, spool, run);
    if (nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) != 0 && errno != ENOENT)
        log_line("cannot remove %s: %m", path);
}
