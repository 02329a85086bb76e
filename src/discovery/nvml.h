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

typedef struct {
    unsigned pid;
    unsigned long long memory; /* all ones where it is not known */
    unsigned gpu_instance, compute_instance;
} NvmlProcess;

typedef struct NvmlEventSet *NvmlEvents;

typedef struct {
    NvmlDevice device;
    unsigned long long kind, xid;
    unsigned gpu_instance, compute_instance;
} NvmlEvent;

enum {
    NVML_XID_EVENTS = 8,
    NVML_UNCORRECTED = 1,
    NVML_SINCE_RESET = 0
};
enum {
    NVML_TOO_MANY = 7,
    NVML_TIMED_OUT = 10,
    NVML_CARD_LOST = 15,
    NVML_NEEDS_RESET = 16
};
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
    int (*computing)(NvmlDevice, unsigned *, NvmlProcess *);
    int (*drawing)(NvmlDevice, unsigned *, NvmlProcess *);
    int (*utilisation)(NvmlDevice, unsigned[2]);
    int (*energy)(NvmlDevice, unsigned long long *);
    int (*memory_errors)(NvmlDevice, unsigned, unsigned, unsigned long long *);
    int (*pages_to_retire)(NvmlDevice, unsigned *);
    int (*remapped_rows)(NvmlDevice, unsigned *, unsigned *, unsigned *, unsigned *);
    int (*events_new)(NvmlEvents *);
    int (*events_add)(NvmlDevice, unsigned long long, NvmlEvents);
    int (*events_wait)(NvmlEvents, NvmlEvent *, unsigned);
} Nvml;

/* If the library is not installed, it fails with an empty message. */
MUST_CHECK bool nvml_open(Nvml *nvml, Error *error);
void nvml_close(const Nvml *nvml);
