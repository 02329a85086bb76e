/* roster admit: for pam_exec. It reads the node's spool, so it needs neither daemon. */
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/layout.h"
#include "base/socket.h"
#include "base/typed.h"
#include "cli/commands.h"
#include "launch/account.h"

#define PATIENCE_S 5
#define DENIED "Access denied: "

typedef struct {
    Common common;
    Strings groups;
    const char *node;
} Settings;

static const Option options[] = {
    {"group", 0, "NAMES", "let these groups' members in at any time, as root is", set_list,
     offsetof(Settings, groups), NULL},
    {"node", 0, "NAME", "which of the directory's nodes this is; the first by default", set_text,
     offsetof(Settings, node), NULL},
    DIRECTORY_OPTION,
    HELP_OPTION,
};

static bool is_member(const Account *account, Strings groups)
{
    for (size_t i = 0; i < groups.count; i++) {
        const struct group *group = getgrnam(groups.items[i]);
        for (size_t own = 0; group && own < account->n_groups; own++)
            if (account->groups[own] == group->gr_gid)
                return true;
    }
    return false;
}

/* A socket of the wrong type learns that the shepherd listens, without joining its queue. */
static bool has_shepherd(Arena *arena, const char *run)
{
    DESCRIPTOR(socket) = unix_connect(format(arena, RUN_SOCKET_PATH, run), SOCK_SEQPACKET);
    return socket < 0 && errno == EPROTOTYPE;
}

static bool is_owned_by(Arena *arena, const char *run, uid_t uid)
{
    Error not_started;
    const Mark *mark = read_record(arena, format(arena, RUN_MARK_PATH, run), &mark__descriptor, &not_started);
    return mark && mark->account && mark->account->uid == uid;
}

static bool check_job(Arena *arena, const Settings *settings, const Identity *user, Error *error)
{
    /* Not $ROSTER_DIR: PAM's variables can come from the user's own files. */
    const char *directory = settings->common.directory ?: SYSTEM_DIRECTORY;
    const Setup *setup = setup_read(arena, directory, error);
    const char *node = setup ? settings->node ?: setup->nodes[0] : "",
               *spool = format(arena, SPOOL_PATH "/runs", directory, node);
    Strings runs;
    if (!setup || !list_directory(arena, spool, &runs, error))
        return fail_within(error, "%s", "the node's jobs cannot be listed, so tell its administrator");
    for (size_t i = 0; i < runs.count; i++) {
        const char *run = path_from(arena, spool, runs.items[i]);
        if (is_owned_by(arena, run, user->uid) && has_shepherd(arena, run))
            return true;
    }
    return fail(error, "%s has no job running on %s; start one first, as with `salloc -w %s`", user->user,
                node, node);
}

static bool check_login(Arena *arena, const Settings *settings, const char *name, Error *error)
{
    const char *stage = getenv("PAM_TYPE") ?: "";
    if (equal(stage, "close_session"))
        return true;
    if (!*name || (!equal(stage, "account") && !equal(stage, "open_session")))
        return fail(error, "`roster admit` is for pam_exec, in an account line of /etc/pam.d/sshd");
    if (geteuid() != 0)
        return fail(error, "`roster admit` needs root, to read the node's spool");
    const struct passwd *entry = getpwnam(name);
    if (!entry)
        return fail(error, "this node has no user %s", name);
    Identity user = IDENTITY__INIT;
    user.uid = entry->pw_uid;
    user.gid = entry->pw_gid;
    user.user = copy_text(arena, entry->pw_name);
    if (user.uid == 0)
        return true;
    const Account *account = settings->groups.count ? account_find(arena, &user, &(Error){0}) : NULL;
    return (account && is_member(account, settings->groups)) || check_job(arena, settings, &user, error);
}

static void on_alarm(int number)
{
    static const char why[] =
        DENIED "the node's list of users or its disk does not answer; try again later\n";
    _exit(write(STDOUT_FILENO, why, sizeof why - 1) < 0 ? 2 : 1);
}

int admit_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] = "roster admit [OPTION]...\nSucceeds if $PAM_USER has a job running on this "
                                "node. In /etc/pam.d/sshd:\n"
                                "  account required pam_exec.so quiet stdout /path/to/roster admit";
    const char *name = getenv("PAM_USER") ?: "";
    if (equal(name, "root")) /* first, so that no mistake in the options locks root out */
        return 0;
    Settings settings = {0};
    int status;
    if (!read_command_line(arena, (Syntax){usage, OPTION_TABLE(options)}, words, &settings.common, NULL,
                           &status, error))
        return status;
    insist(signal(SIGALRM, on_alarm) != SIG_ERR);
    alarm(PATIENCE_S);
    Error why;
    if (check_login(arena, &settings, name, &why))
        return 0;
    printf(DENIED "%s\n", printable(arena, why.message));
    return 1;
}
