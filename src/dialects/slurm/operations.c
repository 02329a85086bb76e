#include "dialects/slurm/operations.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/file.h"
#include "client/client.h"
#include "dialects/slurm/commands.h"

bool amend_jobs(Arena *arena, const Amendment *amendment, Error *error)
{
    const Reply *reply = call_cluster(arena, CALL(AMEND, .amend = (Amendment *)amendment), error);
    if (!reply)
        return false;
    for (size_t i = 0; i < reply->n_objections; i++) {
        const Objection *objection = reply->objections[i];
        const char *phrase = objection->refusal == REFUSAL__ALREADY_ENDED
                                 ? "Job has already finished"
                                 : refusal_phrase(objection->refusal);
        say("error: %s for job %" PRIu64 ": %s", phrase ?: "Invalid operation", objection->job,
            objection->message);
    }
    *error = (Error){0};
    return !reply->n_objections && (reply->affected || fail(error, "no job matches"));
}

/* An array's last task has the array's id. When it names itself by that id, it means only itself. */
static void narrow_to_own_task(JobRefs refs)
{
    const char *own = getenv("SLURM_JOB_ID");
    for (size_t i = 0; own && equal(own, getenv("SLURM_ARRAY_JOB_ID") ?: "") && i < refs.count; i++)
        if (!refs.items[i].tasks && refs.items[i].id == strtoull(own, NULL, 10))
            refs.items[i].tasks = getenv("SLURM_ARRAY_TASK_ID");
}

bool act_on_jobs(Arena *arena, Action action, Strings subjects, Error *error)
{
    JobChoice choice = {0};
    for (size_t i = 0; i < subjects.count; i++) {
        const char *word = subjects.items[i], *value = strchr(word, '=');
        bool is_name = value && (strncasecmp(word, "JobName=", 8) == 0 || strncasecmp(word, "Name=", 5) == 0);
        if (is_name ? !set_list(arena, &choice.names, value + 1, error)
                    : !set_job_refs(arena, &choice.ids, value ? value + 1 : word, error))
            return false;
    }
    if (!subjects.count)
        return fail(error, "name a job");
    if (action == ACTION__REQUEUE || action == ACTION__REQUEUE_HELD) {
        narrow_to_own_task(choice.ids);
        /* A job that requeues itself is stopped at once, and its caller still needs to hear that it worked.
         */
        if (signal(SIGTERM, SIG_IGN) == SIG_ERR)
            return fail(error, "cannot ignore a signal: %m");
    }
    Amendment amendment = AMENDMENT__INIT;
    amendment.action = action;
    amendment.filter = filter_from(arena, &choice, error);
    return amendment.filter && amend_jobs(arena, &amendment, error);
}

bool write_script(Arena *arena, uint64_t id, const char *path, Error *error)
{
    const Reply *reply = call_cluster(arena, CALL(SHOW_SCRIPT, .show_script = id), error);
    if (!reply)
        return fail_within(error, "%s", "job script retrieval failed");
    if (equal(path, "-"))
        return fwrite(reply->script.data, 1, reply->script.len, stdout) == reply->script.len;
    if (!write_file(path, reply->script, 0600, SURVIVE_CRASH, error))
        return false;
    printf("batch script for job %" PRIu64 " written to %s\n", id, path);
    return true;
}
