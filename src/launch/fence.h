/* The device fence: a cgroup program under which opening certain devices fails with EPERM. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* `cgroup` is open on the cgroup's directory. Files that are not devices are passed over. */
MUST_CHECK bool fence_off(int cgroup, Strings files, Error *error);

/* The same by the devices controller; `cgroup` is its path. */
MUST_CHECK bool fence_off_in_version_1(const char *cgroup, Strings files, Error *error);

bool is_device(const char *path);
