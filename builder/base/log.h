#pragma once

#include "base/error.h"

/* Prints to standard error, without any password or token that the line holds. */
void log_line(const char *format, ...) PRINTF(1);
#define log_warning(...) log_line("warning: " __VA_ARGS__)

extern bool log_is_verbose;
/* Prints only under --verbose, and otherwise does not evaluate its arguments. */
#define log_verbose(...) (log_is_verbose ? log_line(__VA_ARGS__) : (void)0)
