/* What the fuzz targets share. Each target defines fuzz_one. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"

/* A NUL follows the input, which may be changed. It runs behind the fence. */
void fuzz_one(Arena *arena, Bytes input);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Drops the input's first line, and returns it. */
char *take_line(Bytes *input);

/* Behind the fence, standard input and every file that is opened hold this. Nothing can be written, run,
 * signalled or dialled. */
void fence_offer_file(Bytes contents);

/* For cmake/fuzz.cmake, which has the linker send every call of `name` to its stand-in. */
#define STAND_IN(type, name, ...)                                                                            \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                                  \
    type stand_in_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                              \
    type stand_in_##name(__VA_ARGS__)

#define require(condition, why) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition, why))
__attribute__((noreturn)) void broken(const char *file, int line, const char *condition, const char *why);

#define FUZZ_NOW SECONDS(1800000000)
