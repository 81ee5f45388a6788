#include "packaging/wheel_tags.h"

#include "common/versions.h"

static bool python_tag_fits(const char *tag, const char *abi, int minor)
{
    bool is_generic = text_after(tag, "py3");
    if (!is_generic && !text_after(tag, "cp3"))
        return false;
    int theirs = version_part(tag + 3, 0);
    return is_generic || text_equal(abi, "abi3") ? theirs <= minor
                                                 : theirs == minor && !text_ends(abi, "t");
}

static bool platform_tag_fits(const char *tag, const char *machine, int glibc_minor)
{
    const char *minor = text_after(tag, "manylinux_2_");
    if (!text_ends(tag, machine))
        return text_equal(tag, "any");
    return minor ? version_part(minor, 0) <= glibc_minor
                 : text_after(tag, "manylinux") || text_after(tag, "linux");
}

bool wheel_tags_fit(const char *file_name, const struct platform *target, const char *python,
                    const char *glibc)
{
    auto_arena struct arena *arena = arena_new();
    struct texts parts =
        texts_split(arena, arena_slice(arena, file_name, strlen(file_name) - strlen(".whl")), "-");
    if (parts.count < 5)
        return false;
    struct texts pythons = texts_split(arena, parts.items[parts.count - 3], ".");
    struct texts platforms = texts_split(arena, parts.items[parts.count - 1], ".");
    bool by_python = false, by_platform = false;
    LIST_EACH (tag, &pythons)
        by_python |= python_tag_fits(tag, parts.items[parts.count - 2], version_part(python, 1));
    LIST_EACH (platform, &platforms)
        by_platform |= platform_tag_fits(platform, target->machine, version_part(glibc, 1));
    return by_python && by_platform;
}

int wheel_tags_glibc_minor(const char *file_name)
{
    int oldest = 0;
    for (const char *at = file_name; (at = strstr(at, "manylinux"));) {
        at += strlen("manylinux");
        int minor = *at == '_'               ? version_part(at + strlen("_2_"), 0)
                    : *at == '1'             ? 5
                    : text_after(at, "2010") ? 12
                                             : 17;
        oldest = oldest && oldest < minor ? oldest : minor;
    }
    return oldest;
}

int wheel_tags_rank(const char *file_name)
{
    auto_arena struct arena *arena = arena_new();
    struct texts parts = texts_split(arena, file_name, "-");
    if (parts.count < 5)
        return 0;
    const char *abi = parts.items[parts.count - 2];
    int by_abi = text_after(abi, "cp")     ? 3
                 : text_equal(abi, "abi3") ? 2
                                           : !text_ends(file_name, "-any.whl");
    int build = parts.count > 5 ? version_part(parts.items[2], 0) % 100 : 0;
    return (by_abi * 100 + wheel_tags_glibc_minor(file_name)) * 100 + build;
}
