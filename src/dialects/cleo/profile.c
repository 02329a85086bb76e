#include "dialects/cleo/profile.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/request.h"
#include "base/system.h"
#include "base/typed.h"
#include "dialects/common/terms.h"

#define NODE_FILE "nodefile"

static char *expand(Arena *arena, const Job *job, const char *pattern)
{
    const Request *request = job->request;
    const Setting names[] = {
        {"dir", request->program->directory},
        {"sexe", as_file_name(arena, request->name)},
        {"id", job->id ? format(arena, "%" PRIu64, job->id) : "%"},
        {"queue", request->queue},
        {"user", job_attribute(job, "user")},
        {"np", job_attribute(job, "np")},
        {"home", job_attribute(job, "home")},
    };
    return path_from(arena, request->program->directory, expand_names(arena, pattern, names, LENGTH(names)));
}

static Streams streams(Arena *arena, const Job *job)
{
    const Program *program = job->request->program;
    return (Streams){expand(arena, job, or_else(program->input, "/dev/null")),
                     expand(arena, job, program->output), expand(arena, job, program->error)};
}

char *cleo_report_path(Arena *arena, const Job *job)
{
    return expand(arena, job, or_else(job_attribute(job, "report"), CLEO_USUAL_REPORT));
}

char *cleo_processors(Arena *arena, const Job *job)
{
    Text text = text_new(arena);
    for (size_t s = 0; s < job->n_shares; s++) {
        for (uint32_t task = 1; task <= job->shares[s]->tasks; task++) {
            text_separate(&text, ",");
            text_format(&text, "%s:%u", job->shares[s]->node, task);
        }
    }
    return text.data;
}

static JobFiles files(Arena *arena, const JobOnNode *place)
{
    const JobFile file = {
        NODE_FILE,
        format(arena, "%s\n", strings_join(arena, job_task_nodes(arena, place->launch->job), "\n"))};
    return (JobFiles){arena_copy(arena, &file, sizeof file), 1};
}

/* Cleo sets PBS's variables too, with those values. */
static void set_variables(Environment *environment, const JobOnNode *place)
{
    Arena *arena = environment->arena;
    const Job *job = place->launch->job;
    const Request *request = job->request;
    const char *id = format(arena, "%" PRIu64, job->id),
               *node_file = path_from(arena, place->spool, NODE_FILE);
    const Setting settings[] = {
        {"CLEO_JOBID", id},
        {"CLEO_JOBNAME", request->name},
        {"CLEO_QUEUE", request->queue},
        {"CLEO_WORKDIR", request->program->directory},
        {"CLEO_RUN_HOST", job->shares[0]->node},
        {"CLEO_NODEFILE", node_file},
        {"TEMP_DIR", place->tmp_directory},
        {"PBS_JOBID", id},
        {"PBS_JOBNAME", request->name},
        {"PBS_QUEUE", request->queue},
        {"PBS_O_QUEUE", request->queue},
        {"PBS_O_WORKDIR", request->program->directory},
        {"PBS_O_HOST", request->program->submit_host},
        {"PBS_SERVER", place->launch->cluster},
        {"PBS_NODEFILE", node_file},
        {"PBS_ENVIRONMENT", "PBS_INTERACTIVE"},
    };
    environment_apply(environment, settings, LENGTH(settings));
}

static void set_task_variables(Environment *environment, const TaskView *task)
{
    set_variables(environment, task->place);
    /* Otherwise Open MPI 4 uses PMIx only where it sees Slurm's variables. */
    if (!environment_get(environment, "OMPI_MCA_schizo"))
        environment_put(environment, "OMPI_MCA_schizo=ompi");
}

static LetterText letter(Arena *arena, const Job *job, MailEvent event, bool for_array)
{
    return (LetterText){format(arena, "Cleo task %" PRIu64 " (%s)", job->id, job->request->name),
                        letter_body(arena, job, event, for_array)};
}

static const char *note_on(const Ending *ending)
{
    static const char *const notes[] = {
        [OUTCOME__CANCELLED] = "Deleted",
        [OUTCOME__TIMED_OUT] = "Time limit exceeded",
        [OUTCOME__NODE_FAILED] = "A node failed",
        [OUTCOME__REQUEUED] = "Requeued",
    };
    return ending->out_of_memory
               ? "Out of memory"
               : or_else(ending->outcome < LENGTH(notes) ? notes[ending->outcome] : NULL, ending->detail);
}

/* It is written at one go, since scripts wait for it. */
static void conclude(const JobOnNode *place, const Ending *ending)
{
    SCRATCH(scratch);
    const Job *job = place->launch->job;
    Strings command = STRINGS_OF(job->request->program, arguments);
    uint64_t seconds = (uint64_t)job_elapsed(job, ending->time) / 1000;
    Text report = text_new(&scratch);
    text_format(&report, "Task     : %s\nArgs     : %s\nNproc    : %u\nExit code: %u",
                command.count ? command.items[0] : "",
                command.count ? strings_join(&scratch, (Strings){command.items + 1, command.count - 1}, " ")
                              : "",
                job_tasks(job), ending->exit_code);
    if (ending->signal)
        text_format(&report, " (killed by %u)", ending->signal);
    if (*note_on(ending))
        text_format(&report, "\nNote     : %s", note_on(ending));
    text_format(&report, "\nOutput in: %s\nWork dir : %s\n", streams(&scratch, job).output,
                job->request->program->directory);
    text_format(&report, "Work time: %" PRIu64 " hours %u minutes %u seconds\n", seconds / 3600,
                (unsigned)(seconds / 60 % 60), (unsigned)(seconds % 60));
    text_format(&report, "Started  : %s\nNodes    : %s\n\n",
                format_date(&scratch, LONG_DATE, job->start_time), cleo_processors(&scratch, job));
    Error error;
    DESCRIPTOR(file) =
        open_stream(cleo_report_path(&scratch, job), O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK, &error);
    if (file < 0 || !write_all(file, report.data, report.length))
        log_line("job %" PRIu64 ": cannot write its report: %m", job->id);
}

const Profile cleo_profile = {
    .dialect = "cleo",
    .marks = (const char *const[]){"CLEO_JOBID", "CLEO_JOBNAME", "CLEO_WORKDIR", "CLEO_RUN_HOST",
                                   "CLEO_NODEFILE", "TEMP_DIR", NULL},
    .set_variables = set_variables,
    .set_task_variables = set_task_variables,
    .streams = streams,
    .farewell = out_of_memory_remark,
    .letter = letter,
    .files = files,
    .conclude = conclude,
};
