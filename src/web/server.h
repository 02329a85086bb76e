/* Answers HTTP requests, and changes nothing. */
#pragma once

#include "web/sampler.h"

/* Until SIGTERM or SIGINT. It takes the socket over. `names` are those that it answers to, besides localhost
 * and numeric addresses. */
void serve(int socket, Sampler *sampler, Strings names);
