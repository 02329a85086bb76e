/* The commands of PBS, Grid Engine and Cleo are one program under many names. */
#include <errno.h>

#include "dialects/cleo/commands.h"
#include "dialects/common/batch.h"
#include "dialects/front/choice.h"
#include "dialects/gridengine/commands.h"
#include "dialects/gridengine/job_options.h"
#include "dialects/pbs/commands.h"
#include "dialects/pbs/job_options.h"

#define EXIT_UNDECIDED 2

static const SharedCommand shared[] = {
    {"qsub", {NULL, pbs_qsub_main, ge_qsub_main}, {NULL, &pbs_qsub_flags, &ge_qsub_flags}, TAKES_SCRIPT},
    {"qstat",
     {NULL, pbs_qstat_main, ge_qstat_main},
     {NULL, &pbs_qstat_flags, &ge_qstat_flags},
     TAKES_PBS_OPERANDS},
    {"qdel", {NULL, pbs_qdel_main, ge_qdel_main}, {NULL, &pbs_qdel_flags, &ge_qdel_flags}, TAKES_JOBS},
    {"qhold", {NULL, pbs_qhold_main, ge_qhold_main}, {NULL, &pbs_hold_flags, &ge_hold_flags}, TAKES_JOBS},
    {"qrls", {NULL, pbs_qrls_main, ge_qrls_main}, {NULL, &pbs_hold_flags, &ge_hold_flags}, TAKES_JOBS},
    {"qalter",
     {NULL, pbs_qalter_main, ge_qalter_main},
     {NULL, &pbs_qalter_flags, &ge_qalter_flags},
     TAKES_JOBS},
};

static const struct {
    const char *name;
    Command *run;
} commands[] = {
    {"qsig", qsig_main},
    {"qselect", qselect_main},
    {"qmgr", qmgr_main},
    {"pbsnodes", pbsnodes_main},
    {"pbsdsh", pbsdsh_main},
    {"roster-rsh", rsh_main},
    {"qmod", qmod_main},
    {"qacct", qacct_main},
    {"qhost", qhost_main},
    {"qconf", qconf_main},
    {"qrsh", qrsh_main},
    {"qlogin", qlogin_main},
    {"cleo-submit", cleo_submit_main},
    {"mpirun", cleo_mpirun_main},
    {"tasks", tasks_main},
    {"roster-ranks", ranks_main},
};

/* A name such as qsub.pbs leaves nothing to choose. */
static int run_shared(Arena *arena, const SharedCommand *command, const char *suffix, Strings words,
                      Error *error)
{
    program_invocation_short_name = (char *)command->name;
    Side side = !*suffix                ? choose_side(arena, command, words, error)
                : equal(suffix, ".pbs") ? PBS
                                        : GRID_ENGINE;
    return side ? command->run[side](arena, words, error)
                : complain(error, error->kind == REFUSAL__INVALID ? EXIT_UNDECIDED : 1);
}

/* Each command says what went wrong in its own dialect's way, so `unused` stays empty. */
static int dispatch(Arena *arena, Strings words, Error *unused)
{
    const char *name = program_invocation_short_name;
    Error error = {0};
    for (size_t i = 0; i < LENGTH(commands); i++)
        if (equal(commands[i].name, name))
            return commands[i].run(arena, words, &error);
    for (size_t i = 0; i < LENGTH(shared); i++)
        if (after_prefix(name, shared[i].name))
            return run_shared(arena, &shared[i], after_prefix(name, shared[i].name), words, &error);
    say("run this through one of its links, such as qsub");
    return 1;
}

int main(int count, char **words)
{
    return command_main(dispatch, count, words);
}
