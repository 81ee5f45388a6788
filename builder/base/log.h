#pragma once

#include "base/error.h"

/* Prints to standard error, without any password or token that the line holds. */
void log_line(const char *format, ...) PRINTF(1);
#define log_warning(...) log_line("warning: " __VA_ARGS__)
