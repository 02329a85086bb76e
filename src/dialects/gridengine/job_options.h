/* The options of qsub, qrsh and qalter, and the request that they make or change. */
#pragma once

#include "base/indexes.h"
#include "base/units.h"
#include "client/flags.h"
#include "dialects/common/batch.h"
#include "dialects/common/resources.h"

typedef struct {
    Basics basics;
    const char *project, *throttle, *binding;
    const char *output, *error, *input, *shell, *directory, *prefix, *check, *holds;
    const char *join, *binary, *uses_shell, *sync, *now, *terminal; /* as set_truth leaves them */
    Strings resources, wishes, exports;                             /* NAME=value */
    Strings after_jobs, after_tasks, users;
    Indexes *tasks;
    uint32_t step;
    bool is_soft, export_all, held, terse, notify, verify, inherit, no_input, help;
} GeOptions;

extern const FlagTable ge_qsub_flags, ge_qrsh_flags, ge_qalter_flags;

/* Reads the directives into `options`. */
MUST_CHECK bool ge_read_directives(Translation *translation, const char *name, const char *script,
                                   const char *prefix, GeOptions *options, Error *error);
/* The same for .sge_request in the home directory, and then in this one. */
MUST_CHECK bool ge_read_defaults(Arena *arena, GeOptions *options, Error *error);
/* Sets what the options say, besides the resources, and leaves the rest as it is. */
MUST_CHECK bool ge_apply_options(Translation *translation, const GeOptions *options, Error *error);
MUST_CHECK bool ge_make_request(Translation *translation, const GeOptions *options, Error *error);
/* For `roster check`. */
MUST_CHECK bool ge_read_script(Translation *translation, const char *name, const char *script, Error *error);
bool ge_has_directives(const char *script);
