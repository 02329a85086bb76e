/* roster rekey */
#include <stdio.h>

#include "base/file.h"
#include "base/layout.h"
#include "cli/custody.h"
#include "cli/daemons.h"
#include "net/key.h"

static const Option options[] = {DIRECTORY_OPTION, HELP_OPTION};

/* The new key does not travel over links that the old one protects, since that may be why it is being
 * replaced. */
int rekey_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] = "roster rekey [OPTION]...\nReplaces the cluster's key. Every other machine "
                                "is shut out until it has been given the new one. Jobs run on.";
    Common settings = {0};
    int status;
    if (!read_command_line(arena, (Syntax){usage, OPTION_TABLE(options)}, words, &settings, NULL, &status,
                           error))
        return status;
    Custody custody;
    DESCRIPTOR(lock) = custody_take(arena, &settings, &custody, error);
    if (lock < 0)
        return 1;
    const char *path = format(arena, CLUSTER_KEY_PATH, custody.directory);
    Key key = key_random();
    if (!key_write(path, &key, error) || !daemons_stop(custody.directory, custody.setup, error) ||
        !daemons_start(custody.directory, custody.setup, STRINGS_OF(custody.setup, nodes), error))
        return 1;
    printf("The key is new. Within node_timeout, run this on every other machine with a copy of %s:\n    "
           "roster up --key FILE\n",
           path);
    return 0;
}
