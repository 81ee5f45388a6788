/* Every member of our tar and OCI exports has one time. tar gives a file that someone added or
 * edited the time of that day. */
#include "bundle/manifest.h"
#include "formats/reader.h"
#include "image/recognise.h"
#include "image/tree.h"

struct survey {
    const char *pattern; /* One member's name must match this. */
    bool is_found;
};

static int check_member(void *context, const struct member *member, struct error *err)
{
    struct survey *survey = context;
    survey->is_found |= text_matches(member->name, survey->pattern);
    return member->time == IMAGE_TIME ? 0 : error_set(err, "another program wrote it");
}

static bool has_only_our_members(const char *path, const char *pattern)
{
    struct survey survey = { .pattern = pattern };
    struct visitor visitor = { check_member, &survey, .is_root = true };
    return reader_walk_file(path, visitor, IGNORE_ERROR) == 0 && survey.is_found;
}

bool tar_is_ours(const char *path)
{
    return has_only_our_members(path, "*/" MANIFEST_PATH);
}

bool oci_is_ours(const char *path)
{
    return has_only_our_members(path, "oci-layout");
}
