/* The list depends only on which modules were loaded. Their order, the pages that they touched and
 * the libraries that they chose for this processor or driver would make a bundle's bytes vary. */
#include "assemble/read_ahead.h"

#include "assemble/bytecode_index.h"
#include "assemble/steps.h"
#include "formats/elf_start_up.h"
#include "tables/nvidia.h"

enum {
    RECORD_LIMIT_BYTES = 64 << 20,
    RUN_WINDOWS = 16 /* Threads share a longer run. */
};

struct listing {
    struct arena *arena;
    struct assembly *assembly;
    struct stage_entries sources, texts, libraries;
    struct map taken_sources, taken_texts, taken_libraries;
    struct buffer lines;
};

bool read_ahead_is_wanted(const struct assembly *assembly)
{
    return stage_find(assembly->stage, READ_AHEAD_PROGRAM) != NULL;
}

static const char *record_of(const struct assembly *assembly)
{
    return arena_format(assembly->arena, "%s/modules", assembly->scratch);
}

void read_ahead_ask(const struct assembly *assembly, struct process *process)
{
    if (read_ahead_is_wanted(assembly))
        LIST_ADD(assembly->arena, &process->environment,
                 arena_format(assembly->arena, "TFBUNDLE_RECORD_MODULES=%s", record_of(assembly)));
}

static void take(struct arena *arena, struct stage_entry *file, struct map *taken,
                 struct stage_entries *list)
{
    if (!file || map_get(taken, file->path))
        return;
    map_put(arena, taken, file->path, file);
    LIST_ADD(arena, list, file);
}

static int compare_sizes(const void *left, const void *right)
{
    const struct stage_entry *a = left, *b = right;
    if (a->size_bytes != b->size_bytes)
        return a->size_bytes > b->size_bytes ? -1 : 1;
    return strcmp(a->path, b->path);
}

static int compare_paths(const void *left, const void *right)
{
    const struct stage_entry *a = left, *b = right;
    return strcmp(a->path, b->path);
}

/* Each line is "module", "text" or "mapped", and a path. A mapped library counts if a module needs
 * it, or if it is NVIDIA's: the tests see no GPU, so those are opened on every host alike. */
static void choose_files(struct listing *listing, const struct texts *record)
{
    struct arena *arena = listing->arena;
    struct stage_entries *libraries = &listing->libraries;
    struct map mapped = { 0 };
    LIST_EACH (line, record) {
        const char *space = strchr(line, ' ');
        struct stage_entry *file = space ? stage_follow(listing->assembly->stage, space + 1) : NULL;
        if (file && file->elf && text_after(line, "mapped ") &&
            !library_is_gpu(path_base(file->path)))
            map_put(arena, &mapped, file->elf->soname ? file->elf->soname : path_base(file->path),
                    file);
        else if (file && file->elf)
            take(arena, file, &listing->taken_libraries, libraries);
        else if (text_after(line, "text "))
            take(arena, file, &listing->taken_texts, &listing->texts);
        else if (text_after(line, "module ") && text_ends(line, ".py"))
            take(arena, file, &listing->taken_sources, &listing->sources);
    }
    for (size_t i = 0; i < libraries->count; i++) {
        LIST_EACH (name, &libraries->items[i]->elf->needed)
            take(arena, map_get(&mapped, name), &listing->taken_libraries, libraries);
    }
    list_sort(&listing->sources.untyped, compare_paths);
    list_sort(&listing->texts.untyped, compare_paths);
    /* The largest libraries are the framework's, which it loads first. */
    list_sort(&libraries->untyped, compare_sizes);
}

static size_t count_windows(const struct stage_entry *file)
{
    return (file->size_bytes + READ_AHEAD_WINDOW_BYTES - 1) / READ_AHEAD_WINDOW_BYTES;
}

static enum elf_use *new_uses(struct listing *listing, const struct stage_entry *file)
{
    return arena_alloc(listing->arena, (count_windows(file) + 1) * sizeof(enum elf_use));
}

static void add_line(struct listing *listing, enum read_ahead_kind kind, size_t first, size_t count,
                     const struct stage_entry *file)
{
    buffer_format(&listing->lines, "%c %zu %zu %s\n", kind, first, count, file->path);
}

static void add_runs(struct listing *listing, const struct stage_entry *file,
                     const enum elf_use *uses, enum elf_use wanted)
{
    for (size_t first = 0, count = 0; first < count_windows(file); first += count) {
        count = 1;
        while (count < RUN_WINDOWS && first + count < count_windows(file) &&
               uses[first + count] == uses[first])
            count++;
        if (uses[first] == wanted)
            add_line(listing, wanted == ELF_USED ? READ_AHEAD_SURELY : READ_AHEAD_PERHAPS, first,
                     count, file);
    }
}

static void add_bytecode(struct listing *listing, const struct stage_entry *index)
{
    enum elf_use *uses = new_uses(listing, index);
    LIST_EACH (source, &listing->sources) {
        uint64_t offset = 0, end = bytecode_index_place(listing->assembly, source->path, &offset);
        end += offset;
        for (uint64_t i = offset / READ_AHEAD_WINDOW_BYTES; i * READ_AHEAD_WINDOW_BYTES < end; i++)
            uses[i] = ELF_USED;
    }
    add_runs(listing, index, uses, ELF_USED);
}

static int add_lines(struct listing *listing, struct error *err)
{
    const struct stage_entries *libraries = &listing->libraries;
    const struct stage_entry *index = bytecode_index_file(listing->assembly);
    enum elf_use **uses = arena_alloc(listing->arena, (libraries->count + 1) * sizeof(*uses));
    if (index)
        add_bytecode(listing, index);
    for (size_t i = 0; i < libraries->count; i++) {
        const struct stage_entry *library = libraries->items[i];
        auto_close int fd = stage_open(listing->assembly->stage, library, err);
        if (fd < 0)
            return -1;
        uses[i] = new_uses(listing, library);
        elf_start_up_mark(fd, READ_AHEAD_WINDOW_BYTES, uses[i], count_windows(library));
        add_runs(listing, library, uses[i], ELF_USED);
    }
    LIST_EACH (text, &listing->texts)
        add_line(listing, READ_AHEAD_SURELY, 0, count_windows(text), text);
    for (size_t i = 0; i < libraries->count; i++)
        add_runs(listing, libraries->items[i], uses[i], ELF_PARTLY_USED);
    LIST_EACH (source, &listing->sources)
        add_line(listing, READ_AHEAD_LOOK_UP, 0, 0, source);
    return 0;
}

static struct texts read_lines(struct arena *arena, const char *path)
{
    return texts_split(arena, file_read_or_empty(arena, path, RECORD_LIMIT_BYTES), "\n");
}

/* The places in the index have moved since, so only the files carry over. */
static struct texts record_from_list(struct arena *arena, const char *bundle)
{
    struct texts lines = read_lines(arena, arena_format(arena, "%s/" READ_AHEAD_LIST, bundle)),
                 record = { 0 };
    LIST_EACH (line, &lines)
        LIST_ADD(arena, &record,
                 arena_format(arena, "%s %s", *line == READ_AHEAD_LOOK_UP ? "module" : "text",
                              line + 1 + strspn(line + 1, "0123456789 ")));
    return record;
}

int read_ahead_write(struct assembly *assembly, const char *earlier, struct error *err)
{
    if (!read_ahead_is_wanted(assembly))
        return 0;
    auto_arena struct arena *arena = arena_new();
    struct listing listing = { arena, assembly, .lines = { 0 } };
    struct texts lines = read_lines(arena, record_of(assembly)),
                 inherited = earlier ? record_from_list(arena, earlier) : (struct texts){ 0 };
    LIST_EXTEND(arena, &lines, &inherited);
    choose_files(&listing, &lines);
    bool failed = add_lines(&listing, err) < 0 ||
                  (listing.lines.size && assembly_add_text(assembly, READ_AHEAD_LIST,
                                                           buffer_text(&listing.lines), err) < 0);
    buffer_free(&listing.lines);
    return failed ? -1 : 0;
}
