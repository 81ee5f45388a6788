#include "base/base.h"
#include "common/bundle.h"

void log_line(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    auto_free char *line = text_vformat(format, values);
    va_end(values);
    fprintf(stderr, "%s\n", line);
}
