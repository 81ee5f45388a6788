#include "program/compiler.h"

#include <fnmatch.h>

#include "common/bundle.h"
#include "common/prefix.h"

enum {
    ADDED_ARGUMENTS = 4
};

static bool matches(const char *text, const char *pattern)
{
    return text && fnmatch(pattern, text, 0) == 0;
}

static char *find_tool(const char *root, const char *tool)
{
    static const char *const starts[] = { "bin/" TOOLCHAIN_TARGET, "bin/", "cuda/bin/" };
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        char *path = format("%s/" TOOLCHAIN_FOLDER "/%s%s", root, starts[i], tool);
        if (access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

static void put_first(const char *variable, const char *folder)
{
    const char *old = value_of(variable);
    assign(variable, old ? format("%s:%s", folder, old) : folder);
}

/* Returns how many of these arguments are left out. conda's Python asks for a linker that goes with
 * the host's compiler. A wheel needs no run path, because the interpreter has one. */
static int count_unwanted(char **at, bool is_for_wheel)
{
    if (matches(*at, "-B") && matches(at[1], "*compiler_compat"))
        return 2;
    if (is_for_wheel && matches(*at, "-Wl,-rpath") && matches(at[1], "-Wl,/*"))
        return 2;
    return matches(*at, "-Wl,--sysroot=/") ||
           (is_for_wheel && (matches(*at, "-Wl,-rpath[,=]/*") || matches(*at, "-Wl,-R/*") ||
                             matches(*at, "-Wl,--enable-new-dtags,-R/*")));
}

void compiler_run(const char *root, const char *name, int argc, char **argv)
{
    bool has_target = matches(name, TOOLCHAIN_TARGET "*");
    const char *tool = has_target ? name + strlen(TOOLCHAIN_TARGET) : name;
    char *own = find_tool(root, tool), *path_map = getenv(TOOLCHAIN_PATH_MAP);
    char **arguments = allocate((size_t)argc + ADDED_ARGUMENTS + 1, sizeof(char *));
    if (!own && !has_target)
        fail(127, "the bundle has no %s; check it with 'tfbundle verify'", name);
    bool is_gcc = own && (matches(tool, "[cg]++") || matches(tool, "gcc") || matches(tool, "cc") ||
                          matches(tool, "gfortran"));
    int count = 0;
    arguments[count++] = own ? own : format("%s", tool);
    for (int i = 1; i < argc;) {
        int unwanted = is_gcc ? count_unwanted(argv + i, path_map != NULL) : 0;
        if (!unwanted)
            arguments[count++] =
                replace_all(argv[i], PREFIX_PATH, format("%s/" PREFIX_FOLDER, root));
        i += unwanted ? unwanted : 1;
    }
    if (is_gcc) {
        put_first("CPATH", format("%s/include", root));
        put_first("LIBRARY_PATH", format("%s/lib", root));
    }
    if (is_gcc && path_map) {
        arguments[count++] = path_map;
        arguments[count++] = "-g0";
        arguments[count] = "-s";
    } else if (is_gcc || !own) {
        put_first("LD_RUN_PATH", format("%s/lib", root));
    }
    execvp(arguments[0], arguments);
    fail(127, "cannot start %s: %s; load a compiler's module, or build the bundle with --compilers",
         arguments[0], strerror(errno));
}
