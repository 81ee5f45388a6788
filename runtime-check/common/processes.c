#include "common/processes.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct proc_path {
    char text[NAME_MAX + 32];
};

static struct proc_path proc_path(pid_t pid, const char *folder, const char *name)
{
    struct proc_path path;
    snprintf(path.text, sizeof(path.text), "/proc/%d/%s%s", pid, folder, name);
    return path;
}

static bool starts_with_path(const char *text, const char *path)
{
    size_t length = strlen(path);
    return text && strncmp(text, path, length) == 0 && (!text[length] || text[length] == '/');
}

static bool link_leads_into(struct proc_path link, const char *folder)
{
    char target[PATH_MAX] = "";
    return readlink(link.text, target, sizeof(target) - 1) > 0 && starts_with_path(target, folder);
}

/* The file's records end with the byte `end`. */
static bool file_names(struct proc_path path, int end, const char *text)
{
    FILE *file = fopen(path.text, "re");
    char *record = NULL;
    bool found = false;
    for (size_t size = 0; file && !found && getdelim(&record, &size, end, file) > 0;) {
        for (const char *at = record; !found && (at = strstr(at, text)); at++)
            found = starts_with_path(at, text);
    }
    free(record);
    if (file)
        fclose(file);
    return found;
}

bool processes_has_files(pid_t pid, const char *folder)
{
    bool found = link_leads_into(proc_path(pid, "", "exe"), folder);
    DIR *list = opendir(proc_path(pid, "", "fd").text);
    if (!list)
        return found;
    for (struct dirent *entry; !found && (entry = readdir(list));)
        found = link_leads_into(proc_path(pid, "fd/", entry->d_name), folder);
    closedir(list);
    return found || file_names(proc_path(pid, "", "maps"), '\n', folder);
}

bool processes_is_helper(pid_t pid)
{
    char name[32] = "";
    FILE *file = fopen(proc_path(pid, "", "comm").text, "re");
    bool has_name = file && fgets(name, sizeof(name), file);
    if (file)
        fclose(file);
    return has_name && (strcmp(name, PROCESSES_WATCHER "\n") == 0 ||
                        strcmp(name, "squashfuse_ll\n") == 0 || strcmp(name, "fusermount3\n") == 0);
}

static bool is_user(pid_t pid, const char *folder, const char *text)
{
    if (pid <= 0 || pid == getpid() || access(proc_path(pid, "", "fd").text, R_OK) < 0 ||
        processes_is_helper(pid))
        return false;
    if (text && (link_leads_into(proc_path(pid, "", "cwd"), text) ||
                 file_names(proc_path(pid, "", "environ"), '\0', text) ||
                 file_names(proc_path(pid, "", "cmdline"), '\0', text)))
        return true;
    return processes_has_files(pid, folder);
}

pid_t processes_find_user(const char *folder, const char *text, pid_t likely)
{
    if (is_user(likely, folder, text))
        return likely;
    DIR *list = opendir("/proc");
    pid_t user = 0;
    for (struct dirent *entry; list && !user && (entry = readdir(list));) {
        pid_t pid = (pid_t)strtod(entry->d_name, NULL);
        user = is_user(pid, folder, text) ? pid : 0;
    }
    if (list)
        closedir(list);
    return user;
}
