/* From a list of resources, with its select=, nodes= or neither, to the parts of a request. */
#pragma once

#include "dialects/common/resources.h"

extern const Notation pbs_notation;

/* The refusal for a list that has both select= and what belongs in it, which has an exit code of its own. */
#define MIXED_FORMS "\"-lresource=\" cannot be used with \"select\" or \"place\", resource is"

/* It replaces the request's parts and licences, and sets its time limit if the list has one. */
MUST_CHECK bool pbs_shape(Translation *translation, Strings resources, Error *error);
