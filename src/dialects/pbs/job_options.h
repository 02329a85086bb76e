/* The options of qsub and qalter, and the request that they make or change. */
#pragma once

#include "base/indexes.h"
#include "base/units.h"
#include "client/flags.h"
#include "dialects/common/batch.h"
#include "dialects/common/resources.h"

typedef struct {
    Basics basics;
    const char *queue, *project;
    const char *output, *error, *join, *keep, *remove, *shell, *directory, *work_directory, *arguments;
    const char *prefix, *holds;
    Strings resources, attributes, exports; /* NAME=value */
    struct {
        Indexes *tasks;
        uint32_t step, throttle;
    } array;
    bool export_all, interactive, held, quiet, help, version;
} PbsOptions;

extern const FlagTable pbs_qsub_flags, pbs_qalter_flags;

/* Reads the directives into `options`. */
MUST_CHECK bool pbs_read_directives(Translation *translation, const char *name, const char *script,
                                    const char *prefix, PbsOptions *options, Error *error);
/* Sets what the options say, besides the resources, and leaves the rest as it is. */
MUST_CHECK bool pbs_apply_options(Translation *translation, const PbsOptions *options, Error *error);
/* Everything that needs neither the submitter's surroundings nor the script. */
MUST_CHECK bool pbs_make_request(Translation *translation, const PbsOptions *options, Error *error);
/* For `roster check`. */
MUST_CHECK bool pbs_read_script(Translation *translation, const char *name, const char *script, Error *error);
/* Whether it has a directive before its first command. */
bool pbs_has_directives(const char *script);
