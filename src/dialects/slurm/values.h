/* Readers for the values of a job's options. Each comment names the type of the field. */
#pragma once

#include "dialects/slurm/wishes.h"

OptionSetter set_count;         /* uint32_t, from 1 */
OptionSetter set_cpus_per_task; /* Wishes */
OptionSetter set_span;          /* Span */
OptionSetter set_size;          /* Size */
OptionSetter set_time_limit;    /* uint32_t */
OptionSetter set_gres;          /* Counts, from NAME[:TYPE][:COUNT],... */
OptionSetter set_gpus;          /* Counts, from [TYPE:]COUNT,... */
OptionSetter set_constraint;    /* const char * */
OptionSetter set_hosts;         /* Hosts, from a host list or the path of a file of names */
OptionSetter set_host_file;     /* Hosts */
OptionSetter set_open_mode;     /* bool, true for append */
OptionSetter set_number;        /* uint32_t, from 0 */
OptionSetter set_job_id;        /* uint64_t */
OptionSetter set_immediate;     /* uint32_t */
OptionSetter set_switch;        /* bool, from 0, 1 or nothing */
OptionSetter clear_flag;        /* bool */
OptionSetter set_boolean;       /* protobuf_c_boolean, from yes, no, 1 or 0 */
OptionSetter set_layout;        /* CpuLayout, from SOCKETS[:CORES[:THREADS]] */
OptionSetter set_limits;        /* unsigned: one more than a bit for each RLIMIT_ */
OptionSetter set_signal;        /* uint32_t; SIGTERM with no value */
