#include "engine/segment.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "engine/fatal.h"

struct segment {
    _Atomic int64_t users;
    size_t size;
};

struct segment *segment_create(size_t size, int *fd)
{
    /* glibc has a function for this only from 2.27 on. */
    *fd = (int)syscall(SYS_memfd_create, "tfbundle-feeds", 0);
    struct segment *segment = MAP_FAILED;
    if (*fd >= 0 && ftruncate(*fd, (off_t)size) == 0)
        segment = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
    if (segment == MAP_FAILED)
        fatal("cannot share memory for the feeds", strerror(errno));
    segment->users = 1;
    segment->size = size;
    return segment;
}

void segment_release(struct segment *segment)
{
    if (segment && --segment->users == 0)
        munmap(segment, segment->size);
}

static void give_back(void *data, size_t size, void *segment)
{
    (void)data;
    (void)size;
    segment_release(segment);
}

struct tf_tensor *segment_lend(struct segment *segment, size_t offset, size_t size, int type,
                               const int64_t *dimensions, int rank)
{
    segment->users++;
    return must_have(
        tf.NewTensor(type, dimensions, rank, (char *)segment + offset, size, give_back, segment));
}
