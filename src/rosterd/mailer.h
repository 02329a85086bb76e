/* Hands letters to the machine's sendmail, one at a time, so that a slow one holds up only other letters. */
#pragma once

#include "controller/controller.h"
#include "net/loop.h"

typedef struct Mailer Mailer;

Mailer *mailer_new(struct event_base *loop);
void mailer_free(Mailer *mailer);

bool mailer_is_installed(void);

/* A failure is logged. */
void mailer_send(Mailer *mailer, const Letter *letter);
