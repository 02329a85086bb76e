#include "base/module.h"

#include <dlfcn.h>

#include "base/file.h"

const void *module_load(const char *file, const char *symbol, Error *error)
{
    SCRATCH(scratch);
    const char *directory = program_directory(&scratch, error);
    if (!directory)
        return NULL;
    void *module = dlopen(path_from(&scratch, directory, file), RTLD_NOW);
    return (module ? dlsym(module, symbol) : NULL) ?: fail_null(error, "cannot load %s: %s", file, dlerror());
}
