/* sacctmgr: lists and changes accounts and their users. */
#include <strings.h>

#include "dialects/slurm/account_edits.h"
#include "dialects/slurm/assignments.h"
#include "dialects/slurm/associations.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/listings.h"
#include "dialects/slurm/values.h"

#define USAGE                                                                                                \
    "sacctmgr [OPTION]... COMMAND\n\n"                                                                       \
    "  list account|user|association|cluster|qos [NAME] [WithAssoc] [format=FIELDS]\n"                       \
    "  add account NAME [Description=TEXT] [Organization=TEXT] [Parent=NAME] [FairShare=N]\n"                \
    "  add user NAME Account=NAMES [DefaultAccount=NAME]\n"                                                  \
    "  add qos NAME [Priority=N] [Preempt=NAMES] [GraceTime=SECONDS] [MaxWall=TIME]\n"                       \
    "  modify account|user|qos NAME set KEY=VALUE...\n"                                                      \
    "    with the limits GrpJobs=N, GrpTRES=gres/gpu=N, MaxJobsPerUser=N and MaxTRESPerUser=gres/gpu=N\n"    \
    "  delete account|user|qos NAME [Account=NAMES]"

#define ASSOCIATION_FIELDS                                                                                   \
    "Cluster,Account,User,Partition,Shares,Priority,MaxJobs,MaxTRES,MaxSubmitJobs,MaxWall,QOS"

typedef struct {
    bool immediate, with_associations, read_only;
    ReportStyle style;
    About about;
} Settings;

#define AT(field) offsetof(Settings, field)

static const Option options[] = {
    {"immediate", 'i', NULL, "make changes without asking", set_flag, AT(immediate), NULL},
    {"associations", 's', NULL, "a line for each account and user", set_flag, AT(with_associations), NULL},
    {"readonly", 'r', NULL, "refuse to change anything", set_flag, AT(read_only), NULL},
    REPORT_OPTIONS(Settings),
    {"help", 'h', NULL, NULL, set_flag, AT(about.help), NULL},
    ABOUT_OPTIONS(Settings),
    IGNORED_OPTION("quiet", 'Q', NULL),
};

/* -1 takes it away, as 0 does. */
static bool set_or_clear(Arena *arena, void *field, const char *value, Error *error)
{
    uint32_t *number = field;
    if (!set_number(arena, number, equal(value, "-1") ? "0" : value, error))
        return false;
    *number = *number ?: CLEARED;
    return true;
}

static bool set_gpu_limit(Arena *arena, void *field, const char *value, Error *error)
{
    const char *count = after_prefix(value, "gres/gpu=");
    return count ? set_or_clear(arena, field, count, error)
                 : fail(error, "only GPUs are limited, as in gres/gpu=4");
}

#define WORD(field) offsetof(AccountWords, field)

static const Option keys[] = {
    KEY("Names", set_list, WORD(names)),
    KEY("Accounts", set_list, WORD(accounts)),
    KEY("Users", set_list, WORD(users)),
    KEY("Format", set_fields, WORD(fields)),
    KEY("Clusters", set_clusters, 0),
    KEY("Description", set_text, WORD(description)),
    KEY("Organization", set_text, WORD(organization)),
    KEY("Parent", set_text, WORD(parent)),
    KEY("DefaultAccount", set_text, WORD(default_account)),
    KEY("FairShare", set_count, WORD(shares)),
    KEY("Shares", set_count, WORD(shares)),
    KEY("GrpJobs", set_or_clear, WORD(max_running)),
    KEY("GrpTRES", set_gpu_limit, WORD(max_gpus)),
    KEY("MaxJobs", set_or_clear, WORD(max_running_per_user)),
    KEY("MaxJobsPerUser", set_or_clear, WORD(max_running_per_user)),
    KEY("MaxJobsPU", set_or_clear, WORD(max_running_per_user)),
    KEY("MaxTRESPerUser", set_gpu_limit, WORD(max_gpus_per_user)),
    KEY("MaxTRESPU", set_gpu_limit, WORD(max_gpus_per_user)),
    KEY("Priority", set_or_clear, WORD(priority)),
    KEY("GraceTime", set_or_clear, WORD(grace_s)),
    KEY("MaxWall", set_time_limit, WORD(max_time_s)),
    KEY("Preempt", set_text, WORD(preempts)),
};

typedef enum {
    ACCOUNTS,
    USERS,
    ASSOCIATIONS,
    QUALITIES,
    ONE_LINE
} RowKind;

typedef enum {
    CREATE,
    MODIFY,
    DELETE,
    LIST
} Verb;

typedef struct {
    const char *name, *fields, *more_fields;
    RowKind rows;
    ConfigEdit *edits[LIST];
} Entity;

static const Entity entities[] = {
    {"accounts",
     "Account,Description,Organization",
     ",Cluster,ParentName,User,Shares,QOS",
     ACCOUNTS,
     {add_accounts, modify_accounts, delete_accounts}},
    {"users",
     "User,DefaultAccount,AdminLevel",
     ",Cluster,Account,Partition,Shares,QOS",
     USERS,
     {add_users, modify_users, delete_users}},
    {"associations", ASSOCIATION_FIELDS, "", ASSOCIATIONS, {0}},
    {"clusters", "Cluster,Shares,QOS", "", ONE_LINE, {0}},
    {"qos",
     "Name,Priority,GraceTime,Preempt,GrpTRES,GrpJobs,MaxWall,MaxTRESPU,MaxJobsPU",
     "",
     QUALITIES,
     {add_qos, modify_qos, delete_qos}},
};

static const struct {
    const char *name;
    Verb verb;
} verbs[] = {{"list", LIST},     {"show", LIST},     {"add", CREATE},    {"create", CREATE},
             {"modify", MODIFY}, {"update", MODIFY}, {"delete", DELETE}, {"remove", DELETE}};

/* Words before "set", or after "where", choose; those after "set" are new values. */
static bool read_words(Arena *arena, Settings *settings, const Entity *entity, Strings words,
                       AccountEdit *edit, Error *error)
{
    AccountWords *target = &edit->chosen;
    for (size_t i = 0; i < words.count; i++) {
        char *word = words.items[i];
        if (strcasecmp(word, "set") == 0 || strcasecmp(word, "where") == 0)
            target = strcasecmp(word, "set") == 0 ? &edit->values : &edit->chosen;
        else if (strcasecmp(word, "WithAssoc") == 0 || strcasecmp(word, "WithAssociations") == 0)
            settings->with_associations = true;
        else if (strcasecmp(word, "tree") != 0 &&
                 !(strchr(word, '=')
                       ? assignments_parse(arena, OPTION_TABLE(keys), (Strings){&word, 1}, target, error)
                       : set_list(arena, &target->names, word, error)))
            return false;
    }
    if (entity->rows == QUALITIES)
        return true;
    Strings *own = entity->rows == ACCOUNTS ? &edit->chosen.accounts : &edit->chosen.users;
    for (size_t i = 0; i < edit->chosen.names.count; i++)
        strings_add(arena, own, edit->chosen.names.items[i]);
    edit->chosen.names = *own;
    return true;
}

static bool is_listed(const Settings *settings, const Entity *entity, const AccountWords *words,
                      const Association *row, Listing earlier)
{
    if (entity->rows == QUALITIES)
        return strings_allow(words->names, row->qos->name);
    if (entity->rows == ONE_LINE)
        return !earlier.count;
    if (!strings_allow(words->accounts, row->account->name) || !strings_allow(words->users, row->user) ||
        (entity->rows == USERS && !*row->user))
        return false;
    for (size_t i = 0; entity->rows == USERS && !settings->with_associations && i < earlier.count; i++)
        if (equal(((const Association *)earlier.items[i])->user, row->user))
            return false;
    return entity->rows != ACCOUNTS || settings->with_associations || !*row->user;
}

static bool list(Arena *arena, const Settings *settings, const Entity *entity, const AccountWords *words,
                 Error *error)
{
    const char *usual =
        format(arena, "%s%s", entity->fields, settings->with_associations ? entity->more_fields : "");
    Layout layout;
    Config *config =
        layout_for_report(arena, association_columns(),
                          words->fields.count ? words->fields : split(arena, usual, ","), &layout, error)
            ? fetch_config(arena, error)
            : NULL;
    if (!config)
        return false;
    Listing all =
                entity->rows == QUALITIES ? list_qos(arena, config) : list_associations(arena, config, NULL),
            rows = {0};
    for (size_t i = 0; i < all.count; i++)
        if (is_listed(settings, entity, words, all.items[i], rows))
            APPEND(arena, rows.items, rows.count, all.items[i]);
    report_print(rows, layout, settings->style);
    return true;
}

static bool obey(Arena *arena, Settings *settings, Strings words, Error *error)
{
    size_t v = 0, e = 0;
    while (words.count && v < LENGTH(verbs) && !abbreviates(words.items[0], verbs[v].name))
        v++;
    while (words.count > 1 && e < LENGTH(entities) && !abbreviates(words.items[1], entities[e].name))
        e++;
    if (words.count < 2 || v == LENGTH(verbs) || e == LENGTH(entities))
        return fail(error, "invalid keyword: %s; --help lists the commands",
                    strings_join(arena, (Strings){words.items, MIN(words.count, 2)}, " "));
    const Entity *entity = &entities[e];
    Verb verb = verbs[v].verb;
    AccountEdit edit = {0};
    Strings rest = {words.items + 2, words.count - 2};
    if (strchr(words.items[1], '=')) /* show user=NAME */
        rest = (Strings){words.items + 1, words.count - 1};
    if (!read_words(arena, settings, entity, rest, &edit, error))
        return false;
    if (verb == LIST)
        return list(arena, settings, entity, &edit.chosen, error);
    if (!entity->edits[verb] || settings->read_only)
        return fail(error, "%s cannot be changed%s", entity->name,
                    settings->read_only ? " with --readonly" : "");
    if (!edit.chosen.names.count)
        return fail(error, "name some %s", entity->name);
    if (!settings->immediate &&
        !user_agrees(format(arena, "Would you like to commit `%s`", strings_join(arena, words, " "))))
        return fail(error, "Changes Discarded; -i makes them without asking");
    return edit_config(arena, entity->edits[verb], &edit, error);
}

int sacctmgr_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    if (!options_parse(arena, OPTION_TABLE(options), words, &settings, &words, error))
        return 1;
    return !answer_about(settings.about, USAGE, OPTION_TABLE(options)) &&
           !obey(arena, &settings, words, error);
}
