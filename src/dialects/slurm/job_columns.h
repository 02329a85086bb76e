/* The columns of a listing of jobs. Each row is a JobView. */
#pragma once

#include "client/columns.h"

ColumnTable job_columns(void);
