#include "node.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int next_number(char **rest)
{
    return (int)strtol(strsep(rest, ","), NULL, 10);
}

static int read_gpus(struct node_gpu *gpus)
{
    const char *script = getenv("DOUBLE_GPUS");
    char *copy = strdup(script ? script : ""), *rest = copy;
    int count = 0;
    for (char *fields; count < NODE_GPU_LIMIT && (fields = strsep(&rest, ";")) && *fields;
         count++) {
        struct node_gpu *gpu = &gpus[count];
        snprintf(gpu->name, sizeof(gpu->name), "%s", strsep(&fields, ","));
        gpu->capability = next_number(&fields);
        gpu->mode = next_number(&fields);
        gpu->holder = next_number(&fields);
        gpu->bus = next_number(&fields);
        snprintf(gpu->uuid, sizeof(gpu->uuid), "%s", fields);
    }
    free(copy);
    return count;
}

static int find_gpu(const struct node_gpu *gpus, int count, const char *word)
{
    if (*word >= '0' && *word <= '9')
        return strtol(word, NULL, 10) < count ? (int)strtol(word, NULL, 10) : -1;
    for (int i = 0; strlen(word) > 4 && i < count; i++) {
        if (strncmp(gpus[i].uuid, word, strlen(word)) == 0)
            return i;
    }
    return -1;
}

int node_gpus(struct node_gpu *gpus, bool visible_only)
{
    struct node_gpu all[NODE_GPU_LIMIT];
    const char *visible = visible_only ? getenv("CUDA_VISIBLE_DEVICES") : NULL;
    int total = read_gpus(visible ? all : gpus), count = 0;
    if (!visible)
        return total;
    /* An invalid entry ends the list. */
    char *copy = strdup(visible), *rest = copy;
    for (int index = 0;
         rest && count < total && (index = find_gpu(all, total, strsep(&rest, ","))) >= 0;)
        gpus[count++] = all[index];
    free(copy);
    return count;
}

static const char *find_fault(const char *function, const char *suffix)
{
    const char *script = getenv("DOUBLE_FAULTS");
    char key[128];
    snprintf(key, sizeof(key), "%s%s=", function, suffix);
    const char *at = script ? strstr(script, key) : NULL;
    return at ? at + strlen(key) : NULL;
}

int node_fault(const char *function, int bus)
{
    char suffix[16];
    snprintf(suffix, sizeof(suffix), "@%d", bus);
    const char *what = find_fault(function, suffix);
    if (!what && !(what = find_fault(function, "")))
        return 0;
    while (strncmp(what, "hang", 4) == 0)
        pause();
    if (strncmp(what, "crash", 5) == 0)
        raise(SIGSEGV);
    if (strncmp(what, "idle", 4) == 0)
        return FAULT_IDLE;
    return strncmp(what, "flip", 4) == 0 ? FAULT_FLIP : (int)strtol(what, NULL, 10);
}
