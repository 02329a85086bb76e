#include "discovery/nvml.h"

#include <dlfcn.h>
#include <string.h>

/* Drivers have had all of these since version 470. */
static const struct {
    const char *symbol;
    size_t offset;
} calls[] = {
    {"nvmlInit_v2", offsetof(Nvml, init)},
    {"nvmlShutdown", offsetof(Nvml, shutdown)},
    {"nvmlErrorString", offsetof(Nvml, error_text)},
    {"nvmlDeviceGetCount_v2", offsetof(Nvml, count)},
    {"nvmlDeviceGetHandleByIndex_v2", offsetof(Nvml, device)},
    {"nvmlDeviceGetUUID", offsetof(Nvml, uuid)},
    {"nvmlDeviceGetName", offsetof(Nvml, name)},
    {"nvmlDeviceGetMemoryInfo", offsetof(Nvml, memory)},
    {"nvmlDeviceGetMinorNumber", offsetof(Nvml, minor)},
    {"nvmlDeviceGetPciInfo_v3", offsetof(Nvml, pci)},
    {"nvmlDeviceGetCpuAffinity", offsetof(Nvml, cpu_affinity)},
    {"nvmlDeviceGetNvLinkState", offsetof(Nvml, link_state)},
    {"nvmlDeviceGetNvLinkRemotePciInfo_v2", offsetof(Nvml, link_peer)},
    {"nvmlDeviceGetNvLinkRemoteDeviceType", offsetof(Nvml, link_peer_kind)},
    {"nvmlDeviceGetMigMode", offsetof(Nvml, mig_mode)},
    {"nvmlDeviceGetMaxMigDeviceCount", offsetof(Nvml, mig_capacity)},
    {"nvmlDeviceGetMigDeviceHandleByIndex", offsetof(Nvml, mig_device)},
    {"nvmlDeviceGetGpuInstanceId", offsetof(Nvml, gpu_instance)},
    {"nvmlDeviceGetComputeInstanceId", offsetof(Nvml, compute_instance)},
    {"nvmlDeviceGetHandleByUUID", offsetof(Nvml, device_by_uuid)},
    {"nvmlDeviceGetComputeMode", offsetof(Nvml, compute_mode)},
    {"nvmlDeviceSetComputeMode", offsetof(Nvml, set_compute_mode)},
    {"nvmlDeviceGetComputeRunningProcesses_v2", offsetof(Nvml, computing)},
    {"nvmlDeviceGetGraphicsRunningProcesses_v2", offsetof(Nvml, drawing)},
    {"nvmlDeviceGetUtilizationRates", offsetof(Nvml, utilisation)},
    {"nvmlDeviceGetTotalEnergyConsumption", offsetof(Nvml, energy)},
    {"nvmlDeviceGetTotalEccErrors", offsetof(Nvml, memory_errors)},
    {"nvmlDeviceGetRetiredPagesPendingStatus", offsetof(Nvml, pages_to_retire)},
    {"nvmlDeviceGetRemappedRows", offsetof(Nvml, remapped_rows)},
    {"nvmlEventSetCreate", offsetof(Nvml, events_new)},
    {"nvmlDeviceRegisterEvents", offsetof(Nvml, events_add)},
    {"nvmlEventSetWait_v2", offsetof(Nvml, events_wait)},
};

/* The library stays loaded: it starts threads of its own. */
bool nvml_open(Nvml *nvml, Error *error)
{
    nvml->library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!nvml->library)
        return fail(error, "%s", "");
    for (size_t i = 0; i < LENGTH(calls); i++) {
        void *call = dlsym(nvml->library, calls[i].symbol);
        if (!call)
            return fail(error, "the NVIDIA driver has no %s; version 470 or later is needed",
                        calls[i].symbol);
        memcpy((char *)nvml + calls[i].offset, &call, sizeof call);
    }
    int problem = nvml->init();
    return !problem || fail(error, "the NVIDIA driver does not start: %s", nvml->error_text(problem));
}

void nvml_close(const Nvml *nvml)
{
    nvml->shutdown();
}
