/* sshare: lists accounts and users with their shares and what they have used. */
#include <unistd.h>

#include "base/system.h"
#include "client/client.h"
#include "client/settings.h"
#include "dialects/slurm/associations.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/listings.h"
#include "dialects/slurm/usage_columns.h"

#define USUAL_FIELDS "Account%-20,User,RawShares,NormShares,RawUsage,EffectvUsage,FairShare"
#define LONG_FIELDS                                                                                          \
    "Account%-20,User,RawShares,NormShares,RawUsage,NormUsage,EffectvUsage,FairShare,LevelFS,GrpTRESMins,"   \
    "TRESRunMins"

typedef struct {
    Strings accounts, users, fields;
    bool all_users, only_users, is_long, list_fields;
    ReportStyle style;
    About about;
} Settings;

#define AT(field) offsetof(Settings, field)

static const Option options[] = {
    {"accounts", 'A', "NAMES", "only these accounts", set_list, AT(accounts), NULL},
    {"users", 'u', "USERS", "these users, not yourself", set_list, AT(users), NULL},
    {"all", 'a', NULL, "all users", set_flag, AT(all_users), NULL},
    {"Users", 'U', NULL, "leave out the accounts' own lines", set_flag, AT(only_users), NULL},
    {"format", 'o', "FIELDS", "these columns", set_fields, AT(fields), NULL},
    {"long", 'l', NULL, "print more columns", set_flag, AT(is_long), NULL},
    {"helpformat", 'e', NULL, "list the columns", set_flag, AT(list_fields), NULL},
    {"no-titles", 'h', NULL, NULL, set_flag, AT(style.no_titles), NULL},
    REPORT_OPTIONS(Settings),
    ABOUT_OPTIONS(Settings),
    CLUSTERS_OPTION,
    IGNORED_OPTION("partition", 'm', NULL),
};

static bool is_wanted(const Settings *settings, const Association *row)
{
    return strings_allow(settings->accounts, row->account->name) &&
           (*row->user ? settings->all_users || strings_contain(settings->users, row->user)
                       : !settings->only_users);
}

static bool list(Arena *arena, const Settings *settings, Error *error)
{
    Layout layout;
    Strings fields = settings->fields.count
                         ? settings->fields
                         : split(arena, settings->is_long ? LONG_FIELDS : USUAL_FIELDS, ",");
    Config *config = layout_for_report(arena, association_columns(), fields, &layout, error)
                         ? fetch_config(arena, error)
                         : NULL;
    const Reply *reply =
        config ? call_cluster(arena, CALL(LIST_USAGE, .list_usage = NO_DETAILS), error) : NULL;
    if (!reply)
        return false;
    Listing all = list_associations(arena, config, reply), rows = {0};
    for (size_t i = 0; i < all.count; i++)
        if (is_wanted(settings, all.items[i]))
            APPEND(arena, rows.items, rows.count, all.items[i]);
    report_print(rows, layout, settings->style);
    return true;
}

int sshare_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    if (!options_parse(arena, OPTION_TABLE(options), words, &settings, NULL, error))
        return 1;
    if (answer_about(settings.about, "sshare [OPTION]...", OPTION_TABLE(options)))
        return 0;
    if (settings.list_fields) {
        print_field_names(association_columns());
        return 0;
    }
    if (!settings.users.count)
        strings_add(arena, &settings.users, user_name(arena, geteuid()));
    return !list(arena, &settings, error);
}
