#include "dialects/slurm/documents.h"

#include <stdio.h>

#include "base/hostlist.h"
#include "base/indexes.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/node_terms.h"
#include "dialects/slurm/profile.h"
#include "dialects/slurm/timing_values.h"
#include "dialects/slurm/usage_terms.h"

#define OBJECT JSON_OBJECT_OF

static json_t *seconds(Millis time)
{
    return json_integer(time / 1000);
}

static json_t *minutes_or_null(uint32_t limit_s)
{
    return json_count_or_null(divide_up(limit_s, 60));
}

static json_t *task_id(const Job *job)
{
    return job->array && indexes_is_one(job->request->array) ? json_count(indexes_first(job->request->array))
                                                             : json_null();
}

static const char *task_range(Arena *arena, const Job *job)
{
    return job->array && !indexes_is_one(job->request->array) ? job_tasks_text(arena, job) : "";
}

static json_t *memory_for(const Part *part, Scope scope)
{
    const Amount *amount = part_scoped_amount(part, RESOURCE_MEMORY, scope);
    return amount ? json_count(amount->value) : json_null();
}

static json_t *gres_detail(Arena *arena, const Job *job)
{
    json_t *list = json_array();
    for (size_t i = 0; i < job->n_shares; i++)
        if (job->shares[i]->n_items)
            json_add(list, json_text(share_gres(arena, job->shares[i])));
    return list;
}

static json_t *job_resources(Arena *arena, const Job *job)
{
    if (!job->n_shares)
        return json_object();
    json_t *nodes = json_array();
    for (size_t i = 0; i < job->n_shares; i++) {
        const Share *share = job->shares[i];
        json_add(nodes, OBJECT({"nodename", json_text(share->node)}, {"cpus_used", json_count(share->cpus)},
                               {"memory_used", json_count(share->memory_mib)},
                               {"memory_allocated", json_count(share->memory_mib)}));
    }
    return OBJECT({"nodes", json_text(job_nodes(arena, job))}, {"allocated_cores", json_count(job_cpus(job))},
                  {"allocated_hosts", json_count(job->n_shares)}, {"allocated_nodes", nodes});
}

json_t *job_document(Arena *arena, const void *row)
{
    const JobView *view = row;
    const Job *job = view->job;
    const Request *request = job->request;
    const Part *part = request->parts[0];
    const Ending *ending = job->ending ?: &(Ending)ENDING__INIT;
    Streams streams = (profile_of(job) ?: &slurm_profile)->streams(arena, job);
    const Member members[] = {
        {"account", json_text(request->account)},
        {"accrue_time", seconds(job->eligible_time)},
        {"array_job_id", json_count(job->array ? job->array->id : 0)},
        {"array_task_id", task_id(job)},
        {"array_max_tasks", json_count(request->throttle)},
        {"array_task_string", json_text(task_range(arena, job))},
        {"batch_flag", json_boolean(request->program->lifetime == LIFETIME__SCRIPT)},
        {"batch_host", json_text(job->n_shares ? job->shares[0]->node : "")},
        {"cluster", json_text(view->cluster)},
        {"command", json_text(request->program->script_path)},
        {"comment", json_text(request->comment)},
        {"cpus", json_count(job_cpus(job))},
        {"cpus_per_task", json_count(cpus_per_task(part))},
        {"current_working_directory", json_text(request->program->directory)},
        {"deadline", seconds(request->deadline)},
        {"dependency", json_text(format_dependencies(arena, request))},
        {"derived_exit_code", json_count(job->worst_step_exit)},
        {"eligible_time", seconds(job_eligible_time(job))},
        {"end_time", seconds(job_end_time(job))},
        {"excluded_nodes", json_text(part->excluded_nodes)},
        {"exit_code", json_count(ending->exit_code << 8 | ending->signal)},
        {"features", json_text(part->constraint)},
        {"gres_detail", gres_detail(arena, job)},
        {"group_id", json_count(job->owner->gid)},
        {"group_name", json_text(job->owner->group)},
        {"job_id", json_count(job->id)},
        {"job_resources", job_resources(arena, job)},
        {"job_state", json_text(job_state_name(job).name)},
        {"licenses", json_text(format_licences(arena, request->licences, request->n_licences))},
        {"max_nodes", json_count(part->max_nodes)},
        {"memory_per_cpu", memory_for(part, SCOPE__PER_CPU)},
        {"memory_per_node", memory_for(part, SCOPE__PER_NODE)},
        {"minimum_cpus_per_node", json_count(job_min_cpus(part))},
        {"name", json_text(request->name)},
        {"nice", json_integer(request->nice)},
        {"node_count", json_count(job_node_count(job))},
        {"nodes", json_text(job_nodes(arena, job))},
        {"partition", json_text(job_queues(arena, job))},
        {"prefer", json_text(part->preference)},
        {"priority", json_count(job_priority(view))},
        {"qos", json_text(or_else(request->qos, DEFAULT_QOS))},
        {"requeue", json_boolean(request->rerunnable)},
        {"required_nodes", json_text(part->required_nodes)},
        {"restart_cnt", json_count(job->restarts)},
        {"resv_name", json_text(request->reservation)},
        {"standard_error", json_text(streams.error)},
        {"standard_input", json_text(streams.input)},
        {"standard_output", json_text(streams.output)},
        {"start_time", seconds(job_start_time(view))},
        {"state_description", json_text(ending->detail)},
        {"state_reason", json_text(job_reason(view))},
        {"submit_time", seconds(job->submit_time)},
        {"suspend_time", seconds(job->suspend_time)},
        {"tasks", json_count(job_tasks(job))},
        {"tasks_per_node", json_count(part->tasks_per_node)},
        {"time_limit", minutes_or_null(request->time_limit_s)},
        {"time_minimum", json_count(divide_up(request->min_time_s, 60))},
        {"tres_alloc_str", json_text(job->n_shares ? format_tres(arena, job_tres(job), CPUS_FIRST) : "")},
        {"tres_per_job", json_text(requested_gres(arena, part, SCOPE__PER_JOB))},
        {"tres_per_node", json_text(requested_gres(arena, part, SCOPE__PER_NODE))},
        {"tres_per_task", json_text(requested_gres(arena, part, SCOPE__PER_TASK))},
        {"tres_req_str", json_text(format_tres(arena, job_asked_tres(job), CPUS_FIRST))},
        {"user_id", json_count(job->owner->uid)},
        {"user_name", json_text(job->owner->user)},
        {"wckey", json_text(request->program->label)},
    };
    return json_from(members, LENGTH(members));
}

json_t *node_document(Arena *arena, const void *row)
{
    const NodeView *node = row;
    const Machine *machine = node->machine;
    Shape shape = node_shape(node);
    const char *features = strings_join(arena, STRINGS_OF(node, features), ",");
    const Member members[] = {
        {"active_features", json_text(features)},
        {"address", json_text(node->name)},
        {"alloc_cpus", json_count(node->used_cpus)},
        {"alloc_memory", json_count(node->used_memory_mib)},
        {"architecture", json_text(machine->architecture)},
        {"boards", json_count(1)},
        {"boot_time", seconds(machine->boot_time)},
        {"cores", json_count(shape.cores_per_socket)},
        {"cpus", json_count(shape.cpus)},
        {"features", json_text(features)},
        {"gres", json_text(node_gres(arena, node))},
        {"gres_used", json_text(node_gres_used(arena, node))},
        {"hostname", json_text(node->name)},
        {"idle_cpus", json_count(minus_or_zero(shape.cpus, node->used_cpus))},
        {"name", json_text(node->name)},
        {"operating_system", json_text(machine->kernel)},
        {"partitions", json_texts(STRINGS_OF(node, queues))},
        {"real_memory", json_count(machine->inventory->memory_mib)},
        {"reason", json_text(node->reason)},
        {"reason_changed_at", seconds(*node->reason ? node->since : 0)},
        {"slurmd_version", json_text(SLURM_RELEASE)},
        {"sockets", json_count(shape.sockets)},
        {"state", json_text(node_base_state(node))},
        {"state_flags", json_texts(node_state_flags(arena, node))},
        {"threads", json_count(shape.threads_per_core)},
        {"tres", json_text(node_tres(arena, node))},
        {"tres_used", json_text_or_null(node_tres_used(arena, node))},
    };
    return json_from(members, LENGTH(members));
}

static json_t *tres_list(Tres tres)
{
    const struct {
        const char *type, *name;
        uint64_t id, count;
    } kinds[] = {{"cpu", "", 1, tres.cpus},
                 {"mem", "", 2, tres.memory_mib},
                 {"node", "", 4, tres.nodes},
                 {"gres", "gpu", 1001, tres.gpus}};
    json_t *list = json_array();
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (kinds[i].count)
            json_add(list,
                     OBJECT({"type", json_text(kinds[i].type)}, {"name", json_text_or_null(kinds[i].name)},
                            {"id", json_count(kinds[i].id)}, {"count", json_count(kinds[i].count)}));
    return list;
}

static json_t *exit_code(uint32_t code, uint32_t signal)
{
    json_t *object = OBJECT({"status", json_text(signal ? "SIGNALED"
                                                 : code ? "ERROR"
                                                        : "SUCCESS")},
                            {"return_code", json_count(code)});
    insist(!signal || json_object_set_new(object, "signal", OBJECT({"signal_id", json_count(signal)})) == 0);
    return object;
}

static json_t *cpu_time(uint64_t us)
{
    return OBJECT({"seconds", json_count(us / 1000000)}, {"microseconds", json_count(us % 1000000)});
}

/* `more` is taken over. */
static json_t *times(const StepRow *row, json_t *more)
{
    Usage usage = row_usage(row);
    json_t *object =
        OBJECT({"elapsed", json_count(row_elapsed_s(row))}, {"start", seconds(row_start_time(row))},
               {"end", seconds(row_end_time(row))}, {"system", cpu_time(usage.system_us)},
               {"user", cpu_time(usage.user_us)}, {"total", cpu_time(usage.user_us + usage.system_us)});
    insist(json_object_update_new(object, more) == 0);
    return object;
}

static json_t *step_document(Arena *arena, const StepRow *row)
{
    const Step *step = row->step;
    Strings nodes = step_nodes(arena, row);
    Ending ending = row_exit(row);
    json_t *peak = json_array();
    json_add(peak, OBJECT({"type", json_text("mem")}, {"id", json_count(2)},
                          {"count", json_count(row_usage(row).task_memory_kib * 1024)}));
    const Member members[] = {
        {"step", OBJECT({"job_id", json_count(row->view->job->id)},
                        {"id", step_is_script(step) ? json_text("batch") : json_count(step->id)},
                        {"name", json_text(step->name)})},
        {"state", json_text(step_state(row))},
        {"exit_code", exit_code(ending.exit_code, ending.signal)},
        {"nodes", OBJECT({"list", json_texts(nodes)}, {"count", json_count(nodes.count)},
                         {"range", json_text(hostlist_format(arena, nodes))})},
        {"tasks", OBJECT({"count", json_count(step_tasks(step))})},
        {"time", times(row, json_object())},
        {"tres", OBJECT({"allocated", tres_list(step_tres(row))}, {"requested", OBJECT({"max", peak})})},
    };
    return json_from(members, LENGTH(members));
}

json_t *history_document(Arena *arena, const void *item)
{
    const StepRow row = {item, NULL, 0};
    const Job *job = row.view->job;
    const Request *request = job->request;
    Ending ending = row_exit(&row);
    Listing rows = {0};
    add_step_rows(arena, &rows, row.view, (JobRefs){0});
    json_t *steps = json_array();
    for (size_t i = 0; i < rows.count; i++)
        json_add(steps, step_document(arena, rows.items[i]));
    const Member members[] = {
        {"account", json_text(request->account)},
        {"allocation_nodes", json_count(job->n_shares)},
        {"array", OBJECT({"job_id", json_count(job->array ? job->array->id : 0)}, {"task_id", task_id(job)},
                         {"task", json_text_or_null(task_range(arena, job))})},
        {"cluster", json_text(row.view->cluster)},
        {"comment",
         OBJECT({"job", json_text_or_null(request->comment)}, {"system", json_text_or_null(ending.detail)})},
        {"constraints", json_text(request->parts[0]->constraint)},
        {"derived_exit_code", exit_code(job->worst_step_exit >> 8, job->worst_step_exit & 0xFF)},
        {"exit_code", exit_code(ending.exit_code, ending.signal)},
        {"group", json_text(job->owner->group)},
        {"job_id", json_count(job->id)},
        {"kill_request_user", json_text_or_null(job->cancelled_by ? job->cancelled_by->user : "")},
        {"name", json_text(request->name)},
        {"nodes", json_text(or_else(job_nodes(arena, job), "None assigned"))},
        {"partition", json_text(job_queues(arena, job))},
        {"priority", json_count(job_priority(item))},
        {"qos", json_text(or_else(request->qos, DEFAULT_QOS))},
        {"required",
         OBJECT({"CPUs", json_count(job_cpus(job))}, {"memory", json_count(job_asked_tres(job).memory_mib)})},
        {"state",
         OBJECT({"current", json_text(recorded_state(job))}, {"reason", json_text(job_reason(row.view))})},
        {"steps", steps},
        {"time", times(&row, OBJECT({"submission", seconds(job->submit_time)},
                                    {"eligible", seconds(job_eligible_time(job))},
                                    {"suspended", seconds(job->suspended_ms)},
                                    {"limit", minutes_or_null(request->time_limit_s)}))},
        {"tres", OBJECT({"allocated", tres_list(job->n_shares ? job_tres(job) : (Tres){0})},
                        {"requested", tres_list(job_asked_tres(job))})},
        {"user", json_text(job->owner->user)},
        {"wckey", OBJECT({"wckey", json_text(request->program->label)})},
        {"working_directory", json_text(request->program->directory)},
    };
    return json_from(members, LENGTH(members));
}

void document_open(const char *key)
{
    printf(
        "{\"meta\": {\"plugin\": {\"type\": \"openapi/v0.0.38\"}, \"Slurm\": {\"release\": \"" SLURM_RELEASE
        "\", \"version\": {\"major\": 22, \"minor\": 5, \"micro\": 8}}},\n\"errors\": [],\n\"%s\": [",
        key);
}

void document_add(const void *row, Documenter *document, size_t *count)
{
    SCRATCH(scratch);
    fputs(++*count > 1 ? ",\n" : "\n", stdout);
    json_print(document(&scratch, row), JSON_INDENT(2));
}

void document_close(void)
{
    puts("]}");
}

void print_document(const char *key, Listing rows, Documenter *document)
{
    document_open(key);
    for (size_t printed = 0; printed < rows.count;)
        document_add(rows.items[printed], document, &printed);
    document_close();
}
