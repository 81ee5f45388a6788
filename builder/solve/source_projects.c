/* A folder or a git commit is pinned as an archive, and what it requires is solved for. */

#include "base/hash.h"
#include "base/modes.h"
#include "base/publish.h"
#include "packaging/git.h"
#include "packaging/marker.h"
#include "packaging/names_table.h"
#include "packaging/pypi.h"
#include "packaging/source_archive.h"
#include "recipe/recipe_keys.h"
#include "solve/solve.h"
#include "store/store.h"

static bool are_alike(const char *left, const char *right)
{
    return left == right || text_equal(left, right);
}

static const struct locked_package *find_kept(const struct solve *solve,
                                              const struct locked_package *package)
{
    LIST_EACH (kept, &solve->kept) {
        if (kept->kind == package->kind && text_equal(kept->name, package->name) &&
            are_alike(kept->url, package->url) && are_alike(kept->revision, package->revision) &&
            are_alike(kept->subdirectory, package->subdirectory))
            return kept;
    }
    return NULL;
}

static int archive(const struct solve *solve, struct locked_package *package, const char *path,
                   struct error *err)
{
    auto_buffer struct buffer left_out = { 0 };
    if (package->url && solve->offline)
        return error_set(err, "it has to be cloned, which --offline forbids");
    if (package->url) {
        log_line("Getting %s with git", package->url);
        return source_archive_of_commit(solve->arena, package->url, package->revision, path,
                                        &package->commit, err);
    }
    if (!file_is_folder(package->location))
        return error_set(err, "there is no folder '%s'; correct the recipe", package->location);
    int result = source_archive_of_folder(package->location, path, &left_out, err);
    if (left_out.size)
        log_line("In '%s', %s", package->location, buffer_text(&left_out));
    return result;
}

static int pin(const struct solve *solve, struct locked_package *package, struct error *err)
{
    struct arena *arena = solve->arena;
    const struct locked_package *kept = find_kept(solve, package);
    const char *path = arena_format(arena, "%s/source.tar", solve->scratch),
               *location = package->location;
    struct digest digest;
    /* A branch stays at its commit, and a bundle's recipe has the archive in place of the folder.
     */
    if (kept && (package->url || file_size(location) >= 0)) {
        *package = *kept;
        package->location = location;
        return 0;
    }
    if (archive(solve, package, path, err) < 0 ||
        (package->size_bytes = hash_file(path, &digest, err)) < 0 ||
        store_create_part(solve->store, "downloads", err) < 0)
        return -1;
    package->sha256 = arena_copy(arena, digest.hex);
    const char *stored = store_download_path(arena, solve->store, package->sha256);
    if (hash_file_is(stored, package->sha256))
        return 0;
    return modes_take_over(path, stored, 0666, err) < 0 ? -1 : publish_file(path, stored, err);
}

int solve_pin_source(struct solve *solve, const struct recipe_file *wanted, struct error *err)
{
    struct arena *arena = solve->arena;
    const char *key =
        arena_format(arena, "%s %s %s", wanted->name, wanted->git ? wanted->git : wanted->location,
                     wanted->revision ? wanted->revision : "");
    struct locked_package *package = map_get(solve->answers, key);
    if (!package) {
        package = ARENA_NEW(
            arena, struct locked_package, &package_kinds[wanted->git ? KIND_GIT : KIND_FOLDER],
            wanted->name, wanted->version, recipe_file_name(arena, wanted),
            .license = wanted->license, .url = wanted->git, .revision = wanted->revision,
            .subdirectory = wanted->subdirectory, .location = wanted->location);
        if (pin(solve, package, err) < 0)
            return error_wrap(err, "pinning %s", wanted->name);
        map_put(arena, solve->answers, key, package);
    }
    LIST_ADD(arena, &solve->direct, package);
    return 0;
}

/* The recipe has the last word on the framework, and on whatever it pins or takes from elsewhere.
 */
static bool is_settled(const struct solve *solve, const struct requirement *requirement)
{
    const struct framework *framework = framework_of_project(requirement->project);
    LIST_EACH (line, &solve->recipe->pip) {
        auto_error struct error ignored = { 0 };
        struct requirement own;
        if (requirement_parse(solve->arena, line, &own, &ignored) == 0 &&
            ((framework && framework == framework_of_project(own.project)) ||
             (text_equal(own.project, requirement->project) &&
              (requirement_exact(&own) || requirement->url))))
            return true;
    }
    LIST_EACH (package, &solve->direct) {
        if (text_equal(pypi_project(solve->arena, package->name), requirement->project))
            return true;
    }
    return text_equal(requirement->project, "python") || solve_omits(solve, requirement->project);
}

static int add_line(struct solve *solve, const struct json *table, const char *place,
                    const char *line, struct error *err)
{
    struct arena *arena = solve->arena;
    struct requirement requirement;
    struct git_address address;
    const char *reason = NULL;
    if (*line == '-')
        return 0;
    if (requirement_parse(arena, line, &requirement, err) < 0)
        return error_wrap(err, "%s: cannot read '%s'", place, line);
    const char *other = names_table_replacement(table, requirement.project, &reason);
    if (other && !requirement.url) {
        requirement.specifier = names_table_group(table, other) ? requirement.specifier : "";
        requirement.project = other;
    }
    if (!marker_holds(requirement.marker, lock_python_release(arena, solve->lock)) ||
        is_settled(solve, &requirement) || names_table_reason(table, requirement.project, false))
        return 0;
    if (!requirement.url) {
        LIST_ADD(arena, &solve->source_lines,
                 ARENA_NEW(arena, struct pair, place, requirement_print(arena, &requirement)));
        return 0;
    }
    if (!git_address_parse(arena, requirement.url, &address) ||
        !recipe_is_repository(address.url) ||
        (address.revision && !recipe_is_revision(address.revision)) ||
        (address.subdirectory && !path_is_plain(address.subdirectory)))
        return error_set(err,
                         "%s requires %s by its address; add it to the recipe with 'tfbundle add'",
                         place, requirement.project);
    return solve_pin_source(solve,
                            &(struct recipe_file){ requirement.project, "0", .git = address.url,
                                                   .revision = address.revision,
                                                   .subdirectory = address.subdirectory },
                            err);
}

static int read_source(struct solve *solve, struct locked_package *package, struct error *err)
{
    struct arena *arena = solve->arena;
    const struct recipe_file *wanted = recipe_find_file(solve->recipe, package->name);
    const struct json *findings = NULL, *table = names_table_load();
    struct project_source source = { ".",
                                     package->location && !package->url ? package->location
                                                                        : package->name,
                                     .subdirectory = package->subdirectory };
    if (wanted)
        source.extras = wanted->extras;
    solve->reader->release = lock_python_release(arena, solve->lock);
    if (solve_pin_download(solve, package, &source.archive, err) < 0 ||
        project_reader_run(solve->reader, source, &findings, err) < 0)
        return -1;
    if (!json_is_true(json_get(findings, "is_package")))
        return error_set(err,
                         "%s has no pyproject.toml or setup.py that makes it a package; name the "
                         "subdirectory that has one, or leave it out with --omit %s",
                         source.label, package->name);
    const char *name = json_get_text(findings, "name"),
               *version = json_get_text(findings, "version");
    if (package->url && version && recipe_is_version(version) && text_matches(version, "[0-9]*"))
        package->version = version;
    texts_add_all(arena, &solve->sources, pypi_project(arena, name ? name : package->name), NULL);
    JSON_EACH (entry, json_get(findings, "requirements")) {
        if (add_line(solve, table, json_text(json_first(entry)),
                     json_text(json_next(json_first(entry))), err) < 0)
            return -1;
    }
    return 0;
}

int solve_read_sources(struct solve *solve, struct error *err)
{
    /* The list grows where one repository requires another. */
    for (size_t i = 0; i < solve->direct.count; i++) {
        if (locked_package_is_made(solve->direct.items[i]) &&
            read_source(solve, solve->direct.items[i], err) < 0)
            return -1;
    }
    return 0;
}
