/* The #PBS and #BSUB directives that sbatch understands. */
#pragma once

#include "base/text.h"

/* Both turn one directive's words into sbatch's, and put those with no meaning there in `unknown`. */
typedef Strings Translator(Arena *arena, Strings words, Strings *unknown);
Translator from_pbs, from_lsf;
