#include "base/direct_io.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/vfs.h>

enum {
    CHUNK_BYTES = 2 << 20,
    DROP_STEP_BYTES = 16 << 20,
    ALIGNMENT_BYTES = 64 << 10,
    EXT4 = 0xef53,
    XFS = 0x58465342
};

struct transfer {
    int fd;
    bool is_write, has_thread;
    pthread_t thread;
    char *chunk;
    size_t size, done;
};

/* On a network file system, each direct write would wait for the server. */
bool direct_io_suits(int fd)
{
    struct statfs volume;
    return fstatfs(fd, &volume) == 0 && (volume.f_type == EXT4 || volume.f_type == XFS);
}

static void *run(void *context)
{
    struct transfer *transfer = context;
    ssize_t count = transfer->is_write ? write(transfer->fd, transfer->chunk, transfer->size)
                                       : read(transfer->fd, transfer->chunk, transfer->size);
    transfer->done = count < 0 ? 0 : (size_t)count;
    return NULL;
}

static void start(struct transfer *transfer, char *chunk, size_t size)
{
    transfer->chunk = chunk;
    transfer->size = size;
    transfer->has_thread = pthread_create(&transfer->thread, NULL, run, transfer) == 0;
    if (!transfer->has_thread)
        run(transfer);
}

/* What is left of a chunk, such as a file's end, goes through the cache and meets any real fault.
 */
static bool ends_whole(struct transfer *transfer)
{
    if (transfer->has_thread)
        pthread_join(transfer->thread, NULL);
    transfer->has_thread = false;
    if (transfer->done < transfer->size)
        fcntl(transfer->fd, F_SETFL, 0);
    return transfer->done == transfer->size;
}

static char *begin(int fd)
{
    fcntl(fd, F_SETFL, O_DIRECT);
    return memory_check(aligned_alloc(ALIGNMENT_BYTES, (size_t)2 * CHUNK_BYTES));
}

int64_t direct_io_write(int fd, struct stream content, struct hash *hash, struct error *err)
{
    auto_free char *chunks = begin(fd);
    struct transfer transfer = { fd, .is_write = true };
    int64_t total = 0;
    for (size_t turn = 0;; turn++) {
        char *chunk = chunks + turn % 2 * CHUNK_BYTES;
        bool has_ended = turn > 0 && transfer.size < CHUNK_BYTES;
        ssize_t got = has_ended ? 0 : stream_fill(content, chunk, CHUNK_BYTES, err);
        if (got > 0 && hash)
            hash_add(hash, chunk, (size_t)got);
        bool is_whole = ends_whole(&transfer);
        if (got < 0 || (!is_whole && fd_write_all(fd, transfer.chunk + transfer.done,
                                                  transfer.size - transfer.done, err) < 0))
            return -1;
        if (got == 0)
            return total;
        total += got;
        start(&transfer, chunk, (size_t)got);
    }
}

int64_t direct_io_read(int fd, direct_io_consumer *consume, void *context, struct error *err)
{
    auto_free char *chunks = begin(fd);
    struct transfer transfer = { fd, .is_write = false };
    int64_t total = 0;
    start(&transfer, chunks, CHUNK_BYTES);
    for (size_t turn = 1; ends_whole(&transfer); turn++) {
        const char *full = transfer.chunk;
        if (interrupt_check(err) < 0)
            return -1;
        start(&transfer, chunks + turn % 2 * CHUNK_BYTES, CHUNK_BYTES);
        consume(context, full, CHUNK_BYTES);
        total += CHUNK_BYTES;
    }
    for (ssize_t got = (ssize_t)transfer.done;;) {
        consume(context, transfer.chunk, (size_t)got);
        total += got;
        got = stream_fill(stream_of_fd(&fd), transfer.chunk, CHUNK_BYTES, err);
        if (got <= 0)
            return got < 0 ? -1 : total;
    }
}

/* One page from the middle stands for the file, because other readers want only its ends. */
bool direct_io_suits_reading(int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0 || status.st_size / 2 < CHUNK_BYTES || !direct_io_suits(fd))
        return false;
    unsigned char is_cached = 1;
    void *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, status.st_size / 2 & -ALIGNMENT_BYTES);
    if (page != MAP_FAILED) {
        mincore(page, 1, &is_cached);
        munmap(page, 1);
    }
    return !(is_cached & 1);
}

void direct_io_drop_behind(int fd, uint64_t offset, size_t size)
{
    if (offset / DROP_STEP_BYTES != (offset + size) / DROP_STEP_BYTES && direct_io_suits(fd))
        posix_fadvise(fd, 0, (off_t)offset, POSIX_FADV_DONTNEED);
}
