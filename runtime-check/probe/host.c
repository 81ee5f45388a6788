#include "probe/host.h"

#include <dirent.h>
#include <gnu/libc-version.h>

#include "common/bundle.h"
#include "common/machine.h"

#define PCI_DEVICES "/sys/bus/pci/devices"
#ifdef __x86_64__
#define CPU_FEATURES "flags"
#else
#define CPU_FEATURES "Features"
#endif

/* The kernel's list, unlike CPUID, leaves out what the kernel has not enabled. */
const char *host_missing_cpu_flags(const char *flags)
{
    const char *present = *flags ? find_line("/proc/cpuinfo", CPU_FEATURES) : NULL, *missing = "";
    char *rest = format("%s", flags);
    for (const char *flag; present && (flag = strsep(&rest, " "));) {
        if (!strstr(format("%s ", present), format(" %s ", flag)))
            missing = format("%s%s%s", missing, *missing ? " " : "", flag);
    }
    return missing;
}

const char *host_module_version(void)
{
    char *rest = find_line("/proc/driver/nvidia/version", "NVRM version:");
    for (const char *word; (word = strsep(&rest, " "));) {
        if (strchr(word, '.') && strspn(word, "0123456789.") == strlen(word))
            return word;
    }
    return "";
}

int host_core_count(void)
{
    char *rest = read_text("/proc/cpuinfo");
    int count = 0;
    for (const char *line; (line = strsep(&rest, "\n"));)
        count += starts_with(line, "processor\t");
    return count;
}

/* Unless `vendor` is NULL, the entries are PCI devices, and that vendor's of this class count. */
static int count_entries(const char *path, const char *vendor, const char *class)
{
    DIR *folder = opendir(path);
    int count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *device = format("%s/%s", path, entry->d_name);
        count +=
            *entry->d_name != '.' && (!vendor || (find_line(format("%s/vendor", device), vendor) &&
                                                  find_line(format("%s/class", device), class)));
    }
    if (folder)
        closedir(folder);
    return count;
}

int host_module_gpu_count(void)
{
    return count_entries("/proc/driver/nvidia/gpus", NULL, NULL);
}

int host_pci_gpu_count(void)
{
    return count_entries(PCI_DEVICES, "0x10de", "0x03");
}

/* Instinct cards are "other" display controllers or accelerators. A console's chip is neither. */
bool host_has_only_amd_gpus(void)
{
    return host_pci_gpu_count() == 0 && host_module_gpu_count() == 0 &&
           (bundle_has("/dev", "kfd") || count_entries(PCI_DEVICES, "0x1002", "0x0380") ||
            count_entries(PCI_DEVICES, "0x1002", "0x12"));
}

void host_check(const struct needs *needs, struct host_findings *host)
{
    snprintf(host->glibc, sizeof(host->glibc), "%s", gnu_get_libc_version());
    const char *missing = host_missing_cpu_flags(needs->cpu);
    host->page_bytes = sysconf(_SC_PAGESIZE);
    if (needs->platform && strcmp(needs->platform, OWN_MACHINE) != 0)
        outcome_fail(&host->outcome, VERDICT_HOST_TOO_OLD,
                     "Use a node of that kind, or lock the recipe with --platform " OWN_MACHINE
                     " and build it here.",
                     "the bundle is for %s processors, and this node is " OWN_MACHINE,
                     needs->platform);
    else if (needs->glibc && version_compare(host->glibc, needs->glibc) < 0)
        outcome_fail(&host->outcome, VERDICT_HOST_TOO_OLD,
                     format("Use a container with a newer system, or set \"glibc\": \"%s\" in the "
                            "recipe and lock it again.",
                            host->glibc),
                     "this node has glibc %s, but the bundle needs %s", host->glibc, needs->glibc);
    else if (*missing)
        outcome_fail(&host->outcome, VERDICT_HOST_TOO_OLD,
                     "Use a newer node. In a virtual machine, ask for the host's own CPU type.",
                     "this CPU lacks %s, so the bundle would die of an illegal instruction",
                     missing);
}
