#include "dialects/gridengine/job_details.h"

#include <signal.h>
#include <stdio.h>

#include "base/request.h"
#include "base/system.h"
#include "base/typed.h"
#include "dialects/common/batch.h"
#include "dialects/common/terms.h"
#include "dialects/gridengine/commands.h"
#include "dialects/gridengine/job_names.h"
#include "dialects/gridengine/terms.h"
#include "dialects/gridengine/xml.h"

static void print_field(const char *label, const char *value)
{
    SCRATCH(scratch);
    if (value && *value)
        ge_say(stdout, "%-27s %s", format(&scratch, "%s:", label), value);
}

static void print_for_task(const char *label, int width, const Job *job, const char *value)
{
    if (*value)
        ge_say(stdout, "%-*s %4u:%*s%s", width, label, job->array ? job_task_index(job) : 1, 22 - width, "",
               value);
}

/* "gpu=node1=(0 1),gpu=node2=(2 3)" */
static const char *granted_ids(Arena *arena, const Job *job)
{
    Text text = text_new(arena);
    for (size_t s = 0; s < job->n_shares; s++) {
        const Share *share = job->shares[s];
        for (size_t i = 0; i < share->n_items; i++) {
            const GrantedItem *item = share->items[i];
            bool opens = !i || !equal(item->map, share->items[i - 1]->map),
                 closes = i + 1 == share->n_items || !equal(item->map, share->items[i + 1]->map);
            if (opens)
                text_format(&text, "%s%s=%s=(", text.length ? "," : "", job_name_for_map(job, item->map),
                            share->node);
            text_format(&text, "%s%c", or_else(item->label, item->id), closes ? ')' : ' ');
        }
    }
    return text.data;
}

static const char *predecessors(Arena *arena, const Request *request)
{
    Strings ids = {0};
    for (size_t i = 0; i < request->n_dependencies; i++)
        if (request->dependencies[i]->verdict != VERDICT__MET && request->dependencies[i]->job)
            strings_add(arena, &ids, format(arena, "%" PRIu64, request->dependencies[i]->job));
    return strings_join(arena, ids, ",");
}

static const char *path_list(Arena *arena, const char *path)
{
    return *path ? format(arena, "NONE:NONE:%s", path) : NULL;
}

static void print_request(Arena *arena, const Job *job)
{
    const Request *request = job->request;
    const Program *program = request->program;
    Strings origin = STRINGS_OF(program, variables);
    const char *pe = setting_of(STRINGS_OF(request, resources), PE_ENTRY);
    const Setting fields[] = {
        {"job_number", format(arena, "%" PRIu64, job_submitted_id(job))},
        {"submission_time", format_date(arena, LONG_DATE, job->submit_time)},
        {"owner", job->owner->user},
        {"uid", format(arena, "%u", job->owner->uid)},
        {"group", job->owner->group},
        {"gid", format(arena, "%u", job->owner->gid)},
        {"sge_o_home", setting_of(origin, "SGE_O_HOME")},
        {"sge_o_log_name", job->owner->user},
        {"sge_o_path", setting_of(origin, "SGE_O_PATH")},
        {"sge_o_shell", setting_of(origin, "SGE_O_SHELL")},
        {"sge_o_workdir", program->submit_directory},
        {"sge_o_host", program->submit_host},
        {"execution_time", request->begin_time ? format_date(arena, LONG_DATE, request->begin_time) : NULL},
        {"account", or_else(request->account, "sge")},
        {"cwd", program->directory},
        {"stderr_path_list", path_list(arena, program->error)},
        {"merge", job_attribute(job, "join")},
        {"hard resource_list", strings_join(arena, ge_resources(arena, job), ",")},
        {"mail_list", request->mail_address},
        {"notify", program->stop_signal == SIGUSR2 ? "TRUE" : "FALSE"},
        {"job_name", request->name},
        {"stdout_path_list", path_list(arena, program->output)},
        {"priority", request->nice ? format(arena, "%" PRId64, -(int64_t)request->nice) : NULL},
        {"jobshare", "0"},
        {"hard_queue_list", setting_of(STRINGS_OF(request, resources), QUEUE_ENTRY)},
        {"shell_list", *program->interpreter ? format(arena, "NONE:%s", program->interpreter) : NULL},
        {"job_args", strings_join(arena, STRINGS_OF(program, arguments), ",")},
        {"script_file", program->script_path},
        {"jid_predecessor_list", predecessors(arena, request)},
        {"project", program->label},
        {"job-array tasks", job->array ? ge_array_range(arena, job->array) : NULL},
        {"maximum concurrency", request->throttle ? format(arena, "%u", request->throttle) : NULL},
    };
    puts(repeated(arena, '=', GE_RULE_LENGTH));
    for (size_t i = 0; i < LENGTH(fields); i++)
        print_field(fields[i].name, fields[i].value);
    if (pe)
        ge_say(stdout, "parallel environment:  %s range:%s", ge_pe_name(arena, job), pe + strcspn(pe, " "));
}

static void print_record(Arena *arena, const JobView *view)
{
    const Job *job = view->job;
    if (job->n_shares) {
        print_for_task("usage", 10, job,
                       format(arena, "cpu=%s, maxvmem=%s", format_clock(arena, job_cpu_ms(job) / 1000),
                              ge_format_size(arena, job_used_memory_kib(job) / 1024)));
        print_for_task("binding", 10, job, job->shares[0]->cpu_ids);
        print_for_task("resource map", 18, job, granted_ids(arena, job));
    }
    if (job->request->hold == HOLD__FOR_ERROR)
        print_for_task("error reason", 18, job, job->setback);
    print_field("scheduling info", view->explanation);
}

static void print_xml(Arena *arena, const Job *job)
{
    puts("    <element>");
    print_element(6, "JB_job_number", format(arena, "%" PRIu64, job_submitted_id(job)));
    print_element(6, "JB_submission_time", format(arena, "%" PRId64, job->submit_time / 1000));
    print_element(6, "JB_owner", job->owner->user);
    print_element(6, "JB_uid", format(arena, "%u", job->owner->uid));
    print_element(6, "JB_account", or_else(job->request->account, "sge"));
    print_element(6, "JB_job_name", job->request->name);
    print_element(6, "JB_cwd", job->request->program->directory);
    print_element(6, "JB_script_file", job->request->program->script_path);
    puts("      <JB_hard_resource_list>");
    Strings resources = ge_resources(arena, job);
    for (size_t i = 0; i < resources.count; i++) {
        char *value = resources.items[i], *name = strsep(&value, "=");
        puts("        <qstat_l_requests>");
        print_element(10, "CE_name", name);
        print_element(10, "CE_stringval", value ?: "");
        puts("        </qstat_l_requests>");
    }
    puts("      </JB_hard_resource_list>\n    </element>");
}

static int report_unknown(Arena *arena, Strings names, bool xml)
{
    if (!xml) {
        fprintf(stderr, "Following jobs do not exist: \n%s\n",
                printable(arena, strings_join(arena, names, ", ")));
        return 1;
    }
    puts(GE_XML_START "<unknown_jobs >");
    for (size_t i = 0; i < names.count; i++)
        print_element(2, "ST_name", names.items[i]);
    puts("</unknown_jobs>");
    return 0;
}

int ge_show_details(Arena *arena, const char *list, bool xml, Error *error)
{
    Strings names = split(arena, list, ", ");
    Reply all = REPLY__INIT;
    for (size_t n = 0; n < names.count; n++) {
        const Reply *reply =
            ge_find_jobs(arena, names.items[n], split(arena, "*", ""), (Inquiry){.explain = true}, error);
        if (!reply)
            return complain(error, 1);
        for (size_t i = 0; i < reply->n_jobs; i++)
            ADD(arena, &all, jobs, reply->jobs[i]);
    }
    if (!all.n_jobs)
        return report_unknown(arena, names, xml);
    if (xml)
        puts(GE_XML_START "<detailed_job_info>\n  <djob_info>");
    else
        measure_own_jobs(arena, &all);
    for (size_t i = 0; i < all.n_jobs; i++) {
        SCRATCH(scratch);
        const Job *job = all.jobs[i]->job;
        if (!i || job_submitted_id(job) != job_submitted_id(all.jobs[i - 1]->job))
            (xml ? print_xml : print_request)(&scratch, job);
        if (!xml)
            print_record(&scratch, all.jobs[i]);
    }
    if (xml)
        puts("  </djob_info>\n</detailed_job_info>");
    return 0;
}
