/* Every command of every dialect, from its main(), against the bench. Each line is a command, perhaps with
 * variables before it. What follows an empty line is their standard input, and every file that they read.
 * A line that starts with "!" is a call that another user has made without any command. */
#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/typed.h"
#include "bench.h"
#include "client/client.h"
#include "client/errand.h"
#include "console/console.h"
#include "fuzz.h"
#include "spelling.h"

#define MOST_COMMANDS 8
/* Some commands go on until a call fails. */
#define MOST_CALLS 24

/* cmake/fuzz.cmake renames each program's main. */
int main_of_srun(int count, char **words), main_of_slurm(int count, char **words),
    main_of_batch(int count, char **words);

static Bench bench;
static int calls_left;
static Call *sent;

STAND_IN(int, unix_connect, const char *path, int flags)
{
    return eventfd(0, 0);
}

STAND_IN(bool, frame_send, int socket, const ProtobufCMessage *message, Error *error)
{
    sent = message_copy(bench.arena, message);
    return true;
}

STAND_IN(void *, frame_receive, Arena *arena, int socket, const ProtobufCMessageDescriptor *type,
         Error *error)
{
    Reply *reply = calls_left-- > 0 ? bench_call(&bench, arena, 0, sent) : NULL;
    if (!reply || reply->refusal == REFUSAL__TRY_AGAIN) {
        reply = NEW(arena, reply);
        reply->refusal = REFUSAL__INVALID;
        reply->message = "it would have to wait";
    }
    return reply;
}

/* An errand is its call, which is made when the reply is wanted. */
STAND_IN(Errand *, errand_start, const Call *call)
{
    return message_copy(bench.arena, &call->base);
}

STAND_IN(int, errand_descriptor, const Errand *errand)
{
    return -1;
}

STAND_IN(bool, errand_await, const Errand *errand, Millis patience)
{
    return true;
}

STAND_IN(Reply *, errand_reply, Errand *errand, Error *error)
{
    return call_cluster(bench.arena, (Call *)errand, error);
}

/* A step is booked and its brief is written, but it has no tasks. */
STAND_IN(Console *, console_open, Arena *arena, const char *host, Rendezvous **rendezvous, Error *error)
{
    *rendezvous = NEW(arena, rendezvous);
    (*rendezvous)->address = ":1";
    return arena_allocate(arena, 1);
}

STAND_IN(bool, console_run, Console *console, const Watching *watching, Ending *ending, Error *error)
{
    message_pack(bench.arena, &watching->brief->base);
    return true;
}

STAND_IN(bool, console_close, Console *console, Error *error)
{
    return true;
}

static void run_command(Arena *arena, Strings words)
{
    Strings variables = {0};
    for (; words.count && strchr(words.items[0], '='); words.items++, words.count--)
        strings_add(arena, &variables, words.items[0]);
    if (!words.count)
        return;
    char **own_variables = environ, *own_name = program_invocation_short_name, *name = words.items[0];
    environ = strings_vector(arena, variables);
    program_invocation_short_name = name;
    calls_left = MOST_CALLS;
    (equal(name, "srun") ? main_of_srun
     : *name == 's'      ? main_of_slurm
                         : main_of_batch)((int)words.count, strings_vector(arena, words));
    environ = own_variables;
    program_invocation_short_name = own_name;
}

void fuzz_one(Arena *arena, Bytes input)
{
    Strings lines = {0};
    for (const char *line; lines.count < MOST_COMMANDS && *(line = take_line(&input));)
        strings_add(arena, &lines, line);
    bench_open(&bench, arena);
    for (size_t i = 0; i < lines.count; i++) {
        Strings words = {0};
        fence_offer_file(input);
        if (*lines.items[i] == '!')
            bench_call(&bench, arena, 1, SPELT(arena, call, lines.items[i] + 1));
        else if (split_words(arena, lines.items[i], &words, &(Error){0}))
            run_command(arena, words);
    }
    bench_close(&bench);
}
