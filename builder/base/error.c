#include "base/base.h"

void error_record(enum error_step step, struct error *err, const char *format, ...)
{
    int code = errno;
    if (step != ERROR_WRAP && step != ERROR_ADD_LINE)
        *err = (struct error){ err->message, err->usage || step == ERROR_USAGE,
                               .errnum = step == ERROR_ERRNO ? code : 0,
                               .is_ignored = err->is_ignored };
    if (err->is_ignored)
        return;
    va_list values;
    va_start(values, format);
    auto_free char *text = text_vformat(format, values);
    va_end(values);

    auto_free char *old = err->message;
    if (step == ERROR_ERRNO)
        err->message = text_format("%s: %s", text, strerror(code));
    else if (step == ERROR_WRAP && old)
        err->message = text_format("%s: %s", text, old);
    else if (step == ERROR_ADD_LINE && old)
        err->message = text_format("%s\n%s", old, text);
    else
        err->message = text_format("%s", text);
    errno = code;
}

int error_locate(struct error *err, const char *place)
{
    err->place = place;
    return error_wrap(err, "%s", place);
}

int error_copy(struct error *err, const struct error *original)
{
    if (err->is_ignored)
        return -1;
    free(err->message);
    *err = *original;
    err->message = text_format("%s", original->message);
    return -1;
}

void error_clear(struct error *err)
{
    if (err->is_ignored)
        return;
    free(err->message);
    *err = (struct error){ 0 };
}
