#include "recipe/package_kind.h"

#include "base/base.h"

const struct package_kind package_kinds[KIND_COUNT] = {
    [KIND_CONDA] = { "conda", "subdir", ORIGIN_CONDA, CONTENT_CONDA },
    [KIND_WHEEL] = { "wheel", NULL, ORIGIN_INDEX, CONTENT_WHEEL },
    [KIND_SDIST] = { "sdist", NULL, ORIGIN_INDEX, CONTENT_SOURCE },
    [KIND_URL] = { "url", "url", ORIGIN_URL, CONTENT_ARCHIVE },
    [KIND_LOCAL] = { "local", NULL, ORIGIN_PATH, CONTENT_ARCHIVE },
    [KIND_FOLDER] = { "folder", NULL, ORIGIN_FOLDER, CONTENT_SOURCE },
    [KIND_GIT] = { "git", "commit", ORIGIN_GIT, CONTENT_SOURCE },
    [KIND_ENGINE] = { "engine", NULL, ORIGIN_INDEX, CONTENT_ENGINE },
};

const struct package_kind *package_kind_named(const char *name)
{
    for (size_t i = 0; i < KIND_COUNT; i++) {
        if (text_equal(package_kinds[i].name, name))
            return &package_kinds[i];
    }
    return NULL;
}
