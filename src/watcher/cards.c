#include "watcher/cards.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/layout.h"
#include "base/system.h"
#include "base/xid.h"

#define MAX_PROCESSES 1024
#define MAX_ANCESTORS 1024

static const char *find_fault(Arena *arena, const Nvml *nvml, NvmlDevice card)
{
    unsigned long long errors = 0;
    unsigned corrected, uncorrected, to_remap = 0, remap_failed = 0, to_retire = 0;
    int problem = nvml->memory_errors(card, NVML_UNCORRECTED, NVML_SINCE_RESET, &errors);
    if (problem == NVML_CARD_LOST || problem == NVML_NEEDS_RESET)
        return nvml->error_text(problem);
    if (nvml->remapped_rows(card, &corrected, &uncorrected, &to_remap, &remap_failed) != 0)
        to_remap = remap_failed = 0;
    if (remap_failed)
        return "it has run out of spare memory rows; it needs replacing";
    if (!problem && errors)
        return format(arena, "%llu uncorrectable ECC error%s; it needs a reset", errors, plural(errors));
    if (to_remap || (nvml->pages_to_retire(card, &to_retire) == 0 && to_retire))
        return "it has faulty memory to set aside; it needs a reset";
    return "";
}

static bool add_unit(Cards *cards, const Nvml *nvml, Unit unit)
{
    char uuid[NVML_TEXT_SIZE];
    if (nvml->uuid(unit.device, uuid, sizeof uuid) != 0)
        return false;
    unit.uuid = copy_text(&cards->arena, uuid);
    APPEND(&cards->arena, cards->units, cards->count, unit);
    return true;
}

static bool add_card(Cards *cards, const Nvml *nvml, unsigned index)
{
    Unit unit = {0};
    unsigned sliced, later, places = 0;
    if (nvml->device(index, &unit.card) != 0)
        return false;
    unit.device = unit.card;
    unit.fault = find_fault(&cards->arena, nvml, unit.card);
    if (nvml->mig_mode(unit.card, &sliced, &later) != 0 || !sliced)
        return add_unit(cards, nvml, unit);
    bool read = nvml->mig_capacity(unit.card, &places) == 0;
    for (unsigned i = 0; read && i < places; i++)
        read = nvml->mig_device(unit.card, i, &unit.device) != 0 || add_unit(cards, nvml, unit);
    return read;
}

void cards_survey(Cards *cards, const Nvml *nvml)
{
    unsigned count = 0;
    arena_clear(&cards->arena);
    *cards = (Cards){.complete = nvml->count(&count) == 0};
    for (unsigned i = 0; i < count; i++)
        cards->complete &= add_card(cards, nvml, i);
}

bool cards_note_event(Cards *cards, const NvmlEvent *event)
{
    bool is_serious = event->kind == NVML_XID_EVENTS && xid_meaning(event->xid);
    for (size_t i = 0; is_serious && i < cards->count; i++)
        if (cards->units[i].card == event->device)
            cards->units[i].xid = (uint32_t)event->xid;
    return is_serious;
}

/* The directory of the run, if the process is one of this node's shepherds. */
static const char *run_shepherded_by(Arena *arena, pid_t process, const char *spool)
{
    const char *path = format(arena, "/proc/%d/cmdline", process);

    Bytes line;
    Error gone;
    if (!read_file(arena, path, MIB, &line, &gone))
        return NULL;
    Strings words = {0};
    for (char *word = (char *)line.data; word < (char *)line.data + line.len && words.count < 3;
         word += strlen(word) + 1)
        strings_add(arena, &words, word);
    bool says_so = words.count == 3 && equal(basename(words.items[0]), SHEPHERD_PROGRAM) &&
                   after_prefix(words.items[1], format(arena, "%s/", spool)) && *words.items[2];
    struct stat status;
    char program[PATH_MAX] = ""; /* a set-uid program is root's too, with any arguments that a user likes */
    return says_so && readlink(format(arena, "/proc/%d/exe", process), program, sizeof program - 1) > 0 &&
                   after_prefix(basename(program), SHEPHERD_PROGRAM) &&
                   stat(format(arena, "/proc/%d", process), &status) == 0 && status.st_uid == geteuid()
               ? path_from(arena, words.items[1], words.items[2])
               : NULL;
}

/* A shepherd is a subreaper, so every process of its job descends from it. */
static GpuProcess *describe_process(Arena *arena, const NvmlProcess *seen, const char *spool)
{
    GpuProcess *process = NEW(arena, gpu_process);
    process->pid = seen->pid;
    process->memory_mib = seen->memory == ULLONG_MAX ? 0 : seen->memory / MIB;
    process->name = read_value(arena, format(arena, "/proc/%u/comm", seen->pid)) ?: "";
    pid_t ancestor = (pid_t)seen->pid;
    for (int i = 0; i < MAX_ANCESTORS && ancestor > 1 && !*process->run; i++) {
        process->run = (char *)or_else(run_shepherded_by(arena, ancestor, spool), "");
        const char *line =
            strstr(read_value(arena, format(arena, "/proc/%d/status", ancestor)) ?: "", "\nPPid:");
        ancestor = line ? (pid_t)strtol(line + strlen("\nPPid:"), NULL, 10) : 0;
    }
    return process;
}

/* A desktop's own programs draw, and some of them compute too; outside a job they hold nothing. */
static void add_processes(Arena *arena, const Nvml *nvml, const Unit *unit, const char *spool,
                          CardReading *reading)
{
    static NvmlProcess computing[MAX_PROCESSES], drawing[MAX_PROCESSES];
    unsigned computers = MAX_PROCESSES, drawers = MAX_PROCESSES;
    computers = nvml->computing(unit->device, &computers, computing) == 0 ? computers : 0;
    drawers = nvml->drawing(unit->device, &drawers, drawing) == 0 ? drawers : 0;
    for (unsigned i = 0; i < drawers + computers; i++) {
        const NvmlProcess *seen = i < drawers ? &drawing[i] : &computing[i - drawers];
        bool is_repeat = false;
        for (unsigned d = 0; i >= drawers && d < drawers; d++)
            is_repeat |= drawing[d].pid == seen->pid;
        GpuProcess *process = is_repeat ? NULL : describe_process(arena, seen, spool);
        if (process && (i >= drawers || *process->run))
            ADD(arena, reading, processes, process);
    }
}

GpuReadings *cards_read(Arena *arena, Cards *cards, const Nvml *nvml, const char *spool)
{
    GpuReadings *readings = NEW(arena, gpu_readings);
    readings->time = steady_clock();
    readings->complete = cards->complete;
    for (Unit *unit = cards->units; unit && unit < cards->units + cards->count; unit++) {
        CardReading *reading = NEW(arena, card_reading);
        unsigned busy[2];
        unsigned long long energy;
        reading->uuid = (char *)unit->uuid;
        reading->fault = (char *)unit->fault;
        reading->xid = unit->xid;
        unit->xid = 0;
        reading->tells_use = nvml->utilisation(unit->device, busy) == 0;
        reading->busy_per_cent = reading->tells_use ? MIN(busy[0], 100) : 0;
        reading->energy_mj = nvml->energy(unit->device, &energy) == 0 ? energy : 0;
        add_processes(arena, nvml, unit, spool, reading);
        ADD(arena, readings, cards, reading);
    }
    return readings;
}
