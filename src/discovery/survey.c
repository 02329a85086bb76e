#include "discovery/survey.h"

#include <ctype.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/request.h"

bool survey_open(Survey *survey, const char *xml_path, bool with_devices, Error *error)
{
    if (xml_path && access(xml_path, R_OK) != 0)
        return fail(error, "cannot read %s: %m", xml_path);
    if (hwloc_topology_init(&survey->topology) != 0)
        return fail(error, "cannot start hwloc: %m");
    hwloc_topology_t topology = survey->topology;
    /* These plug-ins would open every card, and X displays too. Naming one that is not installed fails
     * harmlessly. */
    static const char *const intrusive[] = {"cuda", "gl", "levelzero", "nvml", "opencl", "rsmi"};
    for (size_t i = 0; i < LENGTH(intrusive); i++)
        hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, intrusive[i]);
    unsigned long usable_only =
        HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING;
    bool loaded =
        (xml_path ? hwloc_topology_set_xml(topology, xml_path)
                  : hwloc_topology_set_flags(topology, usable_only)) == 0 &&
        (!with_devices || hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL) == 0) &&
        hwloc_topology_load(topology) == 0;
    if (loaded) {
        survey->inventory = NEW(survey->arena, inventory);
        return true;
    }
    survey_close(survey);
    if (xml_path)
        return fail(error, "%s is not an XML topology that hwloc %s reads; make one with lstopo --of xml",
                    xml_path, HWLOC_VERSION);
    return fail(error, "hwloc cannot describe this machine: %m");
}

void survey_close(Survey *survey)
{
    hwloc_topology_destroy(survey->topology);
}

static hwloc_obj_t next_core(const Survey *survey, hwloc_obj_t previous)
{
    int depth = hwloc_get_type_or_below_depth(survey->topology, HWLOC_OBJ_CORE);
    return hwloc_get_next_obj_by_depth(survey->topology, depth, previous);
}

void survey_cores(Survey *survey, bool are_hardware)
{
    Inventory *inventory = survey->inventory;
    inventory->memory_mib = hwloc_get_root_obj(survey->topology)->total_memory / MIB;
    hwloc_obj_t last_package = NULL;
    uint32_t socket = 0;
    for (hwloc_obj_t found = NULL; (found = next_core(survey, found));) {
        hwloc_obj_t package = hwloc_get_ancestor_obj_by_type(survey->topology, HWLOC_OBJ_PACKAGE, found);
        socket += inventory->n_cores && package != last_package;
        last_package = package;
        Core *core = NEW(survey->arena, core);
        core->socket = socket;
        core->threads = (uint32_t)hwloc_bitmap_weight(found->cpuset);
        for (int cpu = -1; are_hardware && (cpu = hwloc_bitmap_next(found->cpuset, cpu)) >= 0;)
            ADD(survey->arena, core, os_cpus, (uint32_t)cpu);
        ADD(survey->arena, inventory, cores, core);
    }
}

char *survey_near_cores(Survey *survey, hwloc_const_cpuset_t cpus)
{
    Bitset near = {0};
    for (hwloc_obj_t core = NULL; (core = next_core(survey, core)) && core->logical_index < BITSET_SIZE;)
        if (hwloc_bitmap_intersects(core->cpuset, cpus))
            bitset_add(&near, core->logical_index);
    return bitset_count(&near) == survey->inventory->n_cores ? "" : bitset_format(survey->arena, &near);
}

/* "NVIDIA A100-SXM4-80GB" is a100_sxm4_80gb, and a slice of it is its profile, such as 1g.10gb. */
static char *type_from_model(Arena *arena, const char *model)
{
    const char *profile = strstr(model, " MIG ");
    Text type = text_new(arena);
    for (const char *at = profile ? profile + strlen(" MIG ") : model;
         *at && type.length < MAX_NAME_LENGTH - 1; at++) {
        if (!isalnum((unsigned char)*at) && !(profile && strchr(".+", *at)))
            continue;
        if (at > model && !isalnum((unsigned char)at[-1]) && !profile)
            text_separate(&type, "_");
        text_format(&type, "%c", tolower((unsigned char)*at));
    }
    return copy_text(arena, after_prefix(type.data, "nvidia_") ?: after_prefix(type.data, "amd_") ?: type.data);
}

Item *survey_add_gpu(Survey *survey, Vendor vendor, uint32_t number, const char *model)
{
    Item *item = NEW(survey->arena, item);
    item->map = RESOURCE_GPU;
    item->id = format(survey->arena, "%zu", survey->inventory->n_items);
    item->vendor = vendor;
    item->number = number;
    item->model = copy_text(survey->arena, model);
    item->type = type_from_model(survey->arena, model);
    item->type_is_model = true;
    ADD(survey->arena, survey->inventory, items, item);
    return item;
}

void survey_link(Survey *survey, Item *from, const Item *to, uint64_t mb_per_s)
{
    if (!mb_per_s || from == to)
        return;
    Link *link = NEW(survey->arena, link);
    link->peer = to->id;
    link->mb_per_s = (uint32_t)MIN(mb_per_s, UINT32_MAX);
    ADD(survey->arena, from, links, link);
}

char *pci_address(Arena *arena, unsigned domain, unsigned bus, unsigned device, unsigned function)
{
    return format(arena, "%04x:%02x:%02x.%x", domain, bus, device, function);
}
