#include "web/server.h"

#include <arpa/inet.h>
#include <event2/http.h>
#include <strings.h>

#include "base/system.h"
#include "net/loop.h"
#include "net/tcp.h"
#include "web/assets.h"

#define MAX_HEADER_BYTES 32768
#define IDLE_TIMEOUT_S 30
#define PAUSE_WITHOUT_DESCRIPTORS 100
#define HTTP_FORBIDDEN 403
#define PLAIN_TEXT "text/plain; charset=utf-8"

typedef struct {
    Sampler *sampler;
    Strings names;
} Site;

/* It takes `body` over. */
static void reply(struct evhttp_request *request, int status, const char *type, struct evbuffer *body)
{
    SCRATCH(scratch);
    const char *const headers[][2] = {
        {"Content-Type", type},
        {"Content-Length", format(&scratch, "%zu", evbuffer_get_length(body))},
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
         "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "no-referrer"},
        {"Cache-Control", "no-store"},
    };
    for (size_t i = 0; i < LENGTH(headers); i++)
        insist(evhttp_add_header(evhttp_request_get_output_headers(request), headers[i][0], headers[i][1]) ==
               0);
    evhttp_send_reply(request, status, NULL,
                      evhttp_request_get_command(request) == EVHTTP_REQ_HEAD ? NULL : body);
    evbuffer_free(body);
}

static struct evbuffer *of_constant(const char *data, size_t length)
{
    struct evbuffer *body = evbuffer_new();
    insist(body && evbuffer_add_reference(body, data, length, NULL, NULL) == 0);
    return body;
}

/* However many are reading it, there is one copy. */
static struct evbuffer *sharing(struct evbuffer *source)
{
    struct evbuffer *body = evbuffer_new();
    insist(body && evbuffer_add_buffer_reference(body, source) == 0);
    return body;
}

static void refuse_request(struct evhttp_request *request, int status, const char *why)
{
    reply(request, status, PLAIN_TEXT, of_constant(why, strlen(why)));
}

/* Another site's page can read this server by pointing its own name at this address, but the browser then
 * sends that name. */
static bool is_own_name(const Site *site, const char *header)
{
    SCRATCH(scratch);
    const char *host = tcp_host_of(&scratch, header);
    struct in6_addr address;
    bool is_own = strcasecmp(host, "localhost") == 0 || inet_pton(AF_INET, host, &address) == 1 ||
                  (*host == '[' && inet_pton(AF_INET6, copy_bytes(&scratch, host + 1, strcspn(host + 1, "]")),
                                             &address) == 1);
    for (size_t i = 0; i < site->names.count; i++)
        is_own |= strcasecmp(host, tcp_host_of(&scratch, site->names.items[i])) == 0;
    return is_own;
}

static void answer(struct evhttp_request *request, void *context)
{
    const Site *site = context;
    const char *host = evhttp_find_header(evhttp_request_get_input_headers(request), "Host");
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)) ?: "";
    const Asset *asset = asset_at(path);
    const Sample *sample = sampler_latest(site->sampler);
    if (!host || !is_own_name(site, host))
        refuse_request(
            request, HTTP_FORBIDDEN,
            "This server does not answer to that name. Start it with `roster web --allow-host NAME`.\n");
    else if (asset)
        reply(request, HTTP_OK, asset->type, of_constant(asset->start, (size_t)(asset->end - asset->start)));
    else if (equal(path, "/api/state"))
        reply(request, sample->is_good ? HTTP_OK : HTTP_SERVUNAVAIL, "application/json",
              sharing(sample->state));
    else if (equal(path, "/metrics"))
        reply(request, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", sharing(sample->metrics));
    else
        refuse_request(request, HTTP_NOTFOUND, "There is nothing here. Try /, /api/state or /metrics.\n");
}

static void on_accept_failure(struct evconnlistener *listener, void *context)
{
    log_line("cannot accept a connection: %m");
    pause_for(PAUSE_WITHOUT_DESCRIPTORS);
}

void serve(int socket, Sampler *sampler, Strings names)
{
    Site site = {sampler, names};
    struct event_base *loop = loop_new();
    struct evhttp *http = evhttp_new(loop);
    struct evhttp_bound_socket *bound = http ? evhttp_accept_socket_with_handle(http, socket) : NULL;
    insist(bound != NULL);
    evconnlistener_set_error_cb(evhttp_bound_socket_get_listener(bound), on_accept_failure);
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_max_headers_size(http, MAX_HEADER_BYTES);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_timeout(http, IDLE_TIMEOUT_S);
    evhttp_set_gencb(http, answer, &site);
    loop_run(loop);
    evhttp_free(http);
    event_base_free(loop);
}
