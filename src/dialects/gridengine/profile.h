/* What a Grid Engine job finds when it starts, and what its exit codes mean. */
#pragma once

#include "dialects/profile.h"

extern const Profile gridengine_profile;
