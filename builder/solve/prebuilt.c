/* PyPI has only the source of some extensions of PyTorch, and compiling one can take hours.
 * conda-forge has them built against its own PyTorch. From 2.7 on, the official wheels have the
 * same C++ ABI, so such a build works with them if its release and its CUDA are the same. */
#include "common/versions.h"
#include "packaging/names_table.h"
#include "solve/adjust.h"

#define SAME_ABI_SINCE "2.7"

/* `limits` are conda's, such as ">=2.10.0,<2.11.0a0" or "3.11.* *_cp311". */
static bool allows(struct arena *arena, const char *limits, const char *version)
{
    struct requirement line;
    limits = text_replace(arena, arena_slice(arena, limits, strcspn(limits, " ")), "a0", "");
    return text_equal(limits, "*") || !*limits ||
           (requirement_parse(
                arena, arena_format(arena, "x%s%s", strchr("<=>", *limits) ? "" : "==", limits),
                &line, IGNORE_ERROR) == 0 &&
            requirement_allows(&line, version));
}

static bool fits(const struct solve *solve, const struct json *build, const char *torch)
{
    struct arena *arena = solve->arena;
    const struct pair ours[] = { { "pytorch", torch },
                                 { "python_abi", lock_python(solve->lock)->version },
                                 { "__glibc", solve->recipe->glibc } };
    size_t matched = 0;
    bool is_for_our_cuda = false;
    JSON_EACH (need, json_get(build, "depends")) {
        const char *spec = json_text(need) ? json_text(need) : "", *limits = strchr(spec, ' ');
        const char *name = arena_slice(arena, spec, strcspn(spec, " "));
        if (limits && text_equal(name, "cuda-version"))
            is_for_our_cuda = version_part(limits + strcspn(limits, "0123456789"), 0) ==
                              version_part(solve->recipe->cuda, 0);
        for (size_t i = 0; limits && i < COUNT_OF(ours); i++) {
            if (text_equal(name, ours[i].key) && !allows(arena, limits + 1, ours[i].value))
                return false;
            matched += i == 0 && text_equal(name, ours[i].key);
        }
    }
    return matched && is_for_our_cuda;
}

static const struct json *find_build(struct solve *solve, const struct locked_package *pin,
                                     const char *torch)
{
    const char *name = json_get_text(json_get(names_table_load(), "prebuilt"), pin->name);
    const struct json *best = NULL;
    if (!name || pin->kind->content != CONTENT_SOURCE ||
        solve_names(solve, &solve->recipe->sdists, pin->name))
        return NULL;
    struct texts names = texts_split(solve->arena, name, " ");
    JSON_EACH (build, solve_list_builds(solve, &names)) {
        if (text_equal(json_get_text(build, "version"), pin->version) &&
            json_get_text(build, "sha256") && fits(solve, build, torch) &&
            (!best || json_count(json_get(build, "build_number")) >
                          json_count(json_get(best, "build_number"))))
            best = build;
    }
    return best;
}

void solve_take_prebuilt(struct solve *solve)
{
    const struct locked_package *torch =
        lock_find(&(struct lock){ .packages = solve->pins }, "torch");
    struct locked_packages rest = { 0 };
    if (!torch || !solve->recipe->cuda || version_compare(torch->version, SAME_ABI_SINCE) < 0)
        return;
    LIST_EACH (pin, &solve->pins) {
        const struct json *build = find_build(solve, pin, torch->version);
        if (!build) {
            LIST_ADD(solve->arena, &rest, pin);
            continue;
        }
        struct locked_package *package = solve_package_of(solve->arena, build);
        LIST_ADD(solve->arena, &solve->lock->packages, package);
        LIST_ADD(solve->arena, &solve->supplied, package);
        solve_note(solve, "%s %s is conda-forge's build for this PyTorch and CUDA", pin->name,
                   pin->version);
    }
    solve->pins = rest;
}
