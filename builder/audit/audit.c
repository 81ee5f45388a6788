#include "audit/audit.h"

#include "audit/bundle_needs.h"
#include "audit/gpu_packages.h"
#include "audit/importance.h"
#include "audit/links.h"
#include "common/versions.h"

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

/* Returns why no node, or not every node, of the platform could load the file. Otherwise NULL. */
static const char *find_misfit(const struct audit_subject *subject, const struct audit_file *file)
{
    const struct platform *platform = subject->recipe->platform;
    uint64_t alignment = file->elf ? file->elf->alignment_bytes : 0;
    if (file->other_processor)
        return arena_format(subject->arena, "is compiled for %s, and not for %s",
                            file->other_processor, platform->title);
    if (alignment == 0 || alignment >= platform->page_bytes)
        return NULL;
    return arena_format(subject->arena,
                        "is aligned to %s, and does not load on nodes with pages of %s; take "
                        "another release, or link it with -z max-page-size=%ju",
                        text_size(alignment).text, text_size(platform->page_bytes).text,
                        (uintmax_t)platform->page_bytes);
}

static void note_misfits(const struct audit_subject *subject, struct audit *audit)
{
    struct arena *arena = subject->arena;
    LIST_EACH (file, &subject->all_files) {
        const char *misfit = find_misfit(subject, file);
        if (!misfit)
            continue;
        add_gap(subject, audit, (struct gap){ file->path, file->package, .text = misfit });
        struct audit_root *root = ARENA_NEW(arena, struct audit_root, .file = file);
        struct gap *gap = audit->gaps.items[audit->gaps.count - 1];
        if (!gap->reason)
            LIST_ADD(arena, &root->gaps, gap);
        LIST_ADD(arena, &audit->roots, root);
    }
}

int audit_bundle(const struct audit_subject *subject, struct audit *audit, struct error *err)
{
    const struct needs *needs = &audit->needs;
    links_check(subject, audit);
    note_misfits(subject, audit);
    gpu_packages_find_stranded(subject, audit);
    importance_excuse_gaps(subject, audit);
    check_files(subject, audit);
    if (audit_judge(subject->arena, audit, "--keep-failed writes them all to a report", err) < 0) {
        audit_advise(subject->arena, audit, err);
        return -1;
    }
    if (needs->glibc && version_compare(needs->glibc, subject->recipe->glibc) > 0)
        log_warning("'%s' needs glibc %s, though the recipe targets %s", needs->glibc_file,
                    needs->glibc, subject->recipe->glibc);
    return bundle_needs_find(subject, audit, err);
}
