#include "common/bundle.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

char *bundle_program(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    if (!path)
        fail(1, "cannot find the bundle through /proc/self/exe: %s; mount /proc", strerror(errno));
    return path;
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
