/* Shows the configuration, and replaces it as a whole or not at all. */
#include "base/hostlist.h"
#include "controller/calls.h"

bool serve_show_config(Visit *visit, Error *error)
{
    Arena *arena = visit->arena;
    const Cluster *cluster = &visit->controller->workload.cluster;
    Config *config = visit->reply->config = message_copy(arena, &cluster->site->config->base);
    config->name = (char *)cluster->site->name;
    config->revision++;
    for (size_t i = 0; i < config->n_licences; i++) {

        ADD(arena, visit->reply, licences_in_use, message_copy(arena, &config->licences[i]->base));
        visit->reply->licences_in_use[i]->count =
            limits_licences_used(&visit->controller->workload, config->licences[i]->name);
    }
    if (!config->n_queues)
        ADD(arena, config, queues, (QueueSettings *)cluster->site->default_queue->settings);

    /* Named in a section of their own, nodes that merely joined survive a round trip while away. */
    Strings unnamed = {0};
    for (size_t i = 0; i < cluster->node_count; i++)
        if (!site_node(cluster->site, cluster->nodes[i]->name) && !node_is_login(cluster->nodes[i]))
            strings_add(arena, &unnamed, cluster->nodes[i]->name);
    if (unnamed.count) {
        NodeSettings *section = NEW(arena, node_settings);
        section->names = hostlist_format(arena, unnamed);
        ADD(arena, config, nodes, section);
    }
    return true;
}

static bool check_queues_in_use(const Workload *workload, const Site *site, Error *error)
{
    bool drops_any = false;
    for (size_t i = 0; i < workload->cluster.site->queue_count; i++)
        drops_any |= !site_queue(site, workload->cluster.site->queues[i].settings->name);
    JOBS_FOREACH (job, workload, drops_any ? 0 : workload->last_job + 1) {
        const Job *record = job->record;
        if (record->state != JOB_STATE__ENDED && !site_queue(site, record->request->queue))
            return fail(error,
                        "%s: it has no queue %s, which job %" PRIu64
                        " is in; keep the queue until its jobs have ended",
                        site->config->source, record->request->queue, record->id);
    }
    return true;
}

bool serve_apply_config(Visit *visit, Error *error)
{
    Controller *controller = visit->controller;
    Workload *workload = &controller->workload;
    Config config = *visit->call->apply_config;
    uint64_t revision = workload->cluster.site->config->revision + 1;
    if (config.revision && config.revision != revision)
        return refuse(error, REFUSAL__OUTDATED, "someone else has just changed the configuration");
    config.revision = revision;
    Site *site = site_new(&config, error);
    if (!site || !cluster_check_site(&workload->cluster, site, error) ||
        !check_queues_in_use(workload, site, error)) {
        site_free(site);
        return false;
    }
    Arena *arena = &controller->turn.arena;
    Rows *rows = rows_to_commit(controller);
    rows->config = message_copy(arena, &site->config->base);
    Strings dropped = {0};
    workload_set_site(workload, site, arena, &dropped);
    for (size_t i = 0; i < dropped.count; i++)
        ADD(arena, rows, dropped_nodes, dropped.items[i]);

    controller->next_silence_check = controller->next_health_check = controller->now;
    note(controller, "%s applied a configuration", visit->caller->user);
    return true;
}
