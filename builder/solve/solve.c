#include "solve/solve.h"

#include <string.h>

#include "base/http.h"
#include "formats/pypi.h"

bool solve_omits(const struct solve *solve, const char *name)
{
    for (size_t i = 0; i < solve->recipe->omit.count; i++) {
        const struct pair *pair = solve->recipe->omit.items[i];
        if (text_equal(pypi_project(solve->arena, pair->key), pypi_project(solve->arena, name)))
            return true;
    }
    return false;
}

static void add_url_files(struct solve *solve)
{
    for (size_t i = 0; i < solve->recipe->files.count; i++) {
        const struct recipe_file *wanted = solve->recipe->files.items[i];
        struct lock_file *file = arena_alloc(solve->arena, sizeof(*file));
        *file = (struct lock_file){
            .kind = LOCK_URL,
            .name = wanted->name,
            .version = wanted->version,
            .file = url_file_name(solve->arena, wanted->url),
            .sha256 = wanted->sha256,
            .license = wanted->license,
            .url = wanted->url,
            .size_bytes = wanted->size_bytes,
        };
        list_add(solve->arena, &solve->lock->files, file);
    }
}

static int compare_files(const void *left, const void *right)
{
    const struct lock_file *a = left, *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
}

/* `fetch` and `--from` keep all files in one flat folder. */
static int check_file_names(const struct solve *solve, struct error *err)
{
    struct map seen = { 0 };
    for (size_t i = 0; i < solve->lock->files.count; i++) {
        const struct lock_file *file = solve->lock->files.items[i],
                               *other = map_get(&seen, file->file);
        if (other)
            return error_set(err,
                             "%s and %s both come as a file named '%s'; keep one, or rename it",
                             other->name, file->name, file->file);
        map_put(solve->arena, &seen, file->file, file);
    }
    return 0;
}

int solve_recipe(struct solve *solve, struct error *err)
{
    const struct recipe *recipe = solve->recipe;
    solve->lock = arena_alloc(solve->arena, sizeof(struct lock));
    solve->lock->recipe_sha256 = recipe_digest(solve->arena, recipe);
    solve->lock->glibc = recipe->glibc;

    struct list pins = { 0 };
    if ((recipe->conda.count && solve_conda(solve, err) < 0) ||
        (recipe->pip.count &&
         (solve_pypi(solve, &pins, err) < 0 || solve_pin_files(solve, &pins, err) < 0)))
        return error_set(err, "%s", url_redact(solve->arena, err->message));
    add_url_files(solve);
    list_sort(&solve->lock->files, compare_files);
    return check_file_names(solve, err);
}
