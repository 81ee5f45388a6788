/* This installs a recipe's own "files": tar and ZIP archives, and NVIDIA's runfiles. */

#include "assemble/steps.h"
#include "formats/makeself.h"

struct install {
    struct assembly *assembly;
    struct package *package;
    struct pairs take;
    struct map matched; /* These patterns took something. */
    bool in_runfile, in_toolkit;
};

/* Returns the part of `name` that the pattern's last component matched, or NULL. */
static const char *matched_tail(const char *name, const char *pattern)
{
    const char *last = path_base(pattern);
    if (!name || !text_matches(name, pattern))
        return NULL;
    if (last == pattern)
        return name;
    auto_free char *folders = text_format("%.*s", (int)(last - pattern), pattern);
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *tail = slash + 1;
        auto_free char *head = text_format("%.*s", (int)(tail - name), name);
        if (text_matches(head, folders) && text_matches(tail, last))
            return tail;
    }
    return NULL;
}

static const char *place(void *context, const char *name)
{
    struct install *install = context;
    struct arena *arena = install->assembly->arena;
    if (install->take.count == 0)
        return name;
    /* Where several patterns match, the longest wins. */
    const struct pair *best = NULL;
    LIST_EACH (rule, &install->take) {
        if (matched_tail(name, rule->key) && (!best || strlen(rule->key) > strlen(best->key)))
            best = rule;
    }
    if (best) {
        map_put(arena, &install->matched, best->key, best);
        bool folder = text_ends(best->value, "/") || text_equal(best->value, ".");
        return path_fold(arena, best->value, folder ? matched_tail(name, best->key) : "");
    }
    if (!package_is_license(name) || text_matches(name, "*/*/*/*"))
        return NULL;
    bool outer = install->in_runfile && !install->in_toolkit;
    return package_license_path(arena, install->package,
                                outer ? arena_format(arena, "installer/%s", name) : name);
}

/* NVIDIA's runfile also holds runfiles for the samples and the driver, which are skipped. */
static bool is_toolkit_runfile(const char *name)
{
    return text_matches(path_base(name), "cuda-linux*.run");
}

static int visit_member(void *context, const struct member *member, struct error *err)
{
    struct install *install = context;
    if (!install->in_runfile || install->in_toolkit || member->type != MEMBER_FILE ||
        !is_toolkit_runfile(member->name))
        return package_add_member(install->assembly, install->package, member, place, install, err);
    install->in_toolkit = true;
    int result = makeself_walk(member->content,
                               (struct visitor){ visit_member, install, .spare = NULL }, err);
    install->in_toolkit = false;
    return result < 0 ? error_wrap(err, "%s", member->name) : 0;
}

int tarball_install(struct assembly *assembly, struct package *package, struct error *err)
{
    struct install install = { .assembly = assembly, .package = package };
    const struct recipe_file *file = recipe_find_file(assembly->recipe, package->locked->name);
    if (file)
        install.take = file->take;
    auto_close int fd = open(package->archive, O_RDONLY | O_CLOEXEC);
    char magic[3] = "";
    if (fd < 0 || pread(fd, magic, 2, 0) < 0)
        return error_errno(err, "cannot read '%s'", package->archive);
    install.in_runfile = text_equal(magic, "#!");
    struct visitor visitor = { visit_member, &install, .spare = &assembly->spare };
    if (install.in_runfile ? makeself_walk(stream_of_fd(&fd), visitor, err) < 0
                           : reader_walk_file(package->archive, visitor, err) < 0)
        return -1;

    /* This is only a warning, because the audit knows whether the missing members matter. */
    LIST_EACH (rule, &install.take) {
        if (!map_get(&install.matched, rule->key))
            log_warning("nothing in %s matches '%s'", package->locked->file, rule->key);
    }
    return 0;
}
