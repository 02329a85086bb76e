/* Where and when a job will fit soonest, if jobs end at their limits. */
#pragma once

#include "core/shortlist.h"

/* The search begins at the view's start, and leaves the view at the time that it found. That is NEVER if it
 * depends on a job with no limit. The placement is empty if the job would not fit even then. */
Placement foresee(Arena *arena, Quest *quest, const Promise *promises);
/* What such a seat is to keep from other jobs. Where the time is known it is what is busy now, if that will
 * do, so that the rest can be used meanwhile. Otherwise it is what is free, so that the job gains on every
 * ending. */
Capacity foreseen_claim(const Seat *seat, const View *view);
