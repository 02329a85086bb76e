#include "dialects/slurm/node_columns.h"

#include <ctype.h>

#include "base/hostlist.h"
#include "base/system.h"
#include "dialects/slurm/commands.h"
#include "dialects/slurm/node_terms.h"

static const char *names_of(Arena *arena, const NodeGroup *group)
{
    Strings names = {0};
    for (size_t i = 0; i < group->count; i++)
        APPEND(arena, names.items, names.count, group->nodes[i]->name);
    hostlist_sort(&names);
    return hostlist_format(arena, names);
}

/* Allocated, idle, other and total. */
static const char *tally(Arena *arena, const NodeGroup *group, bool cpus, bool in_full)
{
    uint64_t allocated = 0, idle = 0, total = 0;
    for (size_t i = 0; i < group->count; i++) {
        const NodeView *node = group->nodes[i];
        uint32_t size = cpus ? node_shape(node).cpus : 1, used = MIN(node->used_cpus, size);
        total += size;
        allocated += node->up ? used : 0;
        idle += node->up && !node->drained ? size - used : 0;
    }
    const char *rest = in_full ? format(arena, "/%" PRIu64 "/%" PRIu64, total - allocated - idle, total) : "";
    return format(arena, "%" PRIu64 "/%" PRIu64 "%s", allocated, idle, rest);
}

static const char *sockets_cores_threads(Arena *arena, Shape shape)
{
    return format(arena, "%u:%u:%u", shape.sockets, shape.cores_per_socket, shape.threads_per_core);
}

static const char *availability(const QueueSettings *queue)
{
    return queue->closed ? queue->stopped ? "inact" : "drain" : queue->stopped ? "down" : "up";
}

#define TIME_OR(seconds, none) ((seconds) ? format_brief_duration(arena, seconds) : (none))
#define OF_NODE(expression) (node ? (expression) : "n/a")

/* Letter, name, title, kind, and the value in terms of `group`, `queue` and its first `node`. */
/* clang-format off */
#define COLUMNS(X) \
    X('P', partition, "PARTITION", MAY_CUT, format(arena, "%s%s", queue->name, queue->is_default ? "*" : "")) \
    X('R', partitionname, "PARTITION", MAY_CUT, queue->name) \
    X('a', available, "AVAIL", MAY_CUT, availability(queue)) \
    X('l', time, "TIMELIMIT", NEVER_CUT, TIME_OR(queue->max_time_s, "infinite")) \
    X('L', defaulttime, "DEFAULTTIME", NEVER_CUT, TIME_OR(queue->default_time_s, "n/a")) \
    X('s', size, "JOB_SIZE", MAY_CUT, "1-infinite") \
    X('r', root, "ROOT", MAY_CUT, "no") \
    X('h', oversubscribe, "OVERSUBSCRIBE", MAY_CUT, queue->exclusive ? "EXCLUSIVE" : "NO") \
    X('g', groups, "GROUPS", MAY_CUT, "all") \
    X('N', nodelist, "NODELIST", TOTAL, names_of(arena, group)) \
    X('D', nodes, "NODES", TOTAL, COUNT(group->count)) \
    X('A', nodeai, "NODES(A/I)", TOTAL, tally(arena, group, false, false)) \
    X('F', nodeaiot, "NODES(A/I/O/T)", TOTAL, tally(arena, group, false, true)) \
    X('C', cpusstate, "CPUS(A/I/O/T)", TOTAL, tally(arena, group, true, true)) \
    X('n', nodehost, "HOSTNAMES", MAY_CUT, OF_NODE(node->name)) \
    X('o', nodeaddr, "NODE_ADDR", MAY_CUT, OF_NODE(node->name)) \
    X('t', statecompact, "STATE", MAY_CUT, OF_NODE(node_state_name(node).code)) \
    X('T', statelong, "STATE", MAY_CUT, OF_NODE(node_state_name(node).name)) \
    X('E', reason, "REASON", MAY_CUT, OF_NODE(or_else(node->reason, "none"))) \
    X('u', user, "USER", MAY_CUT, OF_NODE(*node->reason ? "roster" : "Unknown")) \
    X('H', timestamp, "TIMESTAMP", MAY_CUT, OF_NODE(*node->reason ? time_or(arena, node->since, "Unknown") : "Unknown")) \
    X('c', cpus, "CPUS", NEVER_CUT, OF_NODE(COUNT(node_shape(node).cpus))) \
    X('X', sockets, "SOCKETS", NEVER_CUT, OF_NODE(COUNT(node_shape(node).sockets))) \
    X('Y', cores, "CORES", NEVER_CUT, OF_NODE(COUNT(node_shape(node).cores_per_socket))) \
    X('Z', threads, "THREADS", NEVER_CUT, OF_NODE(COUNT(node_shape(node).threads_per_core))) \
    X('z', socketcorethread, "S:C:T", NEVER_CUT, OF_NODE(sockets_cores_threads(arena, node_shape(node)))) \
    X('m', memory, "MEMORY", NEVER_CUT, OF_NODE(COUNT(node->machine->inventory->memory_mib))) \
    X(0, allocmem, "ALLOCMEM", NEVER_CUT, OF_NODE(COUNT(node->used_memory_mib))) \
    X('e', freemem, "FREE_MEM", MAY_CUT, "N/A") \
    X('O', cpusload, "CPU_LOAD", MAY_CUT, "N/A") \
    X('d', disk, "TMP_DISK", NEVER_CUT, "0") \
    X('w', weight, "WEIGHT", NEVER_CUT, "1") \
    X('f', features, "AVAIL_FEATURES", MAY_CUT, OF_NODE(or_null(strings_join(arena, STRINGS_OF(node, features), ",")))) \
    X('G', gres, "GRES", MAY_CUT, OF_NODE(or_null(node_gres(arena, node)))) \
    X(0, statecomplete, "STATECOMPLETE", MAY_CUT, OF_NODE(node_whole_state(arena, node, tolower))) \
    X('U', userlong, "USER", MAY_CUT, show_user(arena, row)) \
    X('v', version, "VERSION", MAY_CUT, SLURM_RELEASE) \
    X('B', maxcpuspernode, "MAX_CPUS_PER_NODE", MAY_CUT, "UNLIMITED") \
    X('S', allocnodes, "ALLOCNODES", MAY_CUT, "all") \
    X('V', cluster, "CLUSTER", MAY_CUT, "N/A") \
    X('p', prioritytier, "PRIO_TIER", NEVER_CUT, "1") \
    X('I', priorityjobfactor, "PRIO_JOB_FACTOR", NEVER_CUT, "1") \
    X('M', preemptmode, "PREEMPT_MODE", MAY_CUT, "OFF") \
    X(0, comment, "COMMENT", MAY_CUT, "(null)") \
    X(0, extra, "EXTRA", MAY_CUT, "(null)") \
    X(0, port, "PORT", NEVER_CUT, "0") \
    X(0, gresused, "GRES_USED", MAY_CUT, OF_NODE(or_null(node_gres_used(arena, node))))

#define DEFINE(letter, name, title, kind, expression) \
    static const char *show_##name(Arena *arena, const void *row) \
    { \
        const NodeGroup *group = row; \
        __attribute__((unused)) const QueueSettings *queue = group->queue; \
        __attribute__((unused)) const NodeView *node = group->count ? group->nodes[0] : NULL; \
        return expression; \
    }
#define LIST(letter, name, title, kind, expression) {letter, #name, title, show_##name, kind, 0},

COLUMNS(DEFINE)

static const Column columns[] = {
    COLUMNS(LIST)
    {'b', "features_act", "ACTIVE_FEATURES", show_features, MAY_CUT, 0},
};
/* clang-format on */

ColumnTable node_columns(void)
{
    return COLUMN_TABLE(columns);
}
