/* Each kind of file that describes a project has one reader and one row here. */
#include "inputs/project.h"

static const struct reader {
    const char *title, *option;
    const char *names[3]; /* A file with such a name is of this kind. */
    int (*read)(struct project *project, const char *path, struct error *err);
} readers[] = {
    /* An option's first row also takes the files that no row names. */
    { "a requirements file", "-r", { NULL }, project_read_requirements },
    { "a conda environment", "-f", { "*.yml", "*.yaml" }, project_read_environment },
};

int project_read_file(struct project *project, const char *option, const char *path,
                      struct error *err)
{
    const struct reader *chosen = readers;
    while (!text_equal(chosen->option, option))
        chosen++;
    for (const struct reader *reader = readers; reader < readers + COUNT_OF(readers); reader++) {
        if (text_matches_any(path_base(path), reader->names))
            chosen = reader;
    }
    if (!text_equal(chosen->option, option))
        return error_usage(err, "'%s' is %s; give it with %s, not %s", path, chosen->title,
                           chosen->option, option);
    return chosen->read(project, path, err);
}
