/* roster doctor */
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/file.h"
#include "base/layout.h"
#include "cli/commands.h"
#include "cli/daemons.h"
#include "client/client.h"
#include "discovery/discovery.h"
#include "launch/confinement.h"

typedef struct {
    Common common;
    const char *topology;
} Settings;

static const Option options[] = {
    DIRECTORY_OPTION,
    {"topology", 0, "FILE", "show only the machine in this hwloc XML file", set_text,
     offsetof(Settings, topology), NULL},
    HELP_OPTION,
};

static void print_fact(const char *label, const char *value)
{
    if (*value)
        printf("    %-12s %s\n", label, value);
}

static void print_gpu(Arena *arena, const Item *gpu)
{
    static const char *const vendors[] = {[VENDOR__NO_VENDOR] = "",
                                          [VENDOR__NVIDIA] = "NVIDIA",
                                          [VENDOR__AMD] = "AMD",
                                          [VENDOR__INTEL] = "Intel"};
    Text links = text_new(arena);
    for (size_t i = 0; i < gpu->n_links; i++) {
        text_separate(&links, ", ");
        text_format(&links, "%s (%u GB/s)", gpu->links[i]->peer, gpu->links[i]->mb_per_s / 1000);
    }
    printf("  GPU %s: %s\n", gpu->id, or_else(gpu->model, vendors[gpu->vendor]));
    print_fact("type", gpu->type);
    print_fact("memory", gpu->memory_mib ? format_size(arena, gpu->memory_mib) : "");
    print_fact("uuid", gpu->uuid);
    print_fact("address", gpu->pci_address);
    print_fact("files", strings_join(arena, STRINGS_OF(gpu, files), " "));
    print_fact("near cores", or_else(gpu->near_cores, "all"));
    print_fact("linked to", links.data);
}

static void print_notes(Strings notes)
{
    for (size_t i = 0; i < notes.count; i++)
        printf("  note: %s\n", notes.items[i]);
}

static bool print_hardware(Arena *arena, const char *topology, Error *error)
{
    Strings notes = {0};
    const Inventory *inventory =
        topology ? discover_described(arena, topology, error) : discover_machine(arena, &notes, error);
    if (!inventory)
        return false;
    uint32_t sockets = 0, threads = 0;
    for (size_t i = 0; i < inventory->n_cores; i++) {
        sockets = inventory->cores[i]->socket + 1;
        threads += inventory->cores[i]->threads;
    }
    printf("Hardware\n  %u socket%s, %zu core%s, %u thread%s, %s of memory, %zu GPU%s\n", sockets,
           plural(sockets), inventory->n_cores, plural(inventory->n_cores), threads, plural(threads),
           format_size(arena, inventory->memory_mib), inventory->n_items, plural(inventory->n_items));
    for (size_t i = 0; i < inventory->n_items; i++)
        print_gpu(arena, inventory->items[i]);
    print_notes(notes);
    return true;
}

/* A running agent's own findings count, since it may have rights that this command lacks. */
static void print_confinement(Arena *arena, const char *directory, const Setup *setup)
{
    Error error;
    const Means *agents = setup && daemon_is_running(directory, setup->nodes[0])
                              ? read_record(arena, format(arena, MEANS_PATH, directory, setup->nodes[0]),
                                            &means__descriptor, &error)
                              : NULL;
    const Means *means = agents ?: confinement_probe(arena);
    printf("\nConfinement%s\n", agents ? "" : ", if this user started an agent here");
    static const struct {
        const char *name, *with, *without;
    } controls[CONTROLS] = {
        [CONTROL_PROCESSES] = {"processes", "tracked in a cgroup, and by a subreaper",
                               "tracked by a subreaper"},
        [CONTROL_DEVICES] = {"GPUs", "fenced: a job cannot open another's device files",
                             "not fenced: only variables tell a job which are its own"},
        [CONTROL_MEMORY] = {"memory", "limited to what a job has booked", "booked, but not limited"},
        [CONTROL_CORES] = {"cores", "bound by a cpuset", "bound by affinity, which a job can change"},
    };
    for (Control control = 0; control < CONTROLS; control++)
        printf("  %-10s %s\n", controls[control].name,
               means_include(means, control) ? controls[control].with : controls[control].without);
    print_notes(STRINGS_OF(means, notes));
}

static bool check_access(Arena *arena, const char *directory, Error *error)
{
    struct stat status;
    struct statvfs disk;
    if (statvfs(directory, &disk) != 0 || stat(directory, &status) != 0)
        return fail(error, "cannot use %s: %m", directory);
    if (disk.f_flag & ST_NOEXEC)
        return fail(error, "%s is mounted noexec, so job scripts cannot run from it", directory);
    if (!disk.f_bavail)
        return fail(error, "the disk under %s is full", directory);
    bool serves_others = status.st_uid == 0;
    for (const char *path = directory; serves_others && strlen(path) > 1; path = path_parent(arena, path))
        if (stat(path, &status) == 0 && !(status.st_mode & S_IXOTH))
            return fail(error, "other users cannot pass through %s, so they cannot use the cluster", path);
    return true;
}

static bool check_cluster(Arena *arena, const char *directory, const Setup *setup, Error *error)
{
    printf("\nCluster in %s\n", directory);
    if (!setup) {
        printf("  none has been started\n");
        return true;
    }
    size_t stopped = 0;
    for (size_t i = *setup->join != '\0'; i <= setup->n_nodes; i++) {
        const char *node = i ? setup->nodes[i - 1] : NULL;
        bool running = daemon_is_running(directory, node);
        printf("  %-10s %s\n", node ?: "controller", running ? "running" : "stopped");
        stopped += !running;
    }
    if (stopped)
        return fail(error, "%zu daemon%s not running; `roster up` starts them", stopped,
                    stopped == 1 ? " is" : "s are");
    Route route = route_to(arena, directory);
    route.patience = SECONDS(2);
    const Reply *reply = call_via(arena, route, CALL(LIST_NODES, .list_nodes = NO_DETAILS), error);
    for (size_t i = 0; reply && i < reply->n_nodes; i++)
        if (!reply->nodes[i]->up)
            printf("  note: %s is down: %s\n", reply->nodes[i]->name, reply->nodes[i]->reason);
    return reply && check_access(arena, directory, error);
}

int doctor_main(Arena *arena, Strings words, Error *error)
{
    Settings settings = {0};
    int status;
    if (!read_command_line(arena, (Syntax){"roster doctor [OPTION]...", OPTION_TABLE(options)}, words,
                           &settings.common, NULL, &status, error))
        return status;
    if (!print_hardware(arena, settings.topology, error))
        return 1;
    if (settings.topology)
        return 0;
    const char *directory = settings.common.directory ?: cluster_directory(arena);
    const Setup *setup = setup_read(arena, directory, error);
    if (!setup && error->kind != REFUSAL__NO_CLUSTER)
        return 1;
    print_confinement(arena, directory, setup);
    return !check_cluster(arena, directory, setup, error);
}
