#include "dialects/gridengine/commands.h"

#include <stdio.h>
#include <unistd.h>

#include "base/system.h"
#include "base/typed.h"
#include "dialects/common/batch.h"
#include "dialects/gridengine/terms.h"

#define EXIT_UNKNOWN_OPTION 2
#define EXIT_BAD_VALUE 7

int ge_print_help(const char *usage, const FlagTable *table)
{
    puts("SGE " GE_RELEASE);
    return flags_print_help(usage, table);
}

int ge_complain_of_usage(const FlagsRead *read, const Error *error)
{
    return complain(error, read->had_bad_value ? EXIT_BAD_VALUE : EXIT_UNKNOWN_OPTION);
}

void ge_say(FILE *stream, const char *pattern, ...)
{
    SCRATCH(scratch);
    Text text = text_new(&scratch);
    va_list arguments;
    va_start(arguments, pattern);
    text_format_list(&text, pattern, arguments);
    va_end(arguments);
    fprintf(stream, "%s\n", printable(&scratch, text.data));
}

char *ge_caller(Arena *arena)
{
    return format(arena, "%s@%s", user_name(arena, geteuid()), short_host_name(arena));
}
