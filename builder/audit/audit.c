#include "audit/audit.h"

#include <string.h>

#include "audit/bundle_needs.h"
#include "audit/links.h"
#include "base/log.h"
#include "common/versions.h"
#include "tables/nvidia.h"

enum {
    LISTED_FILES = 12,
    LISTED_GAPS_PER_FILE = 6
};

static void add_gap(const struct assembly *assembly, struct audit *audit, struct audit_gap found)
{
    struct audit_gap *gap = arena_alloc(assembly->arena, sizeof(*gap));
    *gap = found;
    gap->reason = recipe_optional_reason(assembly->recipe, gap->file);
    LIST_ADD(assembly->arena, &audit->gaps, gap);
}

static void check_files(const struct assembly *assembly, struct audit *audit)
{
    auto_arena struct arena *arena = arena_new();
    struct stage_entries entries = stage_entries(assembly->stage, arena);
    bool has_libdevice = false;
    LIST_EACH (entry, &entries) {
        const char *name = text_after(entry->path, "lib/");
        if (entry->elf && entry->elf->wants_executable_stack && !entry->elf->is_program &&
            !recipe_optional_reason(assembly->recipe, entry->path))
            log_line("  %s: '%s' asks for an executable stack. glibc 2.41 and later load it only "
                     "with GLIBC_TUNABLES=glibc.rtld.execstack=2",
                     entry->owner->name, entry->path);
        has_libdevice |= text_matches(entry->path, "nvvm/libdevice/libdevice*.bc");
        if (name && entry->owner != &assembly->own &&
            (library_is_driver(name) || library_is_glibc(name)))
            add_gap(
                assembly, audit,
                (struct audit_gap){
                    entry->path, entry->owner->name, name,
                    .text =
                        "would hide the host's own copy, which alone can work there; exclude it" });
    }
    if (assembly->recipe->cuda && !has_libdevice)
        add_gap(assembly, audit,
                (struct audit_gap){ "nvvm/libdevice",
                                    .text = "would be empty: no package provides libdevice*.bc, "
                                            "without which XLA cannot compile" });
}

static int compare_gaps(const void *left, const void *right)
{
    const struct audit_gap *a = left, *b = right;
    int order = strcmp(a->file, b->file);
    return order ? order : strcmp(a->text, b->text);
}

static const char *subject_of(struct arena *arena, const struct audit_gap *gap)
{
    return gap->package ? arena_format(arena, "%s (package %s)", gap->file, gap->package)
                        : gap->file;
}

static int compare_winners(const void *left, const void *right)
{
    const struct audit_winner *a = left, *b = right;
    int order = strcmp(a->library, b->library);
    return order || !a->file || !b->file ? order : strcmp(a->file, b->file);
}

int audit_judge(struct arena *arena, struct audit *audit, const char *where_else, struct error *err)
{
    list_sort(&audit->gaps.untyped, compare_gaps);
    list_sort(&audit->winners.untyped, compare_winners);
    auto_buffer struct buffer lines = { 0 };
    size_t failures = 0, listed = 0, files = 0, in_file = 0;
    const char *file = NULL;
    LIST_EACH (gap, &audit->gaps) {
        if (gap->reason)
            continue;
        failures++;
        if (!text_equal(file, gap->file)) {
            file = gap->file;
            in_file = 0;
            if (files++ < LISTED_FILES)
                buffer_format(&lines, "\n%s", subject_of(arena, gap));
        }
        if (files <= LISTED_FILES && in_file++ < LISTED_GAPS_PER_FILE) {
            buffer_format(&lines, "\n  %s", gap->text);
            listed++;
        }
    }
    if (failures == 0)
        return 0;
    error_set(err, "the audit found %zu gap%s:%s", failures, failures == 1 ? "" : "s",
              buffer_text(&lines));
    return listed < failures
               ? error_add_line(err, "and %zu more; %s", failures - listed, where_else)
               : -1;
}

static const struct stage_entry *find_staged(void *stage, const char *path)
{
    const struct stage_entry *entry = stage_follow(stage, path);
    return entry && entry->elf ? entry : NULL;
}

static void check_links(const struct assembly *assembly, struct audit *audit)
{
    struct arena *arena = assembly->arena;
    struct links_subject subject = {
        .arena = arena,
        .scope = { .find = find_staged, .context = assembly->stage },
        .interpreter = assembly->python ? "libexec/python" : NULL,
        .recipe = assembly->recipe,
    };
    /* What activation sets. An interpreter that is a script has no run path to give lib/. */
    LIST_ADD(arena, &subject.scope.library_path, "lib64");
    if (subject.interpreter && !find_staged(assembly->stage, subject.interpreter))
        LIST_ADD(arena, &subject.scope.library_path, "lib");
    struct stage_entries entries = stage_entries(assembly->stage, arena);
    LIST_EACH (entry, &entries) {
        if (entry->elf)
            LIST_ADD(arena, &subject.files, entry);
    }
    links_check(&subject, audit);
}

int audit_bundle(const struct assembly *assembly, struct audit *audit, struct error *err)
{
    const struct audit_needs *needs = &audit->needs;
    check_links(assembly, audit);
    check_files(assembly, audit);
    if (audit_judge(assembly->arena, audit, "--keep-failed writes them all to a report", err) < 0)
        return error_add_line(
            err, "Add or upgrade the package that should provide this. If the file is a plug-in "
                 "that nobody will use, list it under \"optional\" in the recipe.");
    if (needs->glibc && version_compare(needs->glibc, assembly->recipe->glibc) > 0)
        log_warning("'%s' needs glibc %s, though the recipe targets %s", needs->glibc_file,
                    needs->glibc, assembly->recipe->glibc);
    return bundle_needs_find(assembly, audit, err);
}

void audit_add_gaps_json(struct json *document, const struct audit *audit)
{
    struct json *gaps = json_add_array(document, "gaps");
    LIST_EACH (gap, &audit->gaps) {
        struct json *entry = json_add_object(gaps, NULL);
        json_add_text(entry, "file", gap->file);
        json_add_text(entry, "package", gap->package);
        json_add_text(entry, "library", gap->library);
        json_add_text(entry, "symbol", gap->symbol);
        json_add_text(entry, "problem", gap->text);
        json_add_text(entry, "reason", gap->reason);
    }
}

const char *audit_report(struct arena *arena, const struct audit *audit)
{
    auto_buffer struct buffer report = { 0 };
    LIST_EACH (gap, &audit->gaps)
        buffer_format(&report, "%s: %s %s\n", gap->reason ? "optional" : "FAILED",
                      subject_of(arena, gap), gap->text);
    return arena_copy(arena, buffer_text(&report));
}
