/* roster backup, roster restore and roster move: copying a store. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/fold.h"
#include "base/layout.h"
#include "base/system.h"
#include "cli/custody.h"
#include "cli/daemons.h"
#include "store/store.h"

/* If it is not known how many ids have been given out since the backup. */
#define IDS_SKIPPED 1000000

typedef struct {
    Common common;
    const char *store;
    bool release;
} Settings;

#define STORE_OPTION(help)                                                                                   \
    {                                                                                                        \
        "store", 0, "URL", help, set_text, offsetof(Settings, store), NULL                                   \
    }

static void close_store(Store *const *store)
{
    store_close(*store);
}

typedef Store *OpenStore;
#define STORE(name) __attribute__((cleanup(close_store))) OpenStore name

static const char *const companions[] = {"-wal", "-shm", ""};

static bool remove_store(Arena *arena, const char *path, Error *error)
{
    for (size_t i = 0; i < LENGTH(companions); i++)
        if (unlink(format(arena, "%s%s", path, companions[i])) != 0 && errno != ENOENT)
            return fail(error, "cannot remove %s%s: %m", path, companions[i]);
    return true;
}

static bool rename_store(Arena *arena, const char *from, const char *to, Error *error)
{
    for (size_t i = 0; i < LENGTH(companions); i++)
        if (rename(format(arena, "%s%s", from, companions[i]), format(arena, "%s%s", to, companions[i])) !=
                0 &&
            errno != ENOENT)
            return fail(error, "cannot rename %s to %s: %m", from, to);
    DESCRIPTOR(directory) = open(path_parent(arena, to), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fsync(directory) == 0 || fail(error, "cannot sync the directory of %s: %m", to);
}

static const char *path_aside(Arena *arena, const char *store)
{
    return format(arena, "%s.until-%s", store, format_date(arena, "%Y%m%d-%H%M%S", wall_clock()));
}

static bool copy_store(const char *from, const char *to, Error *error)
{
    STORE(source) = store_open(from, false, error);
    STORE(target) = source ? store_open(to, true, error) : NULL;
    return target && store_copy(source, target, error) && store_tidy(target, &(uint64_t){0}, error);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool back_up(Arena *arena, const Settings *settings, const Custody *custody, const char *path,
                    Error *error)
{
    if (is_same_file(path, custody->store))
        return fail(error, "%s is the store itself; name another file", path);
    const char *draft = format(arena, "%s.%s", path, unique_token(arena));
    if (copy_store(custody->store, draft, error) && rename_store(arena, draft, path, error))
        return true;
    if (!remove_store(arena, draft, &(Error){0}))
        say("%s is left over", draft);
    return false;
}

static bool copy_file(const char *from, const char *to, Error *error)
{
    DESCRIPTOR(source) = open(from, O_RDONLY | O_CLOEXEC);
    DESCRIPTOR(target) = source < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t sent = target < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(target, source, NULL, 1 << 30);
    return sent == 0 || fail(error, "cannot copy %s to %s: %m", from, to);
}

typedef struct {
    Arena *arena;
    Changes *changes;
    size_t count;
} Holds;

/* It may have run since the backup, and must not start twice unasked. */
static bool hold_waiting(void *context, const Rows *rows, Error *error)
{
    Holds *holds = context;
    Job *job = rows->n_jobs ? rows->jobs[0] : NULL;
    if (!job || !job_unpack_shared(holds->arena, job) || !job->request ||
        (job->state != JOB_STATE__PENDING && !job->run_again) || job->request->hold)
        return true;
    job->request->hold = HOLD__FOR_ERROR;
    job->setback = "it was waiting when a backup was made, and may have run before that was restored";
    APPEND(holds->arena, holds->changes, holds->count, store_encode(holds->arena, rows));
    return true;
}

static uint64_t last_job_of(const char *place)
{
    Error damaged;
    Tenure tenure;
    STORE(store) = store_open(place, false, &damaged);
    return store && store_peek(store, &tenure, &damaged) ? tenure.last_job : 0;
}

static bool revive(Arena *arena, const char *path, const char *replaced, bool release, Error *error)
{
    STORE(store) = store_open(path, false, error);
    Tenure tenure;
    uint64_t epoch, last_job = last_job_of(replaced);
    Holds holds = {arena};
    if (!store || !store_claim(store, 0, &epoch, error) || !store_tenure(store, epoch, &tenure, error) ||
        !store_reincarnate(store,
                           last_job >= tenure.last_job && last_job ? last_job : tenure.last_job + IDS_SKIPPED,
                           error) ||
        (!release && !store_load(store, hold_waiting, &holds, error)))
        return false;
    for (size_t i = 0; i < holds.count; i++)
        if (!store_commit(store, holds.changes[i], error))
            return false;
    if (holds.count)
        printf("%zu waiting job%s held, in case of having run since; `scontrol release` lets each go.\n",
               holds.count, holds.count == 1 ? " is" : "s are");
    return true;
}

static bool start_again(const Custody *custody, Error *error)
{
    return daemons_start(custody->directory, custody->setup, STRINGS_OF(custody->setup, nodes), error);
}

/* The old store is replaced only by a copy that has been read through, and is itself kept. */
static bool restore(Arena *arena, const Settings *settings, const Custody *custody, const char *path,
                    Error *error)
{
    if (store_is_shared(custody->store) && !settings->store)
        return fail(
            error,
            "this cluster's store is in PostgreSQL; name an empty database to restore into with --store");
    const char *own = format(arena, STORE_PATH, custody->directory), *raw = format(arena, "%s.backup", own),
               *checked = format(arena, "%s.checked", own);
    bool ready =
        make_directories(arena, path_parent(arena, own), 0700, NULL, error) &&
        remove_store(arena, raw, error) && remove_store(arena, checked, error) &&
        copy_file(path, raw, error) &&
        (copy_store(raw, checked, error) || fail(error, "%s is no sound backup: %s", path, error->message)) &&
        remove_store(arena, raw, error) && daemon_stop(custody->directory, NULL, error) &&
        revive(arena, checked, custody->store, settings->release, error);
    bool placed = ready && (settings->store
                                ? copy_store(checked, settings->store, error) &&
                                      custody_set_store(arena, custody->directory, settings->store, error) &&
                                      remove_store(arena, checked, error)
                                : rename_store(arena, own, path_aside(arena, own), error) &&
                                      rename_store(arena, checked, own, error));
    return placed && start_again(custody, error);
}

static bool move(Arena *arena, const Settings *settings, const Custody *custody, const char *unused,
                 Error *error)
{
    if (!settings->store)
        return fail(error, "say where to with --store");
    if (store_is_shared(custody->store))
        return fail(error,
                    "the store is in PostgreSQL already; use `roster backup` and `roster restore --store`");
    STORE(reachable) = store_open(settings->store, true, error);
    if (!reachable || !daemon_stop(custody->directory, NULL, error))
        return false;
    const char *aside = path_aside(arena, custody->store);
    if (!copy_store(custody->store, settings->store, error) ||
        !custody_set_store(arena, custody->directory, settings->store, error)) {
        Error also;
        return !start_again(custody, &also) && fail(error, "%s; and then %s", error->message, also.message);
    }
    printf("The store is now %s. The old one is kept as %s.\n", store_label(arena, settings->store), aside);
    return rename_store(arena, custody->store, aside, error) && start_again(custody, error);
}

typedef bool Deed(Arena *arena, const Settings *settings, const Custody *custody, const char *path,
                  Error *error);

static int carry_out(Arena *arena, Syntax syntax, Deed *deed, Strings words, Error *error)
{
    Settings settings = {0};
    Strings files = {0};
    int status;
    if (!read_command_line(arena, syntax, words, &settings.common, deed == move ? NULL : &files, &status,
                           error))
        return status;
    if ((deed != move && files.count != 1 && !fail(error, "name one file")) ||
        (settings.store && !check_store_url(settings.store, error)))
        return EXIT_USAGE;
    umask(077); /* it holds users' scripts and environments */
    Custody custody;
    DESCRIPTOR(lock) = custody_take(arena, &settings.common, &custody, error);
    const char *here = lock < 0 ? NULL : current_directory(arena, error);
    return !here || !deed(arena, &settings, &custody,
                          files.count ? path_from(arena, here, files.items[0]) : NULL, error);
}

int backup_main(Arena *arena, Strings words, Error *error)
{
    static const Option options[] = {DIRECTORY_OPTION, HELP_OPTION};
    static const char usage[] =
        "roster backup [OPTION]... FILE\nCopies the store as of one moment, while the cluster runs.";
    return carry_out(arena, (Syntax){usage, OPTION_TABLE(options)}, back_up, words, error);
}

int restore_main(Arena *arena, Strings words, Error *error)
{
    static const Option options[] = {
        DIRECTORY_OPTION,
        STORE_OPTION("into this empty PostgreSQL database"),
        {"release", 0, NULL, "let the jobs that were waiting start, although they may have run since",
         set_flag, offsetof(Settings, release), NULL},
        HELP_OPTION,
    };
    static const char usage[] = "roster restore [OPTION]... FILE\nPuts a backup in the store's place. Jobs "
                                "that have started since the backup are killed.";
    return carry_out(arena, (Syntax){usage, OPTION_TABLE(options)}, restore, words, error);
}

int move_main(Arena *arena, Strings words, Error *error)
{
    static const Option options[] = {DIRECTORY_OPTION, STORE_OPTION("an empty PostgreSQL database"),
                                     HELP_OPTION};
    static const char usage[] = "roster move --store URL [OPTION]...\nMoves the store from SQLite to "
                                "PostgreSQL, so that the cluster can have standby controllers. Jobs run on.";
    return carry_out(arena, (Syntax){usage, OPTION_TABLE(options)}, move, words, error);
}
