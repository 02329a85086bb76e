/* What `roster top` shows: three tables, each with a cursor. */
#pragma once

#include "everyday/overview.h"

typedef struct {
    const char *key;    /* by which the cursor stays on it as others come and go */
    const char *job;    /* that `why` is asked about; or NULL */
    const char *remark; /* what is said instead */
} PaneRow;

typedef struct {
    Table table;
    PaneRow *rows;
    size_t row_count, cursor, first_shown, height;
} Pane;

enum {
    NODE_PANE,
    CARD_PANE,
    JOB_PANE,
    PANES
};

/* Their rows are replaced by ones in the arena. The old ones must still be there. */
void panes_fill(Arena *arena, Pane panes[PANES], const Overview *overview);
/* Shares out the lines, of which each pane's titles take one. */
void panes_arrange(Pane panes[PANES], size_t lines);
void pane_move(Pane *pane, long rows);
/* Scrolls it so that the cursor is in view. */
void pane_reveal(Pane *pane);
