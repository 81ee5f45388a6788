#include "launcher/job_settings.h"

#include <langinfo.h>
#include <locale.h>
#include <sched.h>
#include <sys/resource.h>

#include "common/bundle.h"

enum {
    /* numpy, scipy and a framework each start a pool or two, of one thread for each core. */
    THREAD_POOLS = 8
};

static bool is_utf8(const char *locale)
{
    return setlocale(LC_CTYPE, locale) && strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

/* Without a locale, Python 3.5 and 3.6 take all text for ASCII, file names included. From 3.7
 * Python chooses UTF-8 by itself, much as this does. */
void job_settings_choose_locale(const char *bundle)
{
    static const char *const choices[] = { "C.UTF-8", "en_US.UTF-8", NULL };
    static const char *const categories[] = { "LC_COLLATE", "LC_MESSAGES", "LC_MONETARY",
                                              "LC_NUMERIC", "LC_TIME",     NULL };
    if (!bundle_has(bundle, "libexec/python3.6") && !bundle_has(bundle, "libexec/python3.5"))
        return;
    const char *chosen = setlocale(LC_CTYPE, ""), *coerce = getenv("PYTHONCOERCECLOCALE");
    if ((chosen && strcmp(chosen, "C") != 0 && strcmp(chosen, "POSIX") != 0) ||
        (coerce && strcmp(coerce, "0") == 0))
        return;
    const char *const *choice = choices, *all = getenv("LC_ALL");
    while (*choice && !is_utf8(*choice))
        choice++;
    if (!*choice)
        return;
    /* LC_ALL would outrank LC_CTYPE. It meant "C" here, and the other categories keep that. */
    if (all && *all) {
        for (const char *const *category = categories; *category; category++)
            setenv(*category, "C", 1);
        unsetenv("LC_ALL");
    }
    setenv("LC_CTYPE", *choice, 1);
}

/* Threads count against the limit on processes, and OpenBLAS dies if it cannot start one. */
void job_settings_limit_threads(void)
{
    static const char *const names[] = { "OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS",
                                         "TF_NUM_INTEROP_THREADS", NULL };
    struct rlimit limit;
    cpu_set_t cores;
    if (getenv(names[0]) || getrlimit(RLIMIT_NPROC, &limit) < 0 ||
        sched_getaffinity(0, sizeof(cores), &cores) < 0)
        return;
    rlim_t share = limit.rlim_cur / THREAD_POOLS;
    for (const char *const *name = names; share < (rlim_t)CPU_COUNT(&cores) && *name; name++)
        setenv(*name, format("%d", share ? (int)share : 1), 0);
}
