/* The console's input, which every reader gets whole. The console sends more only as chunks are taken. */
#include <errno.h>
#include <event2/buffer.h>
#include <unistd.h>

#include "base/file.h"
#include "runner/state.h"

/* Often rank 0 alone reads, and the others must not hold it up over a file of ordinary size. */
#define ROOM_FOR_MANY (16 * MIB)
#define ROOM_FOR_ONE (MIB / 4)

typedef struct {
    Runner *runner;
    int sink; /* -1 once closed */
    struct event *writable;
    size_t offset; /* in `waiting` */
} Reader;

typedef struct Input {
    struct evbuffer *waiting;
    bool ended;
    size_t chunks_untaken;
    Reader **readers;
    size_t reader_count;
} Input;

static void reader_close(Reader *reader)
{
    if (reader->sink < 0)
        return;
    event_free(reader->writable);
    close_descriptor(&reader->sink);
    reader->sink = -1;
}

static void feed(const Input *input, Reader *reader)
{
    while (reader->sink >= 0 && reader->offset < evbuffer_get_length(input->waiting)) {
        struct evbuffer_ptr position;
        struct evbuffer_iovec piece;
        insist(evbuffer_ptr_set(input->waiting, &position, reader->offset, EVBUFFER_PTR_SET) == 0 &&
               evbuffer_peek(input->waiting, -1, &position, &piece, 1) > 0);
        ssize_t written = write(reader->sink, piece.iov_base, piece.iov_len);
        if (written < 0 && errno == EAGAIN) {
            insist(event_add(reader->writable, NULL) == 0);
            return;
        }
        if (written < 0)
            reader_close(reader);
        reader->offset += (size_t)MAX(written, 0);
    }
    if (input->ended)
        reader_close(reader);
}

static void drop_what_all_have(Runner *runner)
{
    Input *input = runner->input;
    size_t common = evbuffer_get_length(input->waiting);
    for (size_t i = 0; i < input->reader_count; i++)
        common = input->readers[i]->sink < 0 ? common : MIN(common, input->readers[i]->offset);
    for (size_t i = 0; i < input->reader_count; i++)
        input->readers[i]->offset = minus_or_zero(input->readers[i]->offset, common);
    insist(evbuffer_drain(input->waiting, common) == 0);
    bool is_shared = runner->brief->input_rank == EVERY_RANK && runner->brief->n_rank_nodes > 1;
    for (; input->chunks_untaken &&
           evbuffer_get_length(input->waiting) < (is_shared ? ROOM_FOR_MANY : ROOM_FOR_ONE);
         input->chunks_untaken--)
        tell_console(runner, NOTE(INPUT_TAKEN, .input_taken = &(Nothing)NOTHING__INIT));
}

static void on_writable(int sink, short what, void *context)
{
    Reader *reader = context;
    feed(reader->runner->input, reader);
    drop_what_all_have(reader->runner);
}

static Input *input_of(Runner *runner)
{
    if (!runner->input) {
        runner->input = arena_allocate(runner->arena, sizeof(Input));
        insist((runner->input->waiting = evbuffer_new()) != NULL);
    }
    return runner->input;
}

void input_add_reader(Runner *runner, int sink)
{
    Input *input = input_of(runner);
    Reader *reader = arena_allocate(runner->arena, sizeof *reader);
    *reader = (Reader){runner, sink, event_new(runner->loop, sink, EV_WRITE, on_writable, reader), 0};
    insist(reader->writable && evutil_make_socket_nonblocking(sink) == 0);
    APPEND(runner->arena, input->readers, input->reader_count, reader);
}

void input_received(Runner *runner, Bytes data)
{
    Input *input = input_of(runner);
    input->ended |= !data.len;
    input->chunks_untaken++;
    insist(!data.len || evbuffer_add(input->waiting, data.data, data.len) == 0);
    for (size_t i = 0; i < input->reader_count; i++)
        feed(input, input->readers[i]);
    drop_what_all_have(runner);
}

void input_close(Runner *runner)
{
    if (!runner->input)
        return;
    for (size_t i = 0; i < runner->input->reader_count; i++)
        reader_close(runner->input->readers[i]);
    evbuffer_free(runner->input->waiting);
    runner->input = NULL;
}
