#include "audit/audit.h"

#include "audit/bundle_needs.h"
#include "audit/links.h"
#include "common/versions.h"

enum {
    LISTED_FILES = 12,
    LISTED_GAPS_PER_FILE = 6
};

static void add_gap(const struct audit_subject *subject, struct audit *audit, struct gap found)
{
    struct gap *gap = arena_alloc(subject->arena, sizeof(*gap));
    *gap = found;
    gap->reason = recipe_optional_reason(subject->recipe, gap->file);
    LIST_ADD(subject->arena, &audit->gaps, gap);
}

static void check_files(const struct audit_subject *subject, struct audit *audit)
{

    bool has_libdevice = false;
    LIST_EACH (entry, &subject->all_files) {
        const char *name = text_after(entry->path, "lib/");
        if (entry->elf && entry->elf->wants_executable_stack && !entry->elf->is_program &&
            !recipe_optional_reason(subject->recipe, entry->path))
            log_line("  %s: '%s' asks for an executable stack. glibc 2.41 and later load it only "
                     "with GLIBC_TUNABLES=glibc.rtld.execstack=2",
                     entry->package, entry->path);
        has_libdevice |= text_matches(entry->path, "nvvm/libdevice/libdevice*.bc");
        if (name && !text_equal(entry->package, "tfbundle") &&
            (library_is_driver(name) || library_is_glibc(name)))
            add_gap(
                subject, audit,
                (struct gap){
                    entry->path, entry->package, name,
                    .text =
                        "would hide the host's own copy, which alone can work there; exclude it" });
    }
    if (subject->recipe->cuda && !has_libdevice)
        add_gap(subject, audit,
                (struct gap){ "nvvm/libdevice",
                              .text = "would be empty: no package provides libdevice*.bc, "
                                      "without which XLA cannot compile" });
}

static int compare_gaps(const void *left, const void *right)
{
    const struct gap *a = left, *b = right;
    int order = strcmp(a->file, b->file);
    return order ? order : strcmp(a->text, b->text);
}

static const char *subject_of(struct arena *arena, const struct gap *gap)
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
            files++;
            if (files <= LISTED_FILES)
                buffer_format(&lines, "\n%s", subject_of(arena, gap));
        }
        in_file++;
        if (files <= LISTED_FILES && in_file <= LISTED_GAPS_PER_FILE) {
            buffer_format(&lines, "\n  %s", gap->text);
            listed++;
        }
    }
    if (failures == 0)
        return 0;
    error_set(err, "the audit found %s:%s", text_count(failures, "gap").text, buffer_text(&lines));
    return listed < failures
               ? error_add_line(err, "and %zu more; %s", failures - listed, where_else)
               : -1;
}

int audit_bundle(const struct audit_subject *subject, struct audit *audit, struct error *err)
{
    const struct needs *needs = &audit->needs;
    links_check(subject, audit);
    check_files(subject, audit);
    if (audit_judge(subject->arena, audit, "--keep-failed writes them all to a report", err) < 0)
        return error_add_line(
            err, "Add or upgrade the package that should provide this. If the file is a plug-in "
                 "that nobody will use, list it under \"optional\" in the recipe.");
    if (needs->glibc && version_compare(needs->glibc, subject->recipe->glibc) > 0)
        log_warning("'%s' needs glibc %s, though the recipe targets %s", needs->glibc_file,
                    needs->glibc, subject->recipe->glibc);
    return bundle_needs_find(subject, audit, err);
}

const char *audit_report(struct arena *arena, const struct audit *audit)
{
    auto_buffer struct buffer report = { 0 };
    LIST_EACH (gap, &audit->gaps)
        buffer_format(&report, "%s: %s %s\n", gap->reason ? "optional" : "FAILED",
                      subject_of(arena, gap), gap->text);
    return arena_copy(arena, buffer_text(&report));
}
