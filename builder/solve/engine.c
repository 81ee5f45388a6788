/* The engine is a second TensorFlow, of which no Python runs. So it is solved apart, and the lock
 * gets only its wheel and NVIDIA's. */
#include "common/versions.h"
#include "solve/uv.h"

/* Each release that has the C library has a wheel for this Python, which is never installed. */
#define ENGINE_PYTHON "3.11"
#define OLDEST_ENGINE "2.12"
#define OLDEST_SERVED "1.4"

static int check_served(const struct solve *solve, struct error *err)
{
    const struct locked_package *served = lock_framework(solve->lock).package;
    if (served && text_equal(served->name, "tensorflow") && version_part(served->version, 0) == 1 &&
        version_compare(served->version, OLDEST_SERVED) >= 0)
        return 0;
    return error_set(
        err,
        "the recipe's \"engine\" serves the CPU build of TensorFlow " OLDEST_SERVED
        " to 1.15, and the recipe has %s; put one such as \"tensorflow==1.15.5\" under "
        "\"pip\", or start from a recipe without an engine",
        served ? served->file : "none");
}

int solve_engine(struct solve *solve, struct locked_packages *pins, struct error *err)
{
    struct arena *arena = solve->arena;
    struct solve apart = *solve;
    struct uv_request request = { ENGINE_PYTHON, solve->recipe->glibc,
                                  .lines = solve->recipe->engine };
    struct pylock_packages solution = { 0 };
    if (request.lines.count == 0)
        return 0;
    apart.recipe = &(struct recipe){ .platform = solve->recipe->platform };
    LIST_EACH (package, &solve->kept) {
        if (package->kind->content == CONTENT_ENGINE || nvidia_component_of(package->name, true))
            LIST_ADD(arena, &request.preferred, package);
    }
    LIST_ADD(arena, &request.options, "--only-binary=:all:");
    if (check_served(solve, err) < 0)
        return -1;
    if (uv_compile(&apart, &request, &solution, &(struct complaint){ 0 }, err) < 0)
        return error_wrap(err, "the recipe's \"engine\"");
    bool has_library = false;
    LIST_EACH (package, &solution) {
        bool is_engine = framework_of_project(package->name) == framework_named("tensorflow");
        if (!is_engine &&
            (!nvidia_component_of(package->name, true) || lock_find(solve->lock, package->name) ||
             solve_omits(solve, package->name)))
            continue;
        has_library |= is_engine && version_compare(package->version, OLDEST_ENGINE) >= 0;
        LIST_ADD(arena, pins,
                 ARENA_NEW(arena, struct locked_package,
                           &package_kinds[is_engine ? KIND_ENGINE : KIND_WHEEL], package->name,
                           package->version, package->file->name, package->file->sha256,
                           .size_bytes = package->file->size_bytes));
    }
    if (!has_library)
        return error_set(err, "the recipe's \"engine\" needs TensorFlow " OLDEST_ENGINE
                              " or later, such as \"tensorflow[and-cuda]==2.22.0\"");
    return 0;
}
