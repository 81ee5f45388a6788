#include "common/bundle.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

char *format(const char *pattern, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, pattern);
    int length = vasprintf(&text, pattern, values);
    va_end(values);
    if (length < 0)
        fail(1, "out of memory");
    return text;
}

void fail(int status, const char *pattern, ...)
{
    va_list values;
    va_start(values, pattern);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, pattern, values);
    fputc('\n', stderr);
    va_end(values);
    exit(status);
}

void assign(const char *name, const char *value)
{
    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

char *replace_all(const char *text, const char *old, const char *new)
{
    const char *done = "";
    for (const char *hit; (hit = strstr(text, old)); text = hit + strlen(old))
        done = format("%s%.*s%s", done, (int)(hit - text), text, new);
    return format("%s%s", done, text);
}

char *output_of(const char *program, char *const *arguments, int *status)
{
    int ends[2], outcome = 0;
    pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (child < 0)
        fail(126, "cannot start %s: %s", program, strerror(errno));
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        execv(program, arguments);
        fail(127, "cannot start %s: %s", program, strerror(errno));
    }
    close(ends[1]);
    FILE *stream = fdopen(ends[0], "r");
    char *text = NULL;
    size_t size = 0;
    bool is_empty = !stream || getdelim(&text, &size, '\0', stream) < 0;
    if (stream)
        fclose(stream);
    waitpid(child, &outcome, 0);
    *status = WIFSIGNALED(outcome) ? 128 + WTERMSIG(outcome) : WEXITSTATUS(outcome);
    return is_empty ? format("%s", "") : text;
}

char *bundle_program(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    if (!path)
        fail(1, "cannot find the bundle through /proc/self/exe: %s; mount /proc", strerror(errno));
    return path;
}

/* argv[0] may be a bare name, and AT_EXECFN may be a script. */
const char *bundle_invocation(const char *program, const char *first_argument)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes this pointer as a number
    const char *candidates[] = { (const char *)getauxval(AT_EXECFN), first_argument };
    for (size_t i = 0; i < 2; i++) {
        const char *path = candidates[i];
        path = path && !strchr(path, '/') && i == 0 ? format("./%s", path) : path;
        char *real = path && strchr(path, '/') ? realpath(path, NULL) : NULL;
        if (real && strcmp(real, program) == 0)
            return path;
    }
    return NULL;
}

char *bundle_root_of(const char *program)
{
    char *root = format("%s", program);
    for (int level = 0; level < 2 && strrchr(root, '/'); level++)
        *strrchr(root, '/') = '\0';
    return root;
}

bool bundle_has(const char *folder, const char *name)
{
    char *path = format("%s/%s", folder, name);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}
