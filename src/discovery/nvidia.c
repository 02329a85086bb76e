/* NVIDIA cards and their MIG slices, as the driver describes them. */
#include <stdlib.h>

#include "base/bounds.h"
#include "base/file.h"
#include "discovery/nvml.h"
#include "discovery/survey.h"

/* Generations differ, but links are only ever compared within one machine. */
#define LINK_MB_PER_S 25000

#define MAX_CPU_WORDS 64

typedef struct {
    NvmlDevice device;
    uint32_t number; /* CUDA's, which skips the cards that cannot be opened */
    unsigned minor;
    char *address, *near_cores;
    Item *item; /* NULL if the card is cut into slices */
} Card;

static char *address_of(Arena *arena, const NvmlPci *pci)
{
    return pci_address(arena, pci->domain, pci->bus, pci->device, 0);
}

static char *near_cores(Survey *survey, const Nvml *nvml, NvmlDevice device)
{
    unsigned long words[MAX_CPU_WORDS] = {0};
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    bool known = cpus && nvml->cpu_affinity(device, MAX_CPU_WORDS, words) == 0 &&
                 hwloc_bitmap_from_ulongs(cpus, MAX_CPU_WORDS, words) == 0;
    char *cores = known ? survey_near_cores(survey, cpus) : "";
    hwloc_bitmap_free(cpus);
    return cores;
}

/* `device` is the card, or one slice of it. */
static int add_item(Survey *survey, const Nvml *nvml, const Card *card, NvmlDevice device, Item **added)
{
    char uuid[NVML_TEXT_SIZE], name[NVML_TEXT_SIZE];
    int problem = nvml->uuid(device, uuid, sizeof uuid) ?: nvml->name(device, name, sizeof name);
    if (problem)
        return problem;
    Item *item = *added = survey_add_gpu(survey, VENDOR__NVIDIA, card->number, name);
    NvmlMemory memory;
    item->uuid = copy_text(survey->arena, uuid);
    item->memory_mib = nvml->memory(device, &memory) == 0 ? memory.total / MIB : 0;
    item->pci_address = card->address;
    item->near_cores = card->near_cores;
    item->slice = device != card->device;
    ADD(survey->arena, item, files, format(survey->arena, "/dev/nvidia%u", card->minor));
    return 0;
}

/* The driver lists each capability with the minor number of its device file. */
static void add_capability(Survey *survey, Item *item, const char *capability)
{
    Arena *arena = survey->arena;
    const char *list =
        read_value(arena, format(arena, "%s/proc/driver/nvidia-caps/mig-minors", survey->root));
    const char *line = list ? strstr(list, capability) : NULL;
    if (line)
        ADD(arena, item, files,
            format(arena, "/dev/nvidia-caps/nvidia-cap%lu", strtoul(line + strlen(capability), NULL, 10)));
}

static int add_slices(Survey *survey, const Nvml *nvml, const Card *card)
{
    unsigned capacity = 0;
    int problem = nvml->mig_capacity(card->device, &capacity);
    for (unsigned i = 0; !problem && i < capacity; i++) {
        NvmlDevice slice;
        Item *item;
        unsigned gpu_instance, compute_instance;
        if (nvml->mig_device(card->device, i, &slice) != 0)
            continue; /* an empty place */
        problem = nvml->gpu_instance(slice, &gpu_instance) ?: nvml->compute_instance(slice, &compute_instance) ?: add_item(survey, nvml, card, slice, &item);
        if (problem)
            break;
        add_capability(survey, item, format(survey->arena, "gpu%u/gi%u/access", card->minor, gpu_instance));
        add_capability(
            survey, item,
            format(survey->arena, "gpu%u/gi%u/ci%u/access", card->minor, gpu_instance, compute_instance));
    }
    return problem;
}

static int add_card(Survey *survey, const Nvml *nvml, unsigned index, Card *card)
{
    int problem = nvml->device(index, &card->device) ?: nvml->minor(card->device, &card->minor);
    if (problem)
        return problem;
    NvmlPci pci;
    card->address = nvml->pci(card->device, &pci) == 0 ? address_of(survey->arena, &pci) : "";
    card->near_cores = near_cores(survey, nvml, card->device);
    unsigned sliced, sliced_after_reset;
    if (nvml->mig_mode(card->device, &sliced, &sliced_after_reset) == 0 && sliced)
        return add_slices(survey, nvml, card);
    return add_item(survey, nvml, card, card->device, &card->item);
}

/* Those that lead to `peer`, or with NULL to a switch. */
static unsigned count_links(const Nvml *nvml, const Card *card, const Card *peer)
{
    SCRATCH(scratch);
    unsigned count = 0;
    for (unsigned link = 0; link < NVML_MAX_LINKS; link++) {
        unsigned active, kind;
        NvmlPci pci;
        if (nvml->link_state(card->device, link, &active) != 0 || !active)
            continue;
        if (peer)
            count += nvml->link_peer(card->device, link, &pci) == 0 &&
                     equal(address_of(&scratch, &pci), peer->address);
        else
            count += nvml->link_peer_kind(card->device, link, &kind) == 0 && kind == NVML_LINK_TO_SWITCH;
    }
    return count;
}

static void add_links(Survey *survey, const Nvml *nvml, const Card *cards, size_t count)
{
    SCRATCH(scratch);
    unsigned *switched = arena_allocate(&scratch, count * sizeof *switched);
    for (size_t i = 0; i < count; i++)
        switched[i] = cards[i].item ? count_links(nvml, &cards[i], NULL) : 0;
    for (size_t a = 0; a < count; a++) {
        for (size_t b = 0; cards[a].item && b < count; b++) {
            uint64_t links = cards[b].item && a != b
                                 ? MIN(switched[a], switched[b]) ?: count_links(nvml, &cards[a], &cards[b])
                                 : 0;
            survey_link(survey, cards[a].item, cards[b].item, links * LINK_MB_PER_S);
        }
    }
}

void survey_nvml(Survey *survey)
{
    Arena *arena = survey->arena;
    Nvml nvml;
    Error error;
    if (!nvml_open(&nvml, &error)) {
        if (*error.message)
            strings_add(arena, survey->notes, error.message);
        return;
    }
    unsigned count = 0;
    int problem = nvml.count(&count);
    if (problem)
        strings_add(arena, survey->notes,
                    format(arena, "the NVIDIA driver cannot count its cards: %s", nvml.error_text(problem)));
    Card *cards = arena_allocate(arena, count * sizeof *cards);
    for (uint32_t i = 0, usable = 0; i < count; i++) {
        cards[i].number = usable;
        problem = add_card(survey, &nvml, i, &cards[i]);
        if (problem)
            strings_add(arena, survey->notes,
                        format(arena, "NVIDIA card %u is left out: %s", i, nvml.error_text(problem)));
        else
            usable++;
    }
    add_links(survey, &nvml, cards, count);
    nvml_close(&nvml);
}
