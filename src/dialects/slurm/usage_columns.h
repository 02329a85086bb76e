/* The fields of sacct and sstat. Each row is a StepRow. */
#pragma once

#include "client/columns.h"

ColumnTable usage_columns(void);

/* --helpformat */
void print_field_names(ColumnTable table);
