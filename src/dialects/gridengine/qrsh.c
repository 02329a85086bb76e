/* qrsh and qlogin: a command or a shell, in a job of its own or on a node of the one that it is in. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "dialects/common/batch.h"
#include "dialects/common/tasks.h"
#include "dialects/gridengine/commands.h"
#include "dialects/gridengine/profile.h"
#include "dialects/gridengine/submission.h"

#define USAGE                                                                                                \
    "qrsh [OPTION]... [COMMAND]...\n       qrsh -inherit [-nostdin] [-V] HOST COMMAND...\n       qlogin "    \
    "[OPTION]..."

static int inherit(Arena *arena, const GeOptions *options, Strings operands, Error *error)
{
    for (size_t i = 0; i < options->exports.count; i++)
        insist(putenv(options->exports.items[i]) == 0);
    if (operands.count < 2) {
        say("-inherit needs a host and a command");
        return 1;
    }
    int status = run_remote_shell(arena, operands.items[0], (Strings){operands.items + 1, operands.count - 1},
                                  !options->no_input, error);
    return status < 0 ? complain(error, 1) : status;
}

static int run_job(Arena *arena, const GeOptions *options, Strings words, Strings command, const char *name,
                   Error *error)
{
    Translation translation = translation_new(arena, NULL, &gridengine_profile);
    Request *request = translation.request;
    request->name = command.count
                        ? basename(copy_bytes(arena, command.items[0], strcspn(command.items[0], " \t;")))
                        : (char *)name;
    request->program->lifetime = LIFETIME__ATTENDED;
    const Reply *reply = ge_propose(&translation, options, words, error)
                             ? ge_submit(&translation, (Bytes){0}, &(Environment){.arena = arena}, error)
                             : NULL;
    if (!reply)
        return ge_refuse_job(error);
    if (!(reply = await_session(arena, reply->job_id, is_yes(options->now ?: "y"), error))) {
        if (error->kind == REFUSAL__BUSY)
            ge_say(stderr, "Your \"%s\" request could not be scheduled, try again later.",
                   program_invocation_short_name);
        return complain(error, 1);
    }
    Tasks tasks = {
        .command = login_command(arena, options->shell ?: own_shell(arena),
                                 command.count ? strings_join(arena, command, " ") : NULL),
        .environment = job_environment(arena, options->export_all, options->exports),
        .reads_input = !options->no_input,
        .terminal = options->terminal ? is_yes(options->terminal) : !command.count,
    };
    int status = run_session(arena, reply, tasks, error);
    return status < 0 ? complain(error, 1) : status;
}

static int run(Arena *arena, Strings words, const char *name, Error *error)
{
    GeOptions options = {0};
    FlagsRead read;
    if (!flags_parse(arena, &ge_qrsh_flags, words, OPTIONS_FIRST, &options, &read, error))
        return ge_complain_of_usage(&read, error);
    if (options.help)
        return ge_print_help(USAGE, &ge_qrsh_flags);
    if (options.inherit)
        return inherit(arena, &options, read.operands, error);
    options = (GeOptions){0};
    if (!ge_read_defaults(arena, &options, error) ||
        !flags_parse(arena, &ge_qrsh_flags, words, OPTIONS_FIRST, &options, &read, error))
        return complain(error, 1);
    return run_job(arena, &options, words, read.operands, name, error);
}

int qrsh_main(Arena *arena, Strings words, Error *error)
{
    return run(arena, words, "QRLOGIN", error);
}

int qlogin_main(Arena *arena, Strings words, Error *error)
{
    return run(arena, words, "QLOGIN", error);
}
