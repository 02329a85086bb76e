/* Which jobs a command is about. */
#pragma once

#include "base/options.h"

typedef struct {
    Strings users, queues, names;
    bool mine;
} JobChoice;

#define JOB_CHOICE_OPTIONS(type)                                                                             \
    {"mine", 'm', NULL, "your own jobs", set_flag, offsetof(type, choice.mine), NULL},                       \
        {"user", 'u', "USERS", "these users' jobs", set_list, offsetof(type, choice.users), NULL},           \
        {"queue", 'q', "QUEUES", "jobs in these queues", set_list, offsetof(type, choice.queues), NULL},     \
    {                                                                                                        \
        "name", 0, "NAMES", "jobs with these names", set_list, offsetof(type, choice.names), NULL            \
    }

/* Narrows the filter to the choice, and to the ids if there are any. */
MUST_CHECK bool filter_choose(Arena *arena, JobFilter *filter, const JobChoice *choice, Strings ids,
                              Error *error);
/* Fails unless each job that the filter names exists, or once did. */
MUST_CHECK bool check_jobs_exist(const JobFilter *filter, Error *error);
