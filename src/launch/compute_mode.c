#include "launch/compute_mode.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/layout.h"
#include "base/request.h"
#include "discovery/nvml.h"

typedef bool CardWork(const Nvml *nvml, const char *record, Strings uuids, Error *error);

/* The library starts threads and holds the cards open, so it lives in a child. */
static bool in_child(CardWork *work, const char *record, Strings uuids, Error *error)
{
    SCRATCH(scratch);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, "cannot make a pipe: %m");
    DESCRIPTOR(answer) = ends[0];
    pid_t child = fork();
    if (child == 0) {
        Nvml nvml;
        bool done = nvml_open(&nvml, error) && work(&nvml, record, uuids, error);
        _exit(dprintf(ends[1], "%s", done ? "+" : or_else(error->message, "there is no NVIDIA driver")) < 0);
    }
    close_descriptor(&ends[1]);
    Bytes said;
    if (child < 0)
        return fail(error, "cannot start a process: %m");
    bool heard = read_all(&scratch, answer, sizeof error->message, &said, error);
    waitpid(child, NULL, 0);
    return heard && (equal((char *)said.data, "+") ||
                     fail(error, "%s", or_else((char *)said.data, "the driver's library crashed")));
}

static bool check_call(const Nvml *nvml, int problem, const char *uuid, Error *error)
{
    return !problem || fail(error, "%s: %s", uuid, nvml->error_text(problem));
}

/* A card's mode is noted before it is changed, so that it can be restored whenever this dies. */
static bool claim_cards(const Nvml *nvml, const char *record, Strings uuids, Error *error)
{
    SCRATCH(scratch);
    Text modes = text_new(&scratch);
    for (size_t i = 0; i < uuids.count; i++) {
        const char *uuid = uuids.items[i];
        NvmlDevice card;
        unsigned mode = 0;
        if (!check_call(nvml, nvml->device_by_uuid(uuid, &card) ?: nvml->compute_mode(card, &mode), uuid,
                        error))
            return false;
        text_format(&modes, "%s %u\n", uuid, mode);
        if (!write_file(record, bytes_of(modes.data), 0600, SURVIVE_CRASH, error) ||
            (mode != NVML_EXCLUSIVE_PROCESS &&
             !check_call(nvml, nvml->set_compute_mode(card, NVML_EXCLUSIVE_PROCESS), uuid, error)))
            return false;
    }
    return true;
}

static bool restore_cards(const Nvml *nvml, const char *record, Strings unused, Error *error)
{
    SCRATCH(scratch);
    Strings words = split(&scratch, read_value(&scratch, record) ?: "", " \n");
    bool restored = true;
    for (size_t i = 0; i + 1 < words.count; i += 2) {
        NvmlDevice card;
        unsigned mode = 0, before = (unsigned)strtoul(words.items[i + 1], NULL, 10);
        int problem = nvml->device_by_uuid(words.items[i], &card) ?: nvml->compute_mode(card, &mode);
        restored &= check_call(nvml,
                               problem
                                   ?: mode == before ? 0
                                                     : nvml->set_compute_mode(card, before),
                               words.items[i], error);
    }
    return restored;
}

static bool is_shared(const Launch *launch, const Item *gpu)
{
    if (job_held_gpu_thousandths(launch->job) < (uint64_t)job_held_gpus(launch->job) * WHOLE)
        return true;
    for (size_t i = 0; i < launch->n_items; i++)
        if (launch->items[i]->copy && equal(launch->items[i]->uuid, gpu->uuid))
            return true;
    return false;
}

bool compute_mode_claim(const Assignment *assignment, Error *error)
{
    SCRATCH(scratch);
    const Launch *launch = assignment->launch;
    const Request *request = launch->job->request;
    bool wanted = false;
    for (size_t i = 0; i < request->n_parts; i++)
        wanted |=
            request->parts[i]->exclusive_compute && share_part_tasks(launch->job->shares[launch->share], i);
    Strings uuids = {0};
    for (size_t i = 0; wanted && i < launch->n_granted; i++) {
        const Item *item = launch->items[launch->granted[i]];
        if (item->vendor == VENDOR__NVIDIA && *item->uuid && !item->slice && !is_shared(launch, item))
            strings_add(&scratch, &uuids, item->uuid);
    }
    return !uuids.count ||
           in_child(claim_cards, format(&scratch, RUN_MODES_PATH, assignment->spool), uuids, error) ||
           fail_within(error, "%s", "the job's GPUs could not be put in exclusive compute mode");
}

bool compute_mode_restore(const char *spool, Error *error)
{
    SCRATCH(scratch);
    const char *record = format(&scratch, RUN_MODES_PATH, spool);
    return !file_exists(record) || in_child(restore_cards, record, (Strings){0}, error) ||
           fail_within(error, "%s", "cannot restore a GPU's compute mode");
}
