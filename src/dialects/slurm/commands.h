/* Slurm's commands. */
#pragma once

#include "base/options.h"
#include "client/command.h"

/* The release whose behaviour they follow. MPI launchers choose their options by it. */
#define SLURM_RELEASE "22.05.8"

/* What Slurm's commands exit with when an option is wrong. */
#define EXIT_BAD_OPTION 255

Command sbatch_main, srun_main, salloc_main, squeue_main, sinfo_main, scancel_main, scontrol_main, sacct_main,
    sstat_main, sacctmgr_main, sshare_main, sprio_main;

typedef struct {
    bool help, version;
} About;

/* For the option table of a structure that has an `About about`. */
#define ABOUT_OPTIONS(type)                                                                                  \
    {"help", 0, NULL, "show this help", set_flag, offsetof(type, about.help), NULL},                         \
        {"usage", 0, NULL, NULL, set_flag, offsetof(type, about.help), NULL},                                \
    {                                                                                                        \
        "version", 'V', NULL, "show the Slurm release that this follows", set_flag,                          \
            offsetof(type, about.version), NULL                                                              \
    }

/* Prints the help or the version if either was asked for, and says whether it did. */
bool answer_about(About about, const char *usage, OptionTable table);

/* NULL if Slurm has none for it. */
const char *refusal_phrase(Refusal refusal);

/* Says what is wrong, and leaves Slurm's own words for it in `error`, after `context`. */
void explain_refusal(const char *context, Error *error);

/* -M: `names` must be NULL, "all", or include this cluster's. */
MUST_CHECK bool check_clusters(Arena *arena, const char *names, Error *error);

/* It checks as it is read. */
OptionSetter set_clusters;

#define CLUSTERS_OPTION                                                                                      \
    {                                                                                                        \
        "clusters", 'M', "NAMES", NULL, set_clusters, 0, NULL                                                \
    }
