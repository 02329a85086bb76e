#include "net/tls_module.h"

#include <dlfcn.h>

#include "base/file.h"

const TlsModule *tls_module_load(Error *error)
{
    SCRATCH(scratch);
    const char *directory = program_directory(&scratch, error);
    if (!directory)
        return NULL;
    void *module = dlopen(path_from(&scratch, directory, TLS_MODULE), RTLD_NOW);
    return (module ? dlsym(module, "tls_module") : NULL)
               ?: fail_null(error, "cannot load TLS: %s", dlerror());
}
