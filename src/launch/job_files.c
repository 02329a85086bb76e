#include "launch/job_files.h"

#include <grp.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "launch/hooks.h"
#include "launch/owner.h"

/* No two jobs on a node book the same core, so its first one numbers the group. A real group is left alone.
 */
static void give_group(Arena *arena, Assignment *assignment)
{
    const Launch *launch = assignment->launch;
    Bitset cores = bitset_of(launch->job->shares[launch->share]->cores);
    gid_t group = launch->chores->first_job_group + bitset_next(&cores, 0);
    Account *account = assignment->account;
    if (geteuid() != 0 || !launch->chores->first_job_group || getgrgid(group))
        return;
    uint32_t *groups = arena_allocate(arena, (account->n_groups + 1) * sizeof *groups);
    for (size_t i = 0; i < account->n_groups; i++)
        groups[i] = account->groups[i];
    groups[account->n_groups++] = assignment->job_group = group;
    account->groups = groups;
}

static bool write_one(const Assignment *assignment, JobFile file, Error *error)
{
    SCRATCH(scratch);
    const char *path = path_from(&scratch, assignment->spool, file.name);
    if (!make_directories(&scratch, path_parent(&scratch, path), 0755, NULL, error))
        return false;
    if (file.is_link)
        return symlink(file.contents, path) == 0 || fail(error, "cannot write %s: %m", path);
    if (!equal(file.name, VARIABLES_FILE))
        return write_file(path, bytes_of(file.contents), 0644, SURVIVE_CRASH, error);
    gid_t group = assignment->job_group; /* a prolog may add secrets, which only this job may read */
    return write_file(path, bytes_of(file.contents), group ? 0640 : 0600, SURVIVE_CRASH, error) &&
           (!group || chown(path, (uid_t)-1, group) == 0 || fail(error, "cannot write %s: %m", path));
}

static Strings first_variables(Arena *arena, const Assignment *assignment)
{
    Environment environment = {.arena = arena};
    profile_of(assignment->launch->job)->set_hook_variables(&environment, job_on_node(arena, assignment));
    return environment.entries;
}

bool job_files_write(Arena *arena, Assignment *assignment, Error *error)
{
    SCRATCH(scratch);
    const Profile *profile = profile_of(assignment->launch->job);
    if (profile->set_hook_variables)
        give_group(arena, assignment);
    JobFiles files =
        profile->files ? profile->files(&scratch, job_on_node(&scratch, assignment)) : (JobFiles){0};
    if (profile->set_hook_variables)
        APPEND(&scratch, files.items, files.count,
               (JobFile){VARIABLES_FILE,
                         format(&scratch, "%s\n",
                                strings_join(&scratch, first_variables(&scratch, assignment), "\n"))});
    for (size_t i = 0; i < files.count; i++)
        if (!write_one(assignment, files.items[i], error))
            return false;
    return true;
}

void job_files_take_variables(Arena *arena, Assignment *assignment)
{
    SCRATCH(scratch);
    Bytes text;
    Error error;
    if (!profile_of(assignment->launch->job)->set_hook_variables)
        return;
    if (!read_file(&scratch, path_from(&scratch, assignment->spool, VARIABLES_FILE), MAX_ENVIRONMENT_BYTES,
                   &text, &error)) {
        ADD(arena, assignment, remarks, copy_text(arena, error.message));
        return;
    }
    Strings lines = split(&scratch, (char *)text.data, "\n"), first = first_variables(&scratch, assignment);
    for (size_t i = 0; i < lines.count; i++)
        if (!strings_contain(first, lines.items[i]))
            hook_take_variables(arena, assignment, lines.items[i]);
}
