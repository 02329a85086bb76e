/* srun is a program of its own, so that the other commands load no event loop. */
#include "dialects/slurm/commands.h"

int main(int count, char **words)
{
    return command_main(srun_main, count, words);
}
