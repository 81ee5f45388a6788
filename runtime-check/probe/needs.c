#include "probe/needs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/bundle.h"
#include "probe/json_scan.h"

static const char *text_or_empty(const char *value)
{
    const char *text = json_string(value);
    return text ? text : "";
}

static const char *joined(const char *array)
{
    const char *text = "";
    for (const char *element = json_first(array); element; element = json_next(element))
        text = format("%s%s%s", text, *text ? " " : "", text_or_empty(element));
    return text;
}

static void read_code(const char *array, struct gpu_stack *stack)
{
    struct gpu_code *code = NULL;
    for (const char *element = json_first(array); element; element = json_next(element)) {
        struct gpu_code *grown = realloc(code, (stack->code_count + 1) * sizeof(*code));
        if (!grown)
            fail(1, "out of memory");
        code = grown;
        code[stack->code_count++] = (struct gpu_code){
            .file = basename(text_or_empty(json_member(element, "file"))),
            .sass = joined(json_member(element, "sass")),
            .ptx = joined(json_member(element, "ptx")),
            .ptx_isa = text_or_empty(json_member(element, "ptx_isa")),
        };
    }
    stack->code = code;
}

struct needs needs_without_bundle(const char *cuda)
{
    return (struct needs){ .cpu = "", .stack.cuda = cuda, .release = cuda_release_find(cuda) };
}

struct needs needs_read(const char *root)
{
    const char *path = format("%s/share/tfbundle/manifest.json", root);
    FILE *file = fopen(path, "re");
    char *manifest = NULL;
    size_t size = 0;
    if (!file)
        fail(1, "cannot read %s: %s; outside a bundle, use --cuda or --host", path,
             strerror(errno));
    const char *host =
        getdelim(&manifest, &size, '\0', file) > 0 ? json_member(manifest, "needs") : NULL;
    fclose(file);
    /* The list of packages follows the needs, so finding it shows that they are whole. */
    if (!host || !json_member(manifest, "packages"))
        fail(1, "%s is damaged; build the bundle again", path);

    struct needs needs = needs_without_bundle(json_string(json_member(host, "cuda")));
    needs.root = root;
    needs.name = text_or_empty(json_member(manifest, "name"));
    needs.glibc = json_string(json_member(host, "glibc"));
    needs.cpu = joined(json_member(host, "cpu"));
    needs.framework = json_string(json_member(host, "framework"));
    needs.stack.cudnn = version_part(text_or_empty(json_member(host, "cudnn")), 0);
    read_code(json_member(host, "gpu_code"), &needs.stack);
    const char *complete = json_member(host, "gpu_code_complete");
    needs.stack.measured = complete && *complete == 't';
    for (const char *name = json_first(json_member(host, "libraries"));
         name && needs.library_count < LIBRARY_LIMIT; name = json_next(name))
        needs.libraries[needs.library_count++] = text_or_empty(name);
    return needs;
}
