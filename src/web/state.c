#include "web/state.h"

#include "client/nodes.h"
#include "everyday/card_row.h"

#define STATE_VERSION 1

static json_t *node_json(const NodeRow *node)
{
    const NodeView *view = node->view;
    json_t *cards = json_array();
    for (size_t i = 0; i < node->card_count; i++)
        json_add(cards, card_json(&node->cards[i]));
    return JSON_OBJECT_OF({"name", json_text(view->name)},
                          {"state", json_text(node_state_names[node->state])},
                          {"reason", json_text_or_null(view->reason)}, {"cpus", json_count(node_cpus(view))},
                          {"held_cpus", json_count(view->used_cpus)},
                          {"memory_mib", json_count(view->machine->inventory->memory_mib)},
                          {"held_memory_mib", json_count(view->used_memory_mib)}, {"gpus", cards});
}

static json_t *jobs_json(const JobRows *jobs)
{
    json_t *array = json_array();
    for (size_t i = 0; i < jobs->count; i++)
        json_add(array, job_json(jobs->items[i]));
    return array;
}

static json_t *totals_json(const Overview *overview)
{
    return JSON_OBJECT_OF(
        {"gpus", json_count(overview->card_count)},
        {"held_gpus", json_thousandths(overview->held_thousandths)},
        {"free_gpus", json_count(overview->cards[CARD_FREE])},
        {"faulty_gpus", json_count(overview->cards[CARD_FAULTY])},
        {"unavailable_gpus", json_count(overview->cards[CARD_UNAVAILABLE])},
        {"busy_gpus", overview->watched_cards ? json_thousandths(overview->busy_thousandths) : json_null()},
        {"running_jobs", json_count(overview->running.jobs)},
        {"waiting_jobs", json_count(overview->waiting.jobs)},
        {"waiting_gpus", json_thousandths(overview->waiting.gpu_thousandths)},
        {"more_waiting", json_boolean(overview->more_are_waiting)});
}

json_t *state_json(const Overview *overview, const History *history, Millis interval)
{
    json_t *nodes = json_array();
    for (size_t i = 0; i < overview->node_count; i++)
        json_add(nodes, node_json(&overview->nodes[i]));
    return JSON_OBJECT_OF({"version", json_count(STATE_VERSION)}, {"cluster", json_text(overview->cluster)},
                          {"time", json_time(overview->time)},
                          {"refresh_s", json_thousandths((uint64_t)overview_pause(overview, interval))},
                          {"totals", totals_json(overview)}, {"nodes", nodes},
                          {"running", jobs_json(&overview->running)},
                          {"waiting", jobs_json(&overview->waiting)}, {"use", history_json(history)});
}
