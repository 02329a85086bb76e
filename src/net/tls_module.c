#include "net/tls_module.h"

#include "base/module.h"

const TlsModule *tls_module_load(Error *error)
{
    return module_load(TLS_MODULE, "tls_module", error);
}
