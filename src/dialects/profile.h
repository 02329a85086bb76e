/* A dialect's launch profile: what its jobs find when they start. A job gets only its own dialect's,
 * since mixed variables mislead MPI launchers. */
#pragma once

#include "base/environment.h"
#include "base/units.h"
#include "link.pb-c.h"

/* Full paths. `output` and `error` may be equal. */
typedef struct {
    const char *input, *output, *error;
} Streams;

/* A job, or one of its steps, that was stopped on one node. */
typedef struct {
    const Job *job;
    const Step *step; /* or NULL */
    const Share *share;
    Outcome outcome;
    Millis time;
} Casualty;

/* A job, as one of its nodes has it. */
typedef struct {
    const Launch *launch;
    const char *spool; /* where its files are */
    const char *commands, *tmp_directory;
    Strings item_names;  /* for each granted item: the site's name for it, or a GPU's number inside the job */
    Strings gpu_numbers; /* inside the job, each once */
    bool is_fenced;      /* so they start from 0 */
    uint32_t group;      /* that only this job has; or 0 */
} JobOnNode;

typedef struct {
    const char *name; /* in the job's spool */
    const char *contents;
    bool is_link; /* to `contents` */
} JobFile;

typedef struct {
    JobFile *items;
    size_t count;
} JobFiles;

/* One task of a step. */
typedef struct {
    const Job *job;
    const Step *step;
    const char *cluster;
    uint32_t node; /* which of the step's shares it is in */
    uint32_t rank, local_rank;
    const char *local_ranks; /* all on its node, with commas */
    Strings gpu_ids;         /* its own */
    uint32_t step_gpus;      /* on its node */
    const JobOnNode *place;
} TaskView;

typedef struct {
    const char *subject, *body;
} LetterText;

typedef struct {
    const char *dialect;
    /* The variables that say "this is one of its jobs", NULL-ended. The first is set in all of them. */
    const char *const *marks;
    /* These are called in the script's or the task's own process. */
    void (*set_variables)(Environment *environment, const JobOnNode *place);
    void (*set_task_variables)(Environment *environment, const TaskView *task);

    /* Before the job has started, whatever depends on its node is left as a pattern. */
    Streams (*streams)(Arena *arena, const Job *job);

    /* The line that tells a job's reader why it was stopped; NULL if the dialect says nothing. */
    char *(*farewell)(Arena *arena, const Casualty *casualty);

    /* What its owner is told by mail. */
    LetterText (*letter)(Arena *arena, const Job *job, MailEvent event, bool for_array);

    /* The rest are NULL in dialects that have no such thing. */

    /* The file that a pattern names for one task. */
    char *(*task_file)(Arena *arena, const char *pattern, const TaskView *task);
    JobFiles (*files)(Arena *arena, const JobOnNode *place);
    /* What prologs and epilogs are told, which its owner cannot choose. Its jobs also get a group of their
     * own, and the site's script prolog and epilog. */
    void (*set_hook_variables)(Environment *environment, const JobOnNode *place);
    /* What the exit code of a script, prolog or epilog asks for. CANNOT_START stands for a script that did
     * not. */
    Sequel (*sequel)(int exit_code);
    /* Called on its first node, as its owner, once its script has ended. */
    void (*conclude)(const JobOnNode *place, const Ending *ending);
} Profile;

#define CANNOT_START (-1)
/* In the spool of a job that has hooks: a prolog adds the job's variables to it. */
#define VARIABLES_FILE "environment"

/* NULL if there is no such dialect. */
const Profile *profile_named(const char *dialect);

static inline const Profile *profile_of(const Job *job)
{
    return profile_named(job->request->program->dialect);
}

/* A job that was submitted from another with all of its variables must not seem to be that one too. */
void drop_marks_of_other_jobs(Environment *environment, const Profile *own);
