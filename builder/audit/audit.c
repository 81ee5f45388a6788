#include "audit/audit.h"

#include <string.h>

#include "assemble/gpu_names.h"
#include "audit/links.h"
#include "base/log.h"
#include "base/path.h"
#include "formats/elf_file.h"

enum {
    LISTED_FILES = 12,
    LISTED_GAPS_PER_FILE = 6
};

static void add_gap(const struct assembly *assembly, struct audit *audit, struct audit_gap found)
{
    struct audit_gap *gap = arena_alloc(assembly->arena, sizeof(*gap));
    *gap = found;
    gap->reason = recipe_optional_reason(assembly->recipe, gap->file);
    list_add(assembly->arena, &audit->gaps, gap);
}

static void check_opens(const struct assembly *assembly, struct audit *audit)
{
    for (size_t i = 0; i < assembly->recipe->opens.count; i++) {
        const char *name = assembly->recipe->opens.items[i],
                   *path = arena_format(assembly->arena, "lib/%s", name);
        const struct stage_entry *entry = stage_follow(assembly->stage, path);
        if (!(entry && entry->elf) && !library_is_driver(name) && !library_is_glibc(name))
            add_gap(assembly, audit,
                    (struct audit_gap){ path, .library = name,
                                        .text =
                                            "is opened at run time, says the recipe's \"opens\", "
                                            "but no package provides this library" });
    }
}

static void check_files(const struct assembly *assembly, struct audit *audit)
{
    auto_arena struct arena *arena = arena_new();
    struct list entries = stage_entries(assembly->stage, arena);
    bool has_libdevice = false;
    for (size_t i = 0; i < entries.count; i++) {
        const struct stage_entry *entry = entries.items[i];
        const char *name = text_after(entry->path, "lib/");
        has_libdevice |= text_matches(entry->path, "nvvm/libdevice/libdevice*.bc");
        if (name && (library_is_driver(name) || library_is_glibc(name)))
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

static int report_failures(struct arena *arena, const struct audit *audit, struct error *err)
{
    auto_buffer struct buffer lines = { 0 };
    size_t failures = 0, listed = 0, files = 0, in_file = 0;
    const char *file = NULL;
    for (size_t i = 0; i < audit->gaps.count; i++) {
        const struct audit_gap *gap = audit->gaps.items[i];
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
    if (listed < failures)
        error_add_line(err, "and %zu more, which --keep-failed writes to a report",
                       failures - listed);
    return error_add_line(
        err, "Add or upgrade the package that should provide this. If the file is a plug-in "
             "that nobody will use, list it under \"optional\" in the recipe.");
}

int audit_bundle(const struct assembly *assembly, struct audit *audit, struct error *err)
{
    links_check(assembly, audit);
    check_opens(assembly, audit);
    check_files(assembly, audit);
    list_sort(&audit->gaps, compare_gaps);
    if (audit->glibc && text_compare_versions(audit->glibc, assembly->recipe->glibc) > 0)
        log_warning("'%s' needs glibc %s, though the recipe targets %s", audit->glibc_file,
                    audit->glibc, assembly->recipe->glibc);
    return report_failures(assembly->arena, audit, err);
}

const char *audit_report(struct arena *arena, const struct audit *audit)
{
    auto_buffer struct buffer report = { 0 };
    for (size_t i = 0; i < audit->gaps.count; i++) {
        const struct audit_gap *gap = audit->gaps.items[i];
        buffer_format(&report, "%s: %s %s\n", gap->reason ? "optional" : "FAILED",
                      subject_of(arena, gap), gap->text);
    }
    return arena_copy(arena, buffer_text(&report));
}
