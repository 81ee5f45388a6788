#include "probe/grant.h"

#include "common/bundle.h"
#include "common/versions.h"
#include "probe/host.h"

#define SEPARATORS ", \t\r\n"

static const char *listed_grant(const struct scheduler *scheduler)
{
    const char *first = value_of(scheduler->grants[0]);
    return first ? first : value_of(scheduler->grants[1]);
}

const struct scheduler *grant_scheduler(void)
{
    for (const struct scheduler *scheduler = schedulers; scheduler->name; scheduler++) {
        if (value_of(scheduler->job) &&
            (!scheduler->evidence || value_of(scheduler->evidence) || listed_grant(scheduler)))
            return scheduler;
    }
    return NULL;
}

/* Returns the length of "node7" in "node7.example-gpu2". */
static size_t host_length(const char *line)
{
    const char *suffix = strrchr(line, '-');
    size_t before_dot = strcspn(line, ".");
    return suffix && (size_t)(suffix - line) < before_dot ? (size_t)(suffix - line) : before_dot;
}

static bool on_same_host(const char *left, const char *right)
{
    return host_length(left) == host_length(right) && strncmp(left, right, host_length(left)) == 0;
}

/* Returns this node's lines. A file that names only one node is this node's, whatever the name. */
static const char *read_grant_file(const char *variable, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        fail(1,
             "cannot read %s, which %s names: %s. In a container, bind that file, or set "
             "CUDA_VISIBLE_DEVICES to the job's GPUs",
             path, variable, strerror(errno));
    char host[NAME_BYTES] = "", *line = NULL;
    gethostname(host, sizeof(host) - 1);
    const char *here = format("%s-gpu", host), *own = "", *all = "", *first = NULL;
    bool one_node = true;
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        line[strcspn(line, SEPARATORS)] = '\0';
        if (!*line)
            continue;
        first = first ? first : format("%s", line);
        one_node &= on_same_host(line, first);
        all = one_node ? format("%s %s", all, line) : "";
        own = on_same_host(line, here) ? format("%s %s", own, line) : own;
    }
    fclose(file);
    return one_node ? all : own;
}

/* A word is a UUID, or ends in nvidia-smi's number: "1", "gpu1" or "node7-gpu1". */
static bool names_gpu(const char *word, const struct gpu_findings *gpu)
{
    if (starts_with(word, "GPU-") || starts_with(word, "MIG-"))
        return strncmp(gpu->uuid, word, strlen(word)) == 0;
    const char *digits = word + strlen(word);
    while (digits > word && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    return *digits && version_part(digits, 0) == gpu->smi_index;
}

/* Marks the GPUs that the list names, and returns the number of different words in it. */
static int mark_listed(const char *list, struct findings *findings)
{
    char *rest = format("%s", list);
    const char *seen = " ";
    int count = 0;
    for (const char *word; (word = strsep(&rest, SEPARATORS));) {
        if (!*word || strstr(seen, format(" %s ", word)))
            continue;
        seen = format("%s%s ", seen, word);
        count++;
        for (int i = 0; i < findings->gpu_count; i++)
            findings->gpus[i].granted |= names_gpu(word, &findings->gpus[i]);
    }
    return count;
}

/* Decides whether a job whose scheduler names no GPU may use all that it sees. */
static bool may_use_all(const struct scheduler *scheduler, const struct findings *findings)
{
    const char *cores = value_of(scheduler->cores);
    /* CUDA shows one MIG device at a time, however many the job could reach. */
    bool is_confined =
        *findings->gpus[0].uuid != 'M' && host_module_gpu_count() > findings->gpu_count;
    int node_cores = cores ? host_core_count() : 0;
    bool has_whole_node = node_cores > 0 && version_part(cores, 0) >= node_cores;
    return is_confined || has_whole_node || (scheduler->may_not_say && findings->gpu_count == 1);
}

/* Returns true if every visible GPU is the job's. Otherwise it marks those that are. */
static bool read_grant(const struct scheduler *scheduler, struct findings *findings)
{
    const char *path = value_of(scheduler->grant_file);
    /* With CUDA_VISIBLE_DEVICES, the driver shows only what was granted. */
    if (getenv("CUDA_VISIBLE_DEVICES"))
        return true;
    const char *list = listed_grant(scheduler);
    if (path)
        list = read_grant_file(scheduler->grant_file, path);
    int count = list ? mark_listed(list, findings) : 0;
    /* A job that is confined to its GPUs sees them under other numbers. */
    if (count > 0)
        return count >= findings->gpu_count;
    return is_switched_on("TFBUNDLE_ALL_GPUS") || (!list && may_use_all(scheduler, findings));
}

void grant_apply(struct findings *findings)
{
    const struct scheduler *scheduler = grant_scheduler();
    bool all = !scheduler || read_grant(scheduler, findings);
    for (int i = 0; i < findings->gpu_count; i++) {
        struct gpu_findings *gpu = &findings->gpus[i];
        if (all)
            gpu->granted = true;
        else if (!gpu->granted)
            outcome_fail(
                &gpu->outcome, VERDICT_NO_GPU,
                format("Ask for a GPU, for example with '%s'. If your site does not assign "
                       "GPUs to jobs, set TFBUNDLE_ALL_GPUS=1.",
                       scheduler->request),
                "%s did not grant this job the GPU", scheduler->name);
    }
}

bool grant_is_own_process(unsigned pid)
{
    const struct scheduler *scheduler = grant_scheduler();
    if (!scheduler)
        return false;
    FILE *file = fopen(format("/proc/%u/environ", pid), "re");
    if (!file)
        return false;
    const char *wanted = format("%s=%s", scheduler->job, value_of(scheduler->job));
    char *variable = NULL;
    bool found = false;
    for (size_t size = 0; !found && getdelim(&variable, &size, '\0', file) > 0;)
        found = strcmp(variable, wanted) == 0;
    fclose(file);
    return found;
}

bool grant_spans_nodes(void)
{
    const struct scheduler *scheduler = grant_scheduler();
    const char *count = scheduler ? value_of(scheduler->nodes) : NULL,
               *hosts = scheduler ? value_of(scheduler->hosts) : NULL, *first = NULL;
    if (!hosts)
        return count && version_part(count, 0) > 1;
    char *rest = *hosts == '/' ? read_text(hosts) : format("%s", hosts);
    /* LSF puts a count of slots after each host. */
    for (const char *word; (word = strsep(&rest, SEPARATORS));) {
        if (!word[strspn(word, "0123456789")])
            continue;
        if (first && strcmp(first, word) != 0)
            return true;
        first = word;
    }
    return false;
}
