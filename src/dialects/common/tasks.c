#include "dialects/common/tasks.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/processes.h"
#include "base/system.h"
#include "client/attendance.h"
#include "client/command.h"
#include "console/brief.h"
#include "dialects/common/batch.h"

const Reply *fetch_own_job(Arena *arena, Error *error)
{
    const char *run = after_prefix(getenv(LABEL_VARIABLE) ?: "", "roster-");
    if (!run)
        return fail_null(error, "this works only inside a job");
    const Reply *reply = await_milestone(arena, strtoull(run, NULL, 10), MILESTONE__AT_ONCE, error);
    return !reply || (reply->jobs[0]->job->n_shares && !reply->jobs[0]->job->ending)
               ? reply
               : fail_null(error, "the job that this belongs to has ended");
}

static const Step *start_step(Arena *arena, const Job *job, const Tasks *tasks, Rendezvous *rendezvous,
                              Error *error)
{
    StepRequest request = STEP_REQUEST__INIT;
    request.job = job->id;
    request.token = unique_token(arena);
    request.name = tasks->offers_mpi ? basename(tasks->command.items[0]) : program_invocation_short_name;
    request.part = NEW(arena, part);
    request.hosts = tasks->hosts.items;
    request.n_hosts = tasks->hosts.count;
    request.overlap = request.is_launcher = request.patient = true;
    request.rendezvous = rendezvous;
    Route route = route_to(arena, NULL);
    route.patience = NEVER;
    const Reply *reply = call_via(arena, route, CALL(START_STEP, .start_step = &request), error);
    return reply ? reply->step ?: fail_null(error, "the controller's reply has no step") : NULL;
}

static void write_brief(Arena *arena, const Tasks *tasks, Watching *watching)
{
    const Program *own = watching->job->request->program;
    Brief *brief = watching->brief = NEW(arena, brief);
    brief->program = NEW(arena, program);
    brief->program->dialect = own->dialect;
    brief->program->directory = (char *)(tasks->directory ?: own->directory);
    brief->program->umask = own->umask;
    brief->program->limits = own->limits;
    brief->program->n_limits = own->n_limits;
    ADD(arena, brief, commands, NEW(arena, command_line));
    brief->commands[0]->words = tasks->command.items;
    brief->commands[0]->n_words = tasks->command.count;
    brief->environment = environment_pack(&tasks->environment);
    brief->binding = NEW(arena, binding);
    brief->binding->cpu_rule = CPU_RULE__CPUS_UNBOUND;
    brief->terminal = tasks->terminal ? terminal_window(arena) : NULL;
    brief->input_rank = tasks->reads_input ? 0 : NO_RANK;
    brief_list_ranks(arena, watching, tasks->hosts);
    brief_offer_mpi(arena, watching, tasks->offers_mpi ? NULL : "none");
}

bool run_tasks(Arena *arena, const Reply *about_job, const Tasks *tasks, Ending *ending, Error *error)
{
    Rendezvous *rendezvous;
    Console *console =
        open_standard_streams(error) ? console_open(arena, about_job->host, &rendezvous, error) : NULL;
    if (!console)
        return false;
    Watching watching = {.job = about_job->jobs[0]->job,
                         .input = STDIN_FILENO,
                         .output = STDOUT_FILENO,
                         .errors = STDERR_FILENO,
                         .stop_at_first_interrupt = true,
                         .is_terse = true};
    watching.step = start_step(arena, watching.job, tasks, rendezvous, error);
    if (watching.step)
        write_brief(arena, tasks, &watching);
    bool ran = watching.step && console_run(console, &watching, ending, error);
    return console_close(console, error) && ran;
}

/* A launcher may call a node by its full name. */
static const char *node_called(const Job *job, const char *host)
{
    for (size_t i = 0; i < job->n_shares; i++) {
        const char *rest = after_prefix(host, job->shares[i]->node);
        if (rest && (!*rest || *rest == '.'))
            return job->shares[i]->node;
    }
    return host;
}

int run_remote_shell(Arena *arena, const char *host, Strings words, bool reads_input, Error *error)
{
    const Reply *reply = fetch_own_job(arena, error);
    if (!reply)
        return -1;
    Tasks tasks = {.environment = environment_current(arena), .reads_input = reads_input};
    strings_add(arena, &tasks.hosts, node_called(reply->jobs[0]->job, host));
    strings_add(arena, &tasks.command, login_shell_for(own_shell(arena)));
    strings_add(arena, &tasks.command, "-c");
    strings_add(arena, &tasks.command, strings_join(arena, words, " "));
    Ending ending = ENDING__INIT;
    return run_tasks(arena, reply, &tasks, &ending, error) ? exit_code_of(&ending) : -1;
}

const Reply *await_session(Arena *arena, uint64_t id, bool only_now, Error *error)
{
    wait_in_background(id, MILESTONE__JOB_STOPPED, true);
    const Reply *reply = await_milestone(arena, id, MILESTONE__AT_ONCE, error);
    bool waits = reply && reply->jobs[0]->job->state == JOB_STATE__PENDING;
    if (waits && only_now) {
        give_job_back(id, &(Ending)ENDING__INIT);
        error_set(error, REFUSAL__BUSY, "%s", reply->jobs[0]->explanation);
        return NULL;
    }
    if (waits)
        say("it has to wait: %s", reply->jobs[0]->explanation);
    reply = reply ? await_milestone(arena, id, MILESTONE__JOB_READY, error) : NULL;
    const Ending *ending = reply ? reply->jobs[0]->job->ending : NULL;
    return ending ? fail_null(error, "job %" PRIu64 " has ended%s%s", id, *ending->detail ? ": " : "",
                              ending->detail)
                  : reply;
}

int run_session(Arena *arena, const Reply *about_job, Tasks tasks, Error *error)
{
    const Job *job = about_job->jobs[0]->job;
    strings_add(arena, &tasks.hosts, job->shares[0]->node);
    if (tasks.terminal && getenv("TERM"))
        environment_set(&tasks.environment, "TERM", "%s", getenv("TERM"));
    Ending ending = ENDING__INIT;
    bool ran = run_tasks(arena, about_job, &tasks, &ending, error);
    ending.exit_code = ran ? ending.exit_code : 1;
    give_job_back(job->id, &ending);
    return ran ? exit_code_of(&ending) : -1;
}

/* An interactive bash reads no BASH_ENV, so it finds the commands again before its first prompt. */
Strings login_command(Arena *arena, const char *shell, const char *line)
{
    Strings words = {0};
    if (!line && equal(basename(shell), "bash")) {
        strings_add(arena, &words, "env");
        strings_add(arena, &words,
                    "PROMPT_COMMAND=${ROSTER_STARTED:+:} . \"$ROSTER_STARTUP\"; ROSTER_STARTED=1");
    }
    strings_add(arena, &words, line ? login_shell_for(shell) : shell);
    strings_add(arena, &words, "-l");
    if (line) {
        strings_add(arena, &words, "-c");
        strings_add(arena, &words, format(arena, ". \"$ROSTER_STARTUP\"; %s", line));
    }
    return words;
}
