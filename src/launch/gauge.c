#include "launch/gauge.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

/* A fork bomb is not followed to its end. */
#define MAX_PROCESSES 65536

typedef struct {
    pid_t *items;
    size_t count;
} Pids;

static void add_children(Arena *arena, Pids *pids, pid_t parent)
{
    SCRATCH(scratch);
    Strings threads = {0};
    Error gone;
    if (!list_directory(&scratch, format(&scratch, "/proc/%d/task", parent), &threads, &gone))
        return;
    for (size_t i = 0; i < threads.count; i++) {
        const char *path = format(&scratch, "/proc/%d/task/%s/children", parent, threads.items[i]);
        Strings children = split(&scratch, read_value(&scratch, path) ?: "", " ");
        for (size_t c = 0; c < children.count && pids->count < MAX_PROCESSES; c++)
            APPEND(arena, pids->items, pids->count, (pid_t)strtol(children.items[c], NULL, 10));
    }
}

static uint64_t number_after(const char *text, const char *label)
{
    const char *at = text ? strstr(text, label) : NULL;
    return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

/* Its times and bytes include those of the children that it has waited for. */
static Usage gauge_process(pid_t process)
{
    enum {
        USER = 12,
        SYSTEM,
        CHILDREN_USER,
        CHILDREN_SYSTEM
    }; /* counting from the ")" after its name */
    SCRATCH(scratch);
    Usage usage = USAGE__INIT;
    const char *status = strrchr(read_value(&scratch, format(&scratch, "/proc/%d/stat", process)) ?: "", ')');
    Strings fields = split(&scratch, status ?: "", " ");
    if (fields.count <= CHILDREN_SYSTEM)
        return usage;
    uint64_t tick_us = 1000000 / (uint64_t)sysconf(_SC_CLK_TCK);
    usage.user_us =
        (number_after(fields.items[USER], "") + number_after(fields.items[CHILDREN_USER], "")) * tick_us;
    usage.system_us =
        (number_after(fields.items[SYSTEM], "") + number_after(fields.items[CHILDREN_SYSTEM], "")) * tick_us;
    usage.memory_kib =
        number_after(read_value(&scratch, format(&scratch, "/proc/%d/status", process)), "\nVmRSS:");
    const char *traffic = read_value(&scratch, format(&scratch, "/proc/%d/io", process));
    usage.read_bytes = number_after(traffic, "\nread_bytes:");
    usage.written_bytes = number_after(traffic, "\nwrite_bytes:");
    return usage;
}

static void add_alongside(Usage *sum, Usage more)
{
    uint64_t together = sum->memory_kib + more.memory_kib;
    usage_add(sum, &more);
    sum->memory_kib = together;
}

Usage gauge_task(pid_t process)
{
    SCRATCH(scratch);
    Usage usage = USAGE__INIT;
    Pids pids = {0};
    APPEND(&scratch, pids.items, pids.count, process);
    for (size_t i = 0; i < pids.count; i++) {
        add_alongside(&usage, gauge_process(pids.items[i]));
        add_children(&scratch, &pids, pids.items[i]);
    }
    usage.task_memory_kib = usage.memory_kib;
    return usage;
}

Usage gauge_runner(pid_t runner)
{
    SCRATCH(scratch);
    Usage usage = gauge_process(runner);
    usage.memory_kib = 0;
    Pids tasks = {0};
    add_children(&scratch, &tasks, runner);
    for (size_t i = 0; i < tasks.count; i++)
        add_alongside(&usage, gauge_task(tasks.items[i]));
    return usage;
}
