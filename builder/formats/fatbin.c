#include "formats/fatbin.h"

#include "common/versions.h"

#define CONTAINER_MAGIC 0xba55ed50U

enum {
    KIND_PTX = 1,
    KIND_CUBIN = 2,
    FLAG_ONE_ARCHITECTURE = 0x100000,
    FLAG_FAMILY = 0x200000,
    TARGET_LIMIT = 256
};

/* A section holds containers, and each of those holds entries. Their numbers are little-endian. */
struct container {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t entries_size;
};

struct entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t payload_size;
    uint32_t compressed_size, unknown;
    uint16_t minor, major;
    uint32_t architecture;
    uint64_t name, flags;
};

static bool read_within(int fd, uint64_t offset, uint64_t end, void *record, size_t size)
{
    return offset <= end && size <= end - offset &&
           pread(fd, record, size, (off_t)offset) == (ssize_t)size;
}

static bool fits(uint64_t offset, uint64_t end, uint64_t header_size, uint64_t payload_size)
{
    return header_size <= end - offset && payload_size <= end - offset - header_size;
}

static void add_entry(struct arena *arena, const struct entry *entry,
                      struct fatbin_targets *targets)
{
    if (entry->kind != KIND_PTX && entry->kind != KIND_CUBIN)
        return;
    char text[32];
    snprintf(text, sizeof(text), "%u%s", entry->architecture,
             entry->flags & FLAG_ONE_ARCHITECTURE ? "a"
             : entry->flags & FLAG_FAMILY         ? "f"
                                                  : "");
    struct texts *list = entry->kind == KIND_PTX ? &targets->ptx : &targets->sass;
    if (!texts_have(list, text) && list->count < TARGET_LIMIT)
        LIST_ADD(arena, list, arena_copy(arena, text));
    snprintf(text, sizeof(text), "%u.%u", entry->major, entry->minor);
    if (entry->kind == KIND_PTX &&
        (!targets->ptx_isa || version_compare(text, targets->ptx_isa) > 0))
        targets->ptx_isa = arena_copy(arena, text);
}

static int compare_targets(const void *left, const void *right)
{
    int order = version_compare(left, right);
    return order ? order : strcmp(left, right);
}

int fatbin_read(struct arena *arena, int fd, struct elf_span section,
                struct fatbin_targets *targets, struct error *err)
{
    uint64_t offset = section.offset, end = section.offset + section.size;
    struct container container;
    while (read_within(fd, offset, end, &container, sizeof(container))) {
        if (container.magic == 0) {
            offset += 8; /* The linker pads with zeros. */
            continue;
        }
        if (container.magic != CONTAINER_MAGIC || container.header_size < sizeof(container) ||
            !fits(offset, end, container.header_size, container.entries_size))
            return error_set(err, "its GPU code has an unknown container at offset %ju",
                             (uintmax_t)offset);
        offset += container.header_size;
        for (uint64_t stop = offset + container.entries_size; offset < stop;) {
            struct entry entry;
            if (!read_within(fd, offset, stop, &entry, sizeof(entry)) ||
                entry.header_size < sizeof(entry) ||
                !fits(offset, stop, entry.header_size, entry.payload_size))
                return error_set(err, "its GPU code has a damaged entry at offset %ju",
                                 (uintmax_t)offset);
            add_entry(arena, &entry, targets);
            offset += entry.header_size + entry.payload_size;
        }
        offset += -(offset - section.offset) % 8;
    }
    list_sort(&targets->sass.untyped, compare_targets);
    list_sort(&targets->ptx.untyped, compare_targets);
    return 0;
}
