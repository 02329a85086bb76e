#include "launch/fence.h"

#include <linux/bpf.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "launch/cgroup.h"

enum {
    VERDICT,
    ACCESS,
    KIND,
    MAJOR,
    MINOR
}; /* registers */

#define LOAD(target, field)                                                                                  \
    {                                                                                                        \
        BPF_LDX | BPF_MEM | BPF_W, target, ACCESS, offsetof(struct bpf_cgroup_dev_ctx, field), 0             \
    }
#define SKIP_UNLESS(source, value, count)                                                                    \
    {                                                                                                        \
        BPF_JMP | BPF_JNE | BPF_K, source, 0, count, (int32_t)(value)                                        \
    }
#define RETURN(value)                                                                                        \
    {BPF_ALU64 | BPF_MOV | BPF_K, VERDICT, 0, 0, value},                                                     \
    {                                                                                                        \
        BPF_JMP | BPF_EXIT, 0, 0, 0, 0                                                                       \
    }

static bool read_device(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && (S_ISCHR(status->st_mode) || S_ISBLK(status->st_mode));
}

bool is_device(const char *path)
{
    struct stat status;
    return read_device(path, &status);
}

static Text compile(Arena *arena, Strings files)
{
    static const struct bpf_insn start[] = {LOAD(KIND, access_type),
                                            {BPF_ALU | BPF_AND | BPF_K, KIND, 0, 0, 0xFFFF},
                                            LOAD(MAJOR, major),
                                            LOAD(MINOR, minor)};
    static const struct bpf_insn allow[] = {RETURN(1)};
    Text code = text_new(arena);
    text_add_bytes(&code, (const char *)start, sizeof start);
    for (size_t i = 0; i < files.count; i++) {
        struct stat device;
        if (!read_device(files.items[i], &device))
            continue;
        const struct bpf_insn deny[] = {
            SKIP_UNLESS(KIND, S_ISCHR(device.st_mode) ? BPF_DEVCG_DEV_CHAR : BPF_DEVCG_DEV_BLOCK, 4),
            SKIP_UNLESS(MAJOR, major(device.st_rdev), 3),
            SKIP_UNLESS(MINOR, minor(device.st_rdev), 2),
            RETURN(0),
        };
        text_add_bytes(&code, (const char *)deny, sizeof deny);
    }
    text_add_bytes(&code, (const char *)allow, sizeof allow);
    return code;
}

bool fence_off(int cgroup, Strings files, Error *error)
{
    SCRATCH(scratch);
    Text code = compile(&scratch, files);
    union bpf_attr *load = arena_allocate(&scratch, sizeof *load);
    load->prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    load->insns = (uintptr_t)code.data;
    load->insn_cnt = (uint32_t)(code.length / sizeof(struct bpf_insn));
    load->license = (uintptr_t) "Apache-2.0";
    DESCRIPTOR(program) = (int)syscall(SYS_bpf, BPF_PROG_LOAD, load, sizeof *load);

    union bpf_attr *attach = arena_allocate(&scratch, sizeof *attach);
    attach->target_fd = (uint32_t)cgroup;
    attach->attach_bpf_fd = (uint32_t)program;
    attach->attach_type = BPF_CGROUP_DEVICE;
    attach->attach_flags = BPF_F_ALLOW_MULTI;
    return (program >= 0 && syscall(SYS_bpf, BPF_PROG_ATTACH, attach, sizeof *attach) == 0) ||
           fail(error, "cannot fence devices: %m");
}

bool fence_off_in_version_1(const char *cgroup, Strings files, Error *error)
{
    SCRATCH(scratch);
    for (size_t i = 0; i < files.count; i++) {
        struct stat device;
        if (read_device(files.items[i], &device) &&
            !cgroup_set(cgroup, "devices.deny",
                        format(&scratch, "%c %u:%u rwm", S_ISCHR(device.st_mode) ? 'c' : 'b',
                               major(device.st_rdev), minor(device.st_rdev)),
                        error))
            return false;
    }
    return true;
}
