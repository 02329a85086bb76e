#include "core/shortlist.h"

#include "core/parts.h"

void shortlist(Quest *quest, int64_t *costs, Costing *cost)
{
    SCRATCH(scratch);
    const Cluster *cluster = quest->cluster;
    if (quest->demand->next) /* what suits one part says nothing of the others */
        return;
    size_t wanted = MIN(quest->demand->min_nodes, cluster->node_count + 1), found = 0;
    int64_t *lowest = arena_allocate(&scratch, (wanted + 1) * sizeof *lowest), ceiling = UNUSABLE;
    for (size_t i = 0; i < cluster->node_count; i++) {
        if (costs[i] >= ceiling)
            continue;
        const Node *node = cluster->nodes[i];
        costs[i] = node_takes_jobs(node) && node_could_serve(node, quest->queue, quest->demand, &quest->view)
                       ? cost(quest, node, costs[i])
                       : UNUSABLE;
        if (costs[i] >= ceiling)
            continue;
        size_t at = found;
        for (; at && lowest[at - 1] > costs[i]; at--)
            lowest[at] = lowest[at - 1];
        lowest[at] = costs[i];
        found = MIN(found + 1, wanted);
        ceiling = found == wanted ? lowest[wanted - 1] : UNUSABLE;
    }
    quest->view.costs = costs;
    quest->view.ceiling = ceiling;
}

void quest_start_at(Quest *quest, Millis start)
{
    View *view = &quest->view;
    view->start = start;
    view->end = MIN(time_after(start, quest->span), view->within ? view->within->end : NEVER);
}

bool quest_place(Arena *arena, const Quest *quest, Placement *placement)
{
    const View *view = &quest->view;
    return (view->kind != VIEW_LATER || view->start < view->end) &&
           place(arena, quest->cluster, quest->queue, quest->demand, view, placement, NULL);
}
