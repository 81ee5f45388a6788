/* Apptainer and Singularity take an image's environment and actions from /.singularity.d. */

#include "base/embedded.h"
#include "bundle/variables.h"
#include "common/settings.h"
#include "image/image.h"

#define FOLDER ".singularity.d/"
#define SOURCE_ENVIRONMENT                                                                         \
    "#!/bin/sh\nfor script in /" FOLDER "env/*.sh; do\n    . \"$script\"\ndone\n"

/* Apptainer's own shell keeps a backslash that stands outside the quotes. */
static const char *quoted(struct arena *arena, const char *value)
{
    auto_buffer struct buffer text = { 0 };
    for (; *value; value++)
        buffer_add(&text, *value == '\'' ? "'\"'\"'" : value, *value == '\'' ? 5 : 1);
    return arena_format(arena, "'%s'", buffer_text(&text));
}

const char *image_environment_script(const struct image *image)
{
    auto_buffer struct buffer text = { 0 };
    buffer_format(&text, "%s", strchr(embedded_find("shell/image-environment.sh").data, '\n') + 1);
    for (const struct setting *setting = settings; setting < settings + SETTING_COUNT; setting++) {
        const char *name = setting->name;
        buffer_format(&text, "export %s=\"${tfbundle_root}%s%s\"\n", name, setting->below_root,
                      setting->is_list ? arena_format(image->arena, "${%s:+:$%s}", name, name)
                                       : "");
    }
    struct pairs own = bundle_variables(image->arena, image->bundle, "/" IMAGE_BUNDLE);
    LIST_EACH (variable, &own)
        buffer_format(&text, "export %s=%s\n", variable->key,
                      quoted(image->arena, variable->value));
    return arena_format(image->arena, "%sunset tfbundle_root tfbundle_package\n",
                        buffer_text(&text));
}

const char *image_run_script(const struct image *image)
{
    /* `run IMAGE train.py` and `run IMAGE python train.py` both run the script. */
    return arena_format(image->arena,
                        "case ${1--} in\n-* | *.py) ;;\n*) exec \"$@\" ;;\nesac\nexec %s \"$@\"\n",
                        image_command(image));
}

static const char *base_environment_script(const struct image *image)
{
    auto_buffer struct buffer text = { 0 };
    LIST_EACH (variable, &image->base_environment) {
        const char *name = arena_slice(image->arena, variable, strcspn(variable, "="));
        if (text_is_word(name, "_") && !strchr("0123456789", *name))
            buffer_format(&text, "export %s=%s\n", name,
                          quoted(image->arena, variable + strlen(name) + 1));
    }
    return arena_copy(image->arena, buffer_text(&text));
}

static const char *labels_document(const struct image *image)
{
    struct json *document = json_new(image->arena);
    image_add_labels(image, document);
    return json_print(image->arena, document);
}

int image_add_apptainer_files(struct image *image, bool with_bundle, struct error *err)
{
    /* A definition that is built on this image rewrites the scripts with the usual names, and
     * keeps ours. Its own %environment, number 90, comes later and so wins. */
    const struct pair files[] = {
        { "env/20-base-image.sh", base_environment_script(image) },
        { "env/90-environment.sh", "" },
        { "env/99-base.sh",
          "# Where --nv puts the host's driver.\n"
          "export LD_LIBRARY_PATH=\"${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/" FOLDER "libs\"\n" },
        { "actions/exec", SOURCE_ENVIRONMENT "exec \"$@\"\n" },
        { "actions/run", SOURCE_ENVIRONMENT "exec /" FOLDER "runscript \"$@\"\n" },
        { "actions/shell", SOURCE_ENVIRONMENT "exec /bin/sh \"$@\"\n" },
        { "env/80-tfbundle.sh", with_bundle ? image_environment_script(image) : NULL },
        { "runscript", with_bundle
                           ? arena_format(image->arena, "#!/bin/sh\n%s", image_run_script(image))
                           : NULL },
        { "labels.json", with_bundle ? labels_document(image) : NULL },
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *path = arena_format(image->arena, FOLDER "%s", files[i].key);
        if (files[i].value &&
            tree_put_text(&image->tree, path, text_ends(path, ".json") ? 0644 : 0755, LAYER_BASE,
                          files[i].value, err) < 0)
            return -1;
    }
    return tree_put(&image->tree,
                    (struct node){ FOLDER "libs", NODE_FOLDER, 0755, .layers = LAYER_BASE }, err);
}
