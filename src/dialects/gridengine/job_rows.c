#include "dialects/gridengine/job_rows.h"

#include <stdio.h>

#include "base/request.h"
#include "base/system.h"
#include "dialects/common/terms.h"
#include "dialects/gridengine/commands.h"
#include "dialects/gridengine/terms.h"
#include "dialects/gridengine/xml.h"

#define RULE_LENGTH 113

void ge_print_heading(const RowStyle *style)
{
    SCRATCH(scratch);
    printf("job-ID  prior   name       user         state submit/start at     queue                          "
           "%s ja-task-ID \n%s\n",
           style->each_host ? "master" : "slots", repeated(&scratch, '-', RULE_LENGTH + style->each_host));
}

/* From 0 to 1, by its priority alone. */
static const char *priority_of(Arena *arena, const Job *job)
{
    return format(arena, "%.5f", job->request->hold ? 0 : MIN(MAX(0.5 - job->request->nice / 2048.0, 0), 1));
}

static void print_requests(Arena *arena, const Job *job)
{
    const char *pe = setting_of(STRINGS_OF(job->request, resources), PE_ENTRY);
    ge_say(stdout, "       Full jobname:     %s", job->request->name);
    if (job->n_shares)
        ge_say(stdout, "       Master Queue:     %s", ge_queue_instance(arena, job));
    if (pe)
        ge_say(stdout, "       Requested PE:     %s", pe);
    if (pe && job->n_shares)
        ge_say(stdout, "       Granted PE:       %s %u", ge_pe_name(arena, job), ge_slots(job, NULL));
    Strings resources = ge_resources(arena, job);
    for (size_t i = 0; i < MAX(resources.count, 1); i++)
        ge_say(stdout, "       %-18s%s%s",
               i ? "" : "Hard Resources:", resources.count ? resources.items[i] : "",
               resources.count ? " (0.000000)" : "");
    puts("       Soft Resources:   ");
}

static void print_xml(Arena *arena, const RowStyle *style, const JobView *view, const Share *share,
                      const char *tasks)
{
    const Job *job = view->job;
    int indent = share ? 8 : 6;
    printf("%*s<job_list state=\"%s\">\n", indent - 2, "", job->n_shares ? "running" : "pending");
    print_element(indent, "JB_job_number", format(arena, "%" PRIu64, job_submitted_id(job)));
    print_element(indent, "JAT_prio", priority_of(arena, job));
    print_element(indent, "JB_name", job->request->name);
    print_element(indent, "JB_owner", job->owner->user);
    print_element(indent, "state", ge_state(arena, view));
    print_element(indent, job->n_shares ? "JAT_start_time" : "JB_submission_time",
                  format_date(arena, GE_XML_DATE, job->start_time ?: job->submit_time));
    if (!share)
        print_element(indent, "queue_name", ge_queue_instance(arena, job));
    print_element(indent, "slots", format(arena, "%u", ge_slots(job, share)));
    if (*tasks)
        print_element(indent, "tasks", tasks);
    Strings resources = style->with_requests ? ge_resources(arena, job) : (Strings){0};
    for (size_t i = 0; i < resources.count; i++) {
        char *value = resources.items[i], *name = strsep(&value, "=");
        printf("%*s<hard_request name=\"%s\" resource_contribution=\"0.000000\">%s</hard_request>\n", indent,
               "", xml_text(arena, name), xml_text(arena, value ?: ""));
    }
    printf("%*s</job_list>\n", indent - 2, "");
}

/* Programs split the row at blanks, so a name has none. */
static void print_row(const RowStyle *style, const JobView *view, const Share *share, const char *tasks)
{
    SCRATCH(scratch);
    const Job *job = view->job;
    if (style->xml) {
        print_xml(&scratch, style, view, share, tasks);
        return;
    }
    char *name = copy_text(&scratch, or_else(job->request->name, "-"));
    for (char *blank; (blank = strchr(name, ' '));)
        *blank = '_';
    const char *start =
        format(&scratch, "%7" PRIu64 " %s %s %s %-5s %s", job_submitted_id(job), priority_of(&scratch, job),
               in_column(&scratch, name, -10, ""), in_column(&scratch, job->owner->user, -12, ""),
               ge_state(&scratch, view), format_date(&scratch, GE_DATE, job->start_time ?: job->submit_time));
    if (style->each_host && !share) {
        for (size_t i = 0; i < MAX(job->n_shares, 1); i++)
            printf("%s %-30s %-6s %-7s\n", start,
                   job->n_shares ? format(&scratch, "%s@%s", job->request->queue, job->shares[i]->node) : "",
                   !job->n_shares ? ""
                   : i            ? "SLAVE"
                                  : "MASTER",
                   tasks);
    } else {
        printf("%s%s %5u %-7s\n", start,
               share || style->under_queues ? ""
                                            : format(&scratch, " %-30s", ge_queue_instance(&scratch, job)),
               ge_slots(job, share), tasks);
    }
    if (style->with_requests)
        print_requests(&scratch, job);
}

void ge_print_job(const RowStyle *style, const JobView *view, const Share *share)
{
    SCRATCH(scratch);
    const Indexes *tasks = view->job->request->array;
    if (!tasks || !style->each_task) {
        print_row(style, view, share, ge_tasks(&scratch, tasks));
        return;
    }
    INDEXES_FOREACH (walk, tasks) {
        char index[16];
        snprintf(index, sizeof index, "%u", walk.index);
        print_row(style, view, share, index);
    }
}
