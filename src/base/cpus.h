/* The CPUs of one share of a job, in the order by which steps name them. */
#pragma once

#include "base/bitset.h"
#include "cluster.pb-c.h"

#define NOT_HARDWARE UINT32_MAX

typedef struct {
    uint32_t id; /* the node's hardware threads, numbered core by core */
    uint32_t core, socket, thread;
    uint32_t os_cpu; /* or NOT_HARDWARE */
} Cpu;

typedef struct {
    Cpu *items;
    size_t count;
} Cpus;

/* `cores` are all of the node's. */
Cpus cpus_of_cores(Arena *arena, Core *const *cores, size_t count, const Bitset *chosen, bool one_thread);

bool cpus_are_hardware(Cpus cpus);

/* As ranges. */
char *cpus_ids(Arena *arena, Cpus cpus);
char *cpus_os_numbers(Arena *arena, Cpus cpus);
