/* This reads one conda package with its versions, as environment.yml and `conda list` write it. */
#include <ctype.h>

#include "base/url.h"
#include "inputs/project.h"

/* conda's "=1.19" and "1.19*" mean pip's "==1.19.*". */
static const char *pip_specifier(struct arena *arena, const char *limits, bool is_exact)
{
    struct texts clauses = texts_split(arena, limits, ",");
    for (size_t i = 0; i < clauses.count; i++) {
        const char *clause = clauses.items[i], *version = clause + strspn(clause, "=!~<>");
        const char *sign = arena_slice(arena, clause, (size_t)(version - clause));
        size_t length = strlen(version);
        while (length > 0 && strchr(".*", version[length - 1]))
            length--;
        bool is_prefix = text_equal(sign, "=") || (strchr(version, '*') && !strpbrk(sign, "<>~"));
        if (is_prefix && (is_exact || text_matches(version, "*.*.[0-9]*")) && !strchr(version, '*'))
            is_prefix = false;
        clauses.items[i] = arena_format(
            arena, "%s%.*s%s", strlen(sign) > (size_t)(*sign == '=') ? sign : "==", (int)length,
            version, is_prefix ? ".*" : "");
    }
    return texts_join(arena, &clauses, ",");
}

/* Cuts "=1.19.2=py37_0" or " 1.19.2 py37_0" after the version, and returns the build or NULL. */
static const char *cut_build(char *limits)
{
    for (char *at = limits + 1; *limits && *at; at++) {
        const char *next = at + 1 + strspn(at + 1, " ");
        bool after_version = isalnum((unsigned char)at[-1]) || at[-1] == '*';
        if (after_version && (*at == '=' || *at == ' ') &&
            (isalnum((unsigned char)*next) || strchr("*_", *next))) {
            *at = '\0';
            return next;
        }
    }
    return NULL;
}

/* Turns "numpy[version='>=1.19', build=py*]" into "numpy >=1.19". */
static const char *without_brackets(struct arena *arena, const char *spec)
{
    const char *open = strchr(spec, '['), *version = open ? strstr(open, "version=") : NULL;
    if (!open || !text_ends(spec, "]") || !strchr(open, '='))
        return spec;
    version = version ? version + strlen("version=") : "";
    bool is_quoted = *version == '"' || *version == '\'';
    return arena_format(arena, "%.*s %.*s", (int)(open - spec), spec,
                        (int)strcspn(version + is_quoted, is_quoted ? "\"'" : ",]"),
                        version + is_quoted);
}

bool conda_channel_is_served(const char *channel)
{
    static const char *const served[] = { "conda-forge", "*/conda-forge", "conda-forge/*",
                                          "defaults",    "*pkgs/main",    "nodefaults",
                                          "anaconda",    "pytorch",       "nvidia*",
                                          NULL };
    return text_matches_any(channel, served);
}

int project_read_conda_spec(struct project *project, const char *place, const char *spec,
                            struct error *err)
{
    struct arena *arena = project->arena;
    const char *separator = strstr(spec, "::");
    char *name =
        text_trimmed_copy(arena, without_brackets(arena, separator ? separator + 2 : spec));
    char *limits = text_trimmed_copy(arena, name + strcspn(name, " =<>!~"));
    name[strcspn(name, " =<>!~")] = '\0';
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    /* A build belongs to the channel that it came from, which is seldom conda-forge. */
    const char *build = cut_build(limits);
    struct texts words = texts_split(arena, limits, " ");
    limits = texts_join(arena, &words, "");
    const char *version = limits + strspn(limits, "=!~<>");
    if (!text_is_word(name, "._-") || *name == '-' || (build && !text_is_word(build, "._*+")) ||
        (*limits &&
         (!text_is_word(limits, "._*+!=<>~,|") || !strchr("0123456789*v", *version) || !*version)))
        return error_at(err, place, "cannot read '%s'; write one conda package, such as numpy=1.19",
                        spec);
    if (text_equal(version, "*"))
        limits = "";
    if (separator && !text_after(spec, "conda-forge") && !text_after(spec, "defaults"))
        project_note(project, &project->changed, place,
                     "%s is not taken from the channel %.*s: only conda-forge and PyPI are used",
                     name, (int)(separator - spec), spec);

    /* pip cannot say "or", so there the last choice stands for all. */
    const char *choice = strrchr(limits, '|') ? strrchr(limits, '|') + 1 : limits;
    struct requirement requirement = { name, "",
                                       .specifier = pip_specifier(arena, choice, build != NULL) };
    struct dependency *dependency =
        project_add(project, text_equal(build, "pypi_0") ? DEPENDENCY_PIP : DEPENDENCY_CONDA, place,
                    requirement);
    const char *channel = separator ? arena_slice(arena, spec, (size_t)(separator - spec)) : NULL;
    if (channel && !conda_channel_is_served(channel))
        dependency->channel = channel;
    dependency->is_exported = build != NULL;
    dependency->is_pure =
        build &&
        (text_matches(build, "py[_h]*") ||
         (text_matches(build, "py[0-9]*") && text_is_word(build, "_") && !strchr(build, 'h')));
    dependency->conda_spec =
        arena_format(arena, "%s%s%s", name, isalnum((unsigned char)*limits) ? "=" : "", limits);
    return 0;
}

int project_read_conda_address(struct project *project, const char *place, const char *address,
                               struct error *err)
{
    struct arena *arena = project->arena;
    char *stem = strstr(address, "://") ? url_file_name(arena, address)
                                        : arena_copy(arena, path_base(address));
    char *build = strrchr(stem, '-');
    if (build)
        *build++ = '\0';
    char *version = strrchr(stem, '-');
    if (!build || !version)
        return error_at(err, place, "'%s' is not the URL of a conda package", address);
    *version++ = '\0';
    const char *spec =
        arena_format(arena, "%s=%s=%.*s", stem, version, (int)strcspn(build, "."), build);
    if (project_read_conda_spec(project, place, spec, err) < 0)
        return -1;
    const char *channel = path_parent(arena, path_parent(arena, address));
    if (*channel && !conda_channel_is_served(channel) &&
        !conda_channel_is_served(path_base(channel)))
        project->dependencies.items[project->dependencies.count - 1]->channel = channel;
    return 0;
}
