/* The page's files, which are a part of the program. */
#pragma once

typedef struct {
    const char *path, *type, *start, *end;
} Asset;

/* NULL if there is none at that path. */
const Asset *asset_at(const char *path);
