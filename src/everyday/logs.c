/* roster logs */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/indexes.h"
#include "base/system.h"
#include "base/thread.h"
#include "base/typed.h"
#include "cli/commands.h"
#include "cli/jobs.h"
#include "client/client.h"
#include "dialects/profile.h"
#include "dialects/slurm/terms.h"
#include "everyday/progress.h"

#define BLOCK_BYTES 65536
#define ALL_LINES UINT32_MAX
#define READING_PAUSE 100
#define START_UP_SPAN SECONDS(5)

typedef struct {
    Common common;
    bool follow, only_paths;
    uint32_t lines;
} Settings;

static bool set_lines(Arena *arena, void *field, const char *value, Error *error)
{
    return parse_count(value, 0, ALL_LINES, field, error);
}

static const Option options[] = {
    {"follow", 'f', NULL, "wait for it to start, and go on printing until it ends", set_flag,
     offsetof(Settings, follow), NULL},
    {"lines", 'n', "N", "start with the last N lines", set_lines, offsetof(Settings, lines), NULL},
    {"path", 0, NULL, "print only the files' names", set_flag, offsetof(Settings, only_paths), NULL},
    HELP_OPTION,
};

/* A file is opened anew each time, since a network file system shows new data only then. */
typedef struct {
    int to;
    off_t printed; /* -1 until the file has been found */
} Tail;

static off_t start_of_last_lines(int file, off_t size, uint32_t lines)
{
    char block[BLOCK_BYTES];
    if (!lines || lines == ALL_LINES)
        return lines ? 0 : size;
    for (off_t end = size - 1; end > 0;) { /* a final newline starts no line */
        off_t start = MAX(end - BLOCK_BYTES, 0);
        for (ssize_t at = pread(file, block, (size_t)(end - start), start); at-- > 0;)
            if (block[at] == '\n' && !--lines)
                return start + at + 1;
        end = start;
    }
    return 0;
}

/* Leaves no control character that could drive a terminal. */
static void disarm(char *block, size_t length)
{
    unsigned char *end = (unsigned char *)block + length;
    for (unsigned char *at = (unsigned char *)block; at < end; at++) {
        bool may_start_c1_control = *at == 0xC2 && (at + 1 == end || at[1] < 0xA0);
        if (may_start_c1_control || (*at < ' ' && *at != '\t' && *at != '\n' && *at != '\r'))
            *at = '?';
        if (may_start_c1_control && at + 1 < end)
            *++at = '?';
    }
}

/* A job that has only just started may have yet to empty the file of an earlier one. */
static bool is_left_over(const struct stat *status, const Job *job)
{
    Millis changed = SECONDS(status->st_mtim.tv_sec) + status->st_mtim.tv_nsec / 1000000;
    return !job->ending && !job->restarts && changed < job->submit_time &&
           wall_clock() - job->start_time < START_UP_SPAN;
}

/* It is no failure that the file is not there. */
static bool print_new(Tail *tail, const char *path, uint32_t lines, const Job *job, Error *error)
{
    DESCRIPTOR(file) = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        return errno == ENOENT || fail(error, "cannot read %s: %m; ask %s for it", path, job->owner->user);
    if (!S_ISREG(status.st_mode))
        return equal(path, "/dev/null") || fail(error, "it writes to %s, which is no file; look there", path);
    /* Another user chose the path, and must not have the reader shown the reader's own secrets. */
    if (job->owner->uid != geteuid() && status.st_uid != job->owner->uid)
        return fail(error, "%s does not belong to the job's owner, %s; read it yourself if you trust it",
                    path, job->owner->user);
    if (is_left_over(&status, job))
        return true;
    if (tail->printed < 0 || tail->printed > status.st_size)
        tail->printed = start_of_last_lines(file, status.st_size, lines);
    char block[BLOCK_BYTES];
    bool is_guarded = job->owner->uid != geteuid() && isatty(tail->to);
    for (ssize_t length; (length = pread(file, block, sizeof block, tail->printed));
         tail->printed += length) {
        if (length < 0)
            return fail(error, "cannot read %s: %m", path);
        if (is_guarded)
            disarm(block, (size_t)length);
        if (!write_patiently(tail->to, block, (size_t)length))
            return fail(error, "cannot write the output: %m");
    }
    return true;
}

static const JobView *look_up(Arena *arena, JobName *name, Error *error)
{
    const JobView *view = find_job(arena, name, error);
    const Job *job = view ? view->job : NULL;
    if (job && job->array && job->array->id == name->id &&
        (name->tasks ? indexes_count(name->tasks) : job->array->count) > 1)
        return fail_null(error,
                         "job %" PRIu64 " is an array; name one task, as in `roster logs %" PRIu64 "_%u`",
                         name->id, name->id, name->tasks ? indexes_first(name->tasks) : job->array->first);
    if (job && (job->request->program->lifetime != LIFETIME__SCRIPT || !profile_of(job)))
        return fail_null(
            error,
            "job %" PRIu64
            " is interactive, so its output went to its terminal; `roster submit` keeps it in a file",
            name->id);
    return view;
}

static bool explain_absence(Arena *arena, const Job *job, const char *path, Error *error)
{
    const char *id = job_id_text(arena, job);
    if (equal(path, "/dev/null"))
        return fail(error, "job %s throws its output away; submit it with --output to keep it", id);
    if (!job->n_shares && !job->restarts)
        return job->ending ? fail(error, "job %s never started; see `roster why %s`", id, id)
                           : fail(error, "job %s has not started; `roster logs -f %s` waits for it", id, id);
    return fail(error, "there is no %s here%s; look on %s, or see `roster why %s`", path,
                job->ending ? "" : " yet", job->n_shares ? job->shares[0]->node : "its node", id);
}

static bool print_logs(const Settings *settings, JobName *name, Progress *progress, Error *error)
{
    Tail output = {STDOUT_FILENO, -1}, errors = {STDERR_FILENO, -1};
    for (uint32_t lines = settings->lines;; lines = ALL_LINES) {
        SCRATCH(scratch);
        const JobView *view = look_up(&scratch, name, error);
        if (!view)
            return false;
        const Job *job = view->job;
        if (job->array && job->id != job->array->id) { /* a task's own id is quicker to look up */
            name->id = job->id;
            name->tasks = NULL;
        }
        Streams streams = profile_of(job)->streams(&scratch, job);
        bool are_joined = equal(streams.output, streams.error), has_run = job->n_shares || job->restarts;
        if (settings->only_paths)
            return printf("%s\n", printable(&scratch, streams.output)) > 0 &&
                   (are_joined || printf("%s\n", printable(&scratch, streams.error)) > 0);
        if (has_run)
            progress_clear(progress);
        else
            progress_show(progress, job_progress(&scratch, view));
        bool is_last = !settings->follow || job->state == JOB_STATE__ENDED;
        /* The files are read more often than the controller is asked. */
        for (Millis until = steady_clock() + progress_pause(progress);; lines = ALL_LINES) {
            if (has_run && (!print_new(&output, streams.output, lines, job, error) ||
                            (!are_joined && !print_new(&errors, streams.error, lines, job, error))))
                return false;
            if (is_last)
                return output.printed >= 0 || errors.printed >= 0 ||
                       explain_absence(&scratch, job, streams.output, error);
            Millis left = until - steady_clock();
            if (left <= 0)
                break;
            pause_for(MIN(left, READING_PAUSE));
        }
    }
}

int logs_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] =
        "roster logs [OPTION]... JOB\nPrints a job's output. If its errors have a file of "
        "their own, they go to standard error.";
    Settings settings = {.lines = ALL_LINES};
    Strings ids;
    int status;
    if (!read_command_line(arena, (Syntax){usage, OPTION_TABLE(options)}, words, &settings.common, &ids,
                           &status, error))
        return status;
    if (ids.count != 1) {
        error_set(error, REFUSAL__INVALID, "name one job, as in `roster logs 12`");
        return EXIT_USAGE;
    }
    JobName *name = parse_job_name(arena, ids.items[0], error);
    Progress progress = progress_start(false);
    bool printed = name && print_logs(&settings, name, &progress, error);
    progress_clear(&progress);
    return !printed;
}
