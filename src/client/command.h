/* What every command has in common: how it starts, complains and ends. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Returns the exit status. Anything but 0 with a message in `error` has it printed. */
typedef int Command(Arena *arena, Strings words, Error *error);

int command_main(Command *command, int count, char **words);

/* One line on standard error, after the command's name. */
PRINTF_LIKE(1) void say(const char *pattern, ...);
void say_warnings(Strings warnings);

/* Asks on standard output, and reads a line of standard input. Only a yes agrees. */
bool user_agrees(const char *question);
/* Opens those that are closed; otherwise the first socket would be taken for one. */
MUST_CHECK bool open_standard_streams(Error *error);
