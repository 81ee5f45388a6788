#include "base/url_secrets.h"
#include "common/bundle.h"

bool log_is_verbose;

void log_line(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    auto_free char *line = text_vformat(format, values);
    va_end(values);
    auto_arena struct arena *arena = arena_new();
    fprintf(stderr, "%s\n", url_redact(arena, line));
}
