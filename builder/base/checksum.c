#include "base/checksum.h"

#include <isa-l/crc.h>
#include <isa-l/crc64.h>

#include "base/direct_io.h"

uint64_t checksum_bytes(struct bytes bytes)
{
    return crc64_ecma_refl(0, (const unsigned char *)bytes.data, bytes.size);
}

static void add_to_checksum(void *context, const char *data, size_t size)
{
    uint64_t *checksum = context;
    *checksum = crc64_ecma_refl(*checksum, (const unsigned char *)data, size);
}

int64_t checksum_fd(int fd, uint64_t *checksum, struct error *err)
{
    *checksum = 0;
    if (direct_io_suits_reading(fd))
        return direct_io_read(fd, add_to_checksum, checksum, err);
    auto_free char *chunk = memory_check(malloc(STREAM_CHUNK_BYTES));
    int64_t total = 0;
    for (ssize_t got = STREAM_CHUNK_BYTES; got == STREAM_CHUNK_BYTES; total += got) {
        got = stream_fill(stream_of_fd(&fd), chunk, STREAM_CHUNK_BYTES, err);
        if (got < 0)
            return -1;
        add_to_checksum(checksum, chunk, (size_t)got);
    }
    return total;
}

int checksum_file_as_zlib(const char *path, size_t piece_bytes, uint32_t *crc,
                          struct buffer *pieces, struct error *err)
{
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
    auto_free unsigned char *piece = memory_check(malloc(piece_bytes));
    ssize_t count = 0;
    *crc = 0;
    if (fd < 0)
        return error_errno(err, "cannot read '%s'", path);
    while ((count = stream_fill(stream_of_fd(&fd), piece, piece_bytes, err)) > 0) {
        *crc = crc32_gzip_refl(*crc, piece, (uint64_t)count);
        buffer_add_number(pieces, crc32_gzip_refl(0, piece, (uint64_t)count), 4);
    }
    return count < 0 ? -1 : 0;
}
