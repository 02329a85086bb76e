/* Threads, for descriptors that can only be read or written by blocking. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* No signal is delivered to it. */
pthread_t thread_start(void *(*run)(void *), void *context);

/* Like write_all, but it also waits where someone has made the descriptor non-blocking. */
bool write_patiently(int descriptor, const void *data, size_t length);

/* Copies to a socket in the background until either end fails, then shuts it for writing. It takes
 * ownership of both. */
void pump_start(int from, int to);
