/* The page of the manual that says what becomes of each option. */
#pragma once

#include "base/memory.h"

/* As Markdown, on standard output. */
void print_compatibility(Arena *arena);
