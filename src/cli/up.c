/* roster up */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hostlist.h"
#include "base/layout.h"
#include "base/system.h"
#include "base/typed.h"
#include "cli/allocation.h"
#include "cli/commands.h"
#include "cli/config_file.h"
#include "cli/custody.h"
#include "cli/daemons.h"
#include "cli/service.h"
#include "client/client.h"
#include "client/nodes.h"
#include "core/cluster.h"
#include "net/key.h"

#define MAX_EMULATED_NODES 1024

typedef struct {
    Common common;
    const char *emulate, *listen, *join, *key, *name, *store;
    bool login, foreground, in_allocation, as_keeper, as_guest;
} Settings;

#define AT(field) offsetof(Settings, field)

static const Option options[] = {
    DIRECTORY_OPTION,
    {"listen", 0, "ADDRESS[:PORT]", "let other machines join; 0.0.0.0 is every network", set_text, AT(listen),
     NULL},
    {"join", 0, "HOST[:PORT]", "join the cluster whose controller is there", set_text, AT(join), NULL},
    {"key", 0, "FILE", "that cluster's key; - reads standard input", set_text, AT(key), NULL},
    {"name", 0, "NAME", "this node's name, if not its host name", set_text, AT(name), NULL},
    {"login", 0, NULL, "take submissions here, but run no jobs", set_flag, AT(login), NULL},
    {"emulate", 0, "FILE", "run an agent here for each node of a configuration", set_text, AT(emulate), NULL},
    {"store", 0, "URL", "keep the state in PostgreSQL; with --key, be a standby controller", set_text,
     AT(store), NULL},
    {"in-allocation", 0, NULL, "run an agent on each node of this Slurm allocation", set_flag,
     AT(in_allocation), NULL},
    {"foreground", 0, NULL, "stay, and start again any daemon that ends; for services", set_flag,
     AT(foreground), NULL},
    {KEEPER_OPTION, 0, NULL, NULL, set_flag, AT(as_keeper), NULL},
    {GUEST_OPTION, 0, NULL, NULL, set_flag, AT(as_guest), NULL},
    HELP_OPTION,
};

/* What the command line asks for, read in full before anything is changed. */
typedef struct {
    const Settings *settings;
    const char *directory;
    Config *config;
    Strings emulated_nodes;
    Key key;
    HostJob *allocation;
    Allotment *allotment;
    bool shares_store;
} Plan;

static bool read_emulation(Arena *arena, Plan *plan, Error *error)
{
    plan->config = config_read(arena, plan->settings->emulate, error);
    Site *site = plan->config ? site_new(plan->config, error) : NULL;
    if (!site)
        return false;
    for (const NamedNode *node = site->nodes; node; node = node->hh.next)
        strings_add(arena, &plan->emulated_nodes, node->name);
    hostlist_sort(&plan->emulated_nodes);
    bool valid = cluster_check_site(&(Cluster){0}, site, error);
    site_free(site);
    size_t count = plan->emulated_nodes.count;
    return valid && ((count && count <= MAX_EMULATED_NODES) ||
                     fail(error, "%s has %zu nodes; between 1 and %d can be emulated", plan->config->source,
                          count, MAX_EMULATED_NODES));
}

static bool make_plan(Arena *arena, const Settings *settings, Plan *plan, Error *error)
{
    const char *here = current_directory(arena, error);
    if (!here)
        return false;
    const char *usual = settings->in_allocation ? allocation_directory(arena) : NULL;
    *plan = (Plan){.settings = settings,
                   .directory =
                       path_from(arena, here, settings->common.directory ?: usual ?: own_directory(arena))};
    if (settings->in_allocation && (settings->emulate || settings->join || settings->key || settings->name ||
                                    settings->login || settings->foreground))
        return fail(error, "--in-allocation goes with none of --emulate, --join, --key, --name, --login and "
                           "--foreground");
    if (settings->in_allocation && !(plan->allocation = allocation_find(arena, plan->directory, error)))
        return false;
    if (settings->emulate && (settings->join || settings->name || settings->login))
        return fail(error, "--emulate goes with none of --join, --name and --login");
    if (settings->store && (settings->join || settings->in_allocation))
        return fail(error, "--store is for controllers, and goes with neither --join nor --in-allocation");
    if (settings->store &&
        !check_store_choice(plan->directory, settings->store, settings->key != NULL, error))
        return false;
    plan->shares_store = settings->store || file_exists(format(arena, STORE_URL_PATH, plan->directory));
    if (settings->join && settings->listen)
        return fail(error, "--listen is for the controller's machine, and --join for the others");
    if ((settings->join && !*settings->join) || (settings->listen && !*settings->listen))
        return fail(error, "the address is empty");
    if (settings->name && !is_name(settings->name))
        return fail(error, "\"%s\" cannot name a node: use up to %d letters, digits, and . _ - +",
                    settings->name, MAX_NAME_LENGTH);
    if (settings->key && !settings->as_guest &&
        !key_read(equal(settings->key, "-") ? "/dev/stdin" : settings->key, &plan->key, error))
        return false;
    return !settings->emulate || read_emulation(arena, plan, error);
}

/* `old` is NULL in a new directory. */
static Setup *revise_setup(Arena *arena, const Plan *plan, const Setup *old, Error *error)
{
    const Settings *settings = plan->settings;
    Setup *setup = old ? message_copy(arena, &old->base) : NEW(arena, setup);
    if (old && ((settings->emulate && !old->emulated) || (settings->join && !*old->join) ||
                ((settings->listen || settings->store) && *old->join) ||
                (settings->name && !equal(settings->name, old->nodes[0])) ||
                (settings->login && old->emulated) || (plan->allocation && !old->allocation)))
        return fail_null(error, "%s is set up for %s; name another directory with --dir", plan->directory,
                         old->emulated
                             ? "an emulated cluster"
                             : format(arena, "%s as the node %s",
                                      *old->join ? "joining a cluster" : "a controller", old->nodes[0]));
    if (settings->emulate) {
        setup->nodes = plan->emulated_nodes.items;
        setup->n_nodes = plan->emulated_nodes.count;
        setup->emulated = setup->emulated ?: NEW(arena, config);
    } else if (!old) {
        const char *usual = plan->allocation ? ALLOCATION_HEAD : short_host_name(arena);
        ADD(arena, setup, nodes, (char *)(settings->name ?: usual));
    }
    if (plan->allocation)
        allocation_revise_setup(arena, setup, plan->allocation, settings->listen);
    else
        setup->listen = (char *)settings->listen ?: setup->listen;
    setup->allotment = plan->allotment ?: setup->allotment;
    setup->join = (char *)settings->join ?: setup->join;
    setup->login |= settings->login;
    if (!is_name(setup->nodes[0]))
        return fail_null(error, "the host name \"%s\" cannot name a node; choose a name with --name",
                         setup->nodes[0]);
    if (settings->key ? !*setup->join && !plan->shares_store : *setup->join && !old)
        return fail_null(
            error, "--join and --key go together; the key is the file `key` in the controller's directory");
    return setup;
}

static bool write_keys(Arena *arena, const Plan *plan, const Setup *setup, Error *error)
{
    if (*setup->join) {
        Credentials credentials = credentials_of(setup->nodes[0], false);
        Key own = key_derive(&plan->key, credentials_format(arena, &credentials));
        return !plan->settings->key || key_write(format(arena, NODE_KEY_PATH, plan->directory), &own, error);
    }
    const char *path = format(arena, CLUSTER_KEY_PATH, plan->directory);
    Key fresh = plan->settings->key ? plan->key : key_random();
    return make_directories(arena, format(arena, STATE_PATH, plan->directory), 0700, NULL, error) &&
           (!plan->settings->store ||
            custody_set_store(arena, plan->directory, plan->settings->store, error)) &&
           ((file_exists(path) && !plan->settings->key) || key_write(path, &fresh, error));
}

/* Commands reach the cluster through the first node's agent. */
static bool link_socket(Arena *arena, const char *directory, const char *node, Error *error)
{
    const char *path = format(arena, SOCKET_PATH, directory), *draft = format(arena, "%s.link", path);
    return ((unlink(draft) == 0 || errno == ENOENT) &&
            symlink(basename(format(arena, NODE_SOCKET_PATH, directory, node)), draft) == 0 &&
            rename(draft, path) == 0) ||
           fail(error, "cannot make the link %s: %m", path);
}

static bool furnish(Arena *arena, const Plan *plan, const Setup *setup, Error *error)
{
    const char *directory = plan->directory;
    return make_directories(arena, format(arena, RUN_PATH, directory), 0755, NULL, error) &&
           make_directories(arena, format(arena, LOGS_PATH, directory), 0755, NULL, error) &&
           make_directories(arena, format(arena, SPOOLS_PATH, directory), 0711, NULL, error) &&
           write_keys(arena, plan, setup, error) && link_socket(arena, directory, setup->nodes[0], error);
}

/* A daemon reads its setup only when it starts. */
static bool stop_outdated(const Plan *plan, const Setup *old, const Setup *setup, Error *error)
{
    bool agents_differ = plan->settings->key || !equal(old->join, setup->join) || old->login != setup->login;
    for (size_t i = 0; i < old->n_nodes; i++)
        if ((agents_differ || !strings_contain(STRINGS_OF(setup, nodes), old->nodes[i])) &&
            !daemon_stop(plan->directory, old->nodes[i], error))
            return false;
    return (equal(old->listen, setup->listen) && !plan->settings->key && !plan->settings->store) ||
           daemon_stop(plan->directory, NULL, error);
}

/* An unchanged file is not applied again, since the cluster may have been changed in other ways. It
 * is applied before the other agents start, so that none is ever offered with the wrong shape. */
static bool start(Arena *arena, const Plan *plan, Setup *setup, Error *error)
{
    if (plan->config && !message_equal(&plan->config->base, &setup->emulated->base)) {
        if (!daemons_start(plan->directory, setup, (Strings){setup->nodes, 1}, error) ||
            !call_via(arena, route_to(arena, plan->directory),
                      CALL(APPLY_CONFIG, .apply_config = plan->config), error))
            return false;
        setup->emulated = plan->config;
        if (!setup_save(arena, plan->directory, setup, error))
            return false;
    }
    return daemons_start(plan->directory, setup, STRINGS_OF(setup, nodes), error) &&
           (!plan->allocation || allocation_start(arena, plan->directory, setup, error));
}

/* Puts the setup back, so that a mistyped address or a wrong key is not remembered. */
static void undo(Arena *arena, const Plan *plan, const Setup *old, const Setup *setup)
{
    Error error;
    bool undone = old ? stop_outdated(plan, setup, old, &error) &&
                            setup_save(arena, plan->directory, old, &error) &&
                            link_socket(arena, plan->directory, old->nodes[0], &error)
                      : daemons_stop(plan->directory, setup, &error) &&
                            (unlink(format(arena, SETUP_PATH, plan->directory)) == 0 ||
                             fail(&error, "cannot remove the setup: %m"));
    if (!undone)
        say("error: %s", error.message);
}

static bool report(Arena *arena, const Plan *plan, const Setup *setup, Error *error)
{
    const Reply *reply =
        call_via(arena, route_to(arena, plan->directory), CALL(LIST_NODES, .list_nodes = NO_DETAILS), error);
    if (!reply)
        return false;
    size_t nodes = 0, cores = 0, gpus = 0;
    for (size_t i = 0; i < reply->n_nodes; i++) {
        if (setup->allocation && !reply->nodes[i]->up) /* it was in an earlier allocation */
            continue;
        const Inventory *inventory = reply->nodes[i]->machine->inventory;
        nodes++;
        cores += inventory->n_cores;
        gpus += node_items(reply->nodes[i], RESOURCE_GPU).all;
    }
    printf("The cluster is up: %zu node%s, %zu core%s, %zu GPU%s. To put its commands on PATH:\n    eval "
           "\"$(%s env%s%s)\"\n",
           nodes, plural(nodes), cores, plural(cores), gpus, plural(gpus), program_invocation_name,
           plan->settings->common.directory ? " --dir " : "",
           plan->settings->common.directory ? shell_quote(arena, plan->directory) : "");
    const char *address = read_value(arena, format(arena, ADDRESS_PATH, plan->directory));
    if (*setup->listen && address && !setup->allocation)
        printf("To add a machine, run this on it with a copy of " CLUSTER_KEY_PATH
               ":\n    roster up --join %s%s --key FILE\n",
               plan->directory, short_host_name(arena), strrchr(address, ':') ?: "");
    return true;
}

static bool bring_up(Arena *arena, const Plan *plan, Error *error)
{
    const char *setup_path = format(arena, SETUP_PATH, plan->directory);
    if (!file_exists(setup_path) && !revise_setup(arena, plan, NULL, error))
        return false;
    umask(022);
    DESCRIPTOR(lock) = make_directories(arena, plan->directory, geteuid() == 0 ? 0755 : 0700, NULL, error)
                           ? lock_directory(plan->directory, error)
                           : -1;
    const Setup *old = NULL;
    if (lock < 0 || (file_exists(setup_path) && !(old = setup_read(arena, plan->directory, error))))
        return false;
    Setup *setup = revise_setup(arena, plan, old, error);
    if (!setup || (old && !stop_outdated(plan, old, setup, error)) || !furnish(arena, plan, setup, error))
        return false;
    bool changed = !old || !message_equal(&old->base, &setup->base);
    if (changed && !setup_save(arena, plan->directory, setup, error))
        return false;
    if (start(arena, plan, setup, error))
        return plan->allotment || report(arena, plan, setup, error);
    if (changed)
        undo(arena, plan, old, setup);
    return false;
}

/* What the host's srun runs on each node. */
static bool be_guest(Arena *arena, Settings *settings, Error *error)
{
    Guest guest;
    Plan plan;
    if (!guest_arrive(arena, settings->common.directory, settings->join, &guest, error))
        return false;
    *settings = (Settings){.common.directory = guest.directory,
                           .join = guest.controller,
                           .name = guest.node,
                           .key = "-",
                           .as_guest = true};
    if (!make_plan(arena, settings, &plan, error))
        return false;
    plan.key = guest.key;
    plan.allotment = guest.allotment;
    bool stayed = bring_up(arena, &plan, error) && guest_stay(arena, &guest, error);
    guest_leave(&guest);
    return stayed;
}

int up_main(Arena *arena, Strings words, Error *error)
{
    static const char usage[] = "roster up [OPTION]...\nStarts whichever of this machine's daemons are not "
                                "running, and remembers the options.";
    Settings settings = {0};
    int status;
    if (!read_command_line(arena, (Syntax){usage, OPTION_TABLE(options)}, words, &settings.common, NULL,
                           &status, error))
        return status;
    if (settings.as_keeper)
        return !allocation_keep(arena, settings.common.directory ?: own_directory(arena), error);
    if (settings.as_guest)
        return !be_guest(arena, &settings, error);
    Plan plan;
    if (!make_plan(arena, &settings, &plan, error))
        return 1;
    bool is_set_up = settings.foreground && file_exists(format(arena, SETUP_PATH, plan.directory));
    /* After a power cut a node may be back before its controller, and must then keep trying. */
    if (!bring_up(arena, &plan, error) && !(is_set_up && error->kind == REFUSAL__TRY_AGAIN))
        return 1;
    return settings.foreground && !service_run(plan.directory, error);
}
