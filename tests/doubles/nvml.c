/* Stands in for libnvidia-ml.so.1. It has four cards, whose minor numbers run backwards. Cards 0 and 1
 * share two NVLinks, card 2 is cut into two MIG slices, and card 3 has fallen off the bus.
 * NVML_DOUBLE=broken makes it fail to start, and NVML_DOUBLE=switch leads every link to a switch.
 * The cards keep their compute modes in the directory NVML_DOUBLE_MODES. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    SUCCESS = 0,
    NOT_SUPPORTED = 3,
    NOT_FOUND = 6,
    GPU_IS_LOST = 15,
    VERSION_MISMATCH = 18
};

typedef struct {
    char bus_id_legacy[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
} PciInfo;

typedef const struct {
    unsigned card, instance;
} Device;

static Device cards[] = {{0, 0}, {1, 0}, {2, 0}}, slices[] = {{2, 1}, {2, 5}};

static int in_mode(const char *mode)
{
    const char *chosen = getenv("NVML_DOUBLE");
    return chosen && strcmp(chosen, mode) == 0;
}

static int give(unsigned *place, unsigned value)
{
    *place = value;
    return SUCCESS;
}

int nvmlInit_v2(void)
{
    return in_mode("broken") ? VERSION_MISMATCH : SUCCESS;
}
int nvmlShutdown(void)
{
    return SUCCESS;
}
const char *nvmlErrorString(int code)
{
    return code == GPU_IS_LOST ? "GPU is lost" : "Driver/library version mismatch";
}
int nvmlDeviceGetCount_v2(unsigned *count)
{
    return give(count, 4);
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Device **device)
{
    *device = &cards[index % 3];
    return index < 3 ? SUCCESS : GPU_IS_LOST;
}

int nvmlDeviceGetUUID(Device *device, char *text, unsigned size)
{
    snprintf(text, size, "%s-%u%u", device->instance ? "MIG" : "GPU", device->card, device->instance);
    return SUCCESS;
}

int nvmlDeviceGetName(Device *device, char *text, unsigned size)
{
    snprintf(text, size, "NVIDIA A100-SXM4-40GB%s", device->instance ? " MIG 3g.20gb" : "");
    return SUCCESS;
}

int nvmlDeviceGetMemoryInfo(Device *device, unsigned long long memory[3])
{
    memory[0] = (device->instance ? 20ULL : 40ULL) << 30;
    return SUCCESS;
}

int nvmlDeviceGetMinorNumber(Device *device, unsigned *minor)
{
    return give(minor, 3 - device->card);
}

int nvmlDeviceGetPciInfo_v3(Device *device, PciInfo *pci)
{
    *pci = (PciInfo){.bus = 0xA0 + device->card};
    return SUCCESS;
}

/* Card 0 is near only the first processor. */
int nvmlDeviceGetCpuAffinity(Device *device, unsigned words, unsigned long *set)
{
    memset(set, device->card ? 0xFF : 0, words * sizeof *set);
    set[0] |= 1;
    return SUCCESS;
}

int nvmlDeviceGetNvLinkState(Device *device, unsigned link, unsigned *active)
{
    return link < 4 ? give(active, link < 2 && device->card < 2) : NOT_SUPPORTED;
}

int nvmlDeviceGetNvLinkRemotePciInfo_v2(Device *device, unsigned link, PciInfo *pci)
{
    *pci = (PciInfo){.bus = in_mode("switch") ? 0xFF : 0xA1 - device->card};
    return SUCCESS;
}

int nvmlDeviceGetNvLinkRemoteDeviceType(Device *device, unsigned link, unsigned *kind)
{
    return give(kind, in_mode("switch") ? 2 : 0);
}
int nvmlDeviceGetMigMode(Device *device, unsigned *now, unsigned *later)
{
    return device->card ? give(now, *later = device->card == 2) : NOT_SUPPORTED;
}
int nvmlDeviceGetMaxMigDeviceCount(Device *device, unsigned *count)
{
    return give(count, 7);
}

int nvmlDeviceGetMigDeviceHandleByIndex(Device *device, unsigned index, Device **slice)
{
    *slice = &slices[index != 0];
    return index == 0 || index == 3 ? SUCCESS : NOT_FOUND;
}

int nvmlDeviceGetGpuInstanceId(Device *device, unsigned *id)
{
    return give(id, device->instance);
}
int nvmlDeviceGetComputeInstanceId(Device *device, unsigned *id)
{
    return give(id, 0);
}

int nvmlDeviceGetHandleByUUID(const char *uuid, Device **device)
{
    unsigned card = (unsigned)(uuid[strlen("GPU-")] - '0');
    *device = &cards[card % 3];
    return card < 3 ? SUCCESS : NOT_FOUND;
}

static FILE *open_mode(Device *device, const char *how)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/mode%u", getenv("NVML_DOUBLE_MODES") ?: "/nowhere", device->card);
    return fopen(path, how);
}

int nvmlDeviceGetComputeMode(Device *device, unsigned *mode)
{
    FILE *file = open_mode(device, "r");
    give(mode, file ? (unsigned)(fgetc(file) - '0') : 0);
    return file && fclose(file) != 0 ? NOT_SUPPORTED : SUCCESS;
}

int nvmlDeviceSetComputeMode(Device *device, unsigned mode)
{
    FILE *file = open_mode(device, "w");
    if (!file)
        return NOT_SUPPORTED;
    fprintf(file, "%u\n", mode);
    return fclose(file) == 0 ? SUCCESS : NOT_SUPPORTED;
}
