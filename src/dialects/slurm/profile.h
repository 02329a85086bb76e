/* What a Slurm job finds when it starts. */
#pragma once

#include "dialects/profile.h"

extern const Profile slurm_profile;
