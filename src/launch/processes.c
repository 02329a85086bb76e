#include "launch/processes.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/units.h"

typedef struct {
    pid_t id, parent;
} Process;

typedef struct {
    Process *items;
    size_t count;
} Processes;

static Processes list_processes(Arena *arena)
{
    Processes all = {0};
    Strings names = {0};
    Error error;
    if (!list_directory(arena, "/proc", &names, &error))
        return all;
    for (size_t i = 0; i < names.count; i++) {
        SCRATCH(scratch);
        pid_t id = (pid_t)strtol(names.items[i], NULL, 10);
        const char *status = id ? read_value(&scratch, format(&scratch, "/proc/%d/stat", id)) : NULL;
        const char *after_name = status ? strrchr(status, ')') : NULL;
        if (after_name)
            APPEND(arena, all.items, all.count,
                   (Process){id, (pid_t)strtol(after_name + strlen(") S"), NULL, 10)});
    }
    return all;
}

static int by_id(const void *a, const void *b)
{
    return COMPARE(((const Process *)a)->id, ((const Process *)b)->id);
}

static bool descends_from(Processes all, const Process *process, pid_t ancestor)
{
    for (size_t depth = 0; process && depth < all.count; depth++) {
        if (process->parent == ancestor)
            return true;
        process = bsearch(&(Process){.id = process->parent}, all.items, all.count, sizeof *process, by_id);
    }
    return false;
}

void signal_descendants(int number)
{
    SCRATCH(scratch);
    Processes all = list_processes(&scratch);
    pid_t self = getpid();
    for (size_t i = 0; i < all.count; i++)
        if (descends_from(all, &all.items[i], self))
            kill(all.items[i].id, number);
}

size_t kill_labelled(const char *label)
{
    SCRATCH(arena);
    Processes all = list_processes(&arena);
    size_t found = 0;
    for (size_t i = 0; i < all.count; i++) {
        SCRATCH(scratch);
        Bytes packed;
        Error not_ours;
        if (!read_file(&scratch, format(&scratch, "/proc/%d/environ", all.items[i].id), MAX_CALL_BYTES,
                       &packed, &not_ours))
            continue;
        Environment environment = environment_unpack(&scratch, packed);
        if (equal(environment_get(&environment, LABEL_VARIABLE) ?: "", label))
            found += kill(all.items[i].id, SIGKILL) == 0;
    }
    return found;
}
