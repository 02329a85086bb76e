/* What comes from the user: input, the terminal's size, and signals. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/processes.h"
#include "base/system.h"
#include "base/thread.h"
#include "console/state.h"

#define CHUNK 65536
#define CHUNKS_IN_FLIGHT 8
#define SECOND_INTERRUPT SECONDS(1)

Window *terminal_window(Arena *arena)
{
    struct winsize size;
    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) != 0)
        return NULL;
    Window *window = NEW(arena, window);
    window->rows = size.ws_row;
    window->columns = size.ws_col;
    return window;
}

static void pass_on(Console *console, int number)
{
    if (console->briefed)
        console_tell_all(console, NOTE(SIGNAL, .signal = (uint32_t)number));
}

/* Whoever has to ask twice means it. */
static void stop(Console *console, int number)
{
    console_stop(console, console->stopping ? SIGKILL : number);
}

static void interrupt(Console *console, int number)
{
    const Watching *watching = console->watching;
    bool is_second = console->interrupted && steady_clock() - console->interrupted <= SECOND_INTERRUPT;
    console->interrupted = steady_clock();
    if (!is_second && console->briefed && !console->stopping && !watching->stop_at_first_interrupt) {
        size_t running = watching->brief->n_rank_nodes - console->exits.ended;
        console_say(console, "interrupt (one more within 1 sec to abort)");
        console_say(console, "StepId=%" PRIu64 ".%u: %zu task%s running", watching->job->id,
                    watching->step->id, running, plural(running));
        return;
    }
    console_say(console, "sending Ctrl-C to StepId=%" PRIu64 ".%u", watching->job->id, watching->step->id);
    stop(console, number);
}

static void resize(Console *console, int number)
{
    SCRATCH(scratch);
    Window *window = console->watching->brief->terminal ? terminal_window(&scratch) : NULL;
    if (window && console->briefed)
        console_tell_all(console, NOTE(WINDOW, .window = window));
    else if (window)
        console->watching->brief->terminal = terminal_window(console->arena);
}

static const struct {
    int number;
    void (*handle)(Console *, int);
} reactions[] = {{SIGINT, interrupt}, {SIGTERM, stop},    {SIGHUP, stop},     {SIGQUIT, stop},
                 {SIGUSR1, pass_on},  {SIGUSR2, pass_on}, {SIGALRM, pass_on}, {SIGWINCH, resize}};

/* A signal for the whole job has reached the tasks already. */
static void on_signal(int signals, short what, void *context)
{
    struct signalfd_siginfo received;
    Outcome why;
    while (read(signals, &received, sizeof received) == sizeof received)
        for (size_t i = 0; i < LENGTH(reactions) && !signal_was_broadcast(&received, &why); i++)
            if (reactions[i].number == (int)received.ssi_signo)
                reactions[i].handle(context, reactions[i].number);
}

bool keyboard_open(Console *console, Error *error)
{
    sigset_t handled;
    sigemptyset(&handled);
    for (size_t i = 0; i < LENGTH(reactions); i++)
        sigaddset(&handled, reactions[i].number);
    struct sigaction on_hangup;
    if (sigaction(SIGHUP, NULL, &on_hangup) == 0 && on_hangup.sa_handler == SIG_IGN) /* under nohup */
        sigdelset(&handled, SIGHUP);
    int signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals < 0 || pthread_sigmask(SIG_BLOCK, &handled, &console->usual_signals) != 0)
        return fail(error, "cannot watch for signals: %m");
    console->signalled = reader_new(console->loop, signals, on_signal, console);
    return true;
}

static void on_input(int socket, short what, void *context)
{
    Console *console = context;
    uint8_t data[CHUNK];
    ssize_t length = recv(socket, data, sizeof data, MSG_DONTWAIT);
    if (length < 0 && errno == EAGAIN)
        return;
    console->input_ended = length <= 0;
    for (size_t i = 0; i < console->watching->step->n_shares; i++) {
        Remote *remote = console->remotes[i];
        if (remote->reads_input) {
            console_tell(remote, NOTE(INPUT, .input = {(size_t)MAX(length, 0), data}));
            remote->input_untaken++;
        }
    }
    keyboard_pace(console);
}

void keyboard_pace(Console *console)
{
    if (!console->input_ready)
        return;
    bool wanted = false, has_room = !console->input_ended;
    for (size_t i = 0; i < console->watching->step->n_shares; i++) {
        const Remote *remote = console->remotes[i];
        wanted |= remote->channel && remote->reads_input;
        has_room &= !remote->channel || remote->input_untaken < CHUNKS_IN_FLIGHT;
    }
    insist((wanted && has_room ? event_add(console->input_ready, NULL) : event_del(console->input_ready)) ==
           0);
}

/* The input may be anything, and is shared with other processes, so a thread reads it by blocking. */
bool keyboard_start_input(Console *console, Error *error)
{
    const Watching *watching = console->watching;
    if (watching->brief->terminal && tcgetattr(STDIN_FILENO, &console->usual_modes) == 0) {
        struct termios raw = console->usual_modes;
        cfmakeraw(&raw);
        console->is_raw = tcsetattr(STDIN_FILENO, TCSADRAIN, &raw) == 0;
    }
    if (watching->brief->input_rank == NO_RANK)
        return true;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, "cannot make a socket: %m");
    pump_start(fcntl(watching->input, F_DUPFD_CLOEXEC, 0), ends[1]);
    console->input_ready = reader_new(console->loop, ends[0], on_input, console);
    return true;
}

static void close_reader(struct event *reader)
{
    if (!reader)
        return;
    int descriptor = event_get_fd(reader);
    event_free(reader);
    close_descriptor(&descriptor);
}

void keyboard_close(Console *console)
{
    close_reader(console->input_ready);
    close_reader(console->signalled);
    if (console->signalled)
        pthread_sigmask(SIG_SETMASK, &console->usual_signals, NULL);
}

void keyboard_restore_terminal(const Console *console)
{
    if (console->is_raw)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &console->usual_modes);
}
