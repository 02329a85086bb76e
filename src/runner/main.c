#include <stdio.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/system.h"
#include "runner/runner.h"

/* What it writes on standard error becomes the reason that the step failed. */
int main(void)
{
    SCRATCH(arena);
    Error error = {0};
    Bytes packed;
    bool was_read = !isatty(STDIN_FILENO) && read_all(&arena, STDIN_FILENO, MAX_FRAME_BYTES, &packed, &error);
    const Commission *commission = was_read ? UNPACK(&arena, commission, packed) : NULL;
    if (!commission || !commission->assignment || !commission->step) {
        fputs("only a job's shepherd starts this program\n", stderr);
        return 1;
    }
    allow_many_descriptors();
    int status = runner_run(commission, &error);
    fputs(error.message, stderr);
    return status;
}
