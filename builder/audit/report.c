/* This words the audit's verdict. */
#include "audit/audit.h"

#include "packaging/names_table.h"

enum {
    LISTED_CAUSES = 6,
    LISTED_GAPS_PER_CAUSE = 3,
    LISTED_COLUMNS = 400
};

struct cause {
    const char *library; /* Without one, the gaps are those of one package. */
    struct gaps gaps;
};
DEFINE_LIST(causes, struct cause *);

static int compare_gaps(const void *left, const void *right)
{
    const struct gap *a = left, *b = right;
    int order = strcmp(a->file, b->file);
    return order ? order : strcmp(a->text, b->text);
}

static int compare_winners(const void *left, const void *right)
{
    const struct audit_winner *a = left, *b = right;
    int order = strcmp(a->library, b->library);
    return order || !a->file || !b->file ? order : strcmp(a->file, b->file);
}

static const char *subject_of(struct arena *arena, const struct gap *gap)
{
    return gap->package ? arena_format(arena, "%s (package %s)", gap->file, gap->package)
                        : gap->file;
}

static const char *name_of_cause(const struct gap *gap)
{
    return gap->library ? gap->library : gap->package ? gap->package : gap->file;
}

static struct causes group_failures(struct arena *arena, const struct audit *audit)
{
    struct causes causes = { 0 };
    struct map by_name = { 0 };
    LIST_EACH (gap, &audit->gaps) {
        struct cause *cause = map_get(&by_name, name_of_cause(gap));
        if (gap->reason)
            continue;
        if (!cause) {
            cause = ARENA_NEW(arena, struct cause, .library = gap->library);
            map_put(arena, &by_name, name_of_cause(gap), cause);
            LIST_ADD(arena, &causes, cause);
        }
        LIST_ADD(arena, &cause->gaps, gap);
    }
    return causes;
}

int audit_judge(struct arena *arena, struct audit *audit, const char *where_else, struct error *err)
{
    list_sort(&audit->gaps.untyped, compare_gaps);
    list_sort(&audit->winners.untyped, compare_winners);
    struct causes causes = group_failures(arena, audit);
    auto_buffer struct buffer lines = { 0 };
    size_t failures = 0, listed = 0;
    for (size_t i = 0; i < causes.count; i++) {
        const struct gaps *gaps = &causes.items[i]->gaps;
        failures += gaps->count;
        if (i >= LISTED_CAUSES)
            continue;
        buffer_format(&lines, "\n%s: %s", name_of_cause(gaps->items[0]),
                      text_count(gaps->count, "unresolved reference").text);
        for (size_t j = 0; j < gaps->count && j < LISTED_GAPS_PER_CAUSE; j++, listed++) {
            const struct gap *gap = gaps->items[j];
            if (j == 0 || !text_equal(gap->file, gaps->items[j - 1]->file))
                buffer_format(&lines, "\n  %s", subject_of(arena, gap));
            buffer_format(&lines, "\n    %.*s%s", LISTED_COLUMNS, gap->text,
                          strlen(gap->text) > LISTED_COLUMNS ? "..." : "");
        }
    }
    if (failures == 0)
        return 0;
    error_set(err, "the audit found %s:%s", text_count(failures, "unresolved reference").text,
              buffer_text(&lines));
    return listed < failures
               ? error_add_line(err, "and %zu more; %s", failures - listed, where_else)
               : -1;
}

/* Many files of one package are named by the directory that holds them all. */
static const char *pattern_for(struct arena *arena, const struct gaps *gaps,
                               const struct gap *first)
{
    const char *folder = first->file;
    LIST_EACH (gap, gaps) {
        while (text_equal(gap->package, first->package) && *folder &&
               !path_is_within(gap->file, folder))
            folder = path_parent(arena, folder);
    }
    bool is_its_own =
        strchr(folder, '/') && !text_ends(folder, "/site-packages") && !text_ends(folder, "/bin");
    return folder != first->file && is_its_own ? arena_format(arena, "%s/*", folder) : first->file;
}

void audit_advise(struct arena *arena, const struct audit *audit, struct error *err)
{
    struct causes causes = group_failures(arena, audit);
    struct texts packages = { 0 }, patterns = { 0 }, stranded = { 0 };
    struct json *waiver = json_new(arena), *optional = json_add_object(waiver, "optional");
    LIST_EACH (cause, &causes) {
        JSON_EACH (row, cause->library ? json_get(names_table_load(), "libraries") : NULL) {
            const char *quoted = arena_format(arena, "\"%s\"", json_text(row));
            if (text_matches(cause->library, json_key(row)) && !texts_have(&packages, quoted))
                LIST_ADD(arena, &packages, quoted);
        }
        LIST_EACH (gap, &cause->gaps) {
            if (map_get(&audit->stranded, gap->file) && !texts_have(&stranded, gap->package))
                LIST_ADD(arena, &stranded, gap->package);
            if (patterns.count == LISTED_CAUSES ||
                text_matches_any(gap->file, (const char *const *)patterns.items))
                continue;
            LIST_ADD(arena, &patterns, pattern_for(arena, &cause->gaps, gap));
            json_add_text(optional, patterns.items[patterns.count - 1], "not used here");
        }
    }
    if (stranded.count)
        error_add_line(err,
                       "%s could not use the GPU. Take a release that is built for this bundle's "
                       "CUDA and cuDNN, add the packages that hold those libraries, or choose a "
                       "framework's release that has them.",
                       texts_join(arena, &stranded, ", "));
    if (packages.count)
        error_add_line(err, "Add or upgrade these in the recipe's \"conda\" list:\n  %s",
                       texts_join(arena, &packages, ", "));
    else if (stranded.count == 0)
        error_add_line(err, "Add or upgrade the package that should provide this.");
    error_add_line(err,
                   "If nobody will use these files, or the site provides what they lack, add to "
                   "the recipe:\n  \"optional\": %s",
                   json_print_compact(arena, optional));
}

const char *audit_report(struct arena *arena, const struct audit *audit)
{
    auto_buffer struct buffer report = { 0 };
    LIST_EACH (gap, &audit->gaps)
        buffer_format(&report, "%s: %s %s\n", gap->reason ? "optional" : "FAILED",
                      subject_of(arena, gap), gap->text);
    return arena_copy(arena, buffer_text(&report));
}
