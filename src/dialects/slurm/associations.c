#include "dialects/slurm/associations.h"

#include "base/config.h"
#include "base/message.h"
#include "base/request.h"

static void include(Arena *arena, Config *config, const char *name, char *user)
{
    AccountSettings *account = config_account(config, name);
    if (!account) {
        ADD(arena, config, accounts, account = NEW(arena, account_settings));
        account->name = (char *)name;
    }
    if (!strings_contain(STRINGS_OF(account, users), user)) {
        account->users = arena_copy(arena, account->users, account->n_users * sizeof(char *));
        ADD(arena, account, users, user);
    }
}

static const char *parent_of(const AccountSettings *account)
{
    return equal(account->name, ROOT_ACCOUNT) ? "" : or_else(account->parent, ROOT_ACCOUNT);
}

typedef struct {
    Arena *arena;
    const Config *config;
    const Reply *usage;
    Listing rows;
} Tree;

static Association *add_row(Tree *tree, const AccountSettings *account, const char *user)
{
    Association *row = arena_copy(tree->arena, &(Association){tree->config, account, user}, sizeof *row);
    for (size_t i = 0; i < tree->usage->n_fair_shares; i++)
        if (equal(tree->usage->fair_shares[i]->user, user) &&
            equal(tree->usage->fair_shares[i]->account, account->name))
            row->fair_share = tree->usage->fair_shares[i];
    for (size_t i = 0; *user && i < tree->usage->n_charges; i++) {
        const Charge *charge = tree->usage->charges[i];
        if (equal(charge->user, user) && equal(or_else(charge->account, ROOT_ACCOUNT), account->name)) {
            row->cpu_s += charge->cpu_s;
            row->gpu_s += charge->gpu_s;
        }
    }
    APPEND(tree->arena, tree->rows.items, tree->rows.count, row);
    return row;
}

/* The controller refuses parents that go round in a circle. */
static const Association *add_branch(Tree *tree,
                                     const AccountSettings *account) /* NOLINT(misc-no-recursion) */
{
    Association *own = add_row(tree, account, "");
    for (size_t i = 0; i < account->n_users + tree->config->n_accounts; i++) {
        const AccountSettings *other =
            i < account->n_users ? NULL : tree->config->accounts[i - account->n_users];
        if (other && !equal(parent_of(other), account->name))
            continue;
        const Association *row = other ? add_branch(tree, other) : add_row(tree, account, account->users[i]);
        own->cpu_s += row->cpu_s;
        own->gpu_s += row->gpu_s;
    }
    return own;
}

static double recent_s(const Association *row)
{
    return row->fair_share ? row->fair_share->recent_s : 0;
}

Listing list_associations(Arena *arena, Config *config, const Reply *usage)
{
    Tree tree = {arena, config, usage ?: &(Reply)REPLY__INIT};
    include(arena, config, ROOT_ACCOUNT, "root");
    for (size_t i = 0; i < tree.usage->n_fair_shares; i++)
        if (*tree.usage->fair_shares[i]->user)
            include(arena, config, tree.usage->fair_shares[i]->account, tree.usage->fair_shares[i]->user);
    double total = recent_s(add_branch(&tree, config_account(config, ROOT_ACCOUNT)));
    for (size_t i = 0; i < tree.rows.count; i++)
        ((Association *)tree.rows.items[i])->all_recent_s = total;
    return tree.rows;
}

Listing list_qos(Arena *arena, Config *config)
{
    Listing rows = {0};
    const AccountSettings *nobody = NEW(arena, account_settings);
    if (!config_qos(config, DEFAULT_QOS)) {
        ADD(arena, config, qos, NEW(arena, qos_settings));
        config->qos[config->n_qos - 1]->name = DEFAULT_QOS;
    }
    for (size_t i = 0; i < config->n_qos; i++)
        APPEND(arena, rows.items, rows.count,
               arena_copy(arena, &(Association){config, nobody, "", .qos = config->qos[i]},
                          sizeof(Association)));
    return rows;
}

static const char *limit_text(Arena *arena, const char *prefix, uint32_t limit)
{
    return limit ? format(arena, "%s%u", prefix, limit) : "";
}

/* Of its quality of service, or else its account. */
#define FOR_ALL(prefix, field)                                                                               \
    limit_text(arena, prefix, row->qos ? row->qos->field : *row->user ? 0 : account->field)
#define FOR_EACH(prefix, field) limit_text(arena, prefix, row->qos ? row->qos->field : account->field)
#define OF_QOS(expression) (row->qos ? (expression) : "")

static const char *default_account(const Association *row)
{
    for (size_t i = 0; i < row->config->n_accounts; i++)
        if (strings_contain(STRINGS_OF(row->config->accounts[i], default_for), row->user))
            return row->config->accounts[i]->name;
    return equal(row->user, "root") ? ROOT_ACCOUNT : "";
}

static uint32_t shares_of(const Association *row)
{
    return *row->user ? 1 : MAX(row->account->shares, 1);
}

/* Of the shares of all beneath the same parent. */
static double part_of_shares(const Association *row)
{
    const AccountSettings *parent =
        *row->user ? row->account : config_account(row->config, parent_of(row->account));
    uint64_t total = parent ? parent->n_users : shares_of(row);
    for (size_t i = 0; parent && i < row->config->n_accounts; i++)
        if (equal(parent_of(row->config->accounts[i]), parent->name))
            total += MAX(row->config->accounts[i]->shares, 1);
    return shares_of(row) / (double)total;
}

/* Name, title, width, and the value in terms of `row` and `account`. */
/* clang-format off */
#define COLUMNS(X) \
    X(Account, "Account", 10, account->name) \
    X(User, "User", 10, row->user) \
    X(Cluster, "Cluster", 10, row->config->name) \
    X(DefaultAccount, "Def Acct", 10, default_account(row)) \
    X(AdminLevel, "Admin", 9, equal(row->user, "root") ? "Administrator" : "None") \
    X(Description, "Descr", 20, or_else(account->description, account->name)) \
    X(Organization, "Org", 20, or_else(account->organization, account->name)) \
    X(ParentName, "Par Name", 10, *row->user ? "" : parent_of(account)) \
    X(Shares, "Share", 9, COUNT(shares_of(row))) \
    X(QOS, "QOS", 20, DEFAULT_QOS) \
    X(Name, "Name", 10, OF_QOS(row->qos->name)) \
    X(Priority, "Priority", 10, OF_QOS(COUNT(row->qos->priority))) \
    X(Preempt, "Preempt", 10, OF_QOS(strings_join(arena, STRINGS_OF(row->qos, preempts), ","))) \
    X(GraceTime, "GraceTime", 10, OF_QOS(format_duration(arena, row->qos->grace_s))) \
    X(MaxWall, "MaxWall", 11, OF_QOS(row->qos->max_time_s ? format_duration(arena, row->qos->max_time_s) : "")) \
    X(GrpJobs, "GrpJobs", 7, FOR_ALL("", max_running)) \
    X(GrpTRES, "GrpTRES", 13, FOR_ALL("gres/gpu=", max_gpus)) \
    X(MaxJobs, "MaxJobs", 7, FOR_EACH("", max_running_per_user)) \
    X(MaxJobsPU, "MaxJobsPU", 9, show_MaxJobs(arena, row)) \
    X(MaxJobsPerUser, "MaxJobsPU", 9, show_MaxJobs(arena, row)) \
    X(MaxTRESPU, "MaxTRESPU", 13, FOR_EACH("gres/gpu=", max_gpus_per_user)) \
    X(MaxTRESPerUser, "MaxTRESPU", 13, show_MaxTRESPU(arena, row)) \
    X(FairShare, "FairShare", 10, row->fair_share && (*row->user || !equal(account->name, ROOT_ACCOUNT)) ? format(arena, "%f", row->fair_share->factor) : "") \
    X(RawShares, "RawShares", 10, COUNT(shares_of(row))) \
    X(NormShares, "NormShares", 11, format(arena, "%f", part_of_shares(row))) \
    X(RawUsage, "RawUsage", 11, COUNT(recent_s(row) + 0.5)) \
    X(NormUsage, "NormUsage", 11, format(arena, "%f", row->all_recent_s > 0 ? recent_s(row) / row->all_recent_s : 0)) \
    X(EffectvUsage, "EffectvUsage", 13, show_NormUsage(arena, row)) \
    X(GrpTRESRaw, "GrpTRESRaw", 30, format(arena, "cpu=%" PRIu64 ",gres/gpu=%" PRIu64, row->cpu_s / 60, row->gpu_s / 60))

#define DEFINE(name, title, width, expression) \
    static const char *show_##name(Arena *arena, const void *item) \
    { \
        const Association *row = item; \
        __attribute__((unused)) const AccountSettings *account = row->account; \
        return expression; \
    }
#define LIST(name, title, width, expression) {0, #name, title, show_##name, MAY_CUT, width},

/* Of limits that accounts do not have. */
#define BLANK(name, width) {0, #name, #name, show_nothing, MAY_CUT, width}

COLUMNS(DEFINE)

static const Column columns[] = {
    COLUMNS(LIST)
    BLANK(Partition, 10), BLANK(LevelFS, 10), BLANK(DefaultQOS, 9),
    BLANK(GrpSubmitJobs, 9), BLANK(GrpWall, 11), BLANK(GrpTRESMins, 13),
    BLANK(GrpTRESRunMins, 13), BLANK(GrpCPUs, 8), BLANK(GrpNodes, 8), BLANK(MaxTRES, 13),
    BLANK(MaxTRESPerNode, 14),
    BLANK(MaxSubmitJobs, 9), BLANK(MaxSubmitPU, 11),
    BLANK(MaxTRESMins, 13), BLANK(MaxNodes, 8), BLANK(MaxCPUs, 8), BLANK(TRESRunMins, 30), BLANK(Flags, 20),
};
/* clang-format on */

ColumnTable association_columns(void)
{
    return COLUMN_TABLE(columns);
}
