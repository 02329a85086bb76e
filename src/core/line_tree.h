/* A shape's lines in the order of their time limits, as a treap in which each knows the foremost beneath it.
 */
#pragma once

#include "core/lines.h"

/* A line's rank must not change while it is in the tree. */
void line_tree_insert(Line **root, Line *line);
void line_tree_remove(Line **root, const Line *line);
/* Of those with a limit no longer than that; or NULL. */
Line *line_tree_foremost(const Line *root, Millis longest);
