#include "dialects/pbs/queues.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/config.h"
#include "dialects/common/terms.h"
#include "dialects/pbs/job_rows.h"
#include "dialects/pbs/terms.h"

#define EACH_USER "u:PBS_GENERIC"
#define EVERYONE "o:PBS_ALL"

typedef struct {
    const char *(*show)(Arena *arena, const void *field);
    bool (*set)(void *field, const char *value, Error *error); /* NULL unsets it */
} Kind;

static const char *show_count(Arena *arena, const void *field)
{
    return *(const uint32_t *)field ? format(arena, "%u", *(const uint32_t *)field) : NULL;
}

static bool set_count(void *field, const char *value, Error *error)
{
    return parse_count(value ?: "0", value != NULL, MAX_TASKS, field, error);
}

static const char *show_time(Arena *arena, const void *field)
{
    return *(const uint32_t *)field ? format_clock(arena, *(const uint32_t *)field) : NULL;
}

static bool set_time(void *field, const char *value, Error *error)
{
    return parse_clock(value ?: "0", field, error);
}

static const char *show_size(Arena *arena, const void *field)
{
    return *(const uint64_t *)field ? pbs_format_size(arena, *(const uint64_t *)field) : NULL;
}

static bool set_size(void *field, const char *value, Error *error)
{
    return pbs_parse_size(value ?: "0", field, error);
}

static const char *show_opposite(Arena *arena, const void *field)
{
    return *(const protobuf_c_boolean *)field ? "False" : "True";
}

static bool set_opposite(void *field, const char *value, Error *error)
{
    bool truth = false, read = parse_truth(value ?: "false", &truth, error);
    *(protobuf_c_boolean *)field = !truth;
    return read;
}

static const char *show_place(Arena *arena, const void *field)
{
    return *(const protobuf_c_boolean *)field ? "excl" : NULL;
}

static bool set_place(void *field, const char *value, Error *error)
{
    *(protobuf_c_boolean *)field = value && strstr(value, "excl");
    return true;
}

static const char *show_running(Arena *arena, const void *field)
{
    const QueueSettings *queue = field;
    Strings limits = {0};
    if (queue->max_running)
        strings_add(arena, &limits, format(arena, "[" EVERYONE "=%u]", queue->max_running));
    if (queue->max_running_per_user)
        strings_add(arena, &limits, format(arena, "[" EACH_USER "=%u]", queue->max_running_per_user));
    return strings_join(arena, limits, ",");
}

/* `for_all` is NULL if there is no such limit. */
static bool read_limits(const char *value, uint32_t *for_each, uint32_t *for_all, Error *error)
{
    SCRATCH(scratch);
    Strings limits = split(&scratch, value ?: "", "[],");
    for (size_t i = 0; i < limits.count; i++) {
        char *number = limits.items[i], *subject = trim(strsep(&number, "="));
        uint32_t *limit = equal(subject, EACH_USER) ? for_each : equal(subject, EVERYONE) ? for_all : NULL;
        if (!limit || !number)
            return fail(error, "the limit can be set for [" EACH_USER "=N]%s, not for %s",
                        for_all ? " and [" EVERYONE "=N]" : "", subject);
        if (!set_count(limit, trim(number), error))
            return false;
    }
    return true;
}

static bool set_running(void *field, const char *value, Error *error)
{
    QueueSettings *queue = field;
    queue->max_running = queue->max_running_per_user = 0;
    return read_limits(value, &queue->max_running_per_user, &queue->max_running, error);
}

static const char *show_for_each(Arena *arena, const void *field)
{
    return *(const uint32_t *)field ? format(arena, "[" EACH_USER "=%u]", *(const uint32_t *)field) : NULL;
}

static bool set_for_each(void *field, const char *value, Error *error)
{
    *(uint32_t *)field = 0;
    return read_limits(value, field, NULL, error);
}

static bool check_type(void *field, const char *value, Error *error)
{
    return !value || tolower((unsigned char)*value) == 'e' ||
           fail(error, "every queue is an execution queue");
}

static const Kind a_count = {show_count, set_count}, a_time = {show_time, set_time},
                  a_size = {show_size, set_size}, an_opposite = {show_opposite, set_opposite},
                  a_place = {show_place, set_place}, running_limits = {show_running, set_running},
                  a_user_limit = {show_for_each, set_for_each}, an_older_name = {NULL, set_count},
                  a_type = {NULL, check_type};

#define AT(field) offsetof(QueueSettings, field)

static const struct {
    const char *name;
    const Kind *kind;
    size_t offset;
} settings[] = {
    {"queue_type", &a_type, 0},
    {"resources_max.mem", &a_size, AT(max_job_memory_mib)},
    {"resources_max.ncpus", &a_count, AT(max_job_cpus)},
    {"resources_max.ngpus", &a_count, AT(max_job_gpus)},
    {"resources_max.nodect", &a_count, AT(max_job_nodes)},
    {"resources_max.walltime", &a_time, AT(max_time_s)},
    {"resources_default.place", &a_place, AT(exclusive)},
    {"resources_default.walltime", &a_time, AT(default_time_s)},
    {"resources_default.ngpus", &an_older_name, AT(default_gpus)},
    {"default_chunk.ngpus", &a_count, AT(default_gpus)},
    {"max_run", &running_limits, 0},
    {"max_running", &an_older_name, AT(max_running)},
    {"max_user_run", &an_older_name, AT(max_running_per_user)},
    {"max_run_res.ngpus", &a_user_limit, AT(max_gpus_per_user)},
    {"enabled", &an_opposite, AT(closed)},
    {"started", &an_opposite, AT(stopped)},
};

static void add_settings(Attributes *attributes, const QueueSettings *queue)
{
    for (size_t i = 0; i < LENGTH(settings); i++)
        if (settings[i].kind->show)
            attribute_add(
                attributes, settings[i].name,
                settings[i].kind->show(attributes->arena, (const char *)queue + settings[i].offset));
}

Attributes queue_settings(Arena *arena, const QueueSettings *queue)
{
    Attributes attributes = {.arena = arena};
    attribute_add(&attributes, "queue_type", "Execution");
    add_settings(&attributes, queue);
    return attributes;
}

bool queue_set(Arena *arena, QueueSettings *queue, const char *name, const char *value, Error *error)
{
    Strings names = {0};
    for (size_t i = 0; i < LENGTH(settings); i++) {
        if (strcasecmp(settings[i].name, name) == 0)
            return settings[i].kind->set((char *)queue + settings[i].offset, value, error) ||
                   fail_within(error, "%s", name);
        strings_add(arena, &names, settings[i].name);
    }
    return fail(error, "a queue has no attribute %s that can be set; it has %s", name,
                strings_join(arena, names, ", "));
}

typedef struct {
    const char *queue; /* NULL for all */
    uint32_t total, of[UCHAR_MAX + 1];
} StateCounts;

static void count_row(Arena *arena, const JobRow *row, void *context)
{
    StateCounts *counts = context;
    if (counts->queue && !equal(counts->queue, row->view->job->request->queue))
        return;
    counts->total++;
    counts->of[row->state == 'S' ? 'R' : (unsigned char)row->state]++;
}

static StateCounts count_jobs(const Reply *jobs, const char *queue)
{
    StateCounts counts = {.queue = queue};
    walk_job_rows(jobs, &(RowWalk){.arrays = true, .show = count_row, .context = &counts});
    return counts;
}

static void add_counts(Attributes *attributes, StateCounts counts)
{
    attribute_add(attributes, "total_jobs", format(attributes->arena, "%u", counts.total));
    attribute_add(attributes, "state_count",
                  format(attributes->arena,
                         "Transit:0 Queued:%u Held:%u Waiting:%u Running:%u Exiting:%u Begun:%u",
                         counts.of['Q'], counts.of['H'], counts.of['W'], counts.of['R'], counts.of['E'],
                         counts.of['B']));
}

Attributes queue_attributes(Arena *arena, const QueueSettings *queue, const Reply *jobs)
{
    Attributes attributes = {.arena = arena};
    attribute_add(&attributes, "queue_type", "Execution");
    add_counts(&attributes, count_jobs(jobs, queue->name));
    attribute_add(&attributes, "hasnodes", *queue->nodes ? "True" : NULL);
    add_settings(&attributes, queue);
    return attributes;
}

Attributes server_attributes(Arena *arena, const Config *config, const Reply *jobs)
{
    Attributes attributes = {.arena = arena};
    attribute_add(&attributes, "server_state", "Active");
    attribute_add(&attributes, "server_host", config->name);
    attribute_add(&attributes, "scheduling", "True");
    add_counts(&attributes, count_jobs(jobs, NULL));
    attribute_add(&attributes, "default_queue", config_default_queue(config)->name);
    attribute_add(&attributes, "job_history_enable", "True");
    attribute_add(&attributes, "pbs_version", PBS_RELEASE);
    return attributes;
}

static void print_states(StateCounts counts)
{
    printf(" %5u %5u %5u %5u %5u %5u", counts.of['Q'], counts.of['R'] + counts.of['B'], counts.of['H'],
           counts.of['W'], 0, counts.of['E']);
}

void print_queue_status(QueueSettings *const *queues, size_t count, const Reply *jobs)
{
    puts("Queue              Max   Tot Ena Str   Que   Run   Hld   Wat   Trn   Ext Type\n"
         "---------------- ----- ----- --- --- ----- ----- ----- ----- ----- ----- ----");
    for (size_t i = 0; i < count; i++) {
        StateCounts counts = count_jobs(jobs, queues[i]->name);
        printf("%-16s %5u %5u %3s %3s", queues[i]->name, queues[i]->max_running, counts.total,
               queues[i]->closed ? "no" : "yes", queues[i]->stopped ? "no" : "yes");
        print_states(counts);
        puts(" Exe*");
    }
}

void print_queue_limits(QueueSettings *const *queues, size_t count, const Reply *jobs, const char *server)
{
    SCRATCH(scratch);
    printf("\nserver: %s\n\nQueue            Memory CPU Time Walltime Node   Run   Que   Lm  State\n"
           "---------------- ------ -------- -------- ---- ----- ----- ----  -----\n",
           server);
    uint32_t all_running = 0, all_waiting = 0;
    for (size_t i = 0; i < count; i++) {
        const QueueSettings *queue = queues[i];
        StateCounts counts = count_jobs(jobs, queue->name);
        uint32_t waiting = counts.of['Q'] + counts.of['H'] + counts.of['W'], running = counts.total - waiting;
        printf("%-16s %6s    --    %8s %4s %5u %5u %4s   %c %c\n", queue->name,
               show_size(&scratch, &queue->max_job_memory_mib) ?: "--  ",
               show_time(&scratch, &queue->max_time_s) ?: "--   ",
               show_count(&scratch, &queue->max_job_nodes) ?: "-- ", running, waiting,
               show_count(&scratch, &queue->max_running) ?: "--", queue->closed ? 'D' : 'E',
               queue->stopped ? 'S' : 'R');
        all_running += running;
        all_waiting += waiting;
    }
    printf("%47s----- -----\n%47s%5u %5u\n", "", "", all_running, all_waiting);
}

void print_server_status(const char *server, const Reply *jobs)
{
    StateCounts counts = count_jobs(jobs, NULL);
    printf("Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext Status\n"
           "---------------- ----- ----- ----- ----- ----- ----- ----- ----- -----------\n%-16s %5u %5u",
           server, 0, counts.total);
    print_states(counts);
    puts(" Active");
}
