/* The dialects' commands are one small program under many names. */
#include <errno.h>

#include "dialects/slurm/commands.h"

static const struct {
    const char *name;
    Command *run;
} commands[] = {
    {"sbatch", sbatch_main},     {"salloc", salloc_main},     {"squeue", squeue_main}, {"sinfo", sinfo_main},
    {"scancel", scancel_main},   {"scontrol", scontrol_main}, {"sacct", sacct_main},   {"sstat", sstat_main},
    {"sacctmgr", sacctmgr_main}, {"sshare", sshare_main},     {"sprio", sprio_main},
};

int main(int count, char **words)
{
    for (size_t i = 0; i < LENGTH(commands); i++)
        if (equal(commands[i].name, program_invocation_short_name))
            return command_main(commands[i].run, count, words);
    say("error: run this through one of its links, such as sbatch");
    return 1;
}
