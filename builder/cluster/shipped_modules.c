#include "cluster/shipped_modules.h"

#include "base/publish.h"
#include "base/temporary.h"
#include "bundle/output.h"
#include "cluster/modulefile.h"

enum {
    MODULEFILE_LIMIT_BYTES = 1 << 20
};

static const struct form {
    const char *ending;
    const char *(*write)(struct arena *arena, const struct module *module);
} forms[] = { { "", modulefile_tcl }, { ".lua", modulefile_lua } };

static const char *path_of(const struct shipped_versions *versions, const char *name,
                           const char *ending)
{
    return arena_format(versions->arena, "%s/%s%s", versions->modules, name, ending);
}

static const char *read_text(const struct shipped_versions *versions, const char *path)
{
    return file_read_or_empty(versions->arena, path, MODULEFILE_LIMIT_BYTES);
}

static int write_text(const struct shipped_versions *versions, const char *path, const char *text,
                      struct error *err)
{
    if (text_equal(read_text(versions, path), text))
        return 0;
    if (publish_with_mode(path, bytes_of_text(text), 0644, err) < 0)
        return -1;
    return file_give_group(path, versions->group, err);
}

/* A name that starts with a dot is no module. */
static int set_aside(const struct shipped_versions *versions, const char *path, struct error *err)
{
    return publish_set_aside(path, path_of(versions, ".", path_base(path)), err);
}

/* Returns the text that the version's modulefile should have. */
static const char *text_of(const struct shipped_versions *versions, const struct bundle *bundle,
                           const struct form *form)
{
    return form->write(
        versions->arena,
        &(struct module){ versions->name, bundle, shipped_versions_path(versions, bundle->id) });
}

static bool is_edited(const char *path, const char *fresh)
{
    return file_exists(path) && file_size(path) != 0 && !output_is_ours(path, fresh);
}

/* Lmod hands the path of .version to a shell, unquoted, and loads no module at all if that fails.
 * In such a directory a link called `default` takes the file's place. */
static bool suits_version_file(const struct shipped_versions *versions)
{
    return text_is_word(versions->modules, "/._-+@,");
}

static int write_default(const struct shipped_versions *versions, struct error *err)
{
    const char *path = path_of(versions, ".version", "");
    if (is_edited(path, NULL) && !modulefile_is_unsealed_default(read_text(versions, path))) {
        log_warning("'%s' is not tfbundle's, and stays. It chooses what 'module load %s' gives; "
                    "remove it and ship again to have that follow 'current'",
                    path, versions->name);
        return 0;
    }
    if (suits_version_file(versions))
        return write_text(
            versions, path,
            modulefile_default(versions->arena, shipped_versions_path(versions, "current")), err);
    if (unlink(path) < 0 && errno != ENOENT)
        return error_errno(err, "cannot remove '%s'", path);
    return 0;
}

int shipped_modules_add(const struct shipped_versions *versions, const struct bundle *bundle,
                        struct error *err)
{
    const char *root = shipped_versions_path(versions, bundle->id);
    for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++) {
        const char *path = path_of(versions, bundle->id, form->ending),
                   *text = text_of(versions, bundle, form);
        bool edited = is_edited(path, text);
        if (edited && modulefile_names_root(versions->arena, read_text(versions, path), root))
            log_line("Keeping '%s', which was edited", path);
        else if ((edited && set_aside(versions, path, err) < 0) ||
                 write_text(versions, path, text, err) < 0)
            return -1;
    }
    return write_default(versions, err);
}

void shipped_modules_remove(const struct shipped_versions *versions, const struct bundle *bundle)
{
    for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++) {
        const char *path = path_of(versions, bundle->id, form->ending);
        auto_error struct error err = { 0 };
        if (!is_edited(path, text_of(versions, bundle, form)))
            unlink(path);
        else if (set_aside(versions, path, &err) < 0)
            log_warning("%s", err.message);
    }
}

/* The link cannot lead through `current`, because both module systems read only one level of it.
 * The "./" tells our link from one that the site has made. */
void shipped_modules_follow_current(const struct shipped_versions *versions)
{
    struct arena *arena = versions->arena;
    const char *path = path_of(versions, "default", ""), *old = file_link_target(arena, path),
               *written = NULL;
    bool is_ours = old && text_matches(old, "./????????????");
    bool is_wanted = !suits_version_file(versions) && !old && !file_exists(path) &&
                     !file_exists(path_of(versions, ".version", ""));
    if (!is_ours && !is_wanted)
        return;
    /* Someone else may switch `current` meanwhile. */
    for (const char *id; (id = shipped_versions_current(versions)) && !text_equal(id, written);
         written = id) {
        auto_error struct error err = { 0 };
        const char *link = temporary_path(arena, path);
        if (symlink(arena_format(arena, "./%s", id), link) < 0)
            error_errno(&err, "cannot write in '%s'", versions->modules);
        else if (publish_name(link, path, &err) == 0)
            continue;
        unlink(link);
        log_warning("%s", err.message);
    }
}
