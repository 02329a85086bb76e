#include "base/xid.h"

#include "base/memory.h"

const char *xid_meaning(uint64_t xid)
{
    static const char *const serious[] = {
        [48] = "a double-bit ECC error",
        [62] = "its controller halted",
        [64] = "faulty memory could not be set aside",
        [74] = "an NVLink error",
        [79] = "it fell off the bus",
        [92] = "many single-bit ECC errors",
        [95] = "an ECC error that was not contained",
        [119] = "its firmware did not answer",
        [120] = "its firmware failed",
        [140] = "an ECC error that was not recovered from",
    };
    return xid < LENGTH(serious) ? serious[xid] : NULL;
}
