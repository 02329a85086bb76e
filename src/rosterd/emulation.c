#include "rosterd/emulation.h"

#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/file.h"

#define HOSTS "/etc/hosts"

bool take_host_name(const Spool *spool, const Setup *setup, const char *node, Error *error)
{
    SCRATCH(scratch);
    Text hosts = text_new(&scratch);
    text_format(&hosts, "%s\n", read_value(&scratch, HOSTS) ?: "127.0.0.1 localhost");
    for (size_t i = 0; i < setup->n_nodes; i++)
        /* each its own, or Open MPI takes them all for this one */
        text_format(&hosts, "127.%zu.%zu.%zu %s\n", 1 + i / 64000, i / 250 % 256, 1 + i % 250,
                    setup->nodes[i]);
    const char *path = path_from(&scratch, spool->path, "hosts");
    if (!write_file(path, bytes_of(hosts.data), 0644, SURVIVE_CRASH, error))
        return false;
    bool taken = unshare(CLONE_NEWUTS | CLONE_NEWNS) == 0 &&
                 mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 &&
                 mount(path, HOSTS, NULL, MS_BIND, NULL) == 0 && sethostname(node, strlen(node)) == 0;
    return taken || fail(error, "jobs keep this machine's host name: %m");
}
