/* What a PBS job finds when it starts. */
#pragma once

#include "dialects/profile.h"

extern const Profile pbs_profile;
