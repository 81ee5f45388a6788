#include "audit/environment.h"

#include "audit/host_files.h"
#include "audit/links.h"
#include "audit/opened.h"

enum {
    CONFIG_LIMIT_BYTES = 1 << 20
};

struct survey {
    struct environment *environment;
    struct map seen;
};

static int collect(struct survey *survey, const char *folder, struct error *err)
{
    struct audit_subject *subject = &survey->environment->subject;
    auto_arena struct arena *arena = arena_new();
    struct texts names = { 0 };
    if (interrupt_check(err) < 0 || folder_list(arena, folder, &names, err) < 0)
        return -1;
    LIST_EACH (name, &names) {
        const char *path = arena_format(arena, "%s/%s", folder, name);
        struct stat status;
        if (text_ends(name, ".py") || text_equal(name, "__pycache__") || lstat(path, &status) < 0)
            continue;
        if (S_ISDIR(status.st_mode) && collect(survey, path, err) < 0)
            return -1;
        const struct audit_file *entry =
            strstr(name, ".so") ? subject->scope.find(subject->scope.context, path) : NULL;
        if (entry && !map_get(&survey->seen, entry->path)) {
            map_put(subject->arena, &survey->seen, entry->path, entry);
            LIST_ADD(subject->arena, &subject->files, entry);
        }
    }
    return 0;
}

/* Only what Python can import is judged. An environment's lib/ also serves programs that the user
 * never runs. */
static int collect_python_folders(struct survey *survey, const char *prefix, struct error *err)
{
    struct arena *arena = survey->environment->subject.arena;
    static const char *const parents[] = { "lib", "lib64" };
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        const char *parent = arena_format(arena, "%s/%s", prefix, parents[i]);
        struct texts names = { 0 };
        if (file_is_folder(parent) && folder_list(arena, parent, &names, err) < 0)
            return -1;
        LIST_EACH (name, &names) {
            const char *folder = arena_format(arena, "%s/%s", parent, name);
            if (!text_matches(name, "python[23]*") || !file_is_folder(folder))
                continue;
            LIST_ADD(arena, &survey->environment->site_packages,
                     arena_format(arena, "%s/site-packages", folder));
            if (collect(survey, folder, err) < 0)
                return -1;
        }
    }
    return 0;
}

/* Returns the prefix whose packages a virtual environment also sees, or NULL. */
static const char *find_base(struct arena *arena, const char *root)
{
    auto_buffer struct buffer text = { 0 };
    buffer_format(&text, "\n");
    file_read(arena_format(arena, "%s/pyvenv.cfg", root), CONFIG_LIMIT_BYTES, &text, IGNORE_ERROR);
    const char *home = strstr(buffer_text(&text), "\nhome = ");
    if (!home || !strstr(buffer_text(&text), "include-system-site-packages = true"))
        return NULL;
    home += strlen("\nhome = ");
    return path_parent(arena, arena_slice(arena, home, strcspn(home, "\r\n")));
}

/* In a bundle, bin/python is only the launcher. */
static const char *find_interpreter(struct arena *arena, const char *root, const char *base)
{
    const char *program = arena_format(arena, "%s/bin/python", root);
    if (file_size(program) < 0)
        program = arena_format(arena, "%s3", program);
    if (file_size(program) < 0 || file_absolute(arena, program, &program, IGNORE_ERROR) < 0)
        return NULL;
    const char *prefixes[] = { path_parent(arena, path_parent(arena, program)), base };
    for (size_t i = 0; i < COUNT_OF(prefixes) && prefixes[i]; i++) {
        if (file_exists(arena_format(arena, "%s/bin/tfbundle-run", prefixes[i])))
            return arena_format(arena, "%s/libexec/python", prefixes[i]);
    }
    return program;
}

/* Another tool's environment is allowed every gap that a built-in recipe allows in the same
 * files. */
static int borrow_recipe(struct environment *environment, struct error *err)
{
    struct audit_subject *subject = &environment->subject;
    struct arena *arena = subject->arena;
    struct recipe *borrowed = arena_alloc(arena, sizeof(*borrowed));
    struct texts names = recipe_builtin_names(arena);
    LIST_EACH (name, &names) {
        struct recipe *builtin = NULL;
        if (recipe_load(arena, name, &builtin, err) < 0)
            return -1;
        if (builtin->engine.count)
            continue;
        LIST_EXTEND(arena, &borrowed->global, &builtin->global);
        LIST_EXTEND(arena, &borrowed->optional, &builtin->optional);
    }
    LIST_EACH (entry, &subject->files) {
        if (subject->opener || !text_after(path_base(entry->path), "libtensorflow_framework.so"))
            continue;
        subject->opener = entry->path;
        borrowed->opens =
            opened_by_tensorflow(arena, environment_path(environment, entry), entry->elf).names;
    }
    subject->recipe = borrowed;
    return 0;
}

const char *environment_path(const struct environment *environment, const struct audit_file *entry)
{
    return *entry->path == '/'
               ? entry->path
               : arena_format(environment->subject.arena, "%s/%s", environment->root, entry->path);
}

int environment_open(struct arena *arena, const char *folder, struct environment *out,
                     struct error *err)
{
    *out = (struct environment){ .subject.arena = arena };
    struct survey survey = { .environment = out };
    struct audit_subject *subject = &out->subject;
    const char *root = NULL;
    if (!file_is_folder(folder))
        return error_set(
            err,
            "'%s' is not a directory; name a bundle, a conda environment or a virtual environment",
            folder);
    if (file_absolute(arena, folder, &root, err) < 0 ||
        host_files_open(arena, root, &subject->scope, err) < 0)
        return -1;
    const char *base = find_base(arena, root), *lib = arena_format(arena, "%s/lib", root);
    subject->interpreter = find_interpreter(arena, root, base);
    if (!subject->interpreter && !file_is_folder(lib))
        return error_set(
            err, "'%s' has neither bin/python nor lib/; name the top directory of an environment",
            folder);
    if (subject->interpreter ? collect_python_folders(&survey, root, err) < 0 ||
                                   (base && collect_python_folders(&survey, base, err) < 0)
                             : collect(&survey, lib, err) < 0)
        return -1;
    out->root = root;
    return 0;
}

int environment_audit(struct arena *arena, const char *folder, struct audit *audit,
                      struct error *err)
{
    struct environment environment;
    if (environment_open(arena, folder, &environment, err) < 0)
        return -1;
    const char *own_recipe = arena_format(arena, "%s/share/tfbundle/recipe.json", environment.root);
    struct recipe *recipe = NULL;
    if (file_exists(own_recipe) ? recipe_load(arena, own_recipe, &recipe, err) < 0
                                : borrow_recipe(&environment, err) < 0)
        return -1;
    if (recipe)
        environment.subject.recipe = recipe;
    links_check(&environment.subject, audit);
    return 0;
}
