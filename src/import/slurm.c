/* slurm.conf: the cluster's settings, and partitions. */
#include <ctype.h>

#include "base/bounds.h"
#include "base/config.h"
#include "base/hostlist.h"
#include "base/request.h"
#include "import/slurm_syntax.h"

typedef struct {
    Config config;
    const char *scheduler, *priority, *preempt_type, *preempt_mode;
} Globals;

static bool take_cluster_name(Draft *draft, void *field, Pair pair, Error *error)
{
    for (char *at = pair.value; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return check_is_name(pair.value, error) && take_text(draft, field, pair, error);
}

static bool take_script(Draft *draft, void *field, Pair pair, Error *error)
{
    if (*pair.value != '/' || strpbrk(pair.value, "*?[") || **(char **)field) {
        draft_omit(draft, "%s=%s: Roster runs one script, by its full path", pair.key, pair.value);
        return true;
    }
    return take_text(draft, field, pair, error);
}

static bool take_licences(Draft *draft, void *field, Pair pair, Error *error)
{
    Config *config = field;
    Strings entries = split(draft->arena, pair.value, ",;");
    for (size_t i = 0; i < entries.count; i++) {
        if (!is_name(copy_bytes(draft->arena, entries.items[i], strcspn(entries.items[i], ":*="))))
            draft_omit(draft, "the licence %s", entries.items[i]);
        else if (!parse_licences(draft->arena, entries.items[i], &config->licences, &config->n_licences,
                                 error))
            return false;
    }
    return true;
}

static bool take_half_life(Draft *draft, void *field, Pair pair, Error *error)
{
    bool taken = take_time(draft, field, pair, error);
    *(uint32_t *)field = *(uint32_t *)field ?: MAX_SECONDS;
    return taken;
}

#define AT(field) offsetof(Globals, field)

static const SlurmKey global_keys[] = {
    {"ClusterName", take_cluster_name, AT(config.name)},
    {"DefMemPerCPU", take_mib, AT(config.default_memory_per_cpu_mib)},
    {"KillWait", take_count, AT(config.kill_wait_s)},
    {"SlurmdTimeout", take_count, AT(config.node_timeout_s)},
    {"UnkillableStepTimeout", take_count, AT(config.unkillable_timeout_s)},
    {"Prolog", take_script, AT(config.prolog), ""},
    {"Epilog", take_script, AT(config.epilog), ""},
    {"PrologEpilogTimeout", take_count, AT(config.prolog_timeout_s)},
    {"Licenses", take_licences, AT(config)},
    {"PriorityDecayHalfLife", take_half_life, AT(config.half_life_s)},
    {"SchedulerType", take_text, AT(scheduler)},
    {"PriorityType", take_text, AT(priority)},
    {"PreemptType", take_text, AT(preempt_type)},
    {"PreemptMode", take_text, AT(preempt_mode)},
    {"SlurmctldHost ControlMachine ControlAddr", take_needless},
    {"AccountingStorageEnforce", NULL, 0, "0 none",
     "accounts and their limits are in Slurm's database; enter them again with sacctmgr"},
    {"PriorityWeight*", NULL, 0, "0", "Roster orders jobs by fair share, age and length"},
    {"Slurmctld* Slurmd* SlurmUser Auth* Cred* Crypto* StateSaveLocation AccountingStorage* JobComp* "
     "JobAcctGather* JobCredential* ProctrackType TaskPlugin* SelectType* SwitchType Mpi* GresTypes "
     "ReturnToService MailProg TmpFS PluginDir MessageTimeout TCPTimeout TreeWidth MinJobAge DebugFlags "
     "LogTimeFormat CommunicationParameters PrologFlags SrunPortRange FastSchedule",
     take_needless},
    {"*", NULL, 0, "0 NO NONE UNLIMITED */none"},
};

typedef struct {
    QueueSettings queue;
    const char *nodes, *is_default, *state, *sharing, *accounts, *preempt_mode;
    uint32_t tier;
} Partition;

#undef AT
#define AT(field) offsetof(Partition, field)

static bool take_both_priorities(Draft *draft, void *field, Pair pair, Error *error)
{
    Partition *partition = field;
    bool taken = take_count(draft, &partition->tier, pair, error);
    partition->queue.priority = partition->tier;
    return taken;
}

static const SlurmKey partition_keys[] = {
    {"Nodes", take_text, AT(nodes)},
    {"Default", take_text, AT(is_default)},
    {"State", take_text, AT(state)},
    {"OverSubscribe Shared", take_text, AT(sharing)},
    {"AllowAccounts", take_text, AT(accounts)},
    {"PreemptMode", take_text, AT(preempt_mode)},
    {"MaxTime", take_time, AT(queue.max_time_s)},
    {"DefaultTime", take_time, AT(queue.default_time_s)},
    {"MaxNodes", take_count, AT(queue.max_job_nodes)},
    {"GraceTime", take_count, AT(queue.grace_s)},
    {"PriorityJobFactor", take_count, AT(queue.priority)},
    {"PriorityTier", take_count, AT(tier)},
    {"Priority", take_both_priorities, 0},
    {"AllowGroups DenyAccounts AllowQos DenyQos AllocNodes RootOnly", NULL, 0, "ALL NO",
     "the queue is open to them all until it has users or accounts"},
    {"MinNodes", NULL, 0, "0 1"},
    {"*", NULL, 0, "0 NO NONE UNLIMITED"},
};

static bool is_about(const Statement *statement, const char *key)
{
    return is_among(key, statement->pairs[0].key);
}

static bool add_hosts(Draft *draft, Arena *arena, const char *list, Strings *names, Error *error)
{
    Strings more;
    if (!hostlist_expand(arena, list, &more, error) || !draft_spend(draft, more.count, error))
        return false;
    for (size_t i = 0; i < more.count; i++)
        APPEND(arena, names->items, names->count, more.items[i]);
    return true;
}

/* With NULL, every node. */
static bool add_with_feature(Draft *draft, Arena *arena, const char *feature, Strings *names, Error *error)
{
    for (const DraftNode *node = draft->nodes; node; node = node->hh.next)
        if (!feature || strings_contain(STRINGS_OF(node->settings, features), feature))
            APPEND(arena, names->items, names->count, node->settings->names);
    return draft_spend(draft, HASH_COUNT(draft->nodes), error);
}

/* A name in a partition's list is a node's, a node set's or ALL. */
static bool resolve_nodes(Draft *draft, Statements statements, QueueSettings *queue, const char *list,
                          Error *error)
{
    SCRATCH(scratch);
    Strings written = {0}, names = {0};
    if (!add_hosts(draft, &scratch, list, &written, error))
        return false;
    for (size_t i = 0; i < written.count; i++) {
        char *name = written.items[i];
        if (draft_find_node(draft, name)) {
            APPEND(&scratch, names.items, names.count, name);
            continue;
        }
        const Statement *set = statements.items, *end = set + statements.count;
        while (set < end && !(is_about(set, "NodeSet") && equal(set->pairs[0].value, name)))
            set++;
        if (set == end && !is_among("ALL", name))
            return fail(error, "no NodeName or NodeSet line has %s", name);
        const char *feature = set < end ? statement_value(set, "Feature") : NULL,
                   *own = set < end ? statement_value(set, "Nodes") : "ALL";
        bool is_all = is_among("ALL", own ?: "");
        if (!draft_spend(draft, statements.count, error) ||
            ((is_all || feature) &&
             !add_with_feature(draft, &scratch, is_all ? NULL : feature, &names, error)) ||
            (!is_all && !add_hosts(draft, &scratch, own ?: "", &names, error)))
            return false;
    }
    return is_among("ALL", list) || draft_set_queue_nodes(draft, queue, names, error);
}

static bool add_queue(Draft *draft, Statements statements, const char *name, const Partition *partition,
                      Error *error)
{
    if (config_queue(draft->config, name))
        return fail(error, "there are two partitions called %s", name);
    QueueSettings *queue = draft_queue(draft, name, error);
    if (!queue)
        return false;
    *queue = partition->queue;
    queue->name = (char *)name;
    if (!is_among("UP DOWN DRAIN INACTIVE", partition->state))
        return fail(error, "State: \"%s\" is none of UP, DOWN, DRAIN and INACTIVE", partition->state);
    if (!is_among("YES TRUE UP 1 NO FALSE DOWN 0", partition->is_default))
        return fail(error, "Default: \"%s\" is neither YES nor NO", partition->is_default);
    queue->is_default = is_among("YES TRUE UP 1", partition->is_default);
    for (size_t i = 0; queue->is_default && i + 1 < draft->config->n_queues; i++)
        draft->config->queues[i]->is_default = false;
    queue->stopped = is_among("DOWN INACTIVE", partition->state);
    queue->closed = is_among("DRAIN INACTIVE", partition->state);
    queue->exclusive = is_among("EXCLUSIVE", partition->sharing);
    if (!is_among("EXCLUSIVE NO FORCE:1", partition->sharing))
        draft_omit(draft, "OverSubscribe=%s: a core has one job at a time", partition->sharing);
    if (queue->max_time_s)
        queue->default_time_s = MIN(queue->default_time_s, queue->max_time_s);
    if (!is_among("ALL", partition->accounts))
        draft_add_names(draft, "AllowAccounts", split(draft->arena, partition->accounts, ","),
                        &queue->accounts, &queue->n_accounts);
    if (queue->n_accounts)
        draft_remark(draft, "%s is only for some accounts; give them their users with sacctmgr", name);
    return resolve_nodes(draft, statements, queue, partition->nodes, error);
}

/* `partitions` go with the queues. */
static void carry_tiers(Draft *draft, const Globals *globals, const Partition *partitions, size_t count)
{
    QueueSettings **queues = draft->config->queues;
    bool by_tier = is_among("preempt/partition_prio", globals->preempt_type), has_tiers = false;
    draft->line = NULL;
    if (!by_tier && !is_among("preempt/none", globals->preempt_type))
        draft_omit(draft, "PreemptType=%s: give a [qos] section the key preempts", globals->preempt_type);
    for (size_t low = 0; low < count; low++) {
        const char *mode = partitions[low].preempt_mode ?: globals->preempt_mode;
        for (size_t high = 0; high < count; high++) {
            if (partitions[high].tier <= partitions[low].tier)
                continue;
            has_tiers = true;
            if (by_tier && is_among("*REQUEUE* *CANCEL*", mode))
                ADD(draft->arena, queues[high], preempts, queues[low]->name);
        }
        if (by_tier && !is_among("OFF REQUEUE", mode))
            draft_omit(draft, "PreemptMode=%s: a job that Roster pre-empts is requeued if it can be", mode);
    }
    if (has_tiers && !by_tier)
        draft_omit(draft, "PriorityTier: a queue's priority is a head start, not a strict order");
}

static bool read_partitions(Draft *draft, Statements statements, const Globals *globals, Error *error)
{
    Partition usual = {QUEUE_SETTINGS__INIT, "", "NO", "UP", "NO", "ALL", NULL, 1}, *partitions = NULL;
    size_t count = 0;
    for (size_t i = 0; i < statements.count; i++) {
        const Statement *statement = &statements.items[i];
        const char *name = statement->pairs[0].value;
        Partition own = usual;
        if (!is_about(statement, "PartitionName"))
            continue;
        if (!statement_apply(draft, statement, 1, partition_keys, &own, error))
            return false;
        if (is_among("DEFAULT", name)) {
            usual = own;
            continue;
        }
        if (!add_queue(draft, statements, name, &own, error))
            return false;
        APPEND(draft->arena, partitions, count, own);
    }
    carry_tiers(draft, globals, partitions, count);
    return true;
}

bool read_slurm(Draft *draft, Lines lines, Error *error)
{
    Statements statements = {0};
    Globals globals = {CONFIG__INIT, "", "", "preempt/none", "OFF"};
    if (!slurm_statements(draft, lines, &statements, error))
        return false;
    for (size_t i = 0; i < statements.count; i++) {
        const Statement *at = &statements.items[i];
        draft->line = &at->line;
        if (is_about(at, "DownNodes FrontendName SwitchName"))
            draft_omit(draft, "%s", at->line.text);
        else if (!is_about(at, "NodeName NodeSet PartitionName") && !statement_is_for_gres(at) &&
                 !statement_apply(draft, at, 0, global_keys, &globals, error))
            return false;
    }
    *draft->config = globals.config;
    draft->config->policy = is_among("sched/builtin", globals.scheduler)   ? POLICY__POLICY_FIFO
                            : is_among("priority/basic", globals.priority) ? POLICY__POLICY_EASY
                                                                           : POLICY__POLICY_DEFAULT;
    return read_slurm_nodes(draft, statements, error) && read_slurm_gres(draft, statements, error) &&
           read_partitions(draft, statements, &globals, error);
}
