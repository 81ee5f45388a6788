/* This reads requirements.txt as pip does, and the lists that `conda list --export` writes. */
#include <ctype.h>

#include "base/hash.h"
#include "inputs/address.h"
#include "inputs/project.h"
#include "packaging/marker.h"
#include "packaging/pypi.h"
#include "recipe/recipe_keys.h"

enum {
    FILE_LIMIT = 100
};

struct reading {
    struct project *project;
    struct texts *files;       /* These were read already, so that a circle of includes ends. */
    const char *folder;        /* The present file lies here. */
    enum dependency_kind kind; /* Its lines are requirements or constraints. */
};

static int read_file(struct reading reading, const char *path, struct error *err);
static int read_line(struct reading reading, const char *place, const char *typed,
                     struct error *err);

static int include_file(struct reading reading, const char *place, const char *name,
                        struct error *err)
{
    struct arena *arena = reading.project->arena;
    if (strstr(name, "://"))
        return error_at(err, place, "only local files can be included; download %s first", name);
    if (text_after(name, "file:"))
        name += strlen("file:");
    name += text_after(name, "./") ? 1 + strspn(name + 1, "/") : 0;
    const char *path = *name == '/' || !*reading.folder
                           ? name
                           : arena_format(arena, "%s/%s", reading.folder, name);
    if (!file_exists(path))
        return error_at(err, place, "the included file '%s' does not exist", path);
    return read_file(reading, path, err);
}

static int include_constraints(struct reading reading, const char *place, const char *value,
                               struct error *err)
{
    reading.kind = DEPENDENCY_CONSTRAINT;
    return include_file(reading, place, value, err);
}

static int take_from_source(struct reading reading, const char *place, const char *value,
                            struct error *err)
{
    struct project *project = reading.project;
    struct texts names = texts_split(project->arena, value, ", ");
    LIST_EACH (name, &names) {
        if (*name == ':')
            project_note(project, &project->left_out, place,
                         "--no-binary %s: wheels are taken wherever there are any", name);
        else if (recipe_is_name(name))
            project_add(
                project, DEPENDENCY_FROM_SOURCE, place,
                (struct requirement){ pypi_project(project->arena, name), "", .specifier = "" });
        else
            return error_at(err, place, "--no-binary needs names of packages, not '%s'", name);
    }
    return 0;
}

/* pip takes the newest release that any of its indexes has. */
static int add_source(struct reading reading, const char *place, const char *role, const char *url,
                      struct error *err)
{
    return project_read_index(reading.project, reading.folder, place,
                              (struct index_line){ role, url, .strategy = "unsafe-best-match" },
                              err);
}

static int replace_pypi(struct reading reading, const char *place, const char *value,
                        struct error *err)
{
    return add_source(reading, place, "default", value, err);
}

static int add_index(struct reading reading, const char *place, const char *value,
                     struct error *err)
{
    return add_source(reading, place, "extra", value, err);
}

static int add_links(struct reading reading, const char *place, const char *value,
                     struct error *err)
{
    return add_source(reading, place, "links", value, err);
}

static int read_address(struct reading reading, const char *place, const char *typed,
                        const struct requirement *named, struct error *err)
{
    return project_read_address(reading.project, reading.folder, place,
                                address_to_store(reading.project, place, typed), named, err);
}

/* A bundle holds a copy, so an editable package is like any other. */
static int add_editable(struct reading reading, const char *place, const char *value,
                        struct error *err)
{
    if (strstr(value, " @ "))
        return read_line(reading, place, value, err);
    return read_address(reading, place, value, NULL, err);
}

/* With neither a reader nor a reason, an option changes nothing that tfbundle does. */
static const struct option {
    const char *name, *letter;
    int (*read)(struct reading reading, const char *place, const char *value, struct error *err);
    const char *reason;
} options[] = {
    { "--requirement", "-r", include_file, NULL },
    { "--constraint", "-c", include_constraints, NULL },
    { "--no-binary", NULL, take_from_source, NULL },
    { "--editable", "-e", add_editable, NULL },
    { "--index-url", "-i", replace_pypi, NULL },
    { "--extra-index-url", NULL, add_index, NULL },
    { "--extra-index", NULL, add_index, NULL },
    { "--find-links", "-f", add_links, NULL },
    { "--no-index", NULL, NULL, "PyPI is searched as well as --find-links" },
    { "--trusted-host", NULL, NULL, "that belongs in this host's pip settings" },
    { "--pre", NULL, NULL, "name each pre-release by its version" },
    { "--all-releases", NULL, NULL, "name each pre-release by its version" },
    { "--no-deps", NULL, NULL,
      "dependencies are always solved for; the recipe's \"omit\" drops one" },
    { .name = "--only-binary" },
    { .name = "--only-final" },
    { .name = "--prefer-binary" },
    { .name = "--require-hashes" },
    { .name = "--use-feature" },
    { .name = "--no-cache-dir" },
    { .name = "--no-build-isolation" },
};

static char *without_quotes(char *text)
{
    size_t length = strlen(text);
    if (length < 2 || !strchr("'\"", *text) || text[length - 1] != *text)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

static int read_option(struct reading reading, const char *place, const char *line,
                       struct error *err)
{
    struct project *project = reading.project;
    const char *name = arena_slice(project->arena, line,
                                   line[1] == '-' ? strcspn(line, "= \t") : strnlen(line, 2));
    const char *rest = line + strlen(name);
    const char *value = without_quotes(arena_copy(project->arena, rest + strspn(rest, "= \t")));
    struct texts names = { 0 };
    for (const struct option *option = options; option < options + COUNT_OF(options); option++) {
        LIST_ADD(project->arena, &names, option->name);
        if (!text_equal(option->name, name) && !text_equal(option->letter, name))
            continue;
        /* The value is not quoted, because a token may stand before a trusted host. */
        if (option->reason)
            project_note(project, &project->left_out, place, "%s: %s", name, option->reason);
        if (option->read && !*value)
            return error_at(err, place, "%s needs a value", name);
        return option->read ? option->read(reading, place, value, err) : 0;
    }
    if (text_equal(name, "- "))
        return error_at(err, place,
                        "a requirement has no dash before it; for an environment.yml, use -f");
    return error_at(err, place, "unknown option '%s'%s", name,
                    text_suggest(project->arena, name, &names));
}

/* Cuts the options off a requirement. */
static int cut_options(struct reading reading, const char *place, char *line, struct error *err)
{
    static const char *const sources[] = {
        "-f*", "-i*", "--find-links*", "--index-url*", "--extra-index-url*", NULL
    };
    char *at = line;
    while ((at = strstr(at + 1, " -")) && at[2] != '-' && !text_matches(at, " -[fi] *"))
        continue;
    if (!at)
        return 0;
    *at++ = '\0';
    if (text_matches_any(at, sources))
        return cut_options(reading, place, at, err) < 0 ? -1 : read_option(reading, place, at, err);
    if (!text_after(at, "--hash"))
        project_note(reading.project, &reading.project->left_out, place,
                     "%s: a recipe has no options for one package", at);
    return 0;
}

/* Such a line looks like "numpy=1.19.2=py37h54aff64_0". */
static bool is_conda_export(const char *line)
{
    return text_matches(line, "*[!=]=[!=]*=[!=]*") && text_is_word(line, "._-+=!");
}

/* A source archive may end in .tar.bz2 too, but lies in no platform's directory. */
static bool is_conda_address(const char *line)
{
    static const char *const patterns[] = { "*/*.conda",
                                            "*/*.conda#*",
                                            "*/noarch/*.tar.bz2*",
                                            "*-64/*.tar.bz2*",
                                            "*-arm64/*.tar.bz2*",
                                            "*-aarch64/*.tar.bz2*",
                                            NULL };
    return text_matches_any(line, patterns);
}

static bool is_address(const char *line)
{
    size_t name_length = strcspn(line, "@;");
    return strchr("./~", *line) || memchr(line, '/', name_length) || text_after(line, "git+") ||
           (!strchr(line, '@') && requirement_is_archive(line));
}

static int read_requirement(struct reading reading, const char *place, const char *typed,
                            const char *line, struct error *err)
{
    struct project *project = reading.project;
    struct requirement requirement;
    if (is_address(line))
        return read_address(reading, place, line, NULL, err);
    if (requirement_parse(project->arena, line, &requirement, err) < 0) {
        error_wrap(err, "cannot read '%s'", line);
        err->column = strspn(typed, " \t") + requirement_name_length(line) + 1;
        return error_locate(err, place);
    }
    /* An override that never holds is uv's way to drop a package. */
    if (marker_is_foreign(requirement.marker, project->platform) &&
        reading.kind != DEPENDENCY_OVERRIDE)
        return 0;
    if (requirement.url)
        return read_address(reading, place, requirement.url, &requirement, err);
    if (!recipe_is_requirement(requirement_print(project->arena, &requirement)))
        return error_at(err, place,
                        "cannot read the marker in '%s'; a comment needs a space before its '#'",
                        line);
    project_add(project, reading.kind, place, requirement);
    return 0;
}

/* A file keeps its one hash in the recipe. project_check_hashes() sees to a pinned version's. */
static void keep_hashes(struct project *project, struct dependency *dependency, const char *hashes)
{
    struct arena *arena = project->arena;
    const char *version = requirement_exact(&dependency->requirement),
               *digits = strstr(hashes, "sha256:"), *place = dependency->place;
    if (digits)
        digits = arena_slice(arena, digits + 7, strcspn(digits + 7, " "));
    if (digits && hash_is_hex(digits) && (dependency->file.url || dependency->file.path) &&
        !strstr(hashes + 1, " --hash")) {
        dependency->file.sha256 = digits;
    } else if (digits && version && dependency->kind != DEPENDENCY_FILE) {
        if (project->hashes.count == 0)
            project_note(project, &project->changed, place,
                         "--hash: the recipe does not keep these, so only a lock that this command "
                         "makes is checked against them");
        map_put(arena, &project->hashes,
                arena_format(arena, "%s==%s", dependency->requirement.project, version),
                ARENA_NEW(arena, struct pair, place, hashes));
    } else {
        project_note(project, &project->warnings, place,
                     "--hash is not checked; that needs sha256, and a pinned version or one file");
    }
}

static int read_line(struct reading reading, const char *place, const char *typed,
                     struct error *err)
{
    struct project *project = reading.project;
    char *line = arena_copy(project->arena, typed);
    for (char *at = line; *at; at++) {
        if (*at == '#' && (at == line || isspace((unsigned char)at[-1])))
            memset(at, 0, strlen(at));
        else if (*at == '\t')
            *at = ' ';
    }
    line = text_trim(line);
    if (!*line)
        return 0;
    if (!text_is_printable(line)) {
        error_at(err, place, "the line holds a control character or is not UTF-8");
        for (const char *at = typed; *at && !err->column; at++)
            err->column = (unsigned char)*at < ' ' && *at != '\t' ? (size_t)(at - typed) + 1 : 0;
        return -1;
    }
    if (*line == '-')
        return read_option(reading, place, line, err);
    if (is_conda_export(line))
        return project_read_conda_spec(project, place, line, err);
    if (text_equal(line, "@EXPLICIT"))
        return 0;
    if (is_conda_address(line))
        return project_read_conda_address(project, place, line, err);
    const char *hashes = strstr(line, " --hash");
    if (hashes)
        hashes = arena_copy(project->arena, hashes);
    if (cut_options(reading, place, line, err) < 0)
        return -1;
    line = without_quotes(text_trim(line));
    size_t first = project->dependencies.count;
    if (read_requirement(reading, place, typed, line, err) < 0)
        return -1;
    if (hashes && project->dependencies.count > first)
        keep_hashes(project, project->dependencies.items[first], hashes);
    return 0;
}

/* Cuts the next line off `*rest`, with those that a backslash joins to it, and counts them. */
static char *take_line(char **rest, int *line_count)
{
    char *line = *rest, *in = line, *out = line;
    for (bool more = true; more && *in;) {
        size_t length = strcspn(in, "\r\n"),
               ending = text_after(in + length, "\r\n") ? 2 : in[length] != '\0';
        more = length > 0 && in[length - 1] == '\\' && in[strspn(in, " \t")] != '#';
        memmove(out, in, length - more);
        out += length - more;
        in += length + ending;
        ++*line_count;
    }
    *out = '\0';
    *rest = in;
    return line;
}

/* Adds the column to an error in this line. An error in an included file has its own already. */
static int add_column(const char *place, const char *line, struct error *err)
{
    if (err->place != place)
        return -1;
    size_t column = err->column ? err->column : strspn(line, " \t") + 1;
    return error_set(err, "%s:%zu%s", place, column, err->message + strlen(place));
}

static int read_file(struct reading reading, const char *path, struct error *err)
{
    struct arena *arena = reading.project->arena;
    const char *real = NULL;
    char *rest = NULL;
    if (project_read_text(arena, path, &rest, err) < 0)
        return -1;
    LIST_ADD(arena, &reading.project->files, path);
    /* A pipe has no real path. */
    if (file_absolute(arena, path, &real, IGNORE_ERROR) < 0)
        real = path;
    real = arena_format(arena, "%d %s", reading.kind, real);
    if (texts_have(reading.files, real))
        return 0;
    if (reading.files->count == FILE_LIMIT)
        return error_set(err, "%s: more than %d files are included", path, FILE_LIMIT);
    LIST_ADD(arena, reading.files, real);
    reading.folder = path_parent(arena, path);
    for (int line_count = 0; *rest;) {
        const char *place = arena_format(arena, "%s:%d", path, line_count + 1);
        const char *line = take_line(&rest, &line_count);
        if (read_line(reading, place, line, err) < 0)
            return add_column(place, line, err);
    }
    return 0;
}

int project_read_requirements(struct project *project, const char *path, struct error *err)
{
    struct texts files = { 0 };

    size_t before = project->dependencies.count + project->left_out.count;
    if (read_file((struct reading){ project, &files, "", DEPENDENCY_PIP }, path, err) < 0)
        return -1;
    /* A failed `pip freeze` leaves such a file, and the framework would then be a guess. */
    if (project->dependencies.count + project->left_out.count == before && !project->may_be_empty)
        return error_set(err, "'%s' names no package; fill it, or leave out -r", path);
    return 0;
}

int project_read_line(struct project *project, enum dependency_kind kind, const char *folder,
                      const char *place, const char *line, struct error *err)
{
    struct texts files = { 0 };
    return read_line((struct reading){ project, &files, folder, kind }, place, line, err);
}

int project_read_pip_line(struct project *project, const char *folder, const char *place,
                          const char *line, struct error *err)
{
    return project_read_line(project, DEPENDENCY_PIP, folder, place, line, err);
}
