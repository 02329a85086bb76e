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

static void describe(AccountSettings *account, const AccountWords *words)
{
    account->description = (char *)(words->description ?: account->description);
    account->organization = (char *)(words->organization ?: account->organization);
    account->parent = (char *)(words->parent ?: account->parent);
    account->shares = words->shares ?: account->shares;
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
        describe(account, words);
    }
    return true;
}

bool modify_accounts(Arena *arena, Config *config, const void *context, Error *error)
{
    const AccountEdit *edit = context;
    for (size_t i = 0; i < edit->chosen.names.count; i++) {
        AccountSettings *account = find_account(arena, config, edit->chosen.names.items[i], error);
        if (!account)
            return false;
        describe(account, &edit->values);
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
           fail(error, "a user has only accounts, one of them the default");
}

bool add_users(Arena *arena, Config *config, const void *context, Error *error)
{
    const AccountWords *words = &((const AccountEdit *)context)->chosen;
    for (size_t u = 0; u < words->names.count; u++) {
        for (size_t a = 0; a < words->accounts.count; a++)
            if (!join(arena, config, words->names.items[u], words->accounts.items[a], false, error))
                return false;
        if (words->default_account &&
            !join(arena, config, words->names.items[u], words->default_account, true, error))
            return false;
    }
    return check_user_words(words, error) &&
           (words->accounts.count || words->default_account || fail(error, "say Account=NAME too"));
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
    for (size_t i = 0; i < config->n_accounts; i++) {
        AccountSettings *account = config->accounts[i];
        if (strings_allow(words->accounts, account->name))
            deleted += take_out(account->users, &account->n_users, words->names) +
                       take_out(account->default_for, &account->n_default_for, words->names);
    }
    return deleted || fail(error, "Nothing deleted: there is no such user");
}
