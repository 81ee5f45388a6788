#include "common/bundle.h"

#include <stdarg.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/wait.h>

void *allocate(size_t count, size_t size_bytes)
{
    void *memory = calloc(count, size_bytes);
    if (!memory)
        fail(1, "out of memory");
    return memory;
}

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

const char *value_of(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value && *value ? value : NULL;
}

bool is_switched_on(const char *name)
{
    return value_of(name) && strcmp(value_of(name), "1") == 0;
}

void assign(const char *name, const char *value)
{
    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* This is FNV-1a. */
uint64_t hash_of(const char *text)
{
    uint64_t hash = 14695981039346656037U;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 1099511628211U;
    return hash;
}

char *replace_all(const char *text, const char *old, const char *new)
{
    const char *done = "";
    for (const char *hit; (hit = strstr(text, old)); text = hit + strlen(old))
        done = format("%s%.*s%s", done, (int)(hit - text), text, new);
    return format("%s%s", done, text);
}

static char *read_and_close(FILE *file)
{
    char *text = NULL;
    size_t size = 0;
    if (!file)
        return NULL;
    bool is_read = getdelim(&text, &size, '\0', file) > 0;
    fclose(file);
    return is_read ? text : NULL;
}

char *read_text(const char *path)
{
    return read_and_close(fopen(path, "re"));
}

char *find_line(const char *path, const char *prefix)
{
    char *rest = read_text(path);
    for (char *line; (line = strsep(&rest, "\r\n"));) {
        if (starts_with(line, prefix))
            return line + strlen(prefix);
    }
    return NULL;
}

char *link_target(const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof(target));
    return format("%.*s", length < 0 ? 0 : (int)length, target);
}

char *output_of(const char *program, char *const *arguments, int *status)
{
    int ends[2], outcome = 0;
    /* Whatever this process becomes must inherit the caller's own choice for this signal. */
    sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    pid_t parent = getpid(), child = -1;
    if (pipe2(ends, O_CLOEXEC) < 0 || (child = fork()) < 0)
        fail(126, "cannot start %s: %s", program, strerror(errno));
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        if (getppid() == parent)
            execv(program, arguments);
        fail(127, "cannot start %s: %s", program, strerror(errno));
    }
    close(ends[1]);
    char *text = read_and_close(fdopen(ends[0], "r"));
    waitpid(child, &outcome, 0);
    signal(SIGCHLD, inherited);
    *status = WIFSIGNALED(outcome) ? 128 + WTERMSIG(outcome) : WEXITSTATUS(outcome);
    return text ? text : format("%s", "");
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
