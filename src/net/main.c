/* All that the module of net/tls_module.h offers. */
#include "net/tls_module.h"

const TlsModule tls_module = {tls_server, tls_client, tls_free, tls_channel, tls_identity, key_derive};
