#include "everyday/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/system.h"
#include "cli/jobs.h"
#include "client/command.h"
#include "dialects/slurm/terms.h"
#include "everyday/job_row.h"

#define SILENT_WAIT SECONDS(1)
#define BETWEEN_LINES SECONDS(60)
#define SHORTEST_PAUSE 20
#define LONGEST_PAUSE SECONDS(1)
#define CLEAR_LINE "\r\033[K"

Progress progress_start(bool quiet)
{
    return (Progress){.start = steady_clock(), .quiet = quiet};
}

void progress_show(Progress *progress, const char *text)
{
    Millis now = steady_clock(), waited = now - progress->start;
    if (progress->quiet || waited < SILENT_WAIT)
        return;
    SCRATCH(scratch);
    bool may_redraw = tcgetpgrp(STDERR_FILENO) == getpgrp() && !equal(getenv("TERM") ?: "", "dumb");
    if (may_redraw) {
        size_t width;
        const char *line =
            format(&scratch, "[%s] %s", format_brief_duration(&scratch, (uint64_t)waited / 1000), text);
        fprintf(stderr, CLEAR_LINE "%s", fit_text(&scratch, line, terminal_width(STDERR_FILENO) - 1, &width));
        progress->is_drawn = true;
    } else if (!progress->last_said || now - progress->last_said >= BETWEEN_LINES) {
        say("%s", text);
        progress->last_said = now;
    }
}

void progress_clear(Progress *progress)
{
    if (progress->is_drawn)
        fputs(CLEAR_LINE, stderr);
    progress->is_drawn = false;
}

Millis progress_pause(const Progress *progress)
{
    return MIN(MAX((steady_clock() - progress->start) / 10, SHORTEST_PAUSE), LONGEST_PAUSE);
}

char *job_progress(Arena *arena, const JobView *view)
{
    Millis now = wall_clock();
    const JobRow *row = job_row_new(arena, view, now);
    Text text = text_new(arena);
    text_format(&text, "job %s (%s) is %s", row->id, row->name, row->state);
    if (!row->is_waiting)
        text_format(&text, ", after %s on %s", rough_span(arena, row->elapsed), row->nodes);
    else if (row->expected_start > now)
        text_format(&text, ", to start in %s", rough_span(arena, row->expected_start - now));
    if (*row->reason)
        text_format(&text, ": %s", row->reason);
    return text.data;
}
