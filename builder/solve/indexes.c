#include "solve/indexes.h"

#include "base/url.h"
#include "packaging/pypi.h"

/* Returns the URL that "sources" gives a project, or "pypi", "none" or NULL. */
static const char *source_of(const struct solve *solve, const char *project)
{
    LIST_EACH (source, &solve->recipe->sources) {
        if (text_equal(pypi_project(solve->arena, source->key), project))
            return source->value;
    }
    return NULL;
}

static const char *reach(const struct solve *solve, const char *url)
{
    if (text_equal(url, "pypi"))
        return solve->registries.pypi.url.value;
    return registries_mirror(solve->arena, &solve->registries, url);
}

static const char *replacement_of_pypi(const struct recipe *recipe)
{
    bool is_replaced = text_equal(recipe->pypi, "never") && recipe->indexes.count;
    return is_replaced ? recipe->indexes.items[recipe->indexes.count - 1] : NULL;
}

/* Lists the indexes that are searched for any project, in order. "pypi" stands for PyPI. */
static struct texts list_searched(const struct solve *solve)
{
    const struct recipe *recipe = solve->recipe;
    struct texts urls = { 0 };
    if (text_equal(recipe->pypi, "first"))
        LIST_ADD(solve->arena, &urls, "pypi");
    LIST_EXTEND(solve->arena, &urls, &recipe->indexes);
    if (!replacement_of_pypi(recipe))
        LIST_ADD(solve->arena, &urls, "pypi");
    LIST_EXTEND(solve->arena, &urls, &solve->registries.extra_indexes);
    return texts_distinct(solve->arena, &urls);
}

/* Few indexes besides PyPI give dates, so the date applies only to PyPI or its replacement. */
static void add_index(struct buffer *text, const struct solve *solve, const char *table,
                      const char *url)
{
    buffer_format(text, "[[%s]]\nurl = \"%s\"\n", table, reach(solve, url));
    if (!text_equal(url, "pypi") && !text_equal(url, replacement_of_pypi(solve->recipe)))
        buffer_format(text, "exclude-newer = false\n");
}

const char *indexes_settings(const struct solve *solve, const struct uv_request *request)
{
    const struct recipe *recipe = solve->recipe;
    const char *strategy = recipe->index_strategy;
    if (!strategy)
        strategy = recipe->indexes.count ? "unsafe-first-match" : "unsafe-best-match";
    auto_buffer struct buffer text = { 0 };
    buffer_format(&text, "index-strategy = \"%s\"\nfind-links = [", strategy);
    LIST_EACH (url, &recipe->find_links)
        buffer_format(&text, "\"%s\", ", reach(solve, url));
    buffer_format(&text, "]\n");
    struct texts urls = { 0 }, searched = list_searched(solve);
    /* An override unties a project from its index, so indexes_set_origin() checks the result. */
    LIST_EACH (line, &request->overrides) {
        const char *url = source_of(solve, pypi_project(solve->arena, line));
        if (url && !text_equal(url, "none"))
            LIST_ADD(solve->arena, &urls, url);
    }
    LIST_EXTEND(solve->arena, &urls, &searched);
    LIST_EACH (url, &urls)
        add_index(&text, solve, "index", url);
    /* uv searches its default index last. */
    buffer_format(&text, "default = true\n");
    LIST_EACH (source, &recipe->sources) {
        if (text_equal(source->value, "none") || texts_have(&urls, source->value))
            continue;
        LIST_ADD(solve->arena, &urls, source->value);
        add_index(&text, solve, "index", source->value);
        buffer_format(&text, "name = \"index-%zu\"\nexplicit = true\n", urls.count);
    }
    return arena_copy(solve->arena, buffer_text(&text));
}

const char *indexes_project(const struct solve *solve, const struct uv_request *request)
{
    struct arena *arena = solve->arena;
    struct json *head = json_new(arena), *lines = json_add_array(head, "dependencies");
    struct texts tied = { 0 };
    auto_buffer struct buffer tables = { 0 };
    LIST_EACH (line, &request->lines) {
        const char *project = pypi_project(arena, line), *url = source_of(solve, project),
                   *marker = strchr(line, ';');
        if (!url || text_equal(url, "none") || strchr(line, '@'))
            continue;
        json_add_text(lines, NULL, arena_format(arena, "%s%s", project, marker ? marker : ""));
        if (texts_have(&tied, project))
            continue;
        LIST_ADD(arena, &tied, project);
        add_index(&tables, solve, "tool.uv.index", url);
        buffer_format(&tables, "name = \"%s\"\nexplicit = true\n", project);
        buffer_format(&tables, "[tool.uv.sources.%s]\nindex = \"%s\"\n", project, project);
    }
    if (tied.count == 0)
        return NULL;
    return arena_format(arena,
                        "[project]\nname = \"the-recipe\"\nversion = \"0\"\ndependencies = %s\n"
                        "[tool.uv.workspace]\n%s",
                        json_print_compact(arena, lines), buffer_text(&tables));
}

static bool is_ruled_out(const struct solve *solve, const struct uv_request *request,
                         const char *project)
{
    const char *url = source_of(solve, project);
    if (!url || text_equal(url, "pypi"))
        return false;
    return text_equal(url, "none") || !solve_names(solve, &request->lines, project);
}

struct texts indexes_constraints(const struct solve *solve, const struct uv_request *request)
{
    struct texts constraints = { 0 };
    LIST_EACH (source, &solve->recipe->sources) {
        const char *project = pypi_project(solve->arena, source->key);
        if (is_ruled_out(solve, request, project))
            LIST_ADD(solve->arena, &constraints, arena_format(solve->arena, "%s<0", project));
    }
    return constraints;
}

void indexes_explain(const struct solve *solve, const struct uv_request *request,
                     const struct complaint *complaint, struct error *err)
{
    LIST_EACH (project, &complaint->projects) {
        const char *url = source_of(solve, project);
        if (text_equal(url, "none"))
            error_add_line(err,
                           "%s is the project's own, so no index is asked for it. Name its "
                           "directory, repository or wheel with --with, or under \"files\".",
                           project);
        else if (is_ruled_out(solve, request, project))
            error_add_line(err,
                           "%s may come only from %s, which needs it to be required by name. "
                           "Add --with %s, or put it under \"pip\".",
                           project, url, project);
    }
    if (replacement_of_pypi(solve->recipe))
        error_add_line(err,
                       "%s takes PyPI's place. If it is only a mirror, map it to %s under "
                       "\"mirrors\" in tfbundle's config.json.",
                       replacement_of_pypi(solve->recipe), solve->registries.pypi.url.value);
}

bool indexes_are_several(const struct solve *solve)
{
    const struct recipe *recipe = solve->recipe;
    return recipe->indexes.count || recipe->find_links.count || recipe->sources.count ||
           solve->registries.extra_indexes.count;
}

static bool is_printed_as(const struct solve *solve, const char *url, const char *printed)
{
    const char *used = url_without_secrets(solve->arena, reach(solve, url));
    printed = url_without_secrets(solve->arena, printed);
    const char *rest = text_after(used, printed);
    if (!rest)
        rest = text_after(printed, used);
    return rest && !rest[strspn(rest, "/")];
}

static const char *find_printed(const struct solve *solve, const struct texts *urls,
                                const char *printed)
{
    LIST_EACH (url, urls) {
        if (is_printed_as(solve, url, printed))
            return url;
    }
    return NULL;
}

int indexes_set_origin(const struct solve *solve, struct locked_package *pin, const char *printed,
                       struct error *err)
{
    struct texts searched = list_searched(solve);
    const char *url = source_of(solve, pin->name);
    if (!url)
        url = find_printed(solve, &searched, printed);
    else if (text_equal(url, "none") || !is_printed_as(solve, url, printed))
        return error_set(err,
                         "%s would come from %s, but its source is \"%s\"; override it with a "
                         "version that only its source has, or drop the override",
                         pin->name, printed, url);
    if (!url)
        pin->links = find_printed(solve, &solve->recipe->find_links, printed);
    else if (!text_equal(url, "pypi"))
        pin->index = url;
    return 0;
}
