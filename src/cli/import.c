/* roster import */
#include "import/import.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/typed.h"
#include "cli/commands.h"
#include "cli/config_file.h"
#include "core/cluster.h"

#define COMMENT_WIDTH 100

typedef struct {
    Common common;
    const char *system, *output;
} Settings;

static const Option options[] = {
    {"from", 0, "SYSTEM", "slurm, pbs or gridengine, if the text does not show it", set_text,
     offsetof(Settings, system), NULL},
    {"output", 'o', "FILE", "write a new file, not standard output", set_text, offsetof(Settings, output),
     NULL},
    HELP_OPTION,
};

static bool fetch(Arena *arena, const char *path, Source *source, Error *error)
{
    source->name = path;
    if (!file_exists(path) && errno == ENOENT)
        return refuse(error, REFUSAL__NO_SUCH_RESOURCE, "there is no file %s", path);
    return read_file(arena, path, MAX_CONFIG_BYTES, &source->contents, error);
}

/* A directory stands for the slurm.conf in it. */
static bool fetch_operand(Arena *arena, const char *operand, Source *source, Error *error)
{
    struct stat status;
    if (equal(operand, "-"))
        return fetch(arena, "/dev/stdin", source, error);
    bool is_directory = stat(operand, &status) == 0 && S_ISDIR(status.st_mode);
    return fetch(arena, is_directory ? path_from(arena, operand, "slurm.conf") : operand, source, error);
}

static bool check(Config *config, Error *error)
{
    config->source = "the result";
    Site *site = site_new(config, error);
    bool valid = site && cluster_check_site(&(Cluster){0}, site, error);
    site_free(site);
    const char *after_line = after_prefix(error->message, "the result:");
    return valid || fail(error, "the settings do not fit together: %s",
                         after_line ? after_line + strspn(after_line, "0123456789: ") : error->message);
}

static void add_list(Text *text, const char *heading, Strings lines)
{
    if (lines.count)
        text_format(text, "\n# %s\n#   %s\n", heading, strings_join(text->arena, lines, "\n#   "));
}

static Strings fill_lines(Arena *arena, Strings words)
{
    Strings lines = {0};
    for (size_t i = 0; i < words.count; i++) {
        char **last = lines.count ? &lines.items[lines.count - 1] : NULL;
        if (last && strlen(*last) + strlen(words.items[i]) < COMMENT_WIDTH)
            *last = format(arena, "%s %s", *last, words.items[i]);
        else
            strings_add(arena, &lines, words.items[i]);
    }
    return lines;
}

static bool deliver(Arena *arena, const Imported *imported, const char *path, Error *error)
{
    Text text = text_new(arena);
    text_add(&text, config_format(arena, imported->config));
    add_list(&text, "Not carried over:", imported->omissions);
    add_list(&text, "To check:", imported->remarks);
    add_list(&text, "Left out, since Roster does not need them:", fill_lines(arena, imported->needless));
    if (text.length > MAX_CONFIG_BYTES)
        return fail(error, "the result is over a configuration's limit of %lu MiB", MAX_CONFIG_BYTES / MIB);
    if (path && !write_file(path, bytes_of(text.data), 0644, SURVIVE_POWER_CUT, error))
        return false;
    if (!path)
        fputs(text.data, stdout);
    if (!path && isatty(STDOUT_FILENO))
        return true;
    for (size_t i = 0; i < imported->omissions.count; i++)
        say("not carried over: %s", imported->omissions.items[i]);
    for (size_t i = 0; i < imported->remarks.count; i++)
        say("to check: %s", imported->remarks.items[i]);
    return true;
}

int import_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] =
        "roster import [OPTION]... FILE...\nMakes a configuration from slurm.conf and the gres.conf beside "
        "it, "
        "or from what\nqmgr or qconf prints, and lists what it cannot carry over. - reads standard input.";
    Settings settings = {0};
    Strings operands;
    int status;
    if (!read_command_line(arena, (Syntax){usage, OPTION_TABLE(options)}, words, &settings.common, &operands,
                           &status, error))
        return status;
    if (!operands.count || (settings.output && file_exists(settings.output))) {
        error_set(error, REFUSAL__INVALID, "%s",
                  operands.count
                      ? format(arena, "%s exists; remove it, or name another file", settings.output)
                      : "name the files, as in `roster import /etc/slurm/slurm.conf`");
        return EXIT_USAGE;
    }
    Source *sources = arena_allocate(arena, operands.count * sizeof *sources);
    for (size_t i = 0; i < operands.count; i++)
        if (!fetch_operand(arena, operands.items[i], &sources[i], error))
            return 1;
    Imported imported;
    return !import_configuration(arena, (ImportOrder){settings.system, sources, operands.count, fetch},
                                 &imported, error) ||
           !check(imported.config, error) || !deliver(arena, &imported, settings.output, error);
}
