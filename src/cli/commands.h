/* The subcommands of `roster`. */
#pragma once

#include "base/options.h"
#include "client/command.h"

#define EXIT_USAGE 2

Command up_main, down_main, env_main, config_main, doctor_main, check_main, why_main, report_main,
    simulate_main, run_main, submit_main, jobs_main, gpus_main, logs_main, wait_main, cancel_main, top_main,
    web_main, import_main, admit_main, backup_main, restore_main, move_main, rekey_main;

/* The settings of every subcommand start with this. */
typedef struct {
    const char *directory;
    bool help;
} Common;

#define HELP_OPTION                                                                                          \
    {                                                                                                        \
        "help", 'h', NULL, "show this help", set_flag, offsetof(Common, help), NULL                          \
    }
#define DIRECTORY_OPTION                                                                                     \
    {                                                                                                        \
        "dir", 0, "DIR", "the cluster's directory", set_text, offsetof(Common, directory), NULL              \
    }

typedef struct {
    const char *usage;
    OptionTable options;
} Syntax;

/* False if the subcommand has nothing more to do, and should return `status`. */
bool read_command_line(Arena *arena, Syntax syntax, Strings words, Common *settings, Strings *operands,
                       int *status, Error *error);
