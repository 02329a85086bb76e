/* Output as XML. */
#pragma once

#include "base/memory.h"

#define GE_XML_START "<?xml version='1.0'?>\n"

/* Text that stays text in an element or an attribute. */
char *xml_text(Arena *arena, const char *text);
void print_element(int indent, const char *name, const char *text);
