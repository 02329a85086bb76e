/* Tasks' output. Where several share a stream, only whole lines go out. */
#include <errno.h>
#include <event2/buffer.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "runner/state.h"

#define CHUNK 65536
#define MAX_BACKLOG (4 * CHUNK)

/* A pipe holds no more than this, so a writer that is not the task's cannot keep the runner reading. */
#define MAX_CHUNKS_TO_CATCH_UP 256

typedef struct Outlet {
    Task *task;
    bool is_error, mid_line;
    int source, file;
    struct event *readable; /* NULL after the end */
    struct evbuffer *held;
} Outlet;

static void deliver(const Outlet *outlet, Bytes data)
{
    Output output = OUTPUT__INIT;
    output.is_error = outlet->is_error;
    output.data = data;
    /* What a full disk will not take goes to the console rather than be lost. */
    if (outlet->file < 0 || !write_all(outlet->file, data.data, data.len))
        tell_console(outlet->task->runner, NOTE(OUTPUT, .output = &output));
}

static Bytes labelled(Arena *arena, Outlet *outlet, Bytes data)
{
    int width = (int)strlen(format(arena, "%zu", outlet->task->runner->brief->n_rank_nodes - 1));
    const char *label = format(arena, "%*u: ", width, outlet->task->view.rank);
    Text text = text_new(arena);
    for (const uint8_t *at = data.data, *end = at + data.len; at < end;) {
        const uint8_t *newline = memchr(at, '\n', (size_t)(end - at)), *next = newline ? newline + 1 : end;
        text_add(&text, outlet->mid_line ? "" : label);
        text_add_bytes(&text, (const char *)at, (size_t)(next - at));
        outlet->mid_line = !newline;
        at = next;
    }
    return (Bytes){text.length, (uint8_t *)text.data};
}

static void release(Outlet *outlet, size_t length)
{
    SCRATCH(scratch);
    if (!length)
        return;
    Bytes data = {length, evbuffer_pullup(outlet->held, (ssize_t)length)};
    insist(data.data != NULL);
    deliver(outlet, outlet->task->runner->brief->label ? labelled(&scratch, outlet, data) : data);
    insist(evbuffer_drain(outlet->held, length) == 0);
}

static void take(Outlet *outlet, Bytes data)
{
    const Brief *brief = outlet->task->runner->brief;
    bool at_once = brief->unbuffered || brief->terminal || brief->n_rank_nodes == 1;
    if (at_once && !brief->label) {
        deliver(outlet, data);
        return;
    }
    /* A progress bar ends its lines with a carriage return. */
    size_t unfinished = 0;
    for (const uint8_t *at = data.data + data.len;
         !at_once && at > data.data && at[-1] != '\n' && (at[-1] != '\r' || brief->label); at--)
        unfinished++;
    insist(evbuffer_add(outlet->held, data.data, data.len) == 0);
    size_t held = evbuffer_get_length(outlet->held);
    release(outlet, unfinished < data.len ? held - unfinished : held >= CHUNK ? held : 0);
}

static void end(Outlet *outlet)
{
    if (!outlet->readable)
        return;
    event_free(outlet->readable);
    outlet->readable = NULL;
    if (outlet->task->runner->brief->label && (outlet->mid_line || evbuffer_get_length(outlet->held)))
        insist(evbuffer_add(outlet->held, "\n", 1) == 0);
    release(outlet, evbuffer_get_length(outlet->held));
    close_descriptor(&outlet->source);
}

static bool pull(Outlet *outlet)
{
    uint8_t data[CHUNK];
    ssize_t length = outlet->readable ? read(outlet->source, data, sizeof data) : 0;
    if (length > 0)
        take(outlet, (Bytes){(size_t)length, data});
    else if (length == 0 || errno != EAGAIN)
        end(outlet);
    return length > 0;
}

static void on_readable(int source, short what, void *context)
{
    Outlet *outlet = context;
    Runner *runner = outlet->task->runner;
    if (!runner->console || channel_backlog(runner->console) < MAX_BACKLOG) {
        pull(outlet);
        return;
    }
    insist(event_del(outlet->readable) == 0);
    runner->output_paused = true;
}

void outlet_open(Task *task, int stream, int source, int file)
{
    Outlet *outlet = task->outlets[stream == STDERR_FILENO] = allocate(sizeof *outlet);
    *outlet = (Outlet){.task = task,
                       .is_error = stream == STDERR_FILENO,
                       .source = source,
                       .file = file,
                       .held = evbuffer_new()};
    insist(outlet->held && (source < 0 || evutil_make_socket_nonblocking(source) == 0));
    outlet->readable = source < 0 ? NULL : reader_new(task->runner->loop, source, on_readable, outlet);
}

void outlets_catch_up(Task *task)
{
    for (size_t i = 0; i < LENGTH(task->outlets); i++)
        for (int chunks = 0; task->outlets[i] && chunks < MAX_CHUNKS_TO_CATCH_UP && pull(task->outlets[i]);)
            chunks++;
}

void outlets_resume(Runner *runner)
{
    for (Task *task = runner->tasks; runner->output_paused && task < runner->tasks + runner->task_count;
         task++)
        for (size_t i = 0; i < LENGTH(task->outlets); i++)
            insist(!task->outlets[i] || !task->outlets[i]->readable ||
                   event_add(task->outlets[i]->readable, NULL) == 0);
    runner->output_paused = false;
}

void outlets_close(Task *task)
{
    for (size_t i = 0; i < LENGTH(task->outlets); i++) {
        Outlet *outlet = task->outlets[i];
        if (!outlet)
            continue;
        end(outlet);
        close_descriptor(&outlet->file);
        evbuffer_free(outlet->held);
        free(outlet);
        task->outlets[i] = NULL;
    }
}

void outlet_remark(Task *task, const char *line)
{
    SCRATCH(scratch);
    deliver(task->outlets[1] ?: &(Outlet){.task = task, .is_error = true, .file = -1},
            bytes_of(format(&scratch, "%s\n", line)));
}
