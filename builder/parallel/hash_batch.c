#include "parallel/hash_batch.h"

#include "parallel/pool.h"
#include "parallel/sha256_x86.h"

enum {
    LANE_CHUNK_BYTES = 64 * 1024,
    /* One thread opens a group's files in turn, which is slow on a network file system. */
    GROUP_FILES = 64
};

/* One thread hashes the files of a group together, largest first. */
struct group {
    void *const *items;
    size_t count;
};
DEFINE_LIST(groups, struct group *);

/* The unit of time is what OpenSSL takes for one byte. */
struct schedule {
    double lane_cost; /* It is 0 if lanes are not used. */
    double deadline;  /* All files could be done by then. */
};

struct slot {
    void *item; /* It is NULL while the slot is free. */
    int fd;
    bool has_ended;
    uint64_t size_bytes;
    struct sha256_lane lane;
    size_t start, end; /* This part of `chunk` is still to be hashed. */
    unsigned char chunk[LANE_CHUNK_BYTES + SHA256_PADDING_LIMIT_BYTES];
};

static int hash_alone(const struct hash_batch *batch, void *item, struct error *err)
{
    auto_close int fd = batch->open(batch->context, item, err);
    auto_hash struct hash *hash = hash_new();
    int64_t size = fd < 0 ? -1 : hash_add_fd(hash, fd, err);
    struct digest digest = hash_finish(hash);
    return batch->finish(batch->context, item, size < 0 ? NULL : &digest, (uint64_t)size, err);
}

static int read_chunk(struct slot *slot, struct error *err)
{
    ssize_t got = stream_fill(stream_of_fd(&slot->fd), slot->chunk, LANE_CHUNK_BYTES, err);
    if (got < 0)
        return -1;
    slot->size_bytes += (size_t)got;
    slot->has_ended = got < LANE_CHUNK_BYTES;
    slot->start = 0;
    slot->end = (size_t)got;
    if (slot->has_ended)
        slot->end += sha256_lane_pad(slot->chunk + got, slot->size_bytes);
    return 0;
}

/* Leaves the slot with blocks to add, or free once the group has no file left. */
static int supply(const struct hash_batch *batch, struct group *waiting, struct slot *slot,
                  struct error *err)
{
    while (slot->item ? slot->start == slot->end : waiting->count > 0) {
        if (!slot->item) {
            slot->item = *waiting->items++;
            waiting->count--;
            slot->fd = batch->open(batch->context, slot->item, err);
            slot->has_ended = false;
            slot->size_bytes = slot->start = slot->end = 0;
            slot->lane = sha256_lane_start();
        }
        bool is_whole = slot->has_ended;
        if (!is_whole && slot->fd >= 0 && read_chunk(slot, err) == 0)
            break;
        struct digest digest = sha256_lane_finish(&slot->lane);
        void *item = slot->item;
        slot->item = NULL;
        fd_release(&slot->fd);
        if (batch->finish(batch->context, item, is_whole ? &digest : NULL, slot->size_bytes, err) <
            0)
            return -1;
    }
    return 0;
}

/* Hashes as many blocks as every busy slot has. Returns false if none is busy. */
static bool advance(struct slot *slots)
{
    struct sha256_lane *lanes[SHA256_LANES];
    const unsigned char *data[SHA256_LANES];
    size_t count = 0, size = SIZE_MAX;
    for (struct slot *slot = slots; slot < slots + SHA256_LANES; slot++) {
        if (!slot->item)
            continue;
        lanes[count] = &slot->lane;
        data[count++] = slot->chunk + slot->start;
        size = slot->end - slot->start < size ? slot->end - slot->start : size;
    }
    if (count == 0)
        return false;
    sha256_lanes_add(lanes, data, count, size / SHA256_BLOCK_BYTES);
    for (size_t i = 0; i < SHA256_LANES; i++)
        slots[i].start += size;
    return true;
}

static int hash_group(void *context, void *item, struct error *err)
{
    struct group waiting = *(struct group *)item;
    if (waiting.count == 1)
        return hash_alone(context, waiting.items[0], err);
    auto_free struct slot *slots = memory_check(malloc(SHA256_LANES * sizeof(*slots)));
    for (size_t i = 0; i < SHA256_LANES; i++)
        slots[i].item = NULL, slots[i].fd = -1, slots[i].start = 0;
    int result = 0;
    do {
        for (size_t i = 0; result == 0 && i < SHA256_LANES; i++)
            result = supply(context, &waiting, &slots[i], err);
    } while (result == 0 && advance(slots));
    for (size_t i = 0; i < SHA256_LANES; i++)
        fd_release(&slots[i].fd);
    return result;
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

/* A group takes as long as its first file, so it gets as many others as fit in that time. The first
 * file is hashed alone if a lane would miss the deadline, or if hashing it apart is quicker. */
static struct group next_group(const struct hash_batch *batch, void *const *items, size_t count,
                               struct schedule schedule)
{
    double cost = schedule.lane_cost;
    double first = (double)batch->expected_bytes(items[0]), others = 0;
    struct group group = { items, 1 }, alone = group;
    if (count == 1 || cost == 0 || first * cost > schedule.deadline)
        return alone;
    for (; group.count < count && group.count < GROUP_FILES; group.count++) {
        double more = others + (double)batch->expected_bytes(items[group.count]);
        if (more > (SHA256_LANES - 1) * first)
            break;
        others = more;
    }
    double apart = larger((double)batch->expected_bytes(items[1]), others / SHA256_LANES) * cost;
    return first * cost < first + (apart < others ? apart : others) ? group : alone;
}

static struct schedule plan(const struct hash_batch *batch, const struct list *sorted, int threads)
{
    double cost = sha256_lane_cost();
    double largest = sorted->count ? (double)batch->expected_bytes(sorted->items[0]) : 0, total = 0;
    for (size_t i = 0; i < sorted->count; i++)
        total += (double)batch->expected_bytes(sorted->items[i]);
    double share = total * cost / SHA256_LANES / threads;
    return (struct schedule){ cost, threads == 1 ? largest * cost : larger(share, largest) };
}

int hash_batch_run(struct spare_threads *spare, const struct list *items, struct hash_batch batch,
                   struct error *err)
{
    auto_arena struct arena *arena = arena_new();
    struct list sorted = { 0 };
    struct groups groups = { 0 };
    list_extend(arena, &sorted, items);
    list_sort_largest_first(&sorted, batch.expected_bytes);
    int idle = spare->idle;
    struct schedule schedule = plan(&batch, &sorted, idle > 0 ? idle + 1 : 1);
    for (size_t done = 0; done < sorted.count;) {
        struct group group = next_group(&batch, sorted.items + done, sorted.count - done, schedule);
        LIST_ADD(arena, &groups, ARENA_NEW(arena, struct group, group.items, group.count));
        done += group.count;
    }
    return pool_run_with(spare, &groups.untyped, hash_group, &batch, err);
}
