#include "packaging/git.h"

#include "base/url.h"

int git_run(struct arena *arena, const char *folder, const char *const *words, struct bytes input,
            struct process *process, struct error *err)
{
    *process = (struct process){ .folder = folder, .input = input };
    /* Line endings and large files must come out the same for every user. */
    texts_add_all(arena, &process->argv, "git", "-c", "core.autocrlf=false", "-c", "core.eol=lf",
                  "-c", "core.fsmonitor=false", NULL);
    for (; *words; words++)
        LIST_ADD(arena, &process->argv, *words);
    texts_add_all(arena, &process->environment, "GIT_TERMINAL_PROMPT=0", "GIT_LFS_SKIP_SMUDGE=1",
                  "GIT_OPTIONAL_LOCKS=0", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", NULL);
    return process_run(arena, process, err);
}

int git_check_out(struct arena *arena, const char *url, const char *revision, const char *folder,
                  const char **commit, struct error *err)
{
    struct process process;
    const char *wanted = revision ? revision : "HEAD";
    if (GIT(NULL, "init", "--quiet", folder) < 0 ||
        GIT(folder, "remote", "add", "--", "origin", url) < 0)
        return -1;
    /* Not every server gives one commit alone, and none takes a shortened hash. */
    if (GIT(folder, "fetch", "--quiet", "--depth=1", "--", "origin", wanted) == 0)
        wanted = "FETCH_HEAD";
    else if (interrupt_signal() || GIT(folder, "fetch", "--quiet", "--tags", "origin") < 0)
        return -1;
    if (GIT(folder, "checkout", "--quiet", "--detach", wanted, "--") < 0)
        return error_set(err, "it has no branch, tag or commit called '%s'",
                         revision ? revision : "HEAD");
    /* git refuses local submodules by default, which a repository that is itself local may well
     * have. */
    const char *rule =
        text_after(url, "file:") ? "protocol.file.allow=always" : "protocol.ext.allow=never";
    if (GIT(folder, "-c", rule, "submodule", "update", "--quiet", "--init", "--recursive") < 0 ||
        GIT(folder, "rev-parse", "HEAD") < 0)
        return -1;
    *commit = text_trimmed_copy(arena, process.output);
    return 0;
}

const char *git_last_day(struct arena *arena, const char *path)
{
    struct error *err = IGNORE_ERROR;
    struct process process;
    const char *folder = file_is_folder(path) ? path : path_parent(arena, path);
    folder = *folder ? folder : ".";
    if (GIT(folder, "ls-files", "--error-unmatch", "--",
            file_is_folder(path) ? "." : path_base(path)) < 0 ||
        GIT(folder, "log", "-1", "--no-show-signature", "--format=%ci") < 0)
        return NULL;
    return arena_slice(arena, process.output, strcspn(process.output, " \n"));
}

void git_add_names(struct arena *arena, const struct process *process, struct texts *paths)
{
    for (size_t at = 0; at < process->output_size; at += strlen(process->output + at) + 1)
        LIST_ADD(arena, paths, process->output + at);
}

bool git_list_files(struct arena *arena, const char *folder, struct texts *paths)
{
    struct error *err = IGNORE_ERROR;
    struct process process;
    if (GIT(folder, "ls-files", "-z", "--recurse-submodules") < 0 || process.output_size == 0)
        return false;
    git_add_names(arena, &process, paths);
    if (GIT(folder, "ls-files", "-z", "--others", "--exclude-standard") == 0)
        git_add_names(arena, &process, paths);
    return true;
}

bool git_address_parse(struct arena *arena, const char *text, struct git_address *out)
{
    text = url_without_typed_secrets(arena, text);
    const char *start = text_after(text, "git+") ? text + strlen("git+") : text,
               *fragment = strchr(text, '#');
    if (start == text && !text_after(text, "git://"))
        return false;
    char *url = arena_slice(arena, start, strcspn(start, "#"));
    if (text_after(url, "git://"))
        url = arena_format(arena, "https%s", url + strlen("git"));
    else if (text_after(url, "file://localhost/"))
        url = arena_format(arena, "file://%s", url + strlen("file://localhost"));
    else if (!strstr(url, "://") && strchr(url, ':'))
        url =
            arena_format(arena, "ssh://%.*s/%s", (int)strcspn(url, ":"), url, strchr(url, ':') + 1);
    const char *path = strstr(url, "://") ? strchr(strstr(url, "://") + 3, '/') : NULL;
    char *sign = path ? strchr(path, '@') : NULL;
    if (sign)
        *sign = '\0';
    *out = (struct git_address){ url, .revision = sign ? sign + 1 : NULL };
    struct texts parts = texts_split(arena, fragment ? fragment + 1 : "", "&");
    LIST_EACH (part, &parts) {
        const char *folder = text_after(part, "subdirectory=");
        if (folder)
            out->subdirectory =
                path_fold(arena, "", folder) ? path_fold(arena, "", folder) : folder;
        out->egg = text_after(part, "egg=") ? text_after(part, "egg=") : out->egg;
    }
    return true;
}
