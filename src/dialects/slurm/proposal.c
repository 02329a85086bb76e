#include "dialects/slurm/proposal.h"

#include "base/system.h"
#include "client/submission.h"
#include "dialects/slurm/terms.h"

Request *proposal_make(Arena *arena, const Wishes *wishes, Strings words, Strings warnings, Error *error)
{
    Request *request = wishes_to_request(arena, wishes, &warnings, error);
    say_warnings(warnings);
    return request && check_clusters(arena, wishes->clusters, error) &&
                   describe_submitter(arena, request->program,
                                      (Submitter){words, wishes->directory, wishes->limits}, error)
               ? request
               : NULL;
}

int proposal_try(Arena *arena, Request *request, Error *error)
{
    const Reply *reply = try_job(arena, request, error);
    if (!reply) {
        explain_refusal("allocation failure", error);
        return 1;
    }
    say_warnings(STRINGS_OF(reply, warnings));
    const JobView *view = reply->jobs[0];
    say("Job %" PRIu64 " to start at %s using %u processors on nodes %s in partition %s", view->job->id,
        view->expected_start ? format_time(arena, view->expected_start) : "Unknown", view->job->expected_cpus,
        or_null(job_nodes(arena, view->job)), view->job->request->queue);
    return 0;
}

bool check_one_shape(Strings operands, Error *error)
{
    for (size_t i = 0; i < operands.count; i++)
        if (equal(operands.items[i], ":") && (!i || i + 1 < operands.count))
            return fail(error, "heterogeneous jobs (\":\") are not supported; use --multi-prog or several "
                               "jobs, or join the colon to its option");
    return true;
}
