#include "import/import.h"

#include <strings.h>

#include "import/draft.h"

typedef struct {
    const char *name;
    Recogniser *recognise;
    Reader *read;
} System;

static const System systems[] = {
    {"pbs", looks_like_pbs, read_pbs},
    {"gridengine", looks_like_gridengine, read_gridengine},
    {"slurm", looks_like_slurm, read_slurm},
};

static const System *choose_system(const char *name, Lines lines, Error *error)
{
    for (size_t i = 0; i < lines.count; i++)
        for (const System *system = systems; system < systems + LENGTH(systems); system++)
            if (name ? strcasecmp(name, system->name) == 0 : system->recognise(lines.items[i].text))
                return system;
    if (name)
        return fail_null(error, "\"%s\" is none of slurm, pbs and gridengine", name);
    return fail_null(error,
                     "%s is not a slurm.conf, nor what qmgr -c 'print server' or qconf prints; if it is, say "
                     "which with --from",
                     lines.items[0].file);
}

static bool build(Draft *draft, ImportOrder order, Error *error)
{
    Lines lines = {0};
    for (size_t i = 0; i < order.count; i++)
        if (!draft_add_lines(draft, order.sources[i], &lines, error))
            return false;
    if (!lines.count)
        return fail(error, "%s has no settings", order.count ? order.sources[0].name : "the input");
    const System *system = choose_system(order.system, lines, error);
    if (!system)
        return false;
    if (!system->read(draft, lines, error))
        return draft->line && fail_within(error, "%s:%zu", draft->line->file, draft->line->number);
    draft_write_nodes(draft);
    return true;
}

bool import_configuration(Arena *arena, ImportOrder order, Imported *imported, Error *error)
{
    *imported = (Imported){.config = NEW(arena, config)};
    Draft draft = {.arena = arena, .fetch = order.fetch, .config = imported->config, .imported = imported};
    bool built = build(&draft, order, error);
    HASH_CLEAR(hh, draft.nodes);
    return built;
}
