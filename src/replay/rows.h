/* Reading a text file a row at a time. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* `fields` last only for the call. */
typedef bool RowHandler(Strings fields, void *context, Error *error);

/* Fields have white space between them, and a line that starts with ";" or "#" is a comment. */
MUST_CHECK bool read_spaced_rows(const char *path, RowHandler *handle, void *context, Error *error);
/* With titles in its first row. `columns` has commas, and "?" before any that the file may lack. The handler
 * gets those, in that order. */
MUST_CHECK bool read_csv_rows(const char *path, const char *columns, RowHandler *handle, void *context,
                              Error *error);

/* A number in a row, which is named in the error. */
MUST_CHECK bool field_number(const char *text, const char *what, double least, double most, double *number,
                             Error *error);
