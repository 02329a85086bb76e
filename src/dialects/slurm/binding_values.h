/* Readers for the options that say how tasks are laid out and bound. Each comment names the type of the
 * field. */
#pragma once

#include "dialects/slurm/wishes.h"

OptionSetter set_gres_flags;   /* Nearness */
OptionSetter set_hint;         /* const char * */
OptionSetter set_distribution; /* Distribution */
OptionSetter set_cpu_bind;     /* BindRule */
OptionSetter set_gpu_bind;     /* BindRule */
OptionSetter set_mpi;          /* const char *: "none", "pmi2", "pmix" or "list" */
