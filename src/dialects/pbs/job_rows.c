#include "dialects/pbs/job_rows.h"

#include <stdlib.h>

#include "base/hostlist.h"
#include "base/request.h"
#include "base/system.h"
#include "base/text.h"
#include "base/typed.h"
#include "dialects/common/terms.h"
#include "dialects/pbs/depend.h"
#include "dialects/pbs/profile.h"
#include "dialects/pbs/terms.h"

static void show(const RowWalk *walk, JobRow row)
{
    SCRATCH(scratch);
    const Job *job = row.view->job;
    row.server = row.view->cluster;
    row.id = row.is_subjob ? pbs_task_id(&scratch, job, row.index, row.server)
                           : pbs_array_id(&scratch, job, row.server);
    walk->show(&scratch, &row, walk->context);
}

static void walk_array(JobView *const *members, size_t count, const RowWalk *walk)
{
    const JobView *least = members[0];
    uint32_t waiting = 0;
    for (size_t i = 0; i < count; i++) {
        least = members[i]->job->state < least->job->state ? members[i] : least;
        waiting +=
            members[i]->job->state == JOB_STATE__PENDING ? indexes_count(members[i]->job->request->array) : 0;
    }
    bool has_begun = waiting < least->job->array->count && least->job->state != JOB_STATE__ENDED;
    if (walk->arrays)
        show(walk, (JobRow){.view = least,
                            .state = (char)(has_begun ? 'B' : pbs_state(least)),
                            .members = members,
                            .member_count = count});
    for (size_t i = 0; walk->subjobs && i < count; i++) {
        char state = (char)(members[i]->job->state == JOB_STATE__ENDED ? 'X' : pbs_state(members[i]));
        INDEXES_FOREACH (task, members[i]->job->request->array)
            show(walk, (JobRow){.view = members[i], .state = state, .is_subjob = true, .index = task.index});
    }
}

void walk_job_rows(const Reply *reply, const RowWalk *walk)
{
    for (size_t first = 0, end; first < reply->n_jobs; first = end) {
        const JobView *view = reply->jobs[first];
        for (end = first;
             end < reply->n_jobs && job_submitted_id(reply->jobs[end]->job) == job_submitted_id(view->job);)
            end++;
        if (view->job->array)
            walk_array(reply->jobs + first, end - first, walk);
        else
            show(walk, (JobRow){.view = view, .state = pbs_state(view)});
    }
}

static const char *asked(const Job *job, const char *name)
{
    return equal(job->request->program->dialect, pbs_profile.dialect)
               ? setting_of(STRINGS_OF(job->request, resources), name)
               : NULL;
}

uint32_t row_chunks(Arena *arena, const JobRow *row)
{
    Strings chunks = split(arena, asked(row->view->job, "select") ?: "", "+");
    uint32_t count = 0;
    for (size_t i = 0; i < chunks.count; i++)
        count += (uint32_t)strtoul(chunks.items[i], NULL, 10) ?: 1;
    return count ?: job_node_count(row->view->job);
}

char *row_hosts(Arena *arena, const JobRow *row)
{
    Text text = text_new(arena);
    for (size_t i = 0; row_has_run(row) && i < row->view->job->n_shares; i++) {
        const Share *share = row->view->job->shares[i];
        text_separate(&text, "+");
        text_format(&text, "%s/%lu", share->node, strtoul(share->cores, NULL, 10));
        if (share->cpus > 1)
            text_format(&text, "*%u", share->cpus);
    }
    return text.data;
}

static char *vnodes(Arena *arena, const JobRow *row)
{
    Text text = text_new(arena);
    for (size_t i = 0; row_has_run(row) && i < row->view->job->n_shares; i++) {
        const Share *share = row->view->job->shares[i];
        text_separate(&text, "+");
        text_format(&text, "(%s:ncpus=%u", share->node, share->cpus);
        if (share_items(share, RESOURCE_GPU))
            text_format(&text, ":ngpus=%u", share_items(share, RESOURCE_GPU));
        if (share->memory_mib)
            text_format(&text, ":mem=%" PRIu64 "kb", share->memory_mib * 1024);
        text_add(&text, ")");
    }
    return text.data;
}

char *row_comment(Arena *arena, const JobRow *row)
{
    const Job *job = row->view->job;
    const char *ending = !job->ending           ? ""
                         : *job->ending->detail ? format(arena, "; %s", job->ending->detail)
                         : job->ending->outcome == OUTCOME__COMPLETED ? " and finished"
                                                                      : " and failed";
    if (row_has_run(row))
        return format(arena, "Job run at %s on %s%s",
                      format_date(arena, "%a %b %d at %H:%M", job->start_time), vnodes(arena, row), ending);
    if (*row->view->explanation)
        return format(arena, "%s: %s",
                      row->view->reason == WAIT_REASON__IMPOSSIBLE ? "Can Never Run" : "Not Running",
                      row->view->explanation);
    return job->ending ? job->ending->detail : "";
}

static void add_date(Attributes *attributes, const char *name, Millis time)
{
    attribute_add(attributes, name, time ? format_date(attributes->arena, LONG_DATE, time) : NULL);
}

static void add_usage(Attributes *attributes, const Job *job)
{
    Arena *arena = attributes->arena;
    Millis elapsed = job_elapsed(job, wall_clock());
    attribute_add(attributes, "resources_used.cpupercent",
                  format(arena, "%" PRIu64, job_cpu_ms(job) * 100 / (uint64_t)MAX(elapsed, 1000)));
    attribute_add(attributes, "resources_used.cput", format_clock(arena, job_cpu_ms(job) / 1000));
    attribute_add(attributes, "resources_used.mem", format(arena, "%" PRIu64 "kb", job_used_memory_kib(job)));
    attribute_add_count(attributes, "resources_used.ncpus", job_held_cpus(job));
    attribute_add_count(attributes, "resources_used.ngpus", job_held_gpus(job));
    attribute_add(attributes, "resources_used.walltime", format_clock(arena, (uint64_t)elapsed / 1000));
}

/* For a job that did not say: its size, evenly divided. */
static char *as_select(Arena *arena, const Job *job)
{
    uint32_t nodes = MAX(job->expected_nodes, 1);
    Text text = text_new(arena);
    text_format(&text, "%u:ncpus=%" PRIu64, nodes, divide_up(job->expected_cpus, nodes));
    if (job->expected_gpus)
        text_format(&text, ":ngpus=%" PRIu64, divide_up(job->expected_gpus, nodes));
    if (job->expected_memory_mib)
        text_format(&text, ":mem=%s", pbs_format_size(arena, divide_up(job->expected_memory_mib, nodes)));
    return text.data;
}

static void add_resources(Attributes *attributes, const JobRow *row)
{
    Arena *arena = attributes->arena;
    const Job *job = row->view->job;
    const Request *request = job->request;
    const Setting sums[] = {
        {"mem", job->expected_memory_mib ? pbs_format_size(arena, job->expected_memory_mib) : NULL},
        {"ncpus", format(arena, "%u", job->expected_cpus)},
        {"ngpus", job_gpus(job) ? format(arena, "%u", job_gpus(job)) : NULL},
        {"nodect", format(arena, "%u", row_chunks(arena, row))},
        {"place", asked(job, "place")
                      ?: format(arena, "%s%s", request->parts[0]->min_nodes > 1 ? "scatter" : "free",
                                request->parts[0]->whole_nodes ? ":excl" : "")},
        {"select", asked(job, "select") ?: as_select(arena, job)},
        {"walltime", request->time_limit_s ? format_clock(arena, request->time_limit_s) : NULL},
    };
    Environment all = {.arena = arena};
    for (size_t i = 0; equal(request->program->dialect, pbs_profile.dialect) && i < request->n_resources; i++)
        strings_add(arena, &all.entries, request->resources[i]);
    environment_apply(&all, sums, LENGTH(sums));
    hostlist_sort(&all.entries);
    for (size_t i = 0; i < all.entries.count; i++) {
        char *value = all.entries.items[i], *name = strsep(&value, "=");
        attribute_add(attributes, format(arena, "Resource_List.%s", printable(arena, name)), value);
    }
}

static void add_array(Attributes *attributes, const JobRow *row)
{
    Arena *arena = attributes->arena;
    const Job *job = row->view->job;
    if (row->is_subjob) {
        attribute_add(attributes, "array_id", pbs_array_id(arena, job, row->server));
        attribute_add(attributes, "array_index", format(arena, "%u", row->index));
        return;
    }
    uint32_t counts[JOB_STATE__ENDED + 1] = {0};
    for (size_t i = 0; i < row->member_count; i++)
        counts[MIN(row->members[i]->job->state, JOB_STATE__ENDED)] +=
            indexes_count(row->members[i]->job->request->array);
    attribute_add(attributes, "array", "True");
    attribute_add(attributes, "array_state_count",
                  format(arena, "Queued:%u Running:%u Exiting:%u Expired:%u", counts[JOB_STATE__PENDING],
                         counts[JOB_STATE__RUNNING], counts[JOB_STATE__ENDING],
                         job->array->count - counts[JOB_STATE__PENDING] - counts[JOB_STATE__RUNNING] -
                             counts[JOB_STATE__ENDING]));
    attribute_add(attributes, "array_indices_submitted",
                  format(arena, "%u-%u%s", job->array->first, job->array->last,
                         job->array->step > 1 ? format(arena, ":%u", job->array->step) : ""));
    attribute_add_count(attributes, "max_run_subjobs", job->request->throttle);
}

static char *variable_list(Arena *arena, const Program *program)
{
    Text text = text_new(arena);
    for (size_t i = 0; i < program->n_variables; i++) {
        text_separate(&text, ",");
        for (const char *at = program->variables[i]; *at; at++)
            text_format(&text, "%s%c", *at == ',' ? "\\" : "", *at);
    }
    return text.data;
}

static void add_ending(Attributes *attributes, const JobRow *row)
{
    int status = row_has_run(row) ? pbs_exit_status(row->view->job->ending) : 0;
    for (size_t i = 0; i < row->member_count; i++)
        status |= row->members[i]->job->ending && row->members[i]->job->ending->outcome != OUTCOME__COMPLETED;
    add_date(attributes, "obittime", row->view->job->ending->time);
    if (row_has_run(row) || row->members)
        attribute_add(attributes, "Exit_status", format(attributes->arena, "%d", status));
}

Attributes row_attributes(Arena *arena, const JobRow *row)
{
    const Job *job = row->view->job;
    const Request *request = job->request;
    const Program *program = request->program;
    Streams streams = profile_of(job) && program->lifetime == LIFETIME__SCRIPT
                          ? profile_of(job)->streams(arena, job)
                          : (Streams){"", "/dev/null", "/dev/null"};
    uint32_t mail = request->mail_events;
    Attributes list = {.arena = arena};
    attribute_add(&list, "Job_Name", request->name);
    attribute_add(&list, "Job_Owner", format(arena, "%s@%s", job->owner->user, program->submit_host));
    if (row_has_run(row))
        add_usage(&list, job);
    attribute_add(&list, "job_state", format(arena, "%c", row->state));
    attribute_add(&list, "queue", request->queue);
    attribute_add(&list, "server", row->server);
    attribute_add(&list, "Account_Name", request->account);
    add_date(&list, "ctime", job->submit_time);
    attribute_add(&list, "depend", pbs_format_dependencies(arena, request, row->server));
    attribute_add(&list, "Error_Path", format(arena, "%s:%s", program->submit_host, streams.error));
    attribute_add(&list, "exec_host", row_hosts(arena, row));
    attribute_add(&list, "exec_vnode", vnodes(arena, row));
    add_date(&list, "Execution_Time", request->begin_time);
    attribute_add(&list, "Hold_Types",
                  request->hold == HOLD__BY_OWNER      ? "u"
                  : request->hold == HOLD__BY_OPERATOR ? "o"
                  : row->state == 'H'                  ? "s"
                                                       : "n");
    attribute_add(&list, "interactive", program->lifetime == LIFETIME__SCRIPT ? NULL : "True");
    attribute_add(&list, "Join_Path",
                  or_else(job_attribute(job, "join"), equal(streams.output, streams.error) ? "oe" : "n"));
    attribute_add(&list, "Keep_Files", or_else(job_attribute(job, "keep"), "n"));
    attribute_add(&list, "Mail_Points",
                  !mail ? "n"
                        : format(arena, "%s%s%s", mail & MAIL_BIT(FAIL) ? "a" : "",
                                 mail & MAIL_BIT(BEGIN) ? "b" : "", mail & MAIL_BIT(END) ? "e" : ""));
    attribute_add(&list, "Mail_Users", request->mail_address);
    add_date(&list, "mtime", job->ending ? job->ending->time : job->start_time ?: job->submit_time);
    attribute_add(&list, "Output_Path", format(arena, "%s:%s", program->submit_host, streams.output));
    attribute_add(&list, "Priority", format(arena, "%" PRId64, -(int64_t)request->nice));
    add_date(&list, "qtime", job->submit_time);
    attribute_add(&list, "Rerunable", request->rerunnable ? "True" : "False");
    add_resources(&list, row);
    add_date(&list, "stime", row_has_run(row) ? job->start_time : 0);
    attribute_add(&list, "jobdir", program->directory);
    attribute_add(&list, "Variable_List",
                  equal(program->dialect, pbs_profile.dialect)
                      ? variable_list(arena, program)
                      : format(arena, "PBS_O_WORKDIR=%s", program->submit_directory));
    attribute_add(&list, "comment", row_comment(arena, row));
    add_date(&list, "etime", job->eligible_time);
    attribute_add_count(&list, "run_count", job->restarts + row_has_run(row));
    if (job->ending)
        add_ending(&list, row);
    attribute_add(&list, "Submit_arguments",
                  program->submit_line +
                      MIN(strcspn(program->submit_line, " ") + 1, strlen(program->submit_line)));
    add_date(&list, "estimated.start_time", row->view->expected_start);
    if (job->array)
        add_array(&list, row);
    attribute_add(&list, "project", or_else(program->label, "_pbs_project_default"));
    return list;
}
