#include "web/metrics.h"

#include <stdlib.h>

#include "base/bounds.h"
#include "base/maps.h"
#include "client/nodes.h"

static void add_family(Text *text, const char *name, const char *help)
{
    text_format(text, "# HELP roster_%s %s\n# TYPE roster_%s gauge\n", name, help, name);
}

static void add_sample(Text *text, const char *name, const char *labels, double value)
{
    text_format(text, "roster_%s%s%s%s %.15g\n", name, *labels ? "{" : "", labels, *labels ? "}" : "", value);
}

static void add_gauge(Text *text, const char *name, const char *help, double value)
{
    add_family(text, name, help);
    add_sample(text, name, "", value);
}

static char *label(Arena *arena, const char *name, const char *value)
{
    Text text = text_new(arena);
    size_t width;
    text_format(&text, "%s=\"", name);
    for (const char *at = fit_text(arena, value, SIZE_MAX, &width); *at; at++)
        text_format(&text, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    text_add(&text, "\"");
    return text.data;
}

static void add_totals(Text *text, const Overview *overview)
{
    add_gauge(text, "sample_timestamp_seconds", "When the cluster was last looked at.",
              (double)overview->time / 1000);
    add_gauge(text, "sample_duration_seconds", "How long that took.", (double)overview->fetch_span / 1000);
    add_gauge(text, "running_jobs", "Jobs that hold resources.", (double)overview->running.jobs);
    add_gauge(text, "waiting_jobs", "Jobs and array tasks that wait.", (double)overview->waiting.jobs);
    add_gauge(text, "waiting_gpus", "GPUs that waiting jobs ask for.",
              (double)overview->waiting.gpu_thousandths / WHOLE);
    add_gauge(text, "waiting_truncated", "1 if more jobs wait than were counted.",
              overview->more_are_waiting);
    add_gauge(text, "held_gpus", "GPUs that jobs hold, with parts added up.",
              (double)overview->held_thousandths / WHOLE);
    add_family(text, "gpus", "GPUs in each state.");
    for (CardState state = 0; state < CARD_STATES; state++)
        add_sample(text, "gpus", label(text->arena, "state", card_state_names[state]),
                   (double)overview->cards[state]);
    double nodes[NODE_STATES] = {0}, cpus = 0, held_cpus = 0;
    for (const NodeRow *node = overview->nodes; node < overview->nodes + overview->node_count; node++) {
        nodes[node->state]++;
        cpus += node_cpus(node->view);
        held_cpus += node->view->used_cpus;
    }
    add_gauge(text, "cpus", "CPUs on all nodes.", cpus);
    add_gauge(text, "held_cpus", "CPUs that jobs hold.", held_cpus);
    add_family(text, "nodes", "Nodes in each state.");
    for (NodeState state = 0; state < NODE_STATES; state++)
        add_sample(text, "nodes", label(text->arena, "state", node_state_names[state]), nodes[state]);
}

static int by_user(const void *a, const void *b)
{
    return strcmp((*(JobRow *const *)a)->user, (*(JobRow *const *)b)->user);
}

static void add_users(Text *text, const JobRows *running)
{
    add_family(text, "user_held_gpus", "GPUs that a user's jobs hold.");
    if (!running->count)
        return;
    JobRow **jobs = arena_copy(text->arena, running->items, running->count * sizeof *jobs);
    qsort(jobs, running->count, sizeof *jobs, by_user);
    for (size_t i = 0; i < running->count;) {
        const char *user = jobs[i]->user;
        uint64_t held = 0;
        for (; i < running->count && equal(jobs[i]->user, user); i++)
            held += jobs[i]->gpu_thousandths;
        if (held)
            add_sample(text, "user_held_gpus", label(text->arena, "user", user), (double)held / WHOLE);
    }
}

static const struct {
    const char *name, *help;
} card_families[] = {
    {"gpu_held_ratio", "The part of a GPU that jobs hold."},
    {"gpu_faulty", "1 if a GPU is withheld from jobs for a fault."},
    {"gpu_busy_ratio", "The part of the time that a GPU is busy."},
    {"gpu_memory_used_bytes", "A GPU's memory in use."},
    {"gpu_memory_bytes", "A GPU's memory."},
    {"gpu_power_watts", "What a GPU draws."},
};

/* `families` has a text for each, since a family's samples must stand together. */
static void add_card(Text *families, const NodeRow *node, const Card *card)
{
    SCRATCH(scratch);
    const CardUse *use = card->use;
    const Item *item = card->item;
    const double unknown = -1, values[LENGTH(card_families)] = {
                                   (double)card->held_thousandths / WHOLE,
                                   card->state == CARD_FAULTY,
                                   use && use->tells_use ? use->busy_per_cent / 100.0 : unknown,
                                   use ? (double)(use->memory_mib * MIB) : unknown,
                                   item->memory_mib ? (double)(item->memory_mib * MIB) : unknown,
                                   use && use->power_mw ? (double)use->power_mw / 1000 : unknown,
                               };
    const char *name = item->copy ? format(&scratch, "%s#%u", item_name(item), item->copy) : item_name(item);
    const char *labels =
        format(&scratch, "%s,%s", label(&scratch, "node", node->view->name), label(&scratch, "gpu", name));
    for (size_t i = 0; i < LENGTH(values); i++)
        if (values[i] >= 0)
            add_sample(&families[i], card_families[i].name, labels, values[i]);
}

char *metrics_text(Arena *arena, const Overview *overview)
{
    Text text = text_new(arena), families[LENGTH(card_families)];
    add_gauge(&text, "up", "1 if the cluster answered.", overview != NULL);
    if (!overview)
        return text.data;
    add_totals(&text, overview);
    add_users(&text, &overview->running);
    for (size_t i = 0; i < LENGTH(families); i++) {
        families[i] = text_new(arena);
        add_family(&families[i], card_families[i].name, card_families[i].help);
    }
    for (const NodeRow *node = overview->nodes; node < overview->nodes + overview->node_count; node++)
        for (size_t i = 0; i < node->card_count; i++)
            add_card(families, node, &node->cards[i]);
    for (size_t i = 0; i < LENGTH(families); i++)
        text_add(&text, families[i].data);
    return text.data;
}
