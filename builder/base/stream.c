#include "base/base.h"

static ssize_t read_fd(void *context, void *data, size_t size, struct error *err)
{
    ssize_t got = TEMP_FAILURE_RETRY(read(*(int *)context, data, size));
    return got < 0 ? error_errno(err, "cannot read") : got;
}

struct stream stream_of_fd(int *fd)
{
    return (struct stream){ read_fd, fd };
}

static ssize_t read_bytes(void *context, void *data, size_t size, struct error *err)
{
    (void)err;
    struct bytes *rest = context;
    size = size < rest->size ? size : rest->size;
    if (size) {
        memcpy(data, rest->data, size);
        *rest = (struct bytes){ rest->data + size, rest->size - size };
    }
    return (ssize_t)size;
}

struct stream stream_of_bytes(struct bytes *bytes)
{
    return (struct stream){ read_bytes, bytes };
}

ssize_t stream_fill(struct stream stream, void *data, size_t size, struct error *err)
{
    size_t filled = 0;
    while (filled < size) {
        if (interrupt_check(err) < 0)
            return -1;
        ssize_t got = stream.read(stream.context, (char *)data + filled, size - filled, err);
        if (got < 0)
            return -1;
        if (got == 0)
            break;
        filled += (size_t)got;
    }
    return (ssize_t)filled;
}

int stream_collect(struct stream stream, size_t limit_bytes, struct buffer *out, struct error *err)
{
    char chunk[16384];
    ssize_t got = 0;
    while ((got = stream_fill(stream, chunk, sizeof(chunk), err)) > 0) {
        if (out->size + (size_t)got > limit_bytes)
            return error_set(err, "larger than the limit of %s", text_size(limit_bytes).text);
        buffer_add(out, chunk, (size_t)got);
    }
    return (int)got;
}

struct bytes bytes_of_text(const char *text)
{
    return (struct bytes){ text, strlen(text) };
}
