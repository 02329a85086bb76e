#include "load/workload.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

#include "base/bounds.h"
#include "base/request.h"
#include "base/system.h"
#include "base/text.h"

#define CORES 64
#define GPUS 8
#define FIRST_UID 20000

static uint32_t choose(uint64_t seed, uint64_t salt, size_t below)
{
    uint64_t mixed = (seed * 64 + salt + 1) * 0x9E3779B97F4A7C15U;
    return (uint32_t)(((mixed ^ mixed >> 29) * 0xD6E8FEB86659FD93U >> 33) % below);
}

static Item *make_gpu(Arena *arena, size_t node, uint32_t number)
{
    Item *gpu = NEW(arena, item);
    gpu->map = RESOURCE_GPU;
    gpu->id = format(arena, "%u", number);
    gpu->number = number;
    gpu->type = gpu->model = "h100";
    gpu->uuid = format(arena, "GPU-%08zx-0000-0000-0000-%012x", node, number);
    gpu->memory_mib = 81920;
    gpu->near_cores = number < GPUS / 2 ? "0-31" : "32-63";
    for (uint32_t peer = 0; peer < GPUS; peer++) {
        if (peer == number)
            continue;
        Link *link = NEW(arena, link);
        link->peer = format(arena, "%u", peer);
        link->mb_per_s = 450000;
        ADD(arena, gpu, links, link);
    }
    return gpu;
}

Machine *made_up_machine(Arena *arena, size_t number)
{
    Machine *machine = NEW(arena, machine);
    machine->boot_id = machine->spool_id = "load";
    Inventory *inventory = machine->inventory = NEW(arena, inventory);
    inventory->memory_mib = 1024 * 1024;
    for (uint32_t i = 0; i < CORES; i++) {
        Core *core = NEW(arena, core);
        core->socket = i / (CORES / 2);
        core->threads = 1;
        ADD(arena, core, os_cpus, i);
        ADD(arena, inventory, cores, core);
    }
    for (uint32_t i = 0; i < GPUS; i++)
        ADD(arena, inventory, items, make_gpu(arena, number, i));
    return machine;
}

Identity *made_up_user(Arena *arena, uint64_t job)
{
    Identity *user = NEW(arena, identity);
    user->uid = user->gid = FIRST_UID + choose(job, 0, USERS);
    user->user = user->group = format(arena, "user%u", user->uid - FIRST_UID);
    return user;
}

static Part *make_part(Arena *arena, uint64_t shape)
{
    static const struct {
        uint32_t nodes, gpus;
    } sizes[] = {{1, 500},  {1, 1000}, {1, 1000}, {1, 1000}, {1, 1000}, {1, 1000},
                 {1, 2000}, {1, 2000}, {1, 4000}, {1, 8000}, {2, 8000}};
    uint32_t size = choose(shape, 1, LENGTH(sizes)), cards = (uint32_t)divide_up(sizes[size].gpus, WHOLE);
    Part *part = NEW(arena, part);
    part->min_nodes = part->max_nodes = sizes[size].nodes;
    part_add_amount(arena, part, RESOURCE_GPU, SCOPE__PER_NODE, sizes[size].gpus);
    part_add_amount(arena, part, RESOURCE_CPU, SCOPE__PER_TASK,
                    (uint64_t)cards * WHOLE << (1 + choose(shape, 2, 3)));
    part_add_amount(arena, part, RESOURCE_MEMORY, SCOPE__PER_NODE,
                    (uint64_t)cards * 16384 << choose(shape, 3, 3));
    return part;
}

static Program *make_program(Arena *arena, uint64_t job, uint32_t user)
{
    static const uint32_t limits[] = {RLIMIT_FSIZE, RLIMIT_STACK, RLIMIT_CORE, RLIMIT_NOFILE};
    Program *program = NEW(arena, program);
    program->dialect = "slurm";
    program->directory = program->submit_directory = format(arena, "/home/user%u/experiments", user);
    program->script_path = format(arena, "%s/train.sh", program->directory);
    ADD(arena, program, arguments, format(arena, "--seed=%" PRIu64, job));
    program->submit_line = format(arena, "sbatch train.sh %s", program->arguments[0]);
    program->submit_host = "login1";
    program->umask = 022;
    for (size_t i = 0; i < LENGTH(limits); i++) {
        ADD(arena, program, limits, NEW(arena, process_limit));
        program->limits[i]->resource = limits[i];
        program->limits[i]->soft = 8 * MIB;
    }
    return program;
}

Submission *made_up_submission(Arena *arena, uint64_t job)
{
    uint32_t user = choose(job, 0, USERS);
    Submission *submission = NEW(arena, submission);
    Request *request = submission->request = NEW(arena, request);
    request->name = format(arena, "train-%u", choose(job, 4, 8));
    request->time_limit_s = 900U << choose(job, 5, 8);
    request->rerunnable = true;
    request->program = make_program(arena, job, user);
    ADD(arena, request, parts, make_part(arena, user * 4 + choose(job, 6, 4)));
    char *script = format(arena, "#!/bin/sh\n# %400u\npython train.py \"$@\"\n", user),
         *environment = format(arena, "PADDING=%2000u", user);
    submission->script = (Bytes){strlen(script), (uint8_t *)script};
    submission->environment = (Bytes){strlen(environment) + 1, (uint8_t *)environment};
    submission->token = unique_token(arena);
    return submission;
}
