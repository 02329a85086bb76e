#include "launch/account.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "base/message.h"
#include "base/text.h"

static void find_groups(Arena *arena, const struct passwd *user, Account *account)
{
    int count = 64;
    do
        account->groups = arena_allocate(arena, (size_t)count * sizeof(gid_t));
    while (getgrouplist(user->pw_name, user->pw_gid, account->groups, &count) < 0);
    account->n_groups = (size_t)count;
}

Account *account_find(Arena *arena, const Identity *owner, Error *error)
{
    Account *account = NEW(arena, account);
    account->uid = owner->uid;
    account->gid = owner->gid;
    if (geteuid() != 0)
        return owner->uid == geteuid()
                   ? account
                   : fail_null(error, "the node's agent runs without root, as another user");
    const struct passwd *user = getpwuid(owner->uid);
    bool nameless = equal(owner->user, format(arena, "%u", owner->uid));
    if (!user)
        return nameless && owner->gid != 0
                   ? account
                   : fail_null(error, "the node has no user %s with id %u", owner->user, owner->uid);
    if (!equal(user->pw_name, owner->user))
        return fail_null(error, "user id %u is %s on the node, not %s", owner->uid, user->pw_name,
                         owner->user);

    /* The group that the job was submitted under counts only if the owner is in it here. */
    account->gid = user->pw_gid;
    find_groups(arena, user, account);
    for (size_t i = 0; i < account->n_groups; i++)
        if (account->groups[i] == owner->gid)
            account->gid = owner->gid;
    return account;
}

bool account_become(const Account *account, Error *error)
{
    if (geteuid() != 0)
        return true;
    return (setgroups(account->n_groups, account->groups) == 0 && setgid(account->gid) == 0 &&
            setuid(account->uid) == 0) ||
           fail(error, "cannot become user %u: %m", account->uid);
}
