/* What the parts of a runner share. */
#pragma once

#include "dialects/profile.h"
#include "net/channel.h"
#include "net/loop.h"
#include "runner/binding.h"

typedef struct Runner Runner;

typedef struct {
    Runner *runner;
    TaskView view;
    const TaskBinding *binding;
    pid_t pid; /* 0 unless it is running */
    bool left_mpi;
    struct Outlet *outlets[2];
} Task;

struct Runner {
    Arena *arena;
    struct event_base *loop;
    const Commission *commission;
    const Step *step;
    uint32_t node;    /* which of the step's shares this is */
    Channel *console; /* NULL once it has gone */
    const Brief *brief;
    const Profile *profile;

    Task *tasks;
    size_t task_count;
    int terminal; /* the master side, or -1 */
    bool output_paused, joined_mpi;
    struct Input *input;
    struct Pmi *pmi;
    struct PmixLink *pmix;
};

void tell_console(Runner *runner, const Note *note);
void tell_joined_mpi(Runner *runner, uint32_t rank);

/* After a failure, some may be running. */
MUST_CHECK bool tasks_start(Runner *runner, Error *error);

/* Passes on what is written to `source`: into `file`, or with -1 to the console. It takes ownership of both.
 */
void outlet_open(Task *task, int stream, int source, int file);

/* Whatever has been written so far, however far behind the console is. */
void outlets_catch_up(Task *task);
void outlets_resume(Runner *runner);
void outlets_close(Task *task);

/* A line of the runner's own, where the task's errors go. */
void outlet_remark(Task *task, const char *line);

/* Gives the console's input to `sink`, which it takes ownership of. */
void input_add_reader(Runner *runner, int sink);
void input_received(Runner *runner, Bytes data);
void input_close(Runner *runner);
