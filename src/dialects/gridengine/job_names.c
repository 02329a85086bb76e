#include "dialects/gridengine/job_names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/indexes.h"

bool ge_is_id(const char *word)
{
    return isdigit((unsigned char)*word) && !word[strspn(word, "0123456789.-:")];
}

static JobFilter *filter_for(Arena *arena, const char *word, Strings users, Error *error)
{
    if (ge_is_id(word)) {
        char *range = copy_text(arena, word), *number = strsep(&range, ".");
        uint64_t id;
        Indexes *tasks = NULL;
        return parse_number(number, 0, INT64_MAX, &id, error) &&
                       (!range || (tasks = indexes_parse(arena, range, error)))
                   ? filter_for_job(arena, id, tasks)
                   : NULL;
    }
    JobFilter *filter = NEW(arena, job_filter);
    if (!strpbrk(word, "*?["))
        ADD(arena, filter, names, (char *)word);
    if (!users.count)
        ADD(arena, filter, uids, geteuid());
    return filter_add_users(arena, filter, users, error) ? filter : NULL;
}

Reply *ge_find_jobs(Arena *arena, const char *word, Strings users, Inquiry inquiry, Error *error)
{
    JobFilter *filter = filter_for(arena, word, users, error);
    if (filter && !inquiry.history)
        filter_unfinished(arena, filter);
    Reply *reply = filter ? fetch_jobs(arena, filter, inquiry, error) : NULL;
    if (!reply || filter->n_jobs || filter->n_names)
        return reply;
    size_t kept = 0;
    for (size_t i = 0; i < reply->n_jobs; i++)
        if (fnmatch(word, reply->jobs[i]->job->request->name, 0) == 0 ||
            equal(word, reply->jobs[i]->job->request->name))
            reply->jobs[kept++] = reply->jobs[i];
    reply->n_jobs = kept;
    return reply;
}
