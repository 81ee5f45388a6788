#include "base/sink.h"

int sink_write(struct sink *sink, const void *data, size_t size, struct error *err)
{
    if (sink->hash)
        hash_add(sink->hash, data, size);
    sink->position += size;
    return fd_write_all(sink->fd, data, size, err);
}

int sink_copy(struct sink *sink, struct stream stream, struct error *err)
{
    auto_free char *chunk = memory_check(malloc(STREAM_CHUNK_BYTES));
    ssize_t got = 0;
    while ((got = stream_fill(stream, chunk, STREAM_CHUNK_BYTES, err)) > 0) {
        if (sink_write(sink, chunk, (size_t)got, err) < 0)
            return -1;
    }
    return (int)got;
}

int sink_pad(struct sink *sink, size_t unit_bytes, struct error *err)
{
    auto_free char *zeros = memory_check(calloc(1, unit_bytes));
    return sink_write(sink, zeros, (unit_bytes - sink->position % unit_bytes) % unit_bytes, err);
}

int sink_patch(struct sink *sink, uint64_t position, const struct buffer *data, struct error *err)
{
    if (lseek(sink->fd, (off_t)position, SEEK_SET) < 0)
        return error_errno(err, "cannot write");
    if (fd_write_all(sink->fd, data->data, data->size, err) < 0)
        return -1;
    return lseek(sink->fd, 0, SEEK_END) < 0 ? error_errno(err, "cannot write") : 0;
}
