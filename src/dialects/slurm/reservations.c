#include "dialects/slurm/reservations.h"

#include <stdio.h>
#include <strings.h>

#include "base/config.h"
#include "base/hostlist.h"
#include "base/system.h"
#include "client/client.h"
#include "client/columns.h"
#include "client/settings.h"
#include "dialects/slurm/assignments.h"
#include "dialects/slurm/timing_values.h"
#include "dialects/slurm/values.h"

typedef struct {
    const char *name, *nodes, *queue;
    Millis start, end;
    uint32_t duration_s, node_count;
    Strings users, accounts, flags;
    bool is_new;
    const Reply *cluster;
    const char **chosen_name;
} Change;

#define AT(field) offsetof(Change, field)
static const Option keys[] = {
    KEY("ReservationName", set_text, AT(name)), KEY("StartTime", set_moment, AT(start)),
    KEY("EndTime", set_moment, AT(end)),        KEY("Duration", set_time_limit, AT(duration_s)),
    KEY("Nodes", set_text, AT(nodes)),          KEY("NodeCnt", set_count, AT(node_count)),
    KEY("PartitionName", set_text, AT(queue)),  KEY("Users", set_list, AT(users)),
    KEY("Accounts", set_list, AT(accounts)),    KEY("Flags", set_list, AT(flags)),
};

static bool is_over(const ReservationSettings *reservation)
{
    return reservation->end && reservation->end <= wall_clock();
}

static bool apply_flags(Strings flags, ReservationSettings *reservation, Error *error)
{
    for (size_t i = 0; i < flags.count; i++) {
        reservation->maintenance |= abbreviates(flags.items[i], "MAINTENANCE");
        if (!abbreviates(flags.items[i], "MAINTENANCE") && !abbreviates(flags.items[i], "IGNORE_JOBS"))
            return fail(error, "Invalid flag %s: there are MAINT and IGNORE_JOBS", flags.items[i]);
    }
    return true;
}

static bool is_taken(Arena *arena, const Config *config, const ReservationSettings *own, const char *node)
{
    for (size_t i = 0; i < config->n_reservations; i++) {
        const ReservationSettings *other = config->reservations[i];
        Strings nodes;
        if (other != own && other->start < (own->end ?: NEVER) && own->start < (other->end ?: NEVER) &&
            hostlist_set(arena, other->nodes, &nodes, &(Error){0}) && strings_allow(nodes, node))
            return true;
    }
    return false;
}

/* Idle nodes before busy ones. */
static bool choose_nodes(Arena *arena, const Config *config, const Change *change,
                         ReservationSettings *reservation, Error *error)
{
    Strings chosen = {0};
    for (int busy = 0; busy <= 1; busy++) {
        for (size_t i = 0; i < change->cluster->n_nodes && chosen.count < (change->node_count ?: SIZE_MAX);
             i++) {
            const NodeView *node = change->cluster->nodes[i];
            if ((node->used_cpus > 0) == busy &&
                (!change->queue || strings_contain(STRINGS_OF(node, queues), change->queue)) &&
                (!change->node_count ||
                 (node->up && !node->drained && !is_taken(arena, config, reservation, node->name))))
                strings_add(arena, &chosen, node->name);
        }
    }
    hostlist_sort(&chosen);
    reservation->nodes = hostlist_format(arena, chosen);
    return chosen.count >= MAX(change->node_count, 1) ||
           fail(error, "Requested nodes are busy: only %zu can be reserved for that time", chosen.count);
}

static ReservationSettings *add_reservation(Arena *arena, Config *config, const Change *change, Error *error)
{
    if ((!change->end && !change->duration_s) || (!change->nodes && !change->node_count && !change->queue))
        return fail_null(error, "a reservation needs Duration= or EndTime=, and Nodes= or NodeCnt=");
    const char *name = change->name, *whose = change->accounts.count ? change->accounts.items[0]
                                              : change->users.count  ? change->users.items[0]
                                                                     : "reservation";
    for (uint32_t number = 1; !name || (!change->name && CONFIG_FIND(config, reservations, name)); number++)
        name = format(arena, "%s_%u", whose, number);
    if (CONFIG_FIND(config, reservations, name))
        return fail_null(error, "Duplicate reservation name: %s", name);
    ReservationSettings *reservation = NEW(arena, reservation_settings);
    *change->chosen_name = reservation->name = (char *)name;
    reservation->start = wall_clock();
    ADD(arena, config, reservations, reservation);
    return reservation;
}

static bool edit(Arena *arena, Config *config, const void *context, Error *error)
{
    const Change *change = context;
    for (size_t i = config->n_reservations; i--;)
        if (is_over(config->reservations[i]))
            CONFIG_REMOVE(config, reservations, config->reservations[i]->name);
    ReservationSettings *reservation = change->is_new ? add_reservation(arena, config, change, error)
        : CONFIG_FIND(config, reservations, or_else(change->name, "")) ?: fail_null(error, "Reservation %s not found", or_else(change->name, ""));
    if (!reservation)
        return false;
    Millis span = change->duration_s == LONGEST_ALLOWED ? 0
                  : change->duration_s                  ? SECONDS(change->duration_s)
                  : reservation->end                    ? reservation->end - reservation->start
                                                        : 0;
    reservation->start = change->start ?: reservation->start;
    reservation->end = change->end ?: span ? reservation->start + span : 0;
    if (change->users.count)
        SET_STRINGS_OF(reservation, users, change->users);
    if (change->accounts.count)
        SET_STRINGS_OF(reservation, accounts, change->accounts);
    bool all = change->nodes && strcasecmp(change->nodes, "ALL") == 0;
    if (change->nodes && !(all && change->queue))
        reservation->nodes = all ? "" : (char *)change->nodes;
    else if ((change->node_count || change->queue) &&
             !choose_nodes(arena, config, change, reservation, error))
        return false;
    return apply_flags(change->flags, reservation, error);
}

/* They are not stopped, so whoever makes the reservation should know. */
static void warn_of_running_jobs(Arena *arena, const char *name)
{
    Error error;
    const Config *config = fetch_config(arena, &error);
    const ReservationSettings *reservation = config ? CONFIG_FIND(config, reservations, name) : NULL;
    if (!reservation)
        return;
    JobQuery query = JOB_QUERY__INIT;
    query.filter = NEW(arena, job_filter);
    query.filter->nodes = reservation->nodes;
    ADD(arena, query.filter, states, JOB_STATE__RUNNING);
    const Reply *reply = call_cluster(arena, CALL(LIST_JOBS, .list_jobs = &query), &error);
    size_t count = 0;
    for (size_t i = 0; reply && i < reply->n_jobs; i++)
        count += job_limit_time(reply->jobs[i]->job) > reservation->start &&
                 !equal(reply->jobs[i]->job->request->reservation, name);
    if (count)
        say("warning: %zu job%s may still be running on those nodes when it begins", count, plural(count));
}

static bool change_reservation(Arena *arena, Strings words, bool is_new, Error *error)
{
    const char *name = NULL;
    Change change = {.is_new = is_new, .chosen_name = &name};
    if (is_new && words.count && !strchr(words.items[0], '='))
        words = (Strings){words.items + 1, words.count - 1};
    if (!assignments_parse(arena, OPTION_TABLE(keys), words, &change, error) ||
        !(change.cluster = call_cluster(arena, CALL(LIST_NODES, .list_nodes = NO_DETAILS), error)) ||
        !edit_config(arena, edit, &change, error))
        return false;
    if (is_new)
        printf("Reservation created: %s\n", name);
    else
        puts("Reservation updated.");
    warn_of_running_jobs(arena, name ?: change.name);
    return true;
}

bool create_reservation(Arena *arena, Strings words, Error *error)
{
    return change_reservation(arena, words, true, error);
}

bool update_reservation(Arena *arena, Strings words, Error *error)
{
    return change_reservation(arena, words, false, error);
}

static bool take_out(Arena *arena, Config *config, const void *name, Error *error)
{
    return CONFIG_REMOVE(config, reservations, name) ||
           fail(error, "Reservation %s not found", (const char *)name);
}

bool delete_reservation(Arena *arena, Strings words, Error *error)
{
    Change change = {0};
    return assignments_parse(arena, OPTION_TABLE(keys), words, &change, error) &&
           edit_config(arena, take_out, or_else(change.name, ""), error);
}

typedef struct {
    const char *name, *state, *start, *end, *duration, *nodes;
    size_t node_count;
    const ReservationSettings *settings;
} Shown;

static bool fetch_shown(Arena *arena, Listing *rows, Error *error)
{
    const Config *config = fetch_config(arena, error);
    const Reply *cluster =
        config ? call_cluster(arena, CALL(LIST_NODES, .list_nodes = NO_DETAILS), error) : NULL;
    for (size_t i = 0; cluster && i < config->n_reservations; i++) {
        const ReservationSettings *reservation = config->reservations[i];
        Strings nodes;
        if (!hostlist_set(arena, reservation->nodes, &nodes, error))
            return false;
        for (size_t n = 0; !*reservation->nodes && n < cluster->n_nodes; n++)
            strings_add(arena, &nodes, cluster->nodes[n]->name);
        Shown shown = {reservation->name,
                       reservation->start <= wall_clock() ? "ACTIVE" : "INACTIVE",
                       time_or(arena, reservation->start, "None"),
                       time_or(arena, reservation->end, "None"),
                       reservation->end && reservation->start
                           ? format_duration(arena, (uint64_t)(reservation->end - reservation->start) / 1000)
                           : "UNLIMITED",
                       hostlist_format(arena, nodes),
                       nodes.count,
                       reservation};
        if (!is_over(reservation))
            APPEND(arena, rows->items, rows->count, arena_copy(arena, &shown, sizeof shown));
    }
    return cluster != NULL;
}

bool reservation_records(Arena *arena, const char *name, Records *records, Error *error)
{
    Listing rows = {0};
    if (!fetch_shown(arena, &rows, error))
        return false;
    for (size_t i = 0; i < rows.count; i++) {
        const Shown *row = rows.items[i];
        const ReservationSettings *settings = row->settings;
        Strings lines = {0};
        strings_add(arena, &lines,
                    format(arena, "ReservationName=%s StartTime=%s EndTime=%s Duration=%s", row->name,
                           row->start, row->end, row->duration));
        strings_add(arena, &lines,
                    format(arena,
                           "Nodes=%s NodeCnt=%zu Features=(null) PartitionName=(null) Flags=%sSPEC_NODES",
                           row->nodes, row->node_count, settings->maintenance ? "MAINT," : ""));
        strings_add(arena, &lines,
                    format(arena, "Users=%s Groups=(null) Accounts=%s Licenses=(null) State=%s",
                           or_null(strings_join(arena, STRINGS_OF(settings, users), ",")),
                           or_null(strings_join(arena, STRINGS_OF(settings, accounts), ",")), row->state));
        if (equal(name ?: row->name, row->name))
            APPEND(arena, records->items, records->count, lines);
    }
    return records->count || !name || fail(error, "Reservation %s not found", name);
}

bool list_reservations(Arena *arena, bool no_titles, Error *error)
{
    static const char layout[] = "%-9s  %8s  %19s  %19s  %11s  %s\n";
    Listing rows = {0};
    if (!fetch_shown(arena, &rows, error))
        return false;
    if (!rows.count)
        puts("No reservations in the system");
    else if (!no_titles)
        printf(layout, "RESV_NAME", "STATE", "START_TIME", "END_TIME", "DURATION", "NODELIST");
    for (size_t i = 0; i < rows.count; i++) {
        const Shown *row = rows.items[i];
        printf(layout, row->name, row->state, row->start, row->end, row->duration, row->nodes);
    }
    return true;
}
