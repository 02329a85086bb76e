#include "client/command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/typed.h"

void say(const char *pattern, ...)
{
    SCRATCH(scratch);
    Text text = text_new(&scratch);
    va_list arguments;
    va_start(arguments, pattern);
    text_format_list(&text, pattern, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, printable(&scratch, text.data));
}

void say_warnings(Strings warnings)
{
    for (size_t i = 0; i < warnings.count; i++)
        say("warning: %s", warnings.items[i]);
}

bool user_agrees(const char *question)
{
    SCRATCH(scratch);
    char answer[64];
    printf("%s [y/n]? ", printable(&scratch, question));
    return fflush(stdout) == 0 && fgets(answer, sizeof answer, stdin) && (*answer == 'y' || *answer == 'Y');
}

int command_main(Command *command, int count, char **words)
{
    SCRATCH(arena);
    Error error = {0};
    int status = command(&arena, (Strings){words + 1, (size_t)MAX(count, 1) - 1}, &error);
    if (status && *error.message)
        say("error: %s", error.message);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    say("error: cannot write the output: %m");
    return status ?: 1;
}

bool open_standard_streams(Error *error)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) != stream)
            return fail(error, "cannot open /dev/null: %m");
    return true;
}
