/* What a command that waits says meanwhile, on standard error. A short wait is silent. A terminal has one
 * line that is rewritten; anything else gets a new one at most once a minute. */
#pragma once

#include "base/units.h"

typedef struct {
    Millis start, last_said;
    bool quiet, is_drawn;
} Progress;

Progress progress_start(bool quiet);
void progress_show(Progress *progress, const char *text);
/* Takes the line off the terminal, to make way for other output. */
void progress_clear(Progress *progress);
/* How long to wait before asking again: briefly at first, and about a second later on. */
Millis progress_pause(const Progress *progress);

/* "job 12 (train) is waiting, to start in 5 min: ..." or "job 12 (train) has been running for 3 min on gpu1"
 */
char *job_progress(Arena *arena, const JobView *view);
