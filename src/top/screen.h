/* Draws `roster top`. A drawing call fails only where the window is too small, so none is checked. */
#pragma once

#include "top/panes.h"

typedef struct {
    const Overview *overview;
    Pane panes[PANES];
    size_t focus;
    bool is_zoomed;
    Strings answer;      /* shown over the panes, unless it is empty */
    const char *problem; /* why the overview is out of date; or "" */
} Scene;

MUST_CHECK bool screen_open(Error *error);
void screen_draw(Scene *scene);
void screen_close(void);
