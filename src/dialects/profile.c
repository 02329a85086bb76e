#include "dialects/profile.h"

#include "dialects/slurm/profile.h"

const Profile *profile_named(const char *dialect)
{
    static const Profile *const profiles[] = {&slurm_profile};
    for (size_t i = 0; i < LENGTH(profiles); i++)
        if (equal(profiles[i]->dialect, dialect))
            return profiles[i];
    return NULL;
}
