/* The part of NVIDIA's management library that Roster calls. It is loaded at run time, so one binary
 * serves machines with and without the driver. Every call returns 0 on success. */
#pragma once

#include "base/error.h"

typedef struct NvmlDeviceHandle *NvmlDevice;

typedef struct {
    char short_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
} NvmlPci;

typedef struct {
    unsigned long long total, free, used;
} NvmlMemory;

enum {
    NVML_TEXT_SIZE = 96,
    NVML_MAX_LINKS = 18,
    NVML_LINK_TO_SWITCH = 2,
    NVML_EXCLUSIVE_PROCESS = 3
};

typedef struct {
    void *library;
    int (*init)(void);
    int (*shutdown)(void);
    const char *(*error_text)(int);
    int (*count)(unsigned *);
    int (*device)(unsigned, NvmlDevice *);
    int (*uuid)(NvmlDevice, char *, unsigned);
    int (*name)(NvmlDevice, char *, unsigned);
    int (*memory)(NvmlDevice, NvmlMemory *);
    int (*minor)(NvmlDevice, unsigned *);
    int (*pci)(NvmlDevice, NvmlPci *);
    int (*cpu_affinity)(NvmlDevice, unsigned, unsigned long *);
    int (*link_state)(NvmlDevice, unsigned, unsigned *);
    int (*link_peer)(NvmlDevice, unsigned, NvmlPci *);
    int (*link_peer_kind)(NvmlDevice, unsigned, unsigned *);
    int (*mig_mode)(NvmlDevice, unsigned *, unsigned *);
    int (*mig_capacity)(NvmlDevice, unsigned *);
    int (*mig_device)(NvmlDevice, unsigned, NvmlDevice *);
    int (*gpu_instance)(NvmlDevice, unsigned *);
    int (*compute_instance)(NvmlDevice, unsigned *);
    int (*device_by_uuid)(const char *, NvmlDevice *);
    int (*compute_mode)(NvmlDevice, unsigned *);
    int (*set_compute_mode)(NvmlDevice, unsigned);
} Nvml;

/* If the library is not installed, it fails with an empty message. */
MUST_CHECK bool nvml_open(Nvml *nvml, Error *error);
void nvml_close(const Nvml *nvml);
