#include "dialects/slurm/usage_columns.h"

#include <stdio.h>

#include "base/config.h"
#include "base/hostlist.h"
#include "base/typed.h"
#include "base/usage.h"
#include "dialects/slurm/usage_terms.h"

static Tres tres_of(const StepRow *row)
{
    return row->step ? step_tres(row) : job_tres(row->view->job);
}

static const char *state_of(Arena *arena, const StepRow *row)
{
    const Job *job = row->view->job;
    if (row->step)
        return step_state(row);
    return job->cancelled_by && equal(recorded_state(job), "CANCELLED")
               ? format(arena, "CANCELLED by %u", job->cancelled_by->uid)
               : recorded_state(job);
}

static uint64_t cpu_us(const StepRow *row)
{
    return row_usage(row).user_us + row_usage(row).system_us;
}

/* "01:02.345" under an hour. */
static const char *cpu_text(Arena *arena, uint64_t us)
{
    uint64_t ms = us / 1000;
    return ms && ms < 3600000
               ? format(arena, "%s.%03" PRIu64, format_duration(arena, ms / 1000) + strlen("00:"), ms % 1000)
               : format_duration(arena, ms / 1000);
}

static const char *in_unit(Arena *arena, uint64_t bytes, char unit)
{
    static const char units[] = "KMGTP";
    uint64_t size = 1024ULL << 10 * (strchr(units, unit) - units);
    return !bytes ? "0" : format(arena, "%.*f%c", bytes % size ? 2 : 0, (double)bytes / (double)size, unit);
}

static const char *kib_text(Arena *arena, const StepRow *row, uint64_t kib)
{
    return in_unit(arena, kib * 1024, (char)(row->unit ?: 'K'));
}

static const char *bytes_text(Arena *arena, const StepRow *row, uint64_t bytes)
{
    return in_unit(arena, bytes, (char)(row->unit ?: 'M'));
}

static const char *memory_asked(Arena *arena, const StepRow *row)
{
    uint64_t mib = job_asked_tres(row->view->job).memory_mib ?: job_tres(row->view->job).memory_mib;
    return row->unit ? in_unit(arena, mib << 20, row->unit) : mib ? format_size(arena, mib) : "0";
}

static uint64_t total_memory_kib(const Step *step)
{
    uint64_t total = 0;
    for (size_t i = 0; i < step->n_shares; i++)
        total += step->shares[i]->usage ? step->shares[i]->usage->memory_kib : 0;
    return total;
}

typedef enum {
    MEMORY,
    READ,
    WRITTEN
} Measure;

typedef struct {
    uint64_t value;
    const char *node; /* NULL if no node has reported */
} Most;

/* For one task. Of disk traffic, only the mean of each node's tasks is known. */
static Most most_of(const StepRow *row, Measure measure)
{
    Most most = {0};
    for (size_t i = 0; row->step && i < row->step->n_shares; i++) {
        const StepShare *share = row->step->shares[i];
        if (!share->usage || !share->tasks)
            continue;
        const uint64_t values[] = {[MEMORY] = share->usage->task_memory_kib,
                                   [READ] = share->usage->read_bytes / share->tasks,
                                   [WRITTEN] = share->usage->written_bytes / share->tasks};
        if (!most.node || values[measure] > most.value)
            most = (Most){values[measure], row->view->job->shares[share->share]->node};
    }
    return most;
}

#define OF_JOB(expression) (step ? "" : (expression))
#define TYPED(text) as_report_field(arena, text)
#define MEASURED(expression) (step && most_of(row, MEMORY).node ? (expression) : "")

/* Name, width, and the value in terms of `row`, `job` and `step`. */
/* clang-format off */
#define COLUMNS(X) \
    X(Account, 10, TYPED(job->request->account)) \
    X(AllocCPUS, 10, COUNT(tres_of(row).cpus)) \
    X(AllocNodes, 10, COUNT(job->n_shares ? tres_of(row).nodes : 0)) \
    X(AllocTRES, 10, job->n_shares ? format_tres(arena, tres_of(row), step ? NO_BILLING : BILLING_FIRST) : "") \
    X(AveCPU, 10, MEASURED(format_duration(arena, cpu_us(row) / 1000000 / step_tasks(step)))) \
    X(AveDiskRead, 14, MEASURED(bytes_text(arena, row, row_usage(row).read_bytes / step_tasks(step)))) \
    X(AveDiskWrite, 14, MEASURED(bytes_text(arena, row, row_usage(row).written_bytes / step_tasks(step)))) \
    X(AveRSS, 10, MEASURED(kib_text(arena, row, total_memory_kib(step) / step_tasks(step)))) \
    X(Cluster, 10, row->view->cluster) \
    X(Comment, 14, OF_JOB(TYPED(job->request->comment))) \
    X(Constraints, 19, OF_JOB(job->request->parts[0]->constraint)) \
    X(CPUTime, 10, format_duration(arena, row_elapsed_s(row) * tres_of(row).cpus)) \
    X(CPUTimeRAW, 10, COUNT(row_elapsed_s(row) * tres_of(row).cpus)) \
    X(DBIndex, 10, COUNT(job->id)) \
    X(DerivedExitCode, 15, OF_JOB(format(arena, "%u:%u", job->worst_step_exit >> 8, job->worst_step_exit & 0xFF))) \
    X(Elapsed, 10, format_duration(arena, row_elapsed_s(row))) \
    X(ElapsedRaw, 10, COUNT(row_elapsed_s(row))) \
    X(Eligible, 19, time_or(arena, step ? step->start_time : job_eligible_time(job), "Unknown")) \
    X(End, 19, time_or(arena, row_end_time(row), "Unknown")) \
    X(ExitCode, 8, format(arena, "%u:%u", row_exit(row).exit_code, row_exit(row).signal)) \
    X(GID, 6, OF_JOB(COUNT(job->owner->gid))) \
    X(Group, 9, OF_JOB(job->owner->group)) \
    X(JobID, -12, step ? step_full_id(arena, row) : job_id_text(arena, job)) \
    X(JobIDRaw, -12, format(arena, "%" PRIu64 "%s%s", job->id, step ? "." : "", step ? step_id_text(arena, step) : "")) \
    X(JobName, 10, TYPED(step ? step->name : job->request->name)) \
    X(MaxDiskRead, 12, MEASURED(bytes_text(arena, row, most_of(row, READ).value))) \
    X(MaxDiskReadNode, 15, MEASURED(most_of(row, READ).node)) \
    X(MaxDiskWrite, 12, MEASURED(bytes_text(arena, row, most_of(row, WRITTEN).value))) \
    X(MaxDiskWriteNode, 16, MEASURED(most_of(row, WRITTEN).node)) \
    X(MaxRSS, 10, MEASURED(kib_text(arena, row, most_of(row, MEMORY).value))) \
    X(MaxRSSNode, 10, MEASURED(most_of(row, MEMORY).node)) \
    X(NCPUS, 10, COUNT(tres_of(row).cpus)) \
    X(NNodes, 8, COUNT(tres_of(row).nodes)) \
    X(NodeList, 15, step ? hostlist_format(arena, step_nodes(arena, row)) : or_else(job_nodes(arena, job), "None assigned")) \
    X(NTasks, 8, step ? COUNT(step_tasks(step)) : "") \
    X(Partition, 10, OF_JOB(job_queues(arena, job))) \
    X(ConsumedEnergyRaw, 17, OF_JOB(job_gpu_use(job).energy_mj ? COUNT(job_gpu_use(job).energy_mj / 1000) : "")) \
    X(ConsumedEnergy, 14, show_ConsumedEnergyRaw(arena, row)) \
    X(Priority, 10, OF_JOB(COUNT(job_priority(row->view)))) \
    X(QOS, 10, OF_JOB(TYPED(or_else(job->request->qos, DEFAULT_QOS)))) \
    X(Reason, 22, OF_JOB(job_reason(row->view))) \
    X(ReqCPUS, 8, COUNT(tres_of(row).cpus)) \
    X(ReqMem, 10, OF_JOB(memory_asked(arena, row))) \
    X(ReqNodes, 8, COUNT(tres_of(row).nodes)) \
    X(ReqTRES, 10, OF_JOB(format_tres(arena, job_asked_tres(job), BILLING_FIRST))) \
    X(Reservation, 20, OF_JOB(job->request->reservation)) \
    X(Reserved, 10, OF_JOB(format_duration(arena, job_waited_s(job, job->eligible_time)))) \
    X(Planned, 10, show_Reserved(arena, row)) \
    X(ResvCPU, 10, OF_JOB(format_duration(arena, job_waited_s(job, job->eligible_time) * job_cpus(job)))) \
    X(ResvCPURAW, 10, OF_JOB(COUNT(job_waited_s(job, job->eligible_time) * job_cpus(job)))) \
    X(State, 10, state_of(arena, row)) \
    X(Start, 19, time_or(arena, row_start_time(row), job->ending ? "None" : "Unknown")) \
    X(Submit, 19, time_or(arena, step ? step->start_time : job->submit_time, "Unknown")) \
    X(SubmitLine, 20, OF_JOB(TYPED(job->request->program->submit_line))) \
    X(Suspended, 10, format_duration(arena, (uint64_t)job->suspended_ms / 1000)) \
    X(SystemComment, 15, TYPED(row_exit(row).detail)) \
    X(SystemCPU, 10, cpu_text(arena, row_usage(row).system_us)) \
    X(Timelimit, 10, OF_JOB(job->request->time_limit_s ? format_duration(arena, job->request->time_limit_s) : "UNLIMITED")) \
    X(TimelimitRaw, 10, OF_JOB(job->request->time_limit_s ? COUNT(divide_up(job->request->time_limit_s, 60)) : "UNLIMITED")) \
    X(TotalCPU, 10, cpu_text(arena, cpu_us(row))) \
    X(TRESUsageInAve, 14, MEASURED(format(arena, "cpu=%s,fs/disk=%" PRIu64 ",mem=%s", show_AveCPU(arena, row), row_usage(row).read_bytes / step_tasks(step), show_AveRSS(arena, row)))) \
    X(TRESUsageInMax, 14, MEASURED(format(arena, "fs/disk=%" PRIu64 ",mem=%s", most_of(row, READ).value, show_MaxRSS(arena, row)))) \
    X(TRESUsageInTot, 14, MEASURED(format(arena, "cpu=%s,fs/disk=%" PRIu64 ",mem=%s", format_duration(arena, cpu_us(row) / 1000000), row_usage(row).read_bytes, kib_text(arena, row, total_memory_kib(step))))) \
    X(TRESUsageOutTot, 15, MEASURED(format(arena, "fs/disk=%" PRIu64, row_usage(row).written_bytes))) \
    X(UID, 6, OF_JOB(COUNT(job->owner->uid))) \
    X(User, 9, OF_JOB(job->owner->user)) \
    X(UserCPU, 10, cpu_text(arena, row_usage(row).user_us)) \
    X(WCKey, 10, OF_JOB(TYPED(job->request->program->label))) \
    X(WorkDir, 20, OF_JOB(TYPED(job->request->program->directory)))

#define DEFINE(name, width, expression) \
    static const char *show_##name(Arena *arena, const void *item) \
    { \
        const StepRow *row = item; \
        __attribute__((unused)) const Job *job = row->view->job; \
        __attribute__((unused)) const Step *step = row->step; \
        return expression; \
    }
#define LIST(name, width, expression) {0, #name, #name, show_##name, MAY_CUT, width},

/* Slurm has these fields; Roster does not measure them. */
#define BLANK(name, width) {0, #name, #name, show_nothing, MAY_CUT, width}

COLUMNS(DEFINE)

static const Column columns[] = {
    COLUMNS(LIST)
    BLANK(AdminComment, 15), BLANK(AssocID, 7), BLANK(AveCPUFreq, 10), BLANK(AvePages, 10),
    BLANK(AveVMSize, 10), BLANK(BlockID, 16),
    BLANK(Container, 19), BLANK(Flags, 19), BLANK(Layout, 9), BLANK(MaxDiskReadTask, 15),
    BLANK(MaxDiskWriteTask, 16), BLANK(MaxPages, 8), BLANK(MaxPagesNode, 12), BLANK(MaxPagesTask, 14),
    BLANK(MaxRSSTask, 10), BLANK(MaxVMSize, 10), BLANK(MaxVMSizeNode, 14), BLANK(MaxVMSizeTask, 14),
    BLANK(McsLabel, 12), BLANK(MinCPU, 10), BLANK(MinCPUNode, 10), BLANK(MinCPUTask, 10),
    BLANK(Pids, 20), BLANK(QOSRAW, 6), BLANK(ReqCPUFreq, 10), BLANK(ReqCPUFreqGov, 13),
    BLANK(ReqCPUFreqMax, 13), BLANK(ReqCPUFreqMin, 13), BLANK(ReservationId, 8), BLANK(TRESUsageInMaxNode, 18),
    BLANK(TRESUsageInMaxTask, 18), BLANK(TRESUsageInMin, 14), BLANK(TRESUsageInMinNode, 18), BLANK(TRESUsageInMinTask, 18),
    BLANK(TRESUsageOutAve, 15), BLANK(TRESUsageOutMax, 15), BLANK(TRESUsageOutMaxNode, 19), BLANK(TRESUsageOutMaxTask, 19),
    BLANK(TRESUsageOutMin, 15), BLANK(TRESUsageOutMinNode, 19), BLANK(TRESUsageOutMinTask, 19), BLANK(WCKeyID, 10),
};
/* clang-format on */

ColumnTable usage_columns(void)
{
    return COLUMN_TABLE(columns);
}

void print_field_names(ColumnTable table)
{
    for (size_t i = 0; i < table.count; i++)
        printf("%-20s%s", table.items[i].name, i % 4 == 3 || i + 1 == table.count ? "\n" : "");
}
