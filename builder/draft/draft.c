#include "draft/draft.h"

#include "draft/lists.h"
#include "recipe/lock.h"

/* It is relative, unless the two share only the root. A project's directory always is, because the
 * recipe goes into bundles that are shipped. */
int draft_relative_path(struct arena *arena, const char *recipe_path, const char *path,
                        const char **out, struct error *err)
{
    const char *own = NULL, *folder = path_parent(arena, path);
    if (file_absolute(arena, recipe_path, &own, err) < 0 ||
        file_absolute(arena, *folder ? folder : ".", &folder, err) < 0)
        return -1;
    path = arena_format(arena, "%s/%s", text_equal(folder, "/") ? "" : folder, path_base(path));
    bool related = strncmp(own, path, strcspn(own + 1, "/") + 2) == 0;
    *out = related || file_is_folder(path) ? path_from_file(arena, own, path) : path;
    return 0;
}

static int add_files(const struct draft *draft, const struct recipe_files *files,
                     struct json *document, struct error *err)
{
    const struct json *stacks_own = json_get(draft->document, "files");
    struct json *array = files->count || stacks_own ? json_add_array(document, "files") : NULL;
    JSON_EACH (entry, stacks_own)
        json_add_copy(array, NULL, entry);
    LIST_EACH (file, files) {
        struct recipe_file copy = *file;
        const char **path = copy.folder ? &copy.folder : &copy.path;
        if (*path && draft_relative_path(draft->project->arena, draft->path, *path, path, err) < 0)
            return -1;
        recipe_add_file_json(array, &copy);
    }
    return 0;
}

static void add_indexes(const struct project *project, const struct draft_lists *lists,
                        struct json *document)
{
    json_add_text(document, "index_strategy", project->index_strategy);
    json_add_text(document, "pypi", project->pypi);
    struct json *sources = NULL;
    LIST_EACH (source, &lists->sources) {
        if (recipe_find_file(&(struct recipe){ .files = lists->files }, source->key) ||
            (text_equal(source->value, "pypi") && lists->indexes.count == 0))
            continue;
        if (!sources)
            sources = json_add_object(document, "sources");
        json_add_text(sources, source->key, source->value);
    }
}

static int write_document(const struct draft *draft, const struct draft_lists *lists,
                          struct json *document, struct error *err)
{
    const char *extends =
        draft->document ? json_get_text(draft->document, "extends") : draft->base->name;
    if (!draft->document && draft->base->path &&
        draft_relative_path(draft->project->arena, draft->path, draft->base->path, &extends, err) <
            0)
        return -1;

    json_add_text(document, "extends", extends);
    json_add_text(document, "summary", draft->summary);
    json_add_text(document, "asked", draft->asked);
    json_add_text(document, "as_of", draft->as_of);
    json_add_text(document, "cuda",
                  draft->cuda ? draft->cuda : json_get_text(draft->document, "cuda"));
    json_add_text(document, "glibc",
                  draft->glibc ? draft->glibc : json_get_text(draft->document, "glibc"));
    /* The recipe must not get another platform from its base, or from a lock that lies there. */
    const struct platform *platform = draft->project->platform,
                          *locked = lock_platform_beside(draft->path);
    if (platform_to_store(platform) || (locked && locked != platform) ||
        (!draft->document && draft->base->platform != platform))
        json_add_text(document, "platform", platform->machine);
    if (lists->has_two_frameworks)
        json_add_text(document, "framework", lists->framework.name);
    if (draft->gpus.count)
        json_add_texts(document, "gpus", &draft->gpus);
    if (draft->compilers || lists->wants_compilers)
        json_add_bool(document, "compilers", true);
    const char *const keys[] = { "conda",     "pip",     "constraints", "sdists",
                                 "overrides", "indexes", "find_links" };
    const struct texts *values[] = { &lists->conda,  &lists->pip,       &lists->constraints,
                                     &lists->sdists, &lists->overrides, &lists->indexes,
                                     &lists->links };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct texts distinct = texts_distinct(draft->project->arena, values[i]);
        if (distinct.count)
            json_add_texts(document, keys[i], &distinct);
    }
    add_indexes(draft->project, lists, document);
    const struct pairs *variables = &draft->project->variables;
    struct json *settings = variables->count ? json_add_object(document, "variables") : NULL;
    LIST_EACH (variable, variables)
        json_add_text(settings, variable->key, variable->value);
    struct texts omitted = texts_distinct(draft->project->arena, &lists->omitted);
    struct json *omit = omitted.count ? json_add_object(document, "omit") : NULL;
    LIST_EACH (name, &omitted)
        json_add_text(omit, name, "--omit or the project asked for this");
    if (add_files(draft, &lists->files, document, err) < 0)
        return -1;
    JSON_EACH (member, draft->document) {
        if (!json_get(document, json_key(member)))
            json_add_copy(document, json_key(member), member);
    }
    if (draft->imports.count)
        json_add_texts(document, "imports", &draft->imports);
    return 0;
}

int draft_compose(const struct draft *draft, const char **text, struct recipe **recipe,
                  struct error *err)
{
    struct arena *arena = draft->project->arena;
    struct draft_lists lists = { 0 };
    struct json *document = json_new(arena);
    if (draft_fill_lists(draft, &lists, err) < 0)
        return -1;
    /* Relative paths in the recipe resolve only through a directory that exists. */
    const char *folder = path_parent(arena, draft->path);
    if ((*folder && folder_create(folder, err) < 0) ||
        write_document(draft, &lists, document, err) < 0)
        return -1;
    *text =
        json_print(arena, recipe_with_format(arena, json_merge(arena, document, draft->additions)));
    if (strlen(*text) > RECIPE_LIMIT_BYTES)
        return error_set(err, "the recipe would be larger than the limit of 1 MiB; list only the "
                              "packages that the project imports");
    if (json_parse(arena, draft->path, (struct bytes){ *text, strlen(*text) }, &document, err) <
            0 ||
        recipe_from_json(arena, draft->path, document, recipe, err) < 0)
        return error_wrap(err, "the new recipe would be wrong");
    return 0;
}

static void print_list(const char *heading, const struct texts *notes)
{
    if (notes->count)
        log_line("%s", heading);
    LIST_EACH (note, notes)
        log_line("  %s", note);
}

void draft_print_notes(const struct project *project)
{
    print_list("Left out:", &project->left_out);
    print_list("Changed:", &project->changed);
    print_list("Chosen:", &project->reasons);
    LIST_EACH (warning, &project->warnings)
        log_warning("%s", warning);
}
