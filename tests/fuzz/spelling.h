/* Messages written as text, so that seeds can be read and nearly every mutation is still a message:
 *
 *   call{caller{uid=1} cancel{filter{jobs{id=3} names=a\sb}}}
 *
 * An unknown name stands for some field. In a value, \s is a space, \n a new line and \0 a NUL. */
#pragma once

#include "base/message.h"

/* It has been packed and unpacked, so it is as a peer could have sent it. */
void *message_spelt(Arena *arena, const ProtobufCMessageDescriptor *type, const char *text);

#define SPELT(arena, type, text) message_spelt(arena, &type##__descriptor, text)
