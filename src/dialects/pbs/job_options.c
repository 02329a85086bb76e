#include "dialects/pbs/job_options.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/system.h"
#include "base/typed.h"
#include "dialects/common/batch.h"
#include "dialects/common/terms.h"
#include "dialects/pbs/chunks.h"
#include "dialects/pbs/depend.h"

#define USUAL_PREFIX "#PBS"
#define MAX_JOB_NAME 230

static bool set_name(Arena *arena, void *field, const char *value, Error *error)
{
    *(const char **)field = value;
    return (*value && strlen(value) <= MAX_JOB_NAME && !strchr(value, '/') &&
            equal(printable(arena, value), value)) ||
           fail(error, "a name has up to %d characters, and no slash", MAX_JOB_NAME);
}

static bool set_settings(Arena *arena, void *field, const char *value, Error *error)
{
    Strings list = split_list(arena, value);
    for (size_t i = 0; i < list.count; i++) {
        char *own = plain_dashes(arena, list.items[i]), *name = trim(strsep(&own, "="));
        if (!is_name(name))
            return fail(error, "\"%s\" is not NAME=VALUE", list.items[i]);
        if (!put_resource(arena, field, name, own ? trim(own) : "true", error))
            return false;
    }
    return list.count || fail(error, "the list is empty");
}

/* The kinds of a dependency have commas between them too. */
static bool set_attributes(Arena *arena, void *field, const char *value, Error *error)
{
    Strings pieces = split_list(arena, value);
    for (size_t i = 0; i < pieces.count;) {
        Text text = text_new(arena);
        do {
            text_separate(&text, ",");
            text_add(&text, pieces.items[i++]);
        } while (i < pieces.count && !strchr(pieces.items[i], '='));
        char *own = text.data, *name = strsep(&own, "=");
        if (!own || !is_name(name))
            return fail(error, "\"%s\" is not NAME=VALUE", name);
        if (!put_setting(arena, field, name, own, error))
            return false;
    }
    return true;
}

static bool set_array(Arena *arena, void *field, const char *value, Error *error)
{
    PbsOptions *options = field;
    char *throttle = copy_text(arena, value), *list = strsep(&throttle, "%");
    const char *step = strrchr(list, ':');
    options->array.step = step && !strchr(list, ',') ? (uint32_t)strtoul(step + 1, NULL, 10) : 1;
    options->array.throttle = 0;
    return (options->array.tasks = indexes_parse(arena, list, error)) &&
           (!throttle || parse_count(throttle, 0, MAX_TASKS, &options->array.throttle, error));
}

static bool set_join(Arena *arena, void *field, const char *value, Error *error)
{
    *(const char **)field = value;
    return equal(value, "oe") || equal(value, "eo") || equal(value, "n") ||
           fail(error, "\"%s\" is none of oe, eo and n", value);
}

static bool set_keep(Arena *arena, void *field, const char *value, Error *error)
{
    return set_from_letters("oedn", field, value, error);
}

static bool set_remove(Arena *arena, void *field, const char *value, Error *error)
{
    return set_from_letters("oe", field, value, error);
}

static bool set_mail_points(Arena *arena, void *field, const char *value, Error *error)
{
    return set_from_letters("abejfpn,", field, value, error);
}

static bool set_holds(Arena *arena, void *field, const char *value, Error *error)
{
    return set_from_letters("uosn", field, value, error);
}

static bool set_priority(Arena *arena, void *field, const char *value, Error *error)
{
    *(const char **)field = value;
    return parse_count(value + (*value == '-' || *value == '+'), 0, *value == '-' ? 1024 : 1023,
                       &(uint32_t){0}, error) ||
           fail(error, "\"%s\" is not between -1024 and 1023", value);
}

static bool check_checkpoint(Arena *arena, void *field, const char *value, Error *error)
{
    Strings known = split(arena, "n s c w u none enabled shutdown periodic interval depth dir", " ");
    return strings_contain(known, copy_bytes(arena, value, strcspn(value, "=,"))) ||
           fail(error, "\"%s\" does not say when to checkpoint", value);
}

static bool check_user(Arena *arena, void *field, const char *value, Error *error)
{
    return equal(copy_bytes(arena, value, strcspn(value, "@,")), user_name(arena, geteuid())) ||
           fail(error, "a job runs as the user who submits it");
}

#define AT(field) offsetof(PbsOptions, field)

/* clang-format off */
#define SHARED_FLAGS \
    {"N", "NAME", "the job's name", set_name, AT(basics.name)}, \
    {"l", "LIST", "resources, as in select=2:ncpus=8:ngpus=1,walltime=1:00:00", set_settings, AT(resources)}, \
    {"o", "PATH", "the file or directory for its output", set_host_path, AT(output)}, \
    {"e", "PATH", "the same for its errors", set_host_path, AT(error)}, \
    {"j", "oe|eo|n", "join the errors to the output, or the other way round", set_join, AT(join)}, \
    {"k", "oe", "write those files in the home directory; with d, where they usually go", set_keep, AT(keep)}, \
    {"R", "oe", "remove those files if the job succeeds", set_remove, AT(remove)}, \
    {"S", "SHELL", "the login shell, which also runs a script with no #!", set_text, AT(shell)}, \
    {"W", "LIST", "depend=afterok:ID, block=true, umask=022", set_attributes, AT(attributes)}, \
    {"a", "TIME", "start no earlier than [[[[CC]YY]MM]DD]hhmm[.SS]", set_stamp, AT(basics.begin_time)}, \
    {"p", "PRIORITY", "from -1024 to 1023", set_priority, AT(basics.priority)}, \
    {"A", "ACCOUNT", "the account to charge", set_text, AT(basics.account)}, \
    {"P", "PROJECT", "a label for reports", set_text, AT(project)}, \
    {"m", "abe|n", "mail when it fails, begins and ends", set_mail_points, AT(basics.mail_points)}, \
    {"M", "ADDRESSES", "where to mail", set_text, AT(basics.mail_users)}, \
    {"r", "y|n", "whether it may run again after a node fails", set_truth, AT(basics.rerunnable)}, \
    {"c", "WHEN", NULL, check_checkpoint, 0}, \
    {"u", "USER", NULL, check_user, 0}, \
    {"-version", NULL, "show the PBS release that this follows", set_flag, AT(version)}, \
    HELP_FLAG("-help", PbsOptions)
/* clang-format on */

static const Flag qsub_flags[] = {
    {"q", "QUEUE", "the queue", set_text, AT(queue)},
    {"v", "A,B=2", "give the job these variables", set_exports, AT(exports)},
    {"V", NULL, "give it all of them", set_flag, AT(export_all)},
    {"J", "X-Y[:Z][%N]", "an array, with at most N running at once", set_array, 0},
    {"t", "LIST[%N]", "the same, as Torque has it", set_array, 0},
    {"I", NULL, "interactive: a shell on the job's first node", set_flag, AT(interactive)},
    {"h", NULL, "submit it held", set_flag, AT(held)},
    {"z", NULL, "do not print its id", set_flag, AT(quiet)},
    {"d", "DIRECTORY", "start there, not in the home directory", set_text, AT(directory)},
    {"w", "DIRECTORY", "the value of PBS_O_WORKDIR", set_text, AT(work_directory)},
    {"F", "ARGUMENTS", "the script's arguments, in one word", set_text, AT(arguments)},
    {"C", "PREFIX", "what directives start with", set_text, AT(prefix)},
    {"f", NULL, NULL, set_nothing, 0},
    {"X", NULL, "X11 is not forwarded; use ssh -X to the job's node", NULL, 0},
    SHARED_FLAGS,
};

static const Flag qalter_flags[] = {
    {"h", "u|n", "hold it, or release it", set_holds, AT(holds)},
    SHARED_FLAGS,
};

const FlagTable pbs_qsub_flags = FLAG_TABLE(qsub_flags, LETTERS, PbsOptions),
                pbs_qalter_flags = FLAG_TABLE(qalter_flags, LETTERS, PbsOptions);

/* What follows the prefix, if the line is a directive. */
static const char *directive_in(const char *line, const char *prefix)
{
    const char *rest = *prefix ? after_prefix(line + strspn(line, " \t"), prefix) : NULL;
    return rest && (!*rest || strchr(" \t-", *rest) || fancy_dash(rest)) ? rest : NULL;
}

static bool is_command(const char *line)
{
    return !strchr("#:", line[strspn(line, " \t\r")]);
}

bool pbs_has_directives(const char *script)
{
    for (LineWalk walk = {script, 0};;) {
        SCRATCH(scratch);
        const char *line = next_line(&scratch, &walk);
        if (!line || is_command(line) || directive_in(line, USUAL_PREFIX))
            return line && !is_command(line);
    }
}

static bool take_directive(Arena *arena, const char *start, LineWalk *walk, PbsOptions *options, Error *error)
{
    Strings words;
    return split_words(arena, with_continuations(arena, start, walk), &words, error) &&
           flags_parse(arena, &pbs_qsub_flags, words, OPTIONS_FIRST, options, NULL, error);
}

bool pbs_read_directives(Translation *translation, const char *name, const char *script, const char *prefix,
                         PbsOptions *options, Error *error)
{
    prefix = prefix ?: getenv("PBS_DPREFIX") ?: USUAL_PREFIX;
    bool after_commands = false;
    for (LineWalk walk = {script, 0};;) {
        SCRATCH(scratch);
        const char *line = next_line(&scratch, &walk), *directive = line ? directive_in(line, prefix) : NULL;
        if (!line)
            return true;
        after_commands |= !directive && is_command(line);
        if (directive && after_commands)
            warn_that(translation, "%s:%zu: this directive comes after the first command, so it is ignored",
                      name, walk.number);
        else if (directive && !take_directive(translation->arena, directive, &walk, options, error))
            return fail_within(error, "directive error: %s:%zu", name, walk.number);
    }
}

static bool apply_attribute(Translation *translation, const char *name, const char *value, Error *error)
{
    Arena *arena = translation->arena;
    if (equal(name, "depend"))
        return pbs_read_dependencies(translation, value, error);
    if (equal(name, "block"))
        return parse_truth(value, &(bool){0}, error);
    if (equal(name, "max_run_subjobs")) {
        note_change(translation, "throttle");
        return parse_count(value, 0, MAX_TASKS, &translation->request->throttle, error);
    }
    if (equal(name, "umask"))
        return (*value && strlen(value) <= 4 && !value[strspn(value, "01234567")]) ||
               fail(error, "\"%s\" is not a mask such as 022", value);
    if (equal(name, "stagein") || equal(name, "stageout"))
        return fail(error, "files are not staged; copy them in the script");
    if (!strings_contain(
            split(arena, "group_list sandbox x run_count tolerate_node_failures release_nodes_on_stageout",
                  " "),
            name))
        return fail(error, "there is no such attribute");
    if (!equal(name, "group_list") || !equal(value, group_name(arena, getegid())))
        warn_that(translation, "-W %s is not heeded", name);
    return true;
}

/* The profile says what the endings of these patterns mean. */
static char *stream_pattern(Arena *arena, const char *path, const char *keep, char letter, char *before)
{
    struct stat status;
    if (!path)
        return keep && strchr(keep, letter) && !strchr(keep, 'd')
                   ? format(arena, "%s/.", home_directory(arena))
                   : before;
    bool is_directory = stat(path, &status) == 0 && S_ISDIR(status.st_mode) && path[strlen(path) - 1] != '/';
    return format(arena, "%s%s", path, is_directory ? "/" : "");
}

static void apply_to_program(Translation *translation, const PbsOptions *options)
{
    Arena *arena = translation->arena;
    Program *program = translation->request->program;
    if (options->output || options->error || options->keep || options->join || options->remove ||
        options->project || options->shell)
        note_change(translation, "program");
    program->output = stream_pattern(arena, options->output, options->keep, 'o', program->output);
    program->error = stream_pattern(arena, options->error, options->keep, 'e', program->error);
    program->label = (char *)or_else(options->project, program->label);
    set_attribute(arena, program, "join", options->join);
    set_attribute(arena, program, "keep", options->keep);
    set_attribute(arena, program, "remove", options->remove);
    if (options->shell) {
        char *shell = copy_bytes(arena, options->shell, strcspn(options->shell, "@,"));
        program->login_shell = (char *)login_shell_for(shell);
        program->interpreter = *program->interpreter ? shell : "";
    }
}

bool pbs_apply_options(Translation *translation, const PbsOptions *options, Error *error)
{
    apply_basics(translation, &options->basics);
    apply_to_program(translation, options);
    for (size_t i = 0; i < options->attributes.count; i++) {
        char *value = copy_text(translation->arena, options->attributes.items[i]),
             *name = strsep(&value, "=");
        if (!apply_attribute(translation, name, value, error))
            return fail_within(error, "-W %s", name);
    }
    return true;
}

bool pbs_make_request(Translation *translation, const PbsOptions *options, Error *error)
{
    Request *request = translation->request;
    request->queue =
        options->queue ? copy_bytes(translation->arena, options->queue, strcspn(options->queue, "@")) : "";
    request->rerunnable = true;
    request->hold = options->held ? HOLD__BY_OWNER : HOLD__NOT_HELD;
    request->array = options->array.tasks;
    request->array_step = options->array.step;
    request->throttle = options->array.throttle;
    request->resources = options->resources.items;
    request->n_resources = options->resources.count;
    return pbs_apply_options(translation, options, error) &&
           pbs_shape(translation, options->resources, error);
}

bool pbs_read_script(Translation *translation, const char *name, const char *script, Error *error)
{
    PbsOptions options = {0};
    return pbs_read_directives(translation, name, script, NULL, &options, error) &&
           pbs_make_request(translation, &options, error);
}
