/* The file of srun --multi-prog. Each line is some ranks, such as 0,2-5 or *, and their command. In a
 * command %t is the rank, and %o its position among the line's ranks. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "stream.pb-c.h"

typedef struct {
    const char *path;
    struct ProgramLine *lines;
    size_t line_count;
    uint32_t tasks; /* as many as it names; 0 if it has a * */
} MultiProg;

/* `arguments` are added to every command. */
MUST_CHECK bool multi_prog_read(Arena *arena, const char *path, Strings arguments, MultiProg *programs,
                                Error *error);

/* The brief must have its ranks. */
MUST_CHECK bool multi_prog_assign(Arena *arena, const MultiProg *programs, Brief *brief, Error *error);
