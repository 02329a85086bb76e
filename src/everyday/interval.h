/* How often a live view looks at the cluster. */
#pragma once

#include "base/options.h"

OptionSetter set_interval; /* Millis, from seconds such as "2" or "0.5" */
