#include "probe/network.h"

#include <dlfcn.h>

#include "common/bundle.h"
#include "probe/binding.h"
#include "probe/grant.h"

/* src/init.cc logs this once ncclNetInit() has tried the plug-ins, then IB, then Socket. */
#define CHOICE "Using network "

enum {
    QUOTED_LINES = 6
};

struct nccl_id {
    char bytes[128];
};

#define NCCL_FUNCTIONS(X)                                                                          \
    X(make_id, ncclGetUniqueId, (struct nccl_id *))                                                \
    X(start, ncclCommInitRank, (void **, int, struct nccl_id, int))

struct nccl {
    NCCL_FUNCTIONS(BINDING_FIELD)
};

void network_ask(const struct needs *needs, struct network_findings *network)
{
    /* The environment wins over nccl.conf (src/misc/param.cc). A job's NCCL_COMM_ID and the port
     * for diagnostics (src/ras) are left to the job itself. */
    static const char *const variables[][2] = { { "NCCL_DEBUG", "INFO" },
                                                { "NCCL_DEBUG_SUBSYS", "INIT,NET,ENV" },
                                                { "NCCL_DEBUG_FILE", "/proc/self/fd/1" },
                                                { "NCCL_RAS_ENABLE", "0" },
                                                { "NCCL_COMM_ID", NULL } };
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        assign(variables[i][0], variables[i][1]);
    /* NCCL opens its log afresh, and would write over other libraries' messages. */
    dup2(STDIN_FILENO, STDERR_FILENO);
    const struct texts *names = needs->is_environment ? &needs->paths : &needs->libraries;
    struct nccl nccl, *api = &nccl;
    const struct binding table[] = { NCCL_FUNCTIONS(BINDING_ROW){ 0 } };
    void *library = dlopen(names->items[needs_find_library(needs, "libnccl.so")], RTLD_NOW),
         *communicator = NULL;
    if (!library || binding_fill(library, table))
        return;
    /* NCCL opens this name (src/misc/ibvsymbols.cc), and does not log why that failed. */
    if (!dlopen("libibverbs.so.1", RTLD_NOW))
        snprintf(network->verbs_fault, sizeof(network->verbs_fault), "%s", dlerror());
    struct nccl_id id;
    if (nccl.make_id(&id) == 0)
        nccl.start(&communicator, 1, id, 0);
}

bool network_is_tcp(const char *name)
{
    /* src/transport/net_socket.cc has the name, and src/plugin/net.cc ignores its case. */
    return name && strcasecmp(name, "Socket") == 0;
}

bool network_must_be_fast(struct fabric fabric)
{
    return fabric.name && grant_spans_nodes() && !is_switched_on("TFBUNDLE_ALLOW_TCP") &&
           !network_is_tcp(value_of("NCCL_NET"));
}

/* Returns the log's first lines that hold `word`, without their host and process. */
static const char *quote(const char *log, const char *word)
{
    const char *lines = "";
    char *rest = format("%s", log);
    int count = 0;
    for (const char *line; count < QUOTED_LINES && (line = strsep(&rest, "\n"));) {
        const char *own = strstr(line, " NCCL ");
        if (own && strstr(own, word))
            lines = format("%s%s%.300s", lines, count++ ? "; " : "", own + strlen(" NCCL INFO "));
    }
    return lines;
}

struct cause {
    const char *problem, *remedy;
};

/* NCCL opens libnccl-net.so, or what NCCL_NET_PLUGIN names (src/plugin/plugin_open.cc). */
static struct cause explain_plug_in(const struct needs *needs, const char *log)
{
    const char *said = quote(log, "NET/Plugin"), *own = quote(log, "NET/OFI");
    const char *remedy =
        "Load the site's aws-ofi-nccl module for this CUDA, so that libnccl-net.so is on "
        "LD_LIBRARY_PATH. In a container, bind it and its libfabric too.";
    if (!needs->is_environment && bundle_has(needs->root, "lib/libfabric.so.1"))
        remedy = format(
            "%s The bundle has a libfabric of its own, so name the site's in LD_PRELOAD.", remedy);
    return (struct cause){ format("it has no working plug-in (%s)", *own ? own : said), remedy };
}

/* src/transport/net_ib/init.cc reads these two variables, and takes only active ports. */
static struct cause explain_infiniband(const char *log, const char *verbs_fault)
{
    if (strstr(log, "NCCL_IB_DISABLE set by environment to 1"))
        return (struct cause){ "NCCL_IB_DISABLE is 1",
                               "Unset that, here or in ~/.nccl.conf or /etc/nccl.conf." };
    if (*verbs_fault)
        return (struct cause){ format("InfiniBand's library does not load (%s)", verbs_fault),
                               "Load the site's module for rdma-core. An image needs rdma-core in "
                               "its base, as the default base has." };
    if (!bundle_has("/dev", "infiniband"))
        return (struct cause){
            "/dev/infiniband is missing",
            "Give the container that directory: leave out Apptainer's --contain, or add --device."
        };
    if (strstr(log, "NCCL_IB_HCA set to"))
        return (struct cause){ format("no active port matches (%s)", quote(log, "NCCL_IB_HCA")),
                               "Unset NCCL_IB_HCA, or name a device from /sys/class/infiniband." };
    return (struct cause){ format("it finds no usable device (%s)", quote(log, "NET/IB")),
                           "This libibverbs may lack the card's driver. " ASK_ADMINISTRATORS };
}

void network_judge(const struct needs *needs, struct fabric fabric, const char *log,
                   const char *ending, struct network_findings *network)
{
    const char *chosen = strstr(log, CHOICE), *asked = value_of("NCCL_NET"),
               *warnings = quote(log, " WARN ");
    snprintf(network->fabric, sizeof(network->fabric), "%s", fabric.name ? fabric.name : "");
    if (chosen) {
        chosen += strlen(CHOICE);
        snprintf(network->used, sizeof(network->used), "%.*s", (int)strcspn(chosen, "\n"), chosen);
    } else {
        snprintf(network->unknown, sizeof(network->unknown), "%s",
                 ending      ? format("it %s", ending)
                 : *warnings ? warnings
                             : "it named none");
    }
    /* With NCCL_NET, NCCL takes that network or none (src/plugin/net.cc). Any other failure of this
     * small trial is no verdict on the job. */
    bool is_refused = !chosen && asked && !ending &&
                      (strstr(warnings, "NET plugin") || strstr(warnings, "not found"));
    if (!network_must_be_fast(fabric) || !(network_is_tcp(network->used) || is_refused))
        return;
    struct cause cause = fabric.needs_plug_in ? explain_plug_in(needs, log)
                                              : explain_infiniband(log, network->verbs_fault);
    if (is_refused && !fabric.needs_plug_in && strcasecmp(asked, "IB") != 0)
        cause = (struct cause){ format("NCCL_NET asks for '%s'", asked), "Unset that variable." };
    outcome_fail(&network->outcome, VERDICT_SLOW_NETWORK,
                 format("%s To run over TCP all the same, set %s.", cause.remedy,
                        is_refused ? "NCCL_NET=Socket" : "TFBUNDLE_ALLOW_TCP=1"),
                 "this job spans nodes, and NCCL cannot use their %s, because %s", fabric.name,
                 cause.problem);
}
