/* roster top */
#include <curses.h>
#include <poll.h>
#include <unistd.h>

#include "base/system.h"
#include "cli/commands.h"
#include "cli/jobs.h"
#include "cli/why.h"
#include "everyday/interval.h"
#include "top/screen.h"

#define ESCAPE 27
#define ALL_ROWS INT32_MAX

typedef struct {
    Common common;
    Millis interval;
} Settings;

static const Option options[] = {
    {"interval", 'i', "SECONDS", "look again this often; 2 by default", set_interval,
     offsetof(Settings, interval), NULL},
    HELP_OPTION,
};

typedef struct {
    Route route;
    Scene scene;
    Arena shown, answered;
    Error problem;
} Top;

static bool look_again(Top *top)
{
    SCRATCH(other);
    const Overview *overview = overview_fetch(&other, top->route, WITH_QUEUE, &top->problem);
    if (!overview)
        return false;
    *top->problem.message = '\0';
    top->scene.overview = overview;
    panes_fill(&other, top->scene.panes, overview);
    Arena before = top->shown;
    top->shown = other;
    other = before;
    for (size_t i = 0; i < PANES; i++)
        top->scene.panes[i].table.arena = &top->shown;
    return true;
}

static Strings ask_why(Arena *arena, Route route, const Pane *pane)
{
    const PaneRow *row = pane->row_count ? &pane->rows[pane->cursor]
                                         : &(PaneRow){.remark = "There is nothing here to explain."};
    Error error;
    JobName *name = row->job ? parse_job_name(arena, row->job, &error) : NULL;
    const Reply *reply = name ? call_via(arena, route, CALL(DIAGNOSE, .diagnose = name), &error) : NULL;
    const JobView *view = !reply ? NULL : reply->n_jobs ? reply->jobs[0] : find_job(arena, name, &error);
    if (view)
        return why_lines(arena, view, reply->diagnosis ?: NEW(arena, diagnosis));
    Strings lines = {0};
    strings_add(arena, &lines, copy_text(arena, row->job ? error.message : row->remark));
    return lines;
}

static long rows_moved_by(int key, const Pane *pane)
{
    long page = MAX((long)pane->height - 1, 1);
    const struct {
        int key, letter;
        long rows;
    } moves[] = {{KEY_UP, 'k', -1},      {KEY_DOWN, 'j', 1},         {KEY_PPAGE, 'b', -page},
                 {KEY_NPAGE, ' ', page}, {KEY_HOME, 'g', -ALL_ROWS}, {KEY_END, 'G', ALL_ROWS}};
    for (size_t i = 0; i < LENGTH(moves); i++)
        if (key == moves[i].key || key == moves[i].letter)
            return moves[i].rows;
    return 0;
}

/* Returns whether to go on. */
static bool obey(Top *top, int key)
{
    Scene *scene = &top->scene;
    Pane *pane = &scene->panes[scene->focus];
    if (key == ERR) /* no key will ever come from a terminal that has hung up */
        return poll(&(struct pollfd){STDIN_FILENO}, 1, 0) != 1;
    if (key == KEY_RESIZE)
        return true;
    if (scene->answer.count) {
        scene->answer = (Strings){0};
        arena_clear(&top->answered);
        return true;
    }
    if (key == 'w' || key == '\n' || key == KEY_ENTER)
        scene->answer = ask_why(&top->answered, top->route, pane);
    else if (key == '\t' || key == KEY_BTAB)
        scene->focus = (scene->focus + (key == '\t' ? 1 : PANES - 1)) % PANES;
    else if (key == 'z' || key == ESCAPE)
        scene->is_zoomed = key == 'z' && !scene->is_zoomed;
    else
        pane_move(pane, rows_moved_by(key, pane));
    return key != 'q';
}

static void watch(Top *top, Millis interval)
{
    Millis looked = steady_clock();
    do {
        Millis pause = overview_pause(top->scene.overview, interval);
        if (steady_clock() - looked >= pause) {
            look_again(top);
            looked = steady_clock();
        }
        screen_draw(&top->scene);
        timeout((int)MAX(looked + pause - steady_clock(), 0));
    } while (obey(top, getch()));
}

static int show(Arena *arena, Strings words, Error *error)
{
    static const char usage[] = "roster top [OPTION]...\nWatches the nodes, GPUs and queue. w or Enter says "
                                "why the chosen job waits, Tab "
                                "goes to the next pane, z enlarges it, and q quits.";
    Settings settings = {.interval = SECONDS(2)};
    int status;
    if (!read_command_line(arena, (Syntax){usage, OPTION_TABLE(options)}, words, &settings.common, NULL,
                           &status, error))
        return status;
    Top top = {route_to(arena, NULL), {.focus = JOB_PANE, .problem = top.problem.message}};
    top.route.patience = 0;
    bool is_open = look_again(&top) && screen_open(&top.problem);
    if (is_open) {
        watch(&top, settings.interval);
        screen_close();
    }
    *error = top.problem;
    arena_clear(&top.shown);
    arena_clear(&top.answered);
    return !is_open;
}

int main(int count, char **words)
{
    return command_main(show, count, words);
}
