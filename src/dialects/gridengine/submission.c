#include "dialects/gridengine/submission.h"

#include <stdio.h>

#include "client/settings.h"
#include "client/submission.h"
#include "dialects/common/batch.h"
#include "dialects/gridengine/commands.h"
#include "dialects/gridengine/profile.h"
#include "dialects/gridengine/terms.h"

#define USUAL_UMASK 022

bool ge_propose(Translation *translation, const GeOptions *options, Strings words, Error *error)
{
    Arena *arena = translation->arena;
    Program *program = translation->request->program;
    const Setting home = {"HOME", home_directory(arena)};
    if (!(translation->config = fetch_config(arena, error)) ||
        !describe_submitter(
            arena, program,
            (Submitter){words, expand_names(arena, options->directory ?: "$HOME", &home, 1), 0}, error))
        return false;
    program->umask = USUAL_UMASK;
    note_origin(arena, program, "SGE_O_");
    return ge_make_request(translation, options, error);
}

static const Reply *submit_once(Translation *translation, Bytes script, const Environment *environment,
                                Error *error)
{
    return environment ? submit_job(translation->arena, &gridengine_profile, translation->request, script,
                                    environment, error)
                       : try_job(translation->arena, translation->request, error);
}

const Reply *ge_submit(Translation *translation, Bytes script, const Environment *environment, Error *error)
{
    const Config *config = translation->config;
    Request *request = translation->request;
    say_warnings(translation->warnings);
    const Reply *reply = submit_once(translation, script, environment, error);
    if (reply && !strchr(request->queue, ','))
        say_warnings(STRINGS_OF(reply, warnings));
    if (!reply && error->kind == REFUSAL__DENIED && request->nice < 0)
        return fail_null(error, "job rejected: positive submission priority requires operator privileges");
    if (reply || *request->queue || config->n_queues < 2 || !ge_is_unsuitable(error->kind))
        return reply;
    Strings all = {0};
    for (size_t i = 0; i < config->n_queues; i++)
        strings_add(translation->arena, &all, config->queues[i]->name);
    request->queue = strings_join(translation->arena, all, ",");
    Error in_others;
    return submit_once(translation, script, environment, &in_others);
}

int ge_refuse_job(const Error *error)
{
    ge_say(stderr, "Unable to run job: %s%s",
           ge_is_unsuitable(error->kind) ? "error: no suitable queues: " : "", error->message);
    ge_say(stderr, "Exiting.");
    return 1;
}
