#include "launch/hooks.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/hostlist.h"
#include "base/layout.h"
#include "base/request.h"
#include "base/spawn.h"
#include "base/system.h"
#include "base/typed.h"
#include "launch/owner.h"

#define LAST_WORDS 200
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"

/* Only what the owner cannot choose. Slurm's names are there for the scripts that sites already have. */
Environment hook_variables(Arena *arena, const Assignment *assignment, const char *kind)
{
    const Launch *launch = assignment->launch;
    const Job *job = launch->job;
    Strings gpus = {0}, uuids = {0}, nodes = {0};
    for (size_t i = 0; i < launch->n_granted; i++) {
        const Item *item = launch->items[launch->granted[i]];
        if (equal(item->map, RESOURCE_GPU))
            strings_add(arena, &gpus, item->id);
        if (equal(item->map, RESOURCE_GPU) && *item->uuid)
            strings_add(arena, &uuids, item->uuid);
    }
    for (size_t i = 0; i < job->n_shares; i++)
        strings_add(arena, &nodes, job->shares[i]->node);
    const struct {
        const char *name, *slurm_name, *value;
    } facts[] = {
        {"ROSTER_JOB_ID", "SLURM_JOB_ID", format(arena, "%" PRIu64, job->id)},
        {"ROSTER_USER", "SLURM_JOB_USER", job->owner->user},
        {"ROSTER_UID", "SLURM_JOB_UID", format(arena, "%u", assignment->account->uid)},
        {"ROSTER_GID", "SLURM_JOB_GID", format(arena, "%u", assignment->account->gid)},
        {"ROSTER_QUEUE", "SLURM_JOB_PARTITION", job->request->queue},
        {"ROSTER_NODE", "SLURMD_NODENAME", job->shares[launch->share]->node},
        {"ROSTER_NODES", "SLURM_JOB_NODELIST", hostlist_format(arena, nodes)},
        {"ROSTER_GPUS", "SLURM_JOB_GPUS", strings_join(arena, gpus, ",")},
        {"ROSTER_GPU_UUIDS", NULL, strings_join(arena, uuids, ",")},
        {"ROSTER_TMPDIR", NULL, assignment->tmp_directory},
        {"SLURM_SCRIPT_CONTEXT", NULL, format(arena, "%s_slurmd", kind)},
        {DIRECTORY_VARIABLE, NULL, assignment->cluster_directory},
        {"PATH", NULL,
         format(arena, "%s:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                assignment->command_directory)},
    };
    Environment environment = {.arena = arena};
    for (size_t i = 0; i < LENGTH(facts); i++) {
        environment_set(&environment, facts[i].name, "%s", facts[i].value);
        if (facts[i].slurm_name)
            environment_set(&environment, facts[i].slurm_name, "%s", facts[i].value);
    }
    if (profile_of(job)->set_hook_variables)
        profile_of(job)->set_hook_variables(&environment, job_on_node(arena, assignment));
    return environment;
}

/* False if it had to be killed. */
static bool await(pid_t child, Millis limit, int *status)
{
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    for (Millis deadline = steady_clock() + limit, left; (left = deadline - steady_clock()) > 0;) {
        if (waitpid(child, status, WNOHANG) == child)
            return true;
        sigtimedwait(&ended, NULL, &(struct timespec){left / 1000, left % 1000 * 1000000});
    }
    kill(-child, SIGKILL);
    return false;
}

/* ": " and the last line in the file, or "". */
static const char *last_words(Arena *arena, int file)
{
    char tail[LAST_WORDS];
    ssize_t length = pread(file, tail, sizeof tail, MAX(lseek(file, 0, SEEK_END) - LAST_WORDS, 0));
    Strings lines = split(arena, copy_bytes(arena, tail, (size_t)MAX(length, 0)), "\n");
    return lines.count ? format(arena, ": %s", printable(arena, lines.items[lines.count - 1])) : "";
}

bool hook_await(const Assignment *assignment, const char *kind, pid_t child, int errors, Sequel *sequel,
                Error *error)
{
    SCRATCH(scratch);
    const Profile *profile = profile_of(assignment->launch->job);
    uint32_t limit_s = assignment->launch->chores->timeout_s;
    int status;
    if (!await(child, SECONDS(limit_s), &status))
        return fail(error, "the %s took over %u s%s", kind, limit_s, last_words(&scratch, errors));
    if (WIFEXITED(status) && profile->sequel)
        *sequel = profile->sequel(WEXITSTATUS(status));
    return !status ||
           fail(error, "the %s %s %d%s", kind, WIFEXITED(status) ? "exited with" : "died of signal",
                WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), last_words(&scratch, errors));
}

static bool run_hook(const Assignment *assignment, const char *kind, char *path, int output, Sequel *sequel,
                     Error *error)
{
    SCRATCH(scratch);
    DESCRIPTOR(nothing) = open("/dev/null", O_RDWR | O_CLOEXEC);
    DESCRIPTOR(errors) = memfd_create(kind, MFD_CLOEXEC);
    pid_t child = spawn_detached((char *[]){path, NULL},
                                 strings_vector(&scratch, hook_variables(&scratch, assignment, kind).entries),
                                 (int[]){nothing, output < 0 ? nothing : output, errors}, 3, error);
    return child < 0 ? fail_within(error, "the %s failed", kind)
                     : hook_await(assignment, kind, child, errors, sequel, error);
}

void hook_take_variables(Arena *arena, Assignment *assignment, const char *text)
{
    Strings lines = split(arena, text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        char *setting = (char *)after_prefix(lines.items[i], "export ") ?: lines.items[i];
        size_t length = strspn(setting, NAME_LETTERS);
        if (length && setting[length] == '=')
            ADD(arena, assignment, variables, setting);
    }
}

bool run_prolog(Arena *arena, Assignment *assignment, Sequel *sequel, Error *error)
{
    char *path = assignment->launch->chores->prolog;
    if (!*path)
        return true;
    DESCRIPTOR(output) = memfd_create("variables", MFD_CLOEXEC);
    Bytes printed;
    if (output < 0)
        return fail(error, "cannot keep the prolog's output: %m");
    if (!run_hook(assignment, "prolog", path, output, sequel, error))
        return false;
    if (lseek(output, 0, SEEK_SET) != 0 || !read_all(arena, output, MAX_ENVIRONMENT_BYTES, &printed, error))
        return fail(error, "the prolog printed more than %lu MiB", MAX_ENVIRONMENT_BYTES / MIB);
    hook_take_variables(arena, assignment, (char *)printed.data);
    return true;
}

bool run_epilog(const Assignment *assignment, Sequel *sequel, Error *error)
{
    char *path = assignment->launch->chores->epilog;
    return !*path || run_hook(assignment, "epilog", path, -1, sequel, error);
}
