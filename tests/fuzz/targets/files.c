/* Whole files. The first line is a row of the table below, and the rest is the file. */
#include "base/file.h"
#include "cli/commands.h"
#include "cli/config_file.h"
#include "core/hardware.h"
#include "core/site.h"
#include "fuzz.h"
#include "import/import.h"
#include "replay/trace.h"

#define PATH "/file"

static Site *read_site(Arena *arena, Error *error)
{
    const Config *config = config_read(arena, PATH, error);
    return config ? site_new(config, error) : NULL;
}

/* What `roster config show` prints must apply. */
static void read_config(Arena *arena)
{
    Error error;
    Site *site = read_site(arena, &error);
    if (!site)
        return;
    if (site->nodes)
        hardware_describe(arena, NULL, site->nodes->settings);
    char *shown = config_format(arena, site->config);
    site_free(site);
    fence_offer_file((Bytes){strlen(shown), (uint8_t *)shown});
    require(site = read_site(arena, &error), error.message);
    site_free(site);
}

static void read_swf(Arena *arena)
{
    Trace trace = {0};
    require(!trace_read_swf(arena, PATH, &trace, &(Error){0}) || trace.count, "an empty trace");
}

static void read_philly(Arena *arena)
{
    Trace trace = {0};
    require(!trace_read_philly(arena, PATH, &trace, &(Error){0}) || trace.count, "an empty trace");
}

static void read_pods(Arena *arena)
{
    Part **pods;
    size_t count;
    require(!pods_read(arena, PATH, &pods, &count, &(Error){0}) || count, "no pods");
}

static void read_pod_nodes(Arena *arena)
{
    Config *config = NEW(arena, config);
    require(!pod_nodes_read(arena, PATH, config, &(Error){0}) || config->n_nodes, "no nodes");
}

static void read_import(Arena *arena)
{
    Error error;
    Source source = {PATH};
    Imported imported;
    require(read_file(arena, PATH, MIB, &source.contents, &error), error.message);
    if (!import_configuration(arena, (ImportOrder){.sources = &source, .count = 1}, &imported, &error))
        return;
    config_format(arena, imported.config);
    site_free(site_new(imported.config, &error));
}

/* A reader is a function, or one of roster's commands with its words. */
static const struct {
    const char *name;
    void (*read)(Arena *arena);
    Command *command;
    const char *words;
} readers[] = {
    {"config", read_config},
    {"import", read_import},
    {"swf", read_swf},
    {"philly", read_philly},
    {"pods", read_pods},
    {"pod-nodes", read_pod_nodes},
    {"script", NULL, check_main, PATH},
    {"slurm", NULL, check_main, "--dialect slurm " PATH},
    {"pbs", NULL, check_main, "--dialect pbs " PATH},
    {"gridengine", NULL, check_main, "--dialect gridengine " PATH},
};

void fuzz_one(Arena *arena, Bytes input)
{
    const char *name = take_line(&input);
    fence_offer_file(input);
    for (size_t i = 0; i < LENGTH(readers); i++) {
        Error error = {0};
        if (equal(readers[i].name, name) && readers[i].read)
            readers[i].read(arena);
        else if (equal(readers[i].name, name))
            require(!readers[i].command(arena, split(arena, readers[i].words, " "), &error) || *error.message,
                    "it failed without saying why");
    }
}
