#include <stdio.h>

#include "base/typed.h"
#include "cli/commands.h"

static const struct {
    const char *name;
    Command *run;
    const char *summary;
} commands[] = {
    {"run", run_main, "run a command on the cluster, and wait for it"},
    {"submit", submit_main, "queue a command or a script"},
    {"jobs", jobs_main, "list jobs"},
    {"gpus", gpus_main, "list every GPU, with its holder, use and health"},
    {"logs", logs_main, "print or follow a job's output"},
    {"wait", wait_main, "wait for jobs to end"},
    {"cancel", cancel_main, "end jobs"},
    {"top", top_main, "watch the nodes, GPUs and queue in the terminal"},
    {"web", web_main, "serve a read-only page, its data and metrics"},
    {"up", up_main, "start a cluster on this machine, or join one"},
    {"env", env_main, "print shell lines that put the commands on PATH"},
    {"down", down_main, "stop this machine's daemons"},
    {"config", config_main, "show the configuration, or apply a file"},
    {"import", import_main, "make a configuration from Slurm's, PBS's or Grid Engine's"},
    {"backup", backup_main, "copy the store while the cluster runs"},
    {"restore", restore_main, "put a backup in the store's place"},
    {"move", move_main, "move the store to PostgreSQL, for standby controllers"},
    {"rekey", rekey_main, "replace the cluster's key"},
    {"admit", admit_main, "for sshd: let a user in only while they have a job here"},
    {"doctor", doctor_main, "show this machine's hardware, and what is enforced on it"},
    {"why", why_main, "say why a job waits or has ended, and what would start it"},
    {"report", report_main, "compare the GPU time that jobs held with what they used"},
    {"simulate", simulate_main, "try a policy on a trace, or on this cluster's history"},
    {"check", check_main, "read a job script and print its request"},
};

static int dispatch(Arena *arena, Strings words, Error *error)
{
    Guess guess = {.typed = words.count ? words.items[0] : "help"};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        if (equal(commands[i].name, guess.typed))
            return commands[i].run(arena, (Strings){words.items + 1, words.count - 1}, error);
        guess_consider(&guess, commands[i].name);
    }
    if (equal(guess.typed, "--version")) {
        puts("roster " ROSTER_VERSION);
        return 0;
    }
    if (!equal(guess.typed, "help") && !equal(guess.typed, "--help") && !equal(guess.typed, "-h")) {
        error_set(error, REFUSAL__INVALID, "there is no command \"%s\"%s", guess.typed,
                  or_else(guess_hint(arena, &guess, ""), "; see roster --help"));
        return EXIT_USAGE;
    }
    puts("Usage: roster COMMAND [OPTION]...\n");
    for (size_t i = 0; i < LENGTH(commands); i++)
        printf("  %-8s %s\n", commands[i].name, commands[i].summary);
    puts("\nEach takes --help. Submit and watch jobs with sbatch and squeue, qsub and qstat, or cleo-submit "
         "and tasks.");
    return 0;
}

int main(int count, char **words)
{
    return command_main(dispatch, count, words);
}
