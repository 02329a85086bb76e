#include "dialects/slurm/account_edits.h"

#include "base/config.h"
#include "base/message.h"
#include "base/request.h"

static AccountSettings *find_account(Arena *arena, Config *config, const char *name, Error *error)
{
    if (equal(name, ROOT_ACCOUNT) && !config_account(config, name)) {
        ADD(arena, config, accounts, NEW(arena, account_settings));
        config->accounts[config->n_accounts - 1]->name = ROOT_ACCOUNT;
    }
    return config_account(config, name)
               ?: fail_null(error, "there is no account %s; `sacctmgr add account %s` makes it", name, name);
}

static void change(uint32_t *setting, uint32_t given)
{
    *setting = given == CLEARED ? 0 : given ?: *setting;
}

#define CHANGE_LIMITS(settings, words)                                                                       \
    (change(&(settings)->max_running, (words)->max_running),                                                 \
     change(&(settings)->max_gpus, (words)->max_gpus),                                                       \
     change(&(settings)->max_running_per_user, (words)->max_running_per_user),                               \
     change(&(settings)->max_gpus_per_user, (words)->max_gpus_per_user))

static bool check_not_for_qos(const AccountWords *words, Error *error)
{
    return !(words->priority || words->grace_s || words->max_time_s || words->preempts) ||
           fail(error, "only a QOS has Priority, GraceTime, MaxWall and Preempt");
}

static bool describe(AccountSettings *account, const AccountWords *words, Error *error)
{
    account->description = (char *)(words->description ?: account->description);
    account->organization = (char *)(words->organization ?: account->organization);
    account->parent = (char *)(words->parent ?: account->parent);
    account->shares = words->shares ?: account->shares;
    CHANGE_LIMITS(account, words);
    return check_not_for_qos(words, error);
}

/* Returns how many it took out. */
static size_t take_out(char **names, size_t *count, Strings unwanted)
{
    size_t before = *count;
    *count = 0;
    for (size_t i = 0; i < before; i++)
        if (!strings_contain(unwanted, names[i]))
            names[(*count)++] = names[i];
    return before - *count;
}

bool add_accounts(Arena *arena, Config *config, const void *context, Error *error)
{
    const AccountWords *words = &((const AccountEdit *)context)->chosen;
    for (size_t i = 0; i < words->names.count; i++) {
        AccountSettings *account = config_account(config, words->names.items[i]);
        if (!account)
            ADD(arena, config, accounts, account = NEW(arena, account_settings));
        account->name = words->names.items[i];
        if (!describe(account, words, error))
            return false;
    }
    return true;
}

bool modify_accounts(Arena *arena, Config *config, const void *context, Error *error)
{
    const AccountEdit *edit = context;
    for (size_t i = 0; i < edit->chosen.names.count; i++) {
        AccountSettings *account = find_account(arena, config, edit->chosen.names.items[i], error);
        if (!account || !describe(account, &edit->values, error))
            return false;
    }
    return !edit->values.default_account || fail(error, "only a user has a default account");
}

bool delete_accounts(Arena *arena, Config *config, const void *context, Error *error)
{
    Strings names = ((const AccountEdit *)context)->chosen.names;
    size_t before = config->n_accounts;
    config->n_accounts = 0;
    for (size_t i = 0; i < before; i++)
        if (!strings_contain(names, config->accounts[i]->name))
            config->accounts[config->n_accounts++] = config->accounts[i];
    return config->n_accounts < before || fail(error, "Nothing deleted: there is no such account");
}

static bool has_default(const Config *config, const char *user)
{
    for (size_t i = 0; i < config->n_accounts; i++)
        if (strings_contain(STRINGS_OF(config->accounts[i], default_for), user))
            return true;
    return false;
}

static bool join(Arena *arena, Config *config, char *user, const char *name, bool as_default, Error *error)
{
    AccountSettings *account = find_account(arena, config, name, error);
    if (!account)
        return false;
    if (!strings_contain(STRINGS_OF(account, users), user))
        ADD(arena, account, users, user);
    for (size_t i = 0; as_default && i < config->n_accounts; i++)
        take_out(config->accounts[i]->default_for, &config->accounts[i]->n_default_for, (Strings){&user, 1});
    if (!has_default(config, user))
        ADD(arena, account, default_for, user);
    return true;
}

static bool check_user_words(const AccountWords *words, Error *error)
{
    return !(words->description || words->organization || words->parent || words->shares) ||
           fail(error, "a user has only limits and accounts, one of them the default");
}

/* They hold under all of the user's accounts together. Returns whether any is given. */
static bool limit_user(Arena *arena, Config *config, char *name, const AccountWords *words)
{
    uint32_t jobs = words->max_running ?: words->max_running_per_user,
             gpus = words->max_gpus ?: words->max_gpus_per_user;
    if (!jobs && !gpus)
        return false;
    UserSettings *user = CONFIG_FIND(config, users, name);
    if (!user)
        ADD(arena, config, users, user = NEW(arena, user_settings));
    user->name = name;
    change(&user->max_running, jobs);
    change(&user->max_gpus, gpus);
    return true;
}

bool add_users(Arena *arena, Config *config, const void *context, Error *error)
{
    const AccountWords *words = &((const AccountEdit *)context)->chosen;
    bool has_limits = false;
    for (size_t u = 0; u < words->names.count; u++) {
        has_limits = limit_user(arena, config, words->names.items[u], words);
        for (size_t a = 0; a < words->accounts.count; a++)
            if (!join(arena, config, words->names.items[u], words->accounts.items[a], false, error))
                return false;
        if (words->default_account &&
            !join(arena, config, words->names.items[u], words->default_account, true, error))
            return false;
    }
    return check_user_words(words, error) && check_not_for_qos(words, error) &&
           (has_limits || words->accounts.count || words->default_account ||
            fail(error, "say Account=NAME too"));
}

bool modify_users(Arena *arena, Config *config, const void *context, Error *error)
{
    const AccountEdit *edit = context;
    AccountEdit addition = {.chosen = edit->values};
    addition.chosen.names = edit->chosen.names;
    return add_users(arena, config, &addition, error);
}

bool delete_users(Arena *arena, Config *config, const void *context, Error *error)
{
    const AccountWords *words = &((const AccountEdit *)context)->chosen;
    size_t deleted = 0;
    for (size_t i = 0; !words->accounts.count && i < words->names.count; i++)
        deleted += CONFIG_REMOVE(config, users, words->names.items[i]);
    for (size_t i = 0; i < config->n_accounts; i++) {
        AccountSettings *account = config->accounts[i];
        if (strings_allow(words->accounts, account->name))
            deleted += take_out(account->users, &account->n_users, words->names) +
                       take_out(account->default_for, &account->n_default_for, words->names);
    }
    return deleted || fail(error, "Nothing deleted: there is no such user");
}

static bool change_qos(Arena *arena, Config *config, Strings names, const AccountWords *words, bool may_add,
                       Error *error)
{
    for (size_t i = 0; i < names.count; i++) {
        QosSettings *qos = config_qos(config, names.items[i]);
        if (!qos && !may_add && !equal(names.items[i], DEFAULT_QOS))
            return fail(error, "there is no QOS %s; `sacctmgr add qos %s` makes it", names.items[i],
                        names.items[i]);
        if (!qos)
            ADD(arena, config, qos, qos = NEW(arena, qos_settings));
        qos->name = names.items[i];
        CHANGE_LIMITS(qos, words);
        change(&qos->priority, words->priority);
        change(&qos->grace_s, words->grace_s);
        change(&qos->max_time_s, words->max_time_s);
        if (words->preempts) {
            Strings prey = split(arena, words->preempts, ",");
            SET_STRINGS_OF(qos, preempts, prey);
        }
        if (words->users.count)
            SET_STRINGS_OF(qos, users, words->users);
        if (words->accounts.count)
            SET_STRINGS_OF(qos, accounts, words->accounts);
    }
    return !(words->parent || words->shares || words->default_account) ||
           fail(error, "a QOS has no parent, shares or default account");
}

bool add_qos(Arena *arena, Config *config, const void *context, Error *error)
{
    const AccountEdit *edit = context;
    return change_qos(arena, config, edit->chosen.names, &edit->chosen, true, error) &&
           change_qos(arena, config, edit->chosen.names, &edit->values, false, error);
}

bool modify_qos(Arena *arena, Config *config, const void *context, Error *error)
{
    const AccountEdit *edit = context;
    return change_qos(arena, config, edit->chosen.names, &edit->values, false, error);
}

bool delete_qos(Arena *arena, Config *config, const void *context, Error *error)
{
    Strings names = ((const AccountEdit *)context)->chosen.names;
    bool deleted = false;
    for (size_t i = 0; i < names.count; i++)
        deleted |= CONFIG_REMOVE(config, qos, names.items[i]);
    for (size_t i = 0; i < config->n_qos; i++)
        take_out(config->qos[i]->preempts, &config->qos[i]->n_preempts, names);
    return deleted || fail(error, "Nothing deleted: there is no such QOS");
}
