#include "packaging/git_history.h"

#include "packaging/git.h"

#define DIGITS "0123456789"

static const char *first_line(struct arena *arena, const struct process *process)
{
    return arena_slice(arena, process->output, strcspn(process->output, "\n"));
}

static int read_state(struct arena *arena, const char *folder, struct git_state *state,
                      struct error *err)
{
    struct process process;
    if (GIT(folder, "ls-files", "-z", "--recurse-submodules") < 0)
        return -1;
    git_add_names(arena, &process, &state->tracked);
    if (state->tracked.count == 0 || GIT(folder, "rev-parse", "HEAD") < 0)
        return -1;
    state->commit = first_line(arena, &process);
    if (GIT(folder, "rev-parse", "--show-toplevel") < 0)
        return -1;
    state->top = first_line(arena, &process);
    if (GIT(folder, "rev-parse", "--show-prefix") < 0)
        return -1;
    state->prefix = first_line(arena, &process);
    if (GIT(folder, "describe", "--tags", "--always", "--abbrev=40") < 0)
        return -1;
    state->description = first_line(arena, &process);
    if (GIT(folder, "status", "--porcelain", "--untracked-files=no", "--", ".") < 0)
        return -1;
    state->has_changes = process.output_size > 0;
    if (GIT(folder, "ls-files", "-z", "--others", "--exclude-standard") < 0)
        return -1;
    git_add_names(arena, &process, &state->untracked);
    if (GIT(folder, "ls-files", "-z", "--others", "--exclude-standard", "--ignored",
            "--directory") < 0)
        return -1;
    git_add_names(arena, &process, &state->ignored);
    return 0;
}

bool git_read_state(struct arena *arena, const char *folder, struct git_state *out)
{
    struct git_state state = { 0 };
    bool is_tracked = read_state(arena, folder, &state, IGNORE_ERROR) == 0;
    *out = is_tracked ? state : (struct git_state){ 0 };
    return is_tracked;
}

/* The build has an empty home, so it would not see the user's own rules. */
static int write_ignored(struct arena *arena, const struct git_state *state, const char *copy,
                         struct error *err)
{
    auto_buffer struct buffer rules = { 0 };
    LIST_EACH (path, &state->ignored) {
        for (const char *at = arena_format(arena, "/%s%s", state->prefix, path); *at; at++)
            buffer_format(&rules, "%s%c", strchr("\\*?[ ", *at) ? "\\" : "", *at);
        buffer_add(&rules, "\n", 1);
    }
    if (folder_create(arena_format(arena, "%s/.git/info", copy), err) < 0)
        return -1;
    return file_write(arena_format(arena, "%s/.git/info/exclude", copy),
                      bytes_of_text(buffer_text(&rules)), err);
}

int git_borrow_history(struct arena *arena, const struct git_state *state, const char *copy,
                       struct error *err)
{
    struct process process;
    if (GIT(NULL, "clone", "--quiet", "--shared", "--no-checkout", "--template=", "--", state->top,
            copy) < 0 ||
        GIT(copy, "read-tree", state->commit) < 0 || GIT(copy, "ls-files", "-z") < 0)
        return -1;
    /* A changed tree would put the day into the version, and so into the bundle's bytes. */
    struct bytes names = { process.output, process.output_size };
    if (git_run(
            arena, copy,
            (const char *const[]){ "update-index", "-z", "--assume-unchanged", "--stdin", NULL },
            names, &process, err) < 0)
        return -1;
    return write_ignored(arena, state, copy, err);
}

int git_invent_history(struct arena *arena, const char *folder, const char *version,
                       struct error *err)
{
    struct process process;
    if (GIT(folder, "init", "--quiet", "--template=") < 0 ||
        GIT(folder, "add", "--all", "--force") < 0 || GIT(folder, "write-tree") < 0)
        return -1;
    const char *commit = arena_format(
        arena,
        "tree %s\nauthor tfbundle <> 315532800 +0000\ncommitter tfbundle <> 315532800 +0000\n\n",
        first_line(arena, &process));
    if (git_run(arena, folder,
                (const char *const[]){ "hash-object", "-w", "-t", "commit", "--stdin", NULL },
                bytes_of_text(commit), &process, err) < 0)
        return -1;
    const char *id = first_line(arena, &process),
               *names[] = { "HEAD", arena_format(arena, "refs/tags/%s", version),
                            arena_format(arena, "refs/tags/v%s", version) };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (GIT(folder, "update-ref", names[i], id) < 0)
            return -1;
    }
    return 0;
}

/* A tag may start with a name, as "lib-v1.2" does. Returns NULL if no version follows it. */
static char *version_of_tag(struct arena *arena, const char *tag)
{
    for (const char *at = tag; *at; at++) {
        bool starts_a_word = at == tag || strchr("-_/vV", at[-1]);
        if (starts_a_word && strchr(DIGITS, *at) && text_is_word(at, ".-") && strchr(at, '.') &&
            strspn(at, DIGITS) == strcspn(at, "."))
            return arena_copy(arena, at);
    }
    return text_matches(tag, "v[0-9]") || text_matches(tag, "v[0-9][0-9]")
               ? arena_copy(arena, tag + 1)
               : NULL;
}

static const char *next_version(struct arena *arena, char *version)
{
    char *development = strstr(version, ".dev");
    if (development)
        return arena_slice(arena, version, (size_t)(development - version));
    size_t kept = strlen(version);
    while (kept > 0 && strchr(DIGITS, version[kept - 1]))
        kept--;
    return arena_format(arena, "%.*s%ld", (int)kept, version, strtol(version + kept, NULL, 10) + 1);
}

int git_version_of_commit(struct arena *arena, const char *url, const char *commit,
                          const char *clone, const char **version, struct error *err)
{
    struct process process;
    if (GIT(NULL, "clone", "--quiet", "--bare", "--filter=tree:0", "--", url, clone) < 0)
        return -1;
    /* A pull request's commit is on no branch. */
    if (GIT(clone, "cat-file", "-e", commit) < 0 &&
        GIT(clone, "fetch", "--quiet", "--", "origin", commit) < 0)
        return -1;
    char *tagged = NULL;
    const char *range = commit;
    if (GIT(clone, "describe", "--tags", "--abbrev=0", "--match=*[0-9]*", commit) == 0) {
        const char *tag = first_line(arena, &process);
        tagged = version_of_tag(arena, tag);
        if (tagged)
            range = arena_format(arena, "refs/tags/%s..%s", tag, commit);
    }
    if (GIT(clone, "rev-list", "--count", range, "--") < 0)
        return -1;
    long distance = strtol(process.output, NULL, 10);
    *version = tagged;
    if (distance > 0)
        *version = arena_format(arena, "%s.dev%ld+g%.9s",
                                tagged ? next_version(arena, tagged) : "0.1", distance, commit);
    return 0;
}
