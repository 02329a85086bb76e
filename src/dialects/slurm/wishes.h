/* What the options of a job ask for, before it is put as a request. */
#pragma once

#include "client/login.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/terms.h"
#include "stream.pb-c.h"

typedef struct {
    uint32_t least, most;
} Span;

typedef struct {
    bool given;
    uint64_t mib;
} Size;

/* A list such as "gpu:a100:2,nic". */
typedef struct {
    const char *text;
    Amount **amounts;
    size_t n_amounts;
} Counts;

typedef struct {
    const char *set;
    Strings in_order; /* with any repeats */
} Hosts;

typedef struct {
    const char *text;
    enum {
        BLOCK,
        CYCLIC,
        PLANE,
        ARBITRARY
    } across_nodes;
    uint32_t plane_size;
    bool across_sockets;
} Distribution;

/* What --cpu-bind or --gpu-bind says. */
typedef struct {
    const char *text;
    unsigned rule; /* a CpuRule or a GpuRule */
    uint32_t count;
    Strings lists;
    bool verbose;
} BindRule;

/* The least that a node must have. */
typedef struct {
    uint32_t sockets, cores_per_socket, threads_per_core;
} CpuLayout;

/* What only a step has. */
typedef struct {
    uint64_t job;
    const char *mpi;
    BindRule cpu_bind;
    uint32_t skipped_nodes, wait_s;
    bool label, unbuffered, pty, multi_prog, kill_on_bad_exit, overlap, exact, whole, stop_at_first_interrupt;
} StepWishes;

typedef struct {
    Request terms; /* with all that an option says outright */
    bool no_requeue, hold;
    Notice *notice;
    const char *label, *clusters;

    Span nodes;
    uint32_t tasks, tasks_per_node, tasks_per_gpu, cpus_per_task, cpus_per_gpu;
    uint32_t spare_cpu_thousandths; /* by which it asks for less than `cpus_per_task` */
    Size memory_per_node, memory_per_cpu, memory_per_gpu, gpu_memory;
    Counts gres, gpus, gpus_per_node, gpus_per_task, gpus_per_socket;
    const char *constraint, *preference;
    Hosts required_nodes, excluded_nodes;
    bool exclusive, spread, overcommit;
    Nearness nearness;
    const char *hint;
    uint32_t min_cpus, tasks_per_core;
    CpuLayout layout;
    Distribution distribution;
    BindRule gpu_bind;
    StepWishes step;

    const char *directory, *input, *output, *error, *export, *export_file, *wrap;
    bool append, login_environment;
    unsigned limits; /* see set_limits */

    uint32_t immediate_s; /* one more than the seconds to wait for resources; 0 for no limit */
    uint32_t kill_signal;
    bool only_test, no_shell, wait, parsable, quiet, ignore_foreign;
    About about;
} Wishes;

OptionTable sbatch_options(Arena *arena);
OptionTable salloc_options(Arena *arena);

/* Inside a job, most SLURM_ variables describe it rather than ask for anything. */
OptionTable srun_options(Arena *arena, bool inside_job);

/* Applies each layer of choices over the ones before it. */
MUST_CHECK bool wishes_gather(Arena *arena, const Choices *layers, size_t layer_count, Wishes *wishes,
                              Strings *warnings, Error *error);

/* Whether only one thread of each core is to be used. */
bool wishes_one_thread(const Wishes *wishes);

/* Of the request's program, this fills in what the options say. It needs no cluster. */
MUST_CHECK Request *wishes_to_request(Arena *arena, const Wishes *wishes, Strings *warnings, Error *error);
