/* Runs storms of faults, one for each seed. A seed that fails does so again in the same way. */
#include <inttypes.h>
#include <stdio.h>

#include "base/system.h"
#include "sim/world.h"

int main(int count, char **words)
{
    Error error;
    uint64_t first, seeds, seconds = UINT32_MAX, done = 0;
    if (count < 3 || count > 4 || !parse_number(words[1], 1, INT64_MAX, &first, &error) ||
        !parse_number(words[2], 1, INT64_MAX, &seeds, &error) ||
        (count == 4 && !parse_number(words[3], 1, UINT32_MAX, &seconds, &error))) {
        fputs("Usage: faults FIRST_SEED SEEDS [MOST_SECONDS]\n", stderr);
        return 2;
    }
    size_t steps = 0;
    for (Millis end = steady_clock() + SECONDS(seconds); done < seeds && steady_clock() < end; done++) {
        if (!weather_storm(first + done, NO_FLAW, &steps, &error)) {
            fprintf(stderr, "%s\n", error.message);
            return 1;
        }
    }
    printf("%" PRIu64 " seeds and %zu steps broke no rule\n", done, steps);
    return 0;
}
