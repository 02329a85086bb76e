/* Without libFuzzer: runs a target on each seed of a file, in which lines of "%%" part them. */
#include "base/bounds.h"
#include "base/file.h"
#include "fuzz.h"

#define PARTING "%%\n"

int main(int count, char **words)
{
    SCRATCH(arena);
    Error error = {.message = "name one file of seeds"};
    Bytes seeds;
    require(count == 2 && read_file(&arena, words[1], MIB, &seeds, &error), error.message);
    for (char *seed = (char *)seeds.data, *end; seed; seed = end ? end + strlen(PARTING) : NULL) {
        end = strstr(seed, PARTING);
        fprintf(stderr, "seed: %.*s\n", (int)strcspn(seed, "\n"), seed);
        LLVMFuzzerTestOneInput((uint8_t *)seed, end ? (size_t)(end - seed) : strlen(seed));
    }
    return 0;
}
