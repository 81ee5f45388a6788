#include "audit/host_files.h"

#include "base/process.h"

struct host_files {
    struct arena *arena;
    const char *root;
    struct map entries; /* The key is the real path, so that each file is read once. */
};

/* A Python package is named after its directory. */
static const char *package_of(struct arena *arena, const char *path)
{
    const char *inside = strstr(path, "site-packages/");
    if (!inside)
        return *path == '/' ? "the host" : "the environment";
    inside += strlen("site-packages/");
    return arena_slice(arena, inside, strcspn(inside, "/."));
}

static int open_file(void *context, const struct audit_file *file, struct error *err)
{
    const struct host_files *host = context;
    auto_free char *path = text_format("%s/%s", *file->path == '/' ? "" : host->root, file->path);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? error_errno(err, "cannot open '%s'", path) : fd;
}

static struct audit_file *read_entry(struct host_files *host, const char *real)
{
    const char *rest = text_after(real, host->root);
    struct audit_file *entry = arena_alloc(host->arena, sizeof(*entry));
    entry->path = rest && *rest == '/' ? rest + 1 : real;
    entry->package = package_of(host->arena, entry->path);
    auto_error struct error err = { 0 };
    auto_close int fd = open(real, O_RDONLY | O_CLOEXEC);
    if ((fd < 0 ? error_errno(&err, "cannot open it")
                : elf_file_read(host->arena, platform_host(), fd, &entry->elf, &err)) < 0) {
        log_warning("'%s' counts as absent: %s", real, err.message);
        entry->elf = NULL;
    }
    map_put(host->arena, &host->entries, real, entry);
    return entry;
}

static const struct audit_file *find(void *context, const char *path)
{
    struct host_files *host = context;
    auto_free char *absolute = text_format("%s/%s", *path == '/' ? "" : host->root, path);
    auto_free char *real = file_size(absolute) > 0 ? realpath(absolute, NULL) : NULL;
    if (!real)
        return NULL;
    const struct audit_file *entry = map_get(&host->entries, real);
    if (!entry)
        entry = read_entry(host, arena_copy(host->arena, real));
    return entry->elf ? entry : NULL;
}

/* Lines read "libz.so.1 (libc6,x86-64) => /lib/libz.so.1". Without ldconfig there is no cache. */
static void read_cache(struct arena *arena, struct search_scope *scope)
{
    struct process process = { .isolated = true };
    texts_add_all(arena, &process.argv, "/sbin/ldconfig", "-p", NULL);
    process_run(arena, &process, IGNORE_ERROR);
    struct texts lines = texts_split(arena, process.output, "\n");
    LIST_EACH (piece, &lines) {
        char *line = text_trimmed_copy(arena, piece), *arrow = strstr(line, " => ");
        const char *name = arena_slice(arena, line, strcspn(line, " "));
        if (arrow && strstr(line, scope->platform->ldconfig_tag) &&
            !map_get(&scope->installed, name))
            map_put(arena, &scope->installed, name, arrow + strlen(" => "));
    }
}

int host_files_open(struct arena *arena, const char *root, struct search_scope *scope,
                    struct error *err)
{
    struct host_files *host = ARENA_NEW(arena, struct host_files, .arena = arena, .root = root);
    *scope = (struct search_scope){
        .find = find, .open = open_file, .context = host, .platform = platform_host()
    };
    if (file_absolute(arena, ".", &scope->working_folder, err) < 0)
        return -1;
    const char *library_path = text_from_environment("LD_LIBRARY_PATH"),
               *preload = getenv("LD_PRELOAD");
    /* An empty element means the working directory. */
    char *rest = library_path ? arena_copy(arena, library_path) : NULL;
    for (const char *folder; (folder = strsep(&rest, ":;"));)
        LIST_ADD(arena, &scope->library_path,
                 *folder == '/' ? folder
                                : arena_format(arena, "%s/%s", scope->working_folder, folder));
    scope->preload = texts_split(arena, preload ? preload : "", ": ");
    read_cache(arena, scope);
    return 0;
}
