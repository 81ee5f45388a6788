/* A squashfs has no checksums of its own for its header, or for blocks that did not compress. So
 * this library is preloaded into squashfuse, and checks each piece of the image as it is read. A
 * damaged piece gives EIO. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/packed.h"

enum {
    INODE_TABLE_FIELD = 64 /* The superblock says here where the tables start. */
};

static unsigned long (*crc32)(unsigned long, const char *, unsigned);
static uint32_t *checksums;
static size_t piece_count;

/* Returns fewer bytes only at the end of the file. */
static ssize_t read_all(int fd, char *out, size_t size, off_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count = syscall(SYS_pread64, fd, out + done, size - done, offset + (off_t)done);
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return -1;
        done += count > 0 ? (size_t)count : 0;
    }
    return (ssize_t)done;
}

__attribute__((constructor)) static void load_checksums(void)
{
    const char *path = getenv(PACKED_CHECKSUMS_VARIABLE);
    int fd = open(path ? path : "", O_RDONLY | O_CLOEXEC);
    off_t size = lseek(fd, 0, SEEK_END);
    unsetenv("LD_PRELOAD");
    crc32 = dlsym(RTLD_DEFAULT, "crc32");
    checksums = size > 0 ? malloc((size_t)size) : NULL;
    if (!crc32 || !checksums || read_all(fd, (char *)checksums, (size_t)size, 0) != size)
        _exit(1);
    piece_count = (size_t)size / sizeof(*checksums);
    close(fd);
}

/* Reads the whole pieces around the wanted bytes. A NULL `out` only checks them. */
static bool read_checked(int fd, char *out, size_t size, size_t offset)
{
    size_t first = offset / PACKED_PIECE_BYTES, skipped = offset % PACKED_PIECE_BYTES,
           count = (skipped + size + PACKED_PIECE_BYTES - 1) / PACKED_PIECE_BYTES;
    char *pieces =
        count && first + count <= piece_count ? malloc(count * PACKED_PIECE_BYTES) : NULL;
    if (!pieces)
        return size == 0;
    ssize_t got = read_all(fd, pieces, count * PACKED_PIECE_BYTES, (off_t)(offset - skipped));
    bool is_sound = got >= (ssize_t)(skipped + size);
    for (size_t i = 0; is_sound && i < count; i++) {
        size_t left = (size_t)got - i * PACKED_PIECE_BYTES;
        is_sound = crc32(0, pieces + i * PACKED_PIECE_BYTES,
                         left < PACKED_PIECE_BYTES ? (unsigned)left : PACKED_PIECE_BYTES) ==
                   checksums[first + i];
    }
    if (is_sound && out)
        memcpy(out, pieces + skipped, size);
    free(pieces);
    return is_sound;
}

/* squashfuse would report an unreadable table as a missing file or a short directory. The tables
 * are small, so all of them must be sound for the image to mount. */
static bool has_sound_tables(int fd)
{
    uint64_t start = 0, end = (uint64_t)lseek(fd, 0, SEEK_END);
    return read_checked(fd, (char *)&start, sizeof(start), INODE_TABLE_FIELD) && start < end &&
           read_checked(fd, NULL, end - start, start);
}

ssize_t pread(int fd, void *out, size_t size, off_t offset)
{
    if (offset < PACKED_CHECKED_OFFSET)
        return syscall(SYS_pread64, fd, out, size, offset);
    size_t place = (size_t)(offset - PACKED_CHECKED_OFFSET);
    if ((place > 0 || has_sound_tables(fd)) && read_checked(fd, out, size, place))
        return (ssize_t)size;
    errno = EIO;
    return -1;
}

ssize_t pread64(int fd, void *out, size_t size, off64_t offset) __attribute__((alias("pread")));
