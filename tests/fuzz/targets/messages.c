/* The controller's and the agent's state machines. Each line is an event: a letter, a digit and a message. */
#include "bench.h"
#include "fuzz.h"
#include "spelling.h"

#define MOST_EVENTS 16

static void on_call(Bench *bench, size_t which, const char *text)
{
    bench_call(bench, bench->arena, (uint32_t)which, SPELT(bench->arena, call, text));
}

static void on_report(Bench *bench, size_t which, const char *text)
{
    SCRATCH(scratch);
    controller_received(bench->controller, bench->peers[which], SPELT(&scratch, report, text), bench->now);
}

static void on_new_link(Bench *bench, size_t which, const char *text)
{
    bench_relink(bench, which);
    on_report(bench, which, text);
}

static void on_order(Bench *bench, size_t which, const char *text)
{
    SCRATCH(scratch);
    bench->is_forged = true;
    agent_ordered(bench->agents[which], SPELT(&scratch, order, text));
}

static void on_bytes(Bench *bench, size_t which, const char *text)
{
    SCRATCH(scratch);
    const Report *report = UNPACK(&scratch, report, ((Bytes){strlen(text), (uint8_t *)text}));
    if (report)
        controller_received(bench->controller, bench->peers[which], report, bench->now);
}

static void on_silence(Bench *bench, size_t which, const char *text)
{
    controller_disconnected(bench->controller, bench->peers[which], bench->now);
}

static void on_time(Bench *bench, size_t which, const char *text)
{
    bench->now += SECONDS(strtoul(text, NULL, 10) % MAX_SECONDS);
}

static void on_kill(Bench *bench, size_t which, const char *text)
{
    bench_restart(bench);
}

static const struct {
    char letter;
    void (*happen)(Bench *bench, size_t which, const char *text);
} events[] = {
    {'c', on_call},  {'r', on_report},  {'l', on_new_link}, {'o', on_order},
    {'b', on_bytes}, {'s', on_silence}, {'t', on_time},     {'k', on_kill},
};

void fuzz_one(Arena *arena, Bytes input)
{
    Bench bench;
    bench_open(&bench, arena);
    for (int count = 0; input.len && count < MOST_EVENTS; count++) {
        const char *line = take_line(&input);
        for (size_t i = 0; i < LENGTH(events); i++) {
            if (line[0] != events[i].letter || !line[1])
                continue;
            events[i].happen(&bench, (unsigned char)line[1] % BENCH_NODES, line + 2);
            bench_settle(&bench);
        }
    }
    bench_restart(&bench);
    bench_settle(&bench);
    bench_close(&bench);
}
