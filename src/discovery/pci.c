/* GPUs among hwloc's PCI devices: every vendor's in a description, and on a live machine those of AMD
 * and Intel, with their details from sysfs. */
#include <stdlib.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/units.h"
#include "discovery/survey.h"

enum {
    VGA_CLASS = 0x0300,
    THREE_D_CLASS = 0x0302,
    DISPLAY_CLASS = 0x0380,
    ACCELERATOR_CLASS = 0x1200
};

static const struct {
    unsigned short pci_id;
    const char *uuid_key, *model_key, *links;
} vendors[] = {
    [VENDOR__NVIDIA] = {0x10de, "NVIDIAUUID", "GPUModel", "NVLinkBandwidth"},
    [VENDOR__AMD] = {0x1002, "AMDUUID", "GPUModel", "XGMIBandwidth"},
    [VENDOR__INTEL] = {0x8086, "LevelZeroUUID", "LevelZeroModel", "XeLinkBandwidth"},
};

typedef struct {
    hwloc_obj_t device;
    Item *item;
} Card;

static char *address_of(Arena *arena, hwloc_obj_t device)
{
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    return pci_address(arena, pci->domain, pci->bus, pci->dev, pci->func);
}

/* One card can have several OS devices, each with some of the facts. */
static const char *fact(hwloc_obj_t device, const char *key)
{
    const char *value = NULL;
    for (hwloc_obj_t child = device->io_first_child; child; child = child->next_sibling)
        value = hwloc_obj_get_info_by_name(child, key) ?: value;
    return value;
}

static const char *sysfs_value(Survey *survey, hwloc_obj_t device, const char *name)
{
    Arena *arena = survey->arena;
    return survey->root ? read_value(arena, format(arena, "%s/sys/bus/pci/devices/%s/%s", survey->root,
                                                   address_of(arena, device), name))
                        : NULL;
}

static char *render_file(Survey *survey, hwloc_obj_t device)
{
    Arena *arena = survey->arena;
    Strings names;
    Error no_driver;
    if (!survey->root ||
        !list_directory(
            arena, format(arena, "%s/sys/bus/pci/devices/%s/drm", survey->root, address_of(arena, device)),
            &names, &no_driver))
        return NULL;
    for (size_t i = 0; i < names.count; i++)
        if (after_prefix(names.items[i], "renderD"))
            return format(arena, "/dev/dri/%s", names.items[i]);
    return NULL;
}

static bool is_graphics(hwloc_obj_t device, Vendor vendor)
{
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    bool built_in = vendor == VENDOR__INTEL && pci->bus == 0;
    return pci->vendor_id == vendors[vendor].pci_id && !built_in &&
           (pci->class_id == VGA_CLASS || pci->class_id == THREE_D_CLASS || pci->class_id == DISPLAY_CLASS ||
            (pci->class_id == ACCELERATOR_CLASS && vendor == VENDOR__AMD));
}

/* Servers have an old AMD chip for their console; only a compute driver tells a GPU from that. */
static bool computes(Survey *survey, hwloc_obj_t device, Vendor vendor)
{
    if (survey->root)
        return vendor != VENDOR__NVIDIA && render_file(survey, device) &&
               (vendor != VENDOR__AMD || sysfs_value(survey, device, "mem_info_vram_total"));
    return vendor != VENDOR__AMD || device->attr->pcidev.class_id != VGA_CLASS ||
           fact(device, vendors[vendor].model_key);
}

static uint64_t memory_mib(Survey *survey, hwloc_obj_t device)
{
    const char *bytes = sysfs_value(survey, device, "mem_info_vram_total")
                            ?: sysfs_value(survey, device, "tile0/physical_vram_size_bytes");
    const char *kib = fact(device, "CUDAGlobalMemorySize") ?: fact(device, "RSMIVRAMSize") ?: fact(device, "LevelZeroHBMSize") ?: fact(device, "OpenCLGlobalMemorySize");
    return bytes ? strtoull(bytes, NULL, 0) / MIB : strtoull(kib ?: "", NULL, 10) / 1024;
}

static Item *add_card(Survey *survey, hwloc_obj_t device, Vendor vendor, uint32_t number)
{
    Arena *arena = survey->arena;
    const char *model =
        fact(device, vendors[vendor].model_key) ?: hwloc_obj_get_info_by_name(device, "PCIDevice");
    Item *item = survey_add_gpu(survey, vendor, number,
                                or_else(sysfs_value(survey, device, "product_name"), or_else(model, "")));
    const char *serial = sysfs_value(survey, device, "unique_id");
    item->uuid = serial && *serial ? format(arena, "GPU-%s", serial)
                                   : copy_text(arena, or_else(fact(device, vendors[vendor].uuid_key), ""));
    item->pci_address = address_of(arena, device);
    item->memory_mib = memory_mib(survey, device);
    item->near_cores =
        survey_near_cores(survey, hwloc_get_non_io_ancestor_obj(survey->topology, device)->cpuset);
    char *file = render_file(survey, device);
    if (file)
        ADD(arena, item, files, file);
    return item;
}

static Item *item_of(const Card *cards, size_t count, hwloc_obj_t object)
{
    for (size_t i = 0; object && i < count; i++)
        if (object == cards[i].device || object->parent == cards[i].device)
            return cards[i].item;
    return NULL;
}

static uint64_t through_switches(const struct hwloc_distances_s *matrix, unsigned from)
{
    uint64_t total = 0;
    for (unsigned to = 0; to < matrix->nbobjs; to++)
        if (matrix->objs[to] && equal(or_else(matrix->objs[to]->subtype, ""), "NVSwitch"))
            total += matrix->values[from * matrix->nbobjs + to];
    return total;
}

static void add_links(Survey *survey, const char *matrix_name, const Card *cards, size_t count)
{
    struct hwloc_distances_s *matrix;
    unsigned found = 1;
    if (hwloc_distances_get_by_name(survey->topology, matrix_name, &found, &matrix, 0) != 0 || !found)
        return;
    for (unsigned a = 0; a < matrix->nbobjs; a++) {
        Item *from = item_of(cards, count, matrix->objs[a]);
        for (unsigned b = 0; from && b < matrix->nbobjs; b++) {
            const Item *to = item_of(cards, count, matrix->objs[b]);
            if (to)
                survey_link(survey, from, to,
                            matrix->values[a * matrix->nbobjs + b] +
                                MIN(through_switches(matrix, a), through_switches(matrix, b)));
        }
    }
    hwloc_distances_release(survey->topology, matrix);
}

static int by_address(const void *first, const void *second)
{
    SCRATCH(scratch);
    return strcmp(address_of(&scratch, ((const Card *)first)->device),
                  address_of(&scratch, ((const Card *)second)->device));
}

static void survey_vendor(Survey *survey, Vendor vendor)
{
    SCRATCH(scratch);
    Card *cards = NULL;
    size_t count = 0, seen = 0;
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(survey->topology, device));) {
        seen += is_graphics(device, vendor);
        if (is_graphics(device, vendor) && computes(survey, device, vendor))
            APPEND(&scratch, cards, count, (Card){.device = device});
    }
    if (survey->root && vendor == VENDOR__NVIDIA && seen && !survey->inventory->n_items)
        strings_add(survey->arena, survey->notes, "this machine has NVIDIA cards, but no driver offers them");
    if (!count)
        return;
    qsort(cards, count, sizeof *cards, by_address);
    for (size_t i = 0; i < count; i++)
        cards[i].item = add_card(survey, cards[i].device, vendor, (uint32_t)i);
    add_links(survey, vendors[vendor].links, cards, count);
}

void survey_pci(Survey *survey)
{
    for (Vendor vendor = VENDOR__NVIDIA; vendor < LENGTH(vendors); vendor++)
        survey_vendor(survey, vendor);
}
