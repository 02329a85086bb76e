#include "top/screen.h"

#include <curses.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/system.h"
#include "everyday/card_row.h"

#define KEYS "w why   Tab next pane   z zoom   arrows move   q quit"
#define ESCAPE_DELAY 50
#define ANSWER_MARGIN 2

static SCREEN *terminal;
static attr_t looks[] = {[HEADING] = A_BOLD, [FAINT] = A_DIM, [BAD] = A_BOLD};

bool screen_open(Error *error)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return fail(error,
                    "this needs a terminal; `roster jobs` and `roster gpus` print the same, also as JSON");
    setlocale(LC_CTYPE, "C.UTF-8");
    if (!(terminal = newterm(NULL, stdout, stdin)))
        return fail(error, "the terminal \"%s\" is not known; set TERM, as in TERM=xterm",
                    getenv("TERM") ?: "");
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    curs_set(0);
    set_escdelay(ESCAPE_DELAY);
    static const short colours[] = {[GOOD] = COLOR_GREEN, [WARY] = COLOR_YELLOW, [BAD] = COLOR_RED};
    bool in_colour = colour_is_wanted() && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (short tint = GOOD; in_colour && tint <= BAD; tint++)
        if (init_pair(tint, colours[tint], -1) == OK)
            looks[tint] = COLOR_PAIR(tint);
    return true;
}

void screen_close(void)
{
    endwin();
    delscreen(terminal);
}

/* Returns the column after it. */
static int put(int line, int column, attr_t look, const char *text)
{
    SCRATCH(scratch);
    size_t width;
    const char *fitted = fit_text(&scratch, text, (size_t)MAX(COLS - column, 0), &width);
    attrset(look);
    mvaddstr(line, column, fitted);
    attrset(A_NORMAL);
    return column + (int)width;
}

/* Row 0 has the titles. */
static void draw_row(const Table *table, size_t row, int line, attr_t look)
{
    SCRATCH(scratch);
    mvhline(line, 0, ' ' | look, COLS);
    int column = 0;
    for (size_t i = 0, cell = row * table->column_count; i < table->column_count; i++, cell++)
        if (table->columns[i].width)
            column = COLUMN_GAP + put(line, column, look ?: looks[table->cells[cell].tint],
                                      table_cell_text(&scratch, table, cell));
}

static void draw_pane(Pane *pane, int line, bool has_focus)
{
    if (!pane->height)
        return;
    table_fit(&pane->table, (size_t)COLS);
    pane_reveal(pane);
    draw_row(&pane->table, 0, line++, A_BOLD | A_UNDERLINE);
    for (size_t row = pane->first_shown; row < MIN(pane->row_count, pane->first_shown + pane->height - 1);
         row++)
        draw_row(&pane->table, row + 1, line++, has_focus && row == pane->cursor ? A_REVERSE : A_NORMAL);
}

static void draw_panes(Scene *scene)
{
    const size_t room = (size_t)MAX(LINES - 2, 0);
    if (scene->is_zoomed) {
        scene->panes[scene->focus].height = room;
        draw_pane(&scene->panes[scene->focus], 1, true);
        return;
    }
    panes_arrange(scene->panes, minus_or_zero(room, PANES));
    for (size_t i = 0, line = 2; i < PANES; line += scene->panes[i++].height + 1)
        draw_pane(&scene->panes[i], (int)line, i == scene->focus);
}

/* Breaks it at spaces. */
static void add_wrapped(Arena *arena, Strings *lines, const char *text, size_t room)
{
    while (strlen(text) > room) {
        const char *space = memrchr(text + 1, ' ', room);
        size_t length = space ? (size_t)(space - text) : room;
        strings_add(arena, lines, copy_bytes(arena, text, length));
        text += length + (space != NULL);
    }
    strings_add(arena, lines, text);
}

static void draw_answer(Strings answer)
{
    SCRATCH(scratch);
    Strings lines = {0};
    for (size_t i = 0; i < answer.count; i++)
        add_wrapped(&scratch, &lines, answer.items[i], (size_t)MAX(COLS - 2 * ANSWER_MARGIN, 1));
    int top = MAX(LINES - 2 - (int)lines.count, 1);
    move(top, 0);
    clrtobot();
    mvhline(top, 0, ACS_HLINE, COLS);
    put(top, 1, A_BOLD, " Why ");
    for (int i = 0; i < (int)lines.count && top + 1 + i < LINES - 1; i++)
        put(top + 1 + i, ANSWER_MARGIN, A_NORMAL, lines.items[i]);
}

void screen_draw(Scene *scene)
{
    SCRATCH(scratch);
    const Overview *overview = scene->overview;
    const Pane *pane = &scene->panes[scene->focus];
    erase();
    put(0, put(0, 0, A_BOLD, overview->cluster), A_NORMAL,
        format(&scratch, "  %s; %" PRIu64 " running, %" PRIu64 "%s waiting",
               cards_summary(&scratch, overview), overview->running.jobs, overview->waiting.jobs,
               overview->more_are_waiting ? "+" : ""));
    draw_panes(scene);
    if (scene->answer.count)
        draw_answer(scene->answer);
    const char *time = format_date(&scratch, "%H:%M:%S", overview->time);
    if (*scene->problem)
        put(LINES - 1, 0, looks[BAD], format(&scratch, "As of %s: %s", time, scene->problem));
    else
        put(LINES - 1, 0, A_DIM,
            scene->answer.count ? "any key closes this"
                                : format(&scratch, KEYS "   %zu/%zu   %s",
                                         MIN(pane->cursor + 1, pane->row_count), pane->row_count, time));
    refresh();
}
