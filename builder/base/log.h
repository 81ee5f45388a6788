#pragma once

#include "base/error.h"

void log_line(const char *format, ...) PRINTF(1);
#define log_warning(...) log_line("warning: " __VA_ARGS__)
