#include "controller/health.h"

#include "base/config.h"
#include "controller/nodes.h"

static Millis recovery_time(const Controller *controller, const Trouble *trouble)
{
    uint32_t quiet_s = controller->workload.cluster.site->config->gpu_recovery_s ?: DEFAULT_GPU_RECOVERY_S;
    return trouble->passing ? trouble->since + SECONDS(quiet_s) : NEVER;
}

static const Trouble *find_like(Trouble *const *troubles, size_t count, const Trouble *trouble)
{
    for (size_t i = 0; i < count; i++)
        if (equal(troubles[i]->uuid, trouble->uuid) && troubles[i]->passing == trouble->passing)
            return troubles[i];
    return NULL;
}

static void adopt(Controller *controller, Node *node, const NodeRecord *record)
{
    Bitset before = node->hardware.withheld;
    if (node_update_record(controller, node, record))
        lines_retry(&controller->workload.lines);
    const Hardware *hardware = &node->hardware;
    for (size_t i = 0; i < hardware->inventory->n_items; i++) {
        const Item *gpu = hardware->inventory->items[i];
        if (bitset_has(&hardware->withheld, i) && !bitset_has(&before, i))
            note(controller, "%s: GPU %s is withheld: %s", node->name, gpu->id,
                 node_trouble(node, gpu)->reason);
        else if (bitset_has(&before, i) && !bitset_has(&hardware->withheld, i))
            note(controller, "%s: GPU %s is clean, and takes jobs again", node->name, gpu->id);
    }
}

void health_hear(Controller *controller, Node *node, const Health *health)
{
    SCRATCH(scratch);
    const NodeRecord *known = node->record;
    NodeRecord record = *known;
    record.troubles = NULL;
    record.n_troubles = 0;
    for (size_t i = 0; i < MIN(health->n_troubles, BITSET_SIZE); i++) {
        Trouble *trouble = message_copy(&scratch, &health->troubles[i]->base);
        const Trouble *earlier =
            trouble->passing ? NULL : find_like(known->troubles, known->n_troubles, trouble);
        trouble->since = earlier ? earlier->since : controller->now;
        controller->next_health_check =
            MIN(controller->next_health_check, recovery_time(controller, trouble));
        ADD(&scratch, &record, troubles, trouble);
    }
    for (size_t i = 0; i < MIN(known->n_troubles, BITSET_SIZE); i++)
        if (known->troubles[i]->passing && !find_like(record.troubles, record.n_troubles, known->troubles[i]))
            ADD(&scratch, &record, troubles, known->troubles[i]);
    adopt(controller, node, &record);
}

void health_check(Controller *controller)
{
    if (controller->now < controller->next_health_check)
        return;
    controller->next_health_check = NEVER;
    const Cluster *cluster = &controller->workload.cluster;
    for (size_t n = 0; n < cluster->node_count; n++) {
        SCRATCH(scratch);
        const NodeRecord *known = cluster->nodes[n]->record;
        NodeRecord record = *known;
        record.troubles = NULL;
        record.n_troubles = 0;
        for (size_t i = 0; i < known->n_troubles; i++) {
            Millis time = recovery_time(controller, known->troubles[i]);
            if (time <= controller->now)
                continue;
            controller->next_health_check = MIN(controller->next_health_check, time);
            ADD(&scratch, &record, troubles, known->troubles[i]);
        }
        if (record.n_troubles < known->n_troubles)
            adopt(controller, cluster->nodes[n], &record);
    }
}

static void add_missing(Text *text, const char *verb, const Inventory *from, const Inventory *in)
{
    for (size_t i = 0; i < from->n_items; i++) {
        const Item *item = from->items[i];
        size_t at = 0;
        while (at < in->n_items && !equal(or_else(in->items[at]->uuid, in->items[at]->pci_address),
                                          or_else(item->uuid, item->pci_address)))
            at++;
        if (at < in->n_items)
            continue;
        text_separate(text, ", ");
        text_format(text, "%s %s (%s)", verb, item->model, or_else(item->uuid, item->pci_address));
    }
}

char *inventory_difference(Arena *arena, const Inventory *before, const Inventory *after)
{
    Text text = text_new(arena);
    add_missing(&text, "lost", before, after);
    add_missing(&text, "gained", after, before);
    if (before->n_cores != after->n_cores) {
        text_separate(&text, ", ");
        text_format(&text, "has %zu cores, not %zu", after->n_cores, before->n_cores);
    }
    /* What a kernel keeps for itself differs a little from boot to boot. */
    if (MAX(before->memory_mib, after->memory_mib) - MIN(before->memory_mib, after->memory_mib) >
        before->memory_mib / 100) {
        text_separate(&text, ", ");
        text_format(&text, "has %s of memory, not %s", format_size(arena, after->memory_mib),
                    format_size(arena, before->memory_mib));
    }
    return text.data;
}
