/* A libibverbs with one card, mlx5_0, whose one port is active. It answers what NCCL asks while it
 * chooses a network, and carries no data. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

/* These are the leading members of verbs.h's structs, which is all that NCCL reads here. */
struct device {
    void *operations[2];
    int node_type, transport_type;
    char name[64];
};

enum {
    CONTEXT_BYTES = 4096,
    PORT_COUNT_OFFSET = 227, /* ibv_device_attr.phys_port_cnt */
    PORT_BYTES = 48,
    LINK_LAYER_OFFSET = 46, /* ibv_port_attr.link_layer */
    PORT_ACTIVE = 4,
    INFINIBAND = 1
};

EXPORT struct device **ibv_get_device_list(int *count);
EXPORT void *ibv_open_device(struct device *device);
EXPORT int ibv_query_device(void *context, unsigned char *attributes);
EXPORT int ibv_query_port(void *context, unsigned char port, unsigned char *attributes);
EXPORT int ibv_get_async_event(void);

struct device **ibv_get_device_list(int *count)
{
    static struct device card = { .name = "mlx5_0" }, *list[] = { &card, NULL };
    *count = access("/dev/infiniband", F_OK) == 0;
    return list;
}

void *ibv_open_device(struct device *device)
{
    struct device **context = calloc(1, CONTEXT_BYTES);
    if (context)
        *context = device;
    return context;
}

int ibv_query_device(void *context, unsigned char *attributes)
{
    (void)context;
    attributes[PORT_COUNT_OFFSET] = 1;
    return 0;
}

int ibv_query_port(void *context, unsigned char port, unsigned char *attributes)
{
    (void)context, (void)port;
    memset(attributes, 0, PORT_BYTES);
    attributes[0] = PORT_ACTIVE;
    attributes[LINK_LAYER_OFFSET] = INFINIBAND;
    return 0;
}

int ibv_get_async_event(void)
{
    return pause();
}

#define DOES_NOTHING(name)                                                                         \
    EXPORT int ibv_##name(void);                                                                   \
    int ibv_##name(void)                                                                           \
    {                                                                                              \
        return 0;                                                                                  \
    }
// clang-format off
DOES_NOTHING(free_device_list) DOES_NOTHING(get_device_name) DOES_NOTHING(close_device)
DOES_NOTHING(ack_async_event) DOES_NOTHING(query_gid) DOES_NOTHING(query_qp) DOES_NOTHING(alloc_pd)
DOES_NOTHING(dealloc_pd) DOES_NOTHING(reg_mr) DOES_NOTHING(dereg_mr) DOES_NOTHING(create_cq)
DOES_NOTHING(destroy_cq) DOES_NOTHING(create_qp) DOES_NOTHING(modify_qp) DOES_NOTHING(destroy_qp)
DOES_NOTHING(fork_init) DOES_NOTHING(event_type_str)
