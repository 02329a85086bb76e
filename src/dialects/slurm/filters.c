#include "dialects/slurm/filters.h"

#include <pwd.h>
#include <unistd.h>

#include "base/message.h"
#include "dialects/slurm/terms.h"

static bool add_user(Arena *arena, JobFilter *filter, const char *name, Error *error)
{
    const struct passwd *user = getpwnam(name);
    uint32_t uid = user ? user->pw_uid : 0;
    if (!user && !parse_count(name, 0, UINT32_MAX, &uid, error))
        return fail(error, "Invalid user: %s", name);
    ADD(arena, filter, uids, uid);
    return true;
}

static bool add_id(Arena *arena, JobFilter *filter, const char *text, Error *error)
{
    uint64_t id;
    if (!parse_number(text, 1, INT64_MAX, &id, error))
        return fail(error, "Invalid job id %s", text);
    ADD(arena, filter, ids, id);
    return true;
}

JobFilter *filter_from(Arena *arena, const JobChoice *choice, Error *error)
{
    JobFilter *filter = NEW(arena, job_filter);
    const struct {
        Strings values;
        bool (*add)(Arena *, JobFilter *, const char *, Error *);
    } lists[] = {{choice->ids, add_id}, {choice->users, add_user}, {choice->states, filter_add_state}};
    for (size_t list = 0; list < LENGTH(lists); list++)
        for (size_t i = 0; i < lists[list].values.count; i++)
            if (!lists[list].add(arena, filter, lists[list].values.items[i], error))
                return NULL;
    if (choice->only_mine)
        ADD(arena, filter, uids, geteuid());
    filter->names = choice->names.items;
    filter->n_names = choice->names.count;
    filter->queues = choice->queues.items;
    filter->n_queues = choice->queues.count;
    filter->accounts = choice->accounts.items;
    filter->n_accounts = choice->accounts.count;
    filter->nodes = (char *)or_else(choice->nodes, "");
    return filter;
}
