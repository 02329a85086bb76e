/* What a Cleo job finds when it starts, and the report that it leaves. */
#pragma once

#include "dialects/profile.h"

extern const Profile cleo_profile;

/* Its script, whose arguments are the program that each rank runs. */
#define CLEO_SCRIPT "#!/bin/sh\nexec roster-ranks \"$@\"\n"
#define CLEO_USUAL_OUTPUT "$dir/$sexe.out-$id"
#define CLEO_USUAL_REPORT "$dir/$sexe.rep-$id"

char *cleo_report_path(Arena *arena, const Job *job);
/* "n1:1,n1:2,n2:1" */
char *cleo_processors(Arena *arena, const Job *job);
