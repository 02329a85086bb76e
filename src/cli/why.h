/* What `roster why` says of a job. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Sentences that are safe to print. */
Strings why_lines(Arena *arena, const JobView *view, const Diagnosis *diagnosis);
