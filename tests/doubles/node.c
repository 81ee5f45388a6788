#include "node.h"

#include <fcntl.h>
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
    if (strncmp(what, "slow", 4) == 0)
        sleep(1);
    if (strncmp(what, "idle", 4) == 0)
        return FAULT_IDLE;
    return strncmp(what, "flip", 4) == 0 ? FAULT_FLIP : (int)strtol(what, NULL, 10);
}

/* A context is a locked slot file that holds a struct node_user. The index is the GPU's bus. */
static struct {
    int fd;
    struct node_user user;
} contexts[256];

static int open_state(const char *name, int flags)
{
    const char *folder = getenv("DOUBLE_STATE");
    char path[4096];
    snprintf(path, sizeof(path), "%s/%s", folder ? folder : "", name);
    return folder ? open(path, flags | O_CLOEXEC, 0666) : -1;
}

static int open_slot(const struct node_gpu *gpu, int slot, int flags)
{
    char name[32];
    snprintf(name, sizeof(name), "%d.%d", gpu->bus, slot);
    return open_state(name, flags);
}

bool node_enter(const struct node_gpu *gpu)
{
    struct flock whole = { .l_type = F_WRLCK };
    for (int slot = 0; slot < (gpu->mode == 3 ? 1 : NODE_USER_LIMIT); slot++) {
        int fd = contexts[gpu->bus].user.pid ? -1 : open_slot(gpu, slot, O_RDWR | O_CREAT);
        if (fd < 0)
            return true;
        if (fcntl(fd, F_OFD_SETLK, &whole) < 0) {
            close(fd);
            continue;
        }
        contexts[gpu->bus].fd = fd;
        contexts[gpu->bus].user = (struct node_user){ (unsigned)getpid(), 0 };
        node_account(gpu, 0);
        int log = open_state("opened", O_WRONLY | O_CREAT | O_APPEND);
        dprintf(log, "%d\n", gpu->bus);
        close(log);
        return true;
    }
    return false;
}

void node_leave(const struct node_gpu *gpu)
{
    if (contexts[gpu->bus].user.pid)
        close(contexts[gpu->bus].fd);
    contexts[gpu->bus].user.pid = 0;
}

void node_account(const struct node_gpu *gpu, int64_t bytes)
{
    struct node_user *user = &contexts[gpu->bus].user;
    user->bytes += (uint64_t)bytes;
    if (user->pid && pwrite(contexts[gpu->bus].fd, user, sizeof(*user), 0) < 0)
        abort();
}

int node_users(const struct node_gpu *gpu, struct node_user *users)
{
    int count = 0;
    for (int slot = 0, fd; slot < NODE_USER_LIMIT && (fd = open_slot(gpu, slot, O_RDONLY)) >= 0;
         slot++) {
        struct flock whole = { .l_type = F_WRLCK };
        if (fcntl(fd, F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK &&
            read(fd, &users[count], sizeof(*users)) == sizeof(*users))
            count++;
        close(fd);
    }
    return count;
}
