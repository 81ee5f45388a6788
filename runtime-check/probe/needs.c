#include "probe/needs.h"

#include <errno.h>
#include <stdio.h>

#include "common/bundle.h"
#include "probe/json_scan.h"

int version_part(const char *version, int index)
{
    for (; index > 0; index--) {
        version += strspn(version, "0123456789");
        if (*version++ != '.')
            return 0;
    }
    int number = 0;
    for (; *version >= '0' && *version <= '9' && number < 100000; version++)
        number = 10 * number + *version - '0';
    return number;
}

int version_compare(const char *left, const char *right)
{
    int order = 0;
    for (int index = 0; order == 0 && index < 4; index++)
        order = version_part(left, index) - version_part(right, index);
    return order;
}

struct needs needs_read(const char *root)
{
    const char *path = format("%s/share/tfbundle/manifest.json", root);
    FILE *file = fopen(path, "re");
    char *manifest = NULL;
    size_t size = 0;
    if (!file)
        fail(1, "cannot read %s: %s; this program works only inside a bundle", path,
             strerror(errno));
    const char *host =
        getdelim(&manifest, &size, '\0', file) > 0 ? json_member(manifest, "needs") : NULL;
    fclose(file);
    if (!host || !json_string(json_member(manifest, "name")))
        fail(1, "%s is damaged; build the bundle again", path);

    struct needs needs = {
        .root = root,
        .name = json_string(json_member(manifest, "name")),
        .cuda_name = json_string(json_member(host, "cuda")),
    };
    if (needs.cuda_name)
        needs.cuda =
            1000 * version_part(needs.cuda_name, 0) + 10 * version_part(needs.cuda_name, 1);
    needs.release = cuda_release_find(needs.cuda_name);
    return needs;
}
