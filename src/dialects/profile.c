#include "dialects/profile.h"

#include "dialects/cleo/profile.h"
#include "dialects/gridengine/profile.h"
#include "dialects/pbs/profile.h"
#include "dialects/slurm/profile.h"

static const Profile *const profiles[] = {&slurm_profile, &pbs_profile, &gridengine_profile, &cleo_profile};

const Profile *profile_named(const char *dialect)
{
    for (size_t i = 0; i < LENGTH(profiles); i++)
        if (equal(profiles[i]->dialect, dialect))
            return profiles[i];
    return NULL;
}

/* Slurm's profile sorts out its own, some of which are settings. */
void drop_marks_of_other_jobs(Environment *environment, const Profile *own)
{
    for (size_t i = 0; i < LENGTH(profiles); i++) {
        const char *const *mark = profiles[i]->marks;
        bool is_marked = environment_get(environment, *mark) && (profiles[i] != own || own != &slurm_profile);
        for (; is_marked && *mark; mark++)
            environment_unset(environment, *mark);
    }
}
