#include "launch/account.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "base/text.h"

static void find_groups(Arena *arena, const struct passwd *user, Account *account)
{
    account->group_count = 64;
    do
        account->groups = arena_allocate(arena, (size_t)account->group_count * sizeof(gid_t));
    while (getgrouplist(user->pw_name, user->pw_gid, account->groups, &account->group_count) < 0);
}

bool account_find(Arena *arena, const Identity *owner, Account *account, Error *error)
{
    *account = (Account){.uid = owner->uid, .gid = owner->gid};
    if (geteuid() != 0)
        return owner->uid == geteuid() || fail(error, "the node's agent runs without root, as another user");
    const struct passwd *user = getpwuid(owner->uid);
    bool nameless = equal(owner->user, format(arena, "%u", owner->uid));
    if (!user)
        return (nameless && owner->gid != 0) ||
               fail(error, "the node has no user %s with id %u", owner->user, owner->uid);
    if (!equal(user->pw_name, owner->user))
        return fail(error, "user id %u is %s on the node, not %s", owner->uid, user->pw_name, owner->user);

    /* The group that the job was submitted under counts only if the owner is in it here. */
    account->gid = user->pw_gid;
    find_groups(arena, user, account);
    for (int i = 0; i < account->group_count; i++)
        if (account->groups[i] == owner->gid)
            account->gid = owner->gid;
    return true;
}

bool account_become(const Account *account, Error *error)
{
    if (geteuid() != 0)
        return true;
    return (setgroups((size_t)account->group_count, account->groups) == 0 && setgid(account->gid) == 0 &&
            setuid(account->uid) == 0) ||
           fail(error, "cannot become user %u: %m", account->uid);
}
