/* What a directory or a git commit requires is solved for, and the commit is pinned as an archive.
 */

#include "base/hash.h"
#include "base/modes.h"
#include "base/publish.h"
#include "packaging/git.h"
#include "packaging/git_history.h"
#include "packaging/marker.h"
#include "packaging/names_table.h"
#include "packaging/pypi.h"
#include "packaging/source_archive.h"
#include "recipe/recipe_keys.h"
#include "solve/own_projects.h"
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

static int pin_commit(const struct solve *solve, struct locked_package *package, struct error *err)
{
    struct arena *arena = solve->arena;
    const char *path = arena_format(arena, "%s/source.tar", solve->scratch);
    struct digest digest;
    if (solve->offline)
        return error_set(err, "it has to be cloned, which --offline forbids");
    step_announce("Getting %s with git", package->url);
    if (source_archive_of_commit(arena, package->url, package->revision, NULL, path,
                                 &package->commit, err) < 0 ||
        (package->size_bytes = hash_file(path, &digest, err)) < 0 ||
        store_create_part(solve->store, "downloads", err) < 0)
        return -1;
    package->sha256 = arena_copy(arena, digest.hex);
    const char *stored = store_download_path(arena, solve->store, package->sha256);
    if (hash_file_is(stored, package->sha256))
        return 0;
    if (modes_take_over(path, stored, 0666, err) < 0)
        return -1;
    return publish_file(path, stored, err);
}

static int pin(const struct solve *solve, struct locked_package *package, struct error *err)
{
    const struct locked_package *kept = find_kept(solve, package);
    const char *location = package->location;
    bool is_archived = location && file_size(location) >= 0 && !text_ends(location, ".whl");
    /* A branch stays at its commit, and a bundle of format 2 has an archive in a directory's place.
     */
    if (kept && (package->url || is_archived)) {
        *package = *kept;
        package->location = location;
        return 0;
    }
    if (package->url)
        return pin_commit(solve, package, err);
    if (is_archived || !file_exists(location))
        return error_set(err, "there is no directory '%s'; correct the recipe", location);
    return 0;
}

int solve_pin_source(struct solve *solve, const struct recipe_file *wanted, struct error *err)
{
    struct arena *arena = solve->arena;
    const char *key =
        arena_format(arena, "%s %s %s", wanted->name, wanted->git ? wanted->git : wanted->location,
                     wanted->revision ? wanted->revision : "");
    struct locked_package *package = map_get(&solve->cache->sources, key);
    if (!package) {
        package = ARENA_NEW(
            arena, struct locked_package, &package_kinds[wanted->git ? KIND_GIT : KIND_FOLDER],
            wanted->name, wanted->version, recipe_file_name(arena, wanted),
            .license = wanted->license, .url = wanted->git, .revision = wanted->revision,
            .subdirectory = wanted->subdirectory, .location = wanted->location, .size_bytes = -1,
            .folder = wanted->folder);
        if (pin(solve, package, err) < 0)
            return error_wrap(err, "pinning %s", wanted->name);
        map_put(arena, &solve->cache->sources, key, package);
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
        struct requirement own;
        if (requirement_parse(solve->arena, line, &own, IGNORE_ERROR) == 0 &&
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

static int add_line(struct solve *solve, struct locked_package *package, const struct json *table,
                    const char *place, const char *line, struct error *err)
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
    if (!marker_holds(requirement.marker, solve->recipe->platform,
                      lock_python_release(arena, solve->lock)))
        return 0;
    LIST_ADD(arena, &package->depends, requirement.project);
    if (is_settled(solve, &requirement) || names_table_reason(table, requirement.project, false))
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
        return error_set(err, "%s requires %s by its URL; add it to the recipe with 'tfbundle add'",
                         place, requirement.project);
    return solve_pin_source(solve,
                            &(struct recipe_file){ requirement.project, "0", .git = address.url,
                                                   .revision = address.revision,
                                                   .subdirectory = address.subdirectory },
                            err);
}

int solve_read_source(struct solve *solve, const struct lock *lock, struct locked_package *package,
                      const struct json **findings, struct error *err)
{
    const struct recipe_file *wanted = recipe_find_file(solve->recipe, package->name);
    struct project_source source = { ".",
                                     package->location && !package->url ? package->location
                                                                        : package->name,
                                     .subdirectory = package->subdirectory };
    if (wanted)
        source.extras = wanted->extras;
    solve->reader->release = lock_python_release(solve->arena, lock);
    if (solve_pin_download(solve, package, &source.archive, err) < 0 ||
        project_reader_run(solve->reader, source, findings, err) < 0)
        return -1;
    if (json_is_true(json_get(*findings, "is_package")))
        return 0;
    return error_set(err,
                     "%s has no pyproject.toml or setup.py that makes it a package; name the "
                     "subdirectory that has one, or leave it out with --omit %s",
                     source.label, package->name);
}

struct pairs solve_found_lines(struct arena *arena, const struct json *findings)
{
    struct pairs lines = { 0 };
    JSON_EACH (entry, json_get(findings, "requirements"))
        LIST_ADD(arena, &lines,
                 ARENA_NEW(arena, struct pair, json_text(json_first(entry)),
                           json_text(json_next(json_first(entry)))));
    return lines;
}

/* Without the history, versioneer says "0+unknown", and Poetry's plug-in leaves "0.0.0". */
static bool is_a_version(const char *text)
{
    return text && recipe_is_version(text) && text_matches(text, "[0-9]*") &&
           !strchr("+", text[strspn(text, "0.")]);
}

static int set_version(const struct solve *solve, struct locked_package *package,
                       const char *stated, struct error *err)
{
    if (is_a_version(stated))
        package->version = stated;
    if (is_a_version(package->version))
        return 0;
    const char *clone = arena_format(solve->arena, "%s/history", solve->scratch);
    int result = git_version_of_commit(solve->arena, package->url, package->commit, clone,
                                       &package->version, err);
    folder_remove(clone, IGNORE_ERROR);
    return result < 0 ? error_wrap(err, "reading the tags of %s", package->name) : 0;
}

static int read_source(struct solve *solve, struct locked_package *package, struct error *err)
{
    struct arena *arena = solve->arena;
    const struct json *findings = NULL, *table = names_table_load();
    struct pairs lines = { 0 };
    if (locked_package_is_project(package)) {
        if (own_project_read(solve, solve->lock, package, &lines, &findings, err) < 0)
            return -1;
    } else {
        if (solve_read_source(solve, solve->lock, package, &findings, err) < 0 ||
            (package->url &&
             set_version(solve, package, json_get_text(findings, "version"), err) < 0))
            return -1;
        lines = solve_found_lines(arena, findings);
    }
    const char *name = json_get_text(findings, "name");
    package->depends = (struct texts){ 0 };
    LIST_ADD(arena, &solve->sources, pypi_project(arena, name ? name : package->name));
    LIST_EACH (line, &lines) {
        if (add_line(solve, package, table, line->key, line->value, err) < 0)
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
