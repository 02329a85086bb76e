/* What every unit test includes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail

#include "base/error.h"
#include "base/text.h"

#define TEST(name) static void name(void **state)

#define RUN_TESTS(...)                                                                                       \
    int main(void)                                                                                           \
    {                                                                                                        \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                                     \
        return cmocka_run_group_tests(tests, NULL, NULL);                                                    \
    }

#define T cmocka_unit_test

#define give_up(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

/* Both use an `Error error` that is in scope. */
#define assert_works(call) ((call) ? (void)0 : give_up("%s: %s", #call, error.message))
#define assert_refused(call, words)                                                                          \
    ((call)                         ? give_up("%s was accepted, not refused with \"%s\"", #call, words)      \
     : strstr(error.message, words) ? (void)0                                                                \
                                    : give_up("\"%s\" lacks \"%s\"", error.message, words))

/* The same numbers for the same seed. */
static inline uint32_t draw(uint64_t *seed, uint32_t below)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % below;
}
