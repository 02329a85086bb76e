#include "dialects/gridengine/job_options.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/request.h"
#include "base/typed.h"
#include "client/submission.h"
#include "dialects/common/batch.h"
#include "dialects/common/terms.h"
#include "dialects/gridengine/job_names.h"
#include "dialects/gridengine/shape.h"
#include "dialects/gridengine/terms.h"

#define USUAL_PREFIX "#$"

static bool set_resources(Arena *arena, void *field, const char *value, Error *error)
{
    GeOptions *options = field;
    Strings list = split_list(arena, value);
    for (size_t i = 0; i < list.count; i++) {
        char *own = plain_dashes(arena, list.items[i]), *name = trim(strsep(&own, "="));
        const Builtin *builtin = find_builtin(&ge_notation, name);
        if (!is_name(name) || *name == '-')
            return fail(error, "\"%s\" is not NAME=VALUE", list.items[i]);
        if (!put_resource(arena, options->is_soft ? &options->wishes : &options->resources,
                          builtin ? builtin->name : name, own ? trim(own) : "TRUE", error))
            return false;
    }
    return list.count || fail(error, "the list is empty");
}

static bool set_queues(Arena *arena, void *field, const char *value, Error *error)
{
    GeOptions *options = field;
    return options->is_soft || put_resource(arena, &options->resources, QUEUE_ENTRY, value, error);
}

static bool set_pe(Arena *arena, void *field, const char *value, Error *error)
{
    return ge_parse_slots(strrchr(value, ' ') + 1, &(uint32_t){0}, &(uint32_t){0}, error) &&
           put_setting(arena, field, PE_ENTRY, value, error);
}

static bool set_tasks(Arena *arena, void *field, const char *value, Error *error)
{
    GeOptions *options = field;
    char *range = copy_text(arena, value), *after_first = range + strspn(range, "0123456789");
    if (*after_first == ':') /* Grid Engine reads 1:500 as 1-500 */
        *after_first = '-';
    const char *step = strchr(range, ':');
    if (strchr(range, ','))
        return fail(error, "tasks are one range, as in 1-100 or 1-100:10");
    options->step = step ? (uint32_t)strtoul(step + 1, NULL, 10) : 1;
    return (options->tasks = indexes_parse(arena, range, error)) != NULL;
}

static bool set_throttle(Arena *arena, void *field, const char *value, Error *error)
{
    *(const char **)field = value;
    return parse_count(value, 0, MAX_TASKS, &(uint32_t){0}, error);
}

static bool set_priority(Arena *arena, void *field, const char *value, Error *error)
{
    *(const char **)field = value;
    return parse_count(value + (*value == '-' || *value == '+'), 0, *value == '-' ? 1023 : 1024,
                       &(uint32_t){0}, error) ||
           fail(error, "it is not between -1023 and 1024");
}

static bool set_mail_points(Arena *arena, void *field, const char *value, Error *error)
{
    return set_from_letters("beasn,", field, value, error);
}

static bool set_check(Arena *arena, void *field, const char *value, Error *error)
{
    return set_from_letters("ewnpv", field, value, error) &&
           (!value[1] || fail(error, "it takes one letter"));
}

static bool set_holds(Arena *arena, void *field, const char *value, Error *error)
{
    return set_from_letters("usonUSO", field, value, error);
}

static bool set_here(Arena *arena, void *field, const char *value, Error *error)
{
    *(const char **)field = ".";
    return true;
}

static bool set_hard(Arena *arena, void *field, const char *value, Error *error)
{
    *(bool *)field = false;
    return true;
}

static bool clear(Arena *arena, void *field, const char *value, Error *error)
{
    *(GeOptions *)field = (GeOptions){0};
    return true;
}

static bool check_truth(Arena *arena, void *field, const char *value, Error *error)
{
    return parse_truth(value, &(bool){0}, error);
}

#define AT(field) offsetof(GeOptions, field)

/* clang-format off */
#define JOB_FLAGS \
    {"N", "NAME", "the job's name", set_text, AT(basics.name)}, \
    {"l", "LIST", "resources, as in gpu=2,h_rt=1:00:00,h_vmem=4G", set_resources, 0}, \
    {"pe", "NAME SLOTS", "a parallel environment, as in smp 4 or mpi 8-16", set_pe, AT(resources)}, \
    {"q", "LIST", "queues, perhaps as QUEUE@HOST", set_queues, 0}, \
    {"soft", NULL, "later features are only wishes", set_flag, AT(is_soft)}, \
    {"hard", NULL, "later ones are needed again", set_hard, AT(is_soft)}, \
    {"cwd", NULL, "start in this directory, not the home directory", set_here, AT(directory)}, \
    {"wd", "DIRECTORY", "start in that one", set_host_path, AT(directory)}, \
    {"S", "SHELL", "what runs the script", set_host_path, AT(shell)}, \
    {"o", "PATH", "the file or directory for its output", set_host_path, AT(output)}, \
    {"e", "PATH", "the same for its errors", set_host_path, AT(error)}, \
    {"i", "PATH", "its input", set_host_path, AT(input)}, \
    {"j", "y|n", "join the errors to the output", set_truth, AT(join)}, \
    {"hold_jid", "JOBS", "wait for those to end, by id or name", set_list, AT(after_jobs)}, \
    {"hold_jid_ad", "JOBS", "each task waits for the same task of those", set_list, AT(after_tasks)}, \
    {"tc", "COUNT", "at most so many tasks at once", set_throttle, AT(throttle)}, \
    {"a", "TIME", "start no earlier than [[CC]YY]MMDDhhmm[.SS]", set_stamp, AT(basics.begin_time)}, \
    {"p", "PRIORITY", "from -1023 to 0", set_priority, AT(basics.priority)}, \
    {"A", "ACCOUNT", "the account to charge", set_text, AT(basics.account)}, \
    {"P", "PROJECT", "a label for reports", set_text, AT(project)}, \
    {"m", "bean", "mail when it begins, ends and fails", set_mail_points, AT(basics.mail_points)}, \
    {"M", "ADDRESSES", "where to mail", set_text, AT(basics.mail_users)}, \
    {"r", "y|n", "whether it may run again after a node fails", set_truth, AT(basics.rerunnable)}, \
    {"notify", NULL, "send USR2 some time before it is killed", set_flag, AT(notify)}, \
    {"w", "e|w|n|p|v", "with p or v, only say whether it could run", set_check, AT(check)}, \
    {"binding", "[env|pe|set] STRATEGY", NULL, set_text, AT(binding)}, \
    {"R", "y|n", NULL, check_truth, 0}, \
    {"js", "SHARE", NULL, set_nothing, 0}, \
    {"ac", "CONTEXT", NULL, set_nothing, 0}, \
    {"dc", "CONTEXT", NULL, set_nothing, 0}, \
    {"sc", "CONTEXT", NULL, set_nothing, 0}, \
    {"c", "WHEN", NULL, set_nothing, 0}, \
    {"ckpt", "NAME", "jobs are not checkpointed", NULL, 0}, \
    {"masterq", "QUEUE", "a job runs in one queue; name it with -q", NULL, 0}, \
    {"ar", "ID", "there are no advance reservations", NULL, 0}, \
    {"jc", "CLASS", "there are no job classes; put the options in .sge_request", NULL, 0}, \
    {"jsv", "URL", "there are no submission verifiers", NULL, 0}, \
    {"@", "FILE", "put the options in the script or in .sge_request", NULL, 0}, \
    HELP_FLAG("help", GeOptions)

#define SUBMIT_FLAGS \
    {"v", "A,B=2", "give the job these variables", set_exports, AT(exports)}, \
    {"V", NULL, "give it all of them", set_flag, AT(export_all)}, \
    {"now", "y|n", "fail if it cannot start at once", set_truth, AT(now)}, \
    {"b", "y|n", "the operand is a command, not a script", set_truth, AT(binary)}, \
    {"shell", "y|n", "whether a shell reads that command", set_truth, AT(uses_shell)}, \
    {"clear", NULL, "forget the options so far", clear, 0}, \
    {"verify", NULL, "only say whether it could run", set_flag, AT(verify)}, \
    {"C", "PREFIX", "what directives start with", set_text, AT(prefix)}
/* clang-format on */

static const Flag qsub_flags[] = {
    {"t", "X[-Y[:Z]]", "an array", set_tasks, 0},
    {"h", NULL, "submit it held", set_flag, AT(held)},
    {"sync", "y|n", "wait for it, and exit as it does", set_truth, AT(sync)},
    {"terse", NULL, "print only its id", set_flag, AT(terse)},
    SUBMIT_FLAGS,
    JOB_FLAGS,
};

static const Flag qrsh_flags[] = {
    {"inherit", NULL, "run HOST COMMAND inside the job that this is in", set_flag, AT(inherit)},
    {"nostdin", NULL, "pass no input on", set_flag, AT(no_input)},
    {"pty", "y|n", "give the command a terminal", set_truth, AT(terminal)},
    {"noshell", NULL, NULL, set_nothing, 0},
    {"verbose", NULL, NULL, set_nothing, 0},
    SUBMIT_FLAGS,
    JOB_FLAGS,
};

static const Flag qalter_flags[] = {
    {"h", "u|U", "hold it, or release it", set_holds, AT(holds)},
    {"u", "USERS", "all of their jobs", set_list, AT(users)},
    JOB_FLAGS,
};

const FlagTable ge_qsub_flags = FLAG_TABLE(qsub_flags, WORDS, GeOptions),
                ge_qrsh_flags = FLAG_TABLE(qrsh_flags, WORDS, GeOptions),
                ge_qalter_flags = FLAG_TABLE(qalter_flags, WORDS, GeOptions);

/* What follows the prefix, if that is an option. "#$COMMAND" is a line that has been commented out. */
static const char *directive_in(const char *line, const char *prefix)
{
    const char *rest = *prefix ? after_prefix(line, prefix) : NULL;
    return rest && flag_name(rest + strspn(rest, " \t")) ? rest : NULL;
}

bool ge_has_directives(const char *script)
{
    for (LineWalk walk = {script, 0};;) {
        SCRATCH(scratch);
        const char *line = next_line(&scratch, &walk);
        if (!line || directive_in(line, USUAL_PREFIX))
            return line != NULL;
    }
}

static bool take_line(Arena *arena, const char *text, GeOptions *options, Error *error)
{
    Strings words;
    return split_words(arena, text, &words, error) &&
           flags_parse(arena, &ge_qsub_flags, words, OPTIONS_FIRST, options, NULL, error);
}

bool ge_read_directives(Translation *translation, const char *name, const char *script, const char *prefix,
                        GeOptions *options, Error *error)
{
    prefix = prefix ?: USUAL_PREFIX;
    for (LineWalk walk = {script, 0};;) {
        SCRATCH(scratch);
        const char *line = next_line(&scratch, &walk), *directive = line ? directive_in(line, prefix) : NULL;
        options->is_soft &= line != NULL;
        if (!line)
            return true;
        if (!directive && directive_in(line + strspn(line, " \t"), prefix))
            warn_that(translation, "%s:%zu: this directive is indented, so it is ignored", name, walk.number);
        else if (!directive && *prefix && after_prefix(line, format(&scratch, "%s ", prefix)) &&
                 isalpha((unsigned char)line[strlen(prefix) + 1]))
            warn_that(translation, "%s:%zu: this line has no option, so it is ignored", name, walk.number);
        if (directive && !take_line(translation->arena, directive, options, error))
            return refuse(error, error->kind, "%s (%s:%zu)", error->message, name, walk.number);
    }
}

bool ge_read_defaults(Arena *arena, GeOptions *options, Error *error)
{
    const char *const paths[] = {path_from(arena, home_directory(arena), ".sge_request"), ".sge_request"};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        Bytes text = bytes_of("");
        if (file_exists(paths[i]) && !read_script(arena, paths[i], &text, error))
            return false;
        LineWalk walk = {(char *)text.data, 0};
        for (const char *line; (line = next_line(arena, &walk));)
            if (!take_line(arena, line, options, error))
                return fail_within(error, "%s:%zu", paths[i], walk.number);
        options->is_soft = false;
    }
    return true;
}

/* Those that are unknown or have ended are passed over. */
static bool add_dependencies(Translation *translation, Strings names, DependencyKind kind, Error *error)
{
    Request *request = translation->request;
    for (size_t n = 0; translation->config && n < names.count; n++) {
        const Reply *reply =
            strcasecmp(names.items[n], "NONE") == 0
                ? &(Reply)REPLY__INIT
                : ge_find_jobs(translation->arena, names.items[n], (Strings){0}, (Inquiry){0}, error);
        if (!reply)
            return false;
        for (size_t i = 0; i < reply->n_jobs; i++) {
            uint64_t id = job_submitted_id(reply->jobs[i]->job);
            if (i && id == job_submitted_id(reply->jobs[i - 1]->job))
                continue;
            ADD(translation->arena, request, dependencies, NEW(translation->arena, dependency));
            request->dependencies[request->n_dependencies - 1]->kind = kind;
            request->dependencies[request->n_dependencies - 1]->job = id;
        }
    }
    return true;
}

/* A slash at the end tells the profile that it is a directory. */
static char *stream_pattern(Arena *arena, const Program *program, const char *path, char *before)
{
    struct stat status;
    bool is_directory = path && stat(path_from(arena, program->directory, path), &status) == 0 &&
                        S_ISDIR(status.st_mode) && path[strlen(path) - 1] != '/';
    return path ? format(arena, "%s%s", path, is_directory ? "/" : "") : before;
}

static void apply_to_program(Translation *translation, const GeOptions *options)
{
    Arena *arena = translation->arena;
    Program *program = translation->request->program;
    if (options->output || options->error || options->input || options->join || options->project ||
        options->shell || options->notify || options->binding)
        note_change(translation, "program");
    program->output = stream_pattern(arena, program, options->output, program->output);
    program->error = stream_pattern(arena, program, options->error, program->error);
    program->input = (char *)or_else(options->input, program->input);
    program->label = (char *)or_else(options->project, program->label);
    program->stop_signal = options->notify ? SIGUSR2 : program->stop_signal;
    if (options->shell && !(is_yes(options->binary) && options->uses_shell && !is_yes(options->uses_shell))) {
        program->interpreter = (char *)options->shell;
        program->login_shell = (char *)login_shell_for(options->shell);
    }
    set_attribute(arena, program, "join", options->join);
    set_attribute(arena, program, "binding", options->binding);
}

static bool check_name(const char *name, Error *error)
{
    SCRATCH(scratch);
    const char *fault = isdigit((unsigned char)*name) ? "cannot start with a digit"
                        : !*name || strchr(name, '/') || !equal(printable(&scratch, name), name)
                            ? "cannot be empty or have a slash"
                            : NULL;
    return !fault || fail(error, "denied: \"%s\" is not a valid object name (%s)", name, fault);
}

bool ge_apply_options(Translation *translation, const GeOptions *options, Error *error)
{
    if (options->basics.name && !check_name(options->basics.name, error))
        return false;
    apply_basics(translation, &options->basics);
    if (options->throttle)
        CHANGE(translation, throttle, (uint32_t)strtoul(options->throttle, NULL, 10));
    if (options->after_jobs.count || options->after_tasks.count) {
        CHANGE(translation, dependencies, NULL);
        translation->request->n_dependencies = 0;
    }
    apply_to_program(translation, options);
    return add_dependencies(translation, options->after_jobs, DEPENDENCY_KIND__AFTER_END, error) &&
           add_dependencies(translation, options->after_tasks, DEPENDENCY_KIND__AFTER_SAME_TASK_END, error);
}

bool ge_make_request(Translation *translation, const GeOptions *options, Error *error)
{
    Request *request = translation->request;
    request->hold = options->held ? HOLD__BY_OWNER : HOLD__NOT_HELD;
    request->array = options->tasks;
    request->array_step = options->step;
    request->resources = options->resources.items;
    request->n_resources = options->resources.count;
    request->program->append = true;
    request->program->stop_signal = SIGKILL;
    if (options->tasks && !indexes_first(options->tasks))
        return fail(error, "job rejected: 0 is an invalid task id");
    return ge_apply_options(translation, options, error) &&
           ge_shape(translation, options->resources, options->wishes, error);
}

bool ge_read_script(Translation *translation, const char *name, const char *script, Error *error)
{
    GeOptions options = {0};
    return ge_read_directives(translation, name, script, NULL, &options, error) &&
           ge_make_request(translation, &options, error);
}
