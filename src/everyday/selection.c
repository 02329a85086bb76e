#include "everyday/selection.h"

#include <unistd.h>

#include "base/message.h"
#include "base/system.h"
#include "cli/jobs.h"

bool filter_choose(Arena *arena, JobFilter *filter, const JobChoice *choice, Strings ids, Error *error)
{
    SET_STRINGS_OF(filter, queues, choice->queues);
    SET_STRINGS_OF(filter, names, choice->names);
    if (choice->mine)
        ADD(arena, filter, uids, getuid());
    for (size_t i = 0; i < choice->users.count; i++) {
        uint32_t uid;
        if (!parse_user(choice->users.items[i], &uid, error))
            return fail(error, "there is no user \"%s\"; give a login name or a uid", choice->users.items[i]);
        ADD(arena, filter, uids, uid);
    }
    return filter_name_jobs(arena, filter, ids, error);
}

bool check_jobs_exist(const JobFilter *filter, Error *error)
{
    for (size_t i = 0; i < filter->n_jobs; i++) {
        SCRATCH(scratch);
        if (!find_job(&scratch, filter->jobs[i], error))
            return false;
    }
    return true;
}
