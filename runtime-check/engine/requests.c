#include "engine/requests.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "engine/fatal.h"
#include "engine/gpus.h"

/* A request may still arrive after its session was deleted, so these are never freed. */
struct session {
    struct tf_session *inner;
    int users; /* Python counts as one until it deletes the session, and so does each request. */
};
static pthread_mutex_t users_mutex = PTHREAD_MUTEX_INITIALIZER;

struct exchange {
    struct channel *channel;
    struct session *session;
    struct message request, reply;
    struct tf_status *status;
};

struct names {
    const char **items;
    int count;
};

static struct names split_names(struct field field)
{
    struct names names = { allocate(field.size, sizeof(char *)), 0 };
    for (const char *at = field.data; at < field.data + field.size; at += strlen(at) + 1)
        names.items[names.count++] = at;
    return names;
}

static bool add_user(struct session *session)
{
    pthread_mutex_lock(&users_mutex);
    bool exists = session->users > 0;
    session->users += exists;
    pthread_mutex_unlock(&users_mutex);
    return exists;
}

static void remove_user(struct session *session)
{
    pthread_mutex_lock(&users_mutex);
    bool was_last = --session->users == 0;
    pthread_mutex_unlock(&users_mutex);
    if (!was_last)
        return;
    struct tf_status *status = tf.NewStatus();
    tf.DeleteDeprecatedSession(session->inner, status);
    tf.DeleteStatus(status);
}

static void run(struct exchange *exchange)
{
    struct message *request = &exchange->request, *reply = &exchange->reply;
    struct field directory = request->fields[0], handle = request->fields[1],
                 options = request->fields[5];
    /* A graph's relative paths start from Python's directory. */
    if (chdir(directory.data) < 0) {
        tf.SetStatus(exchange->status, TF_FAILED_PRECONDITION,
                     "the engine cannot enter Python's working directory");
        return;
    }
    struct names feeds = split_names(request->fields[2]), fetches = split_names(request->fields[3]),
                 targets = split_names(request->fields[4]);
    struct tf_buffer *metadata = tf.NewBuffer();
    reply->tensors = allocate((size_t)fetches.count, sizeof(void *));
    reply->tensor_count = fetches.count;
    if (handle.size)
        tf.PRun(exchange->session->inner, handle.data, feeds.items, request->tensors, feeds.count,
                fetches.items, reply->tensors, fetches.count, targets.items, targets.count,
                exchange->status);
    else
        tf.Run(exchange->session->inner,
               &(struct tf_buffer){ options.data, .length = options.size }, feeds.items,
               request->tensors, feeds.count, fetches.items, reply->tensors, fetches.count,
               targets.items, targets.count, metadata, exchange->status);
    message_add_field(reply, metadata->data, metadata->length);
    tf.DeleteBuffer(metadata);
    free(feeds.items);
    free(fetches.items);
    free(targets.items);
}

static void set_up(struct exchange *exchange)
{
    const struct field *fields = exchange->request.fields;
    struct names feeds = split_names(fields[0]), fetches = split_names(fields[1]),
                 targets = split_names(fields[2]);
    const char *handle = NULL;
    tf.PRunSetup(exchange->session->inner, feeds.items, feeds.count, fetches.items, fetches.count,
                 targets.items, targets.count, &handle, exchange->status);
    if (handle)
        message_add_field(&exchange->reply, handle, strlen(handle));
    tf.DeletePRunHandle(handle);
    free(feeds.items);
    free(fetches.items);
    free(targets.items);
}

static void extend(struct exchange *exchange)
{
    struct field graph = exchange->request.fields[0];
    tf.ExtendGraph(exchange->session->inner, graph.data, graph.size, exchange->status);
}

/* Closing the stream completes the reply's next field. */
static FILE *open_field(struct exchange *exchange)
{
    struct field *field = &exchange->reply.fields[exchange->reply.field_count++];
    return must_have(open_memstream(&field->data, &field->size));
}

static void list_devices(struct exchange *exchange)
{
    struct tf_status *status = exchange->status;
    struct tf_devices *devices = tf.DeprecatedSessionListDevices(exchange->session->inner, status);
    FILE *lines = open_field(exchange);
    for (int i = 0; tf.GetCode(status) == TF_OK && i < tf.DeviceListCount(devices); i++)
        fprintf(lines, "%s %s %" PRId64 " %" PRIu64 "\n", tf.DeviceListName(devices, i, status),
                tf.DeviceListType(devices, i, status), tf.DeviceListMemoryBytes(devices, i, status),
                tf.DeviceListIncarnation(devices, i, status));
    fclose(lines);
    tf.DeleteDeviceList(devices);
}

static void close_session(struct exchange *exchange)
{
    tf.CloseDeprecatedSession(exchange->session->inner, exchange->status);
}

static void delete_session(struct exchange *exchange)
{
    remove_user(exchange->session);
}

static struct tf_options *read_options(struct exchange *exchange)
{
    struct tf_options *options = tf.NewSessionOptions();
    struct field config = exchange->request.fields[0];
    tf.SetConfig(options, config.data, config.size, exchange->status);
    return options;
}

static void open_session(struct exchange *exchange)
{
    struct tf_options *options = read_options(exchange);
    struct tf_session *inner = NULL;
    if (tf.GetCode(exchange->status) == TF_OK)
        inner = tf.NewDeprecatedSession(options, exchange->status);
    tf.DeleteSessionOptions(options);
    if (!inner)
        return;
    struct session *session = allocate(1, sizeof(*session));
    *session = (struct session){ inner, 1 };
    exchange->reply.number = (intptr_t)session;
}

static void reset(struct exchange *exchange)
{
    struct tf_options *options = read_options(exchange);
    struct names containers = split_names(exchange->request.fields[1]);
    if (tf.GetCode(exchange->status) == TF_OK)
        tf.Reset(options, containers.items, containers.count, exchange->status);
    tf.DeleteSessionOptions(options);
    free(containers.items);
}

static void list_lacking(struct exchange *exchange)
{
    struct names names = split_names(exchange->request.fields[0]);
    struct tf_graph *graph = tf.NewGraph();
    struct tf_status *status = tf.NewStatus();
    FILE *lacking = open_field(exchange);
    for (int i = 0; i < names.count; i++) {
        struct tf_buffer *definition = tf.NewBuffer();
        tf.GraphGetOpDef(graph, names.items[i], definition, status);
        if (tf.GetCode(status) != TF_OK)
            fprintf(lacking, "%s%c", names.items[i], '\0');
        tf.DeleteBuffer(definition);
    }
    fclose(lacking);
    message_add_field(&exchange->reply, tf.Version(), strlen(tf.Version()));
    tf.DeleteStatus(status);
    tf.DeleteGraph(graph);
    free(names.items);
}

static void list_gpus(struct exchange *exchange)
{
    FILE *lines = open_field(exchange);
    gpus_describe(lines);
    fclose(lines);
}

static void share(struct exchange *exchange)
{
    struct channel *channel = exchange->channel;
    int fd = -1;
    segment_release(channel->segment);
    channel->segment = segment_create((size_t)exchange->request.number, &fd);
    descriptor_send(channel->link.fd, fd);
    close(fd);
}

static void answer(struct exchange *exchange)
{
    static void (*const handlers[])(struct exchange *) = {
        [REQUEST_RUN] = run,
        [REQUEST_SET_UP] = set_up,
        [REQUEST_EXTEND] = extend,
        [REQUEST_DEVICES] = list_devices,
        [REQUEST_CLOSE] = close_session,
        [REQUEST_DELETE] = delete_session,
        [REQUEST_OPEN] = open_session,
        [REQUEST_RESET] = reset,
        [REQUEST_LACKS] = list_lacking,
        [REQUEST_GPUS] = list_gpus,
        [REQUEST_SHARE] = share,
    };
    int64_t kind = exchange->request.kind;
    if (kind >= REQUEST_OPEN) {
        handlers[kind](exchange);
        return;
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): open_session() made this number
    struct session *session = (struct session *)(intptr_t)exchange->request.number;
    if (!add_user(session)) {
        tf.SetStatus(exchange->status, TF_FAILED_PRECONDITION, "Session has been closed.");
        return;
    }
    exchange->session = session;
    handlers[kind](exchange);
    remove_user(session);
}

void requests_serve(struct channel *channel)
{
    struct exchange exchange = { channel, .status = tf.NewStatus() };
    bool is_open = true;
    while (is_open && channel_receive(channel, &exchange.request)) {
        tf.SetStatus(exchange.status, TF_OK, "");
        answer(&exchange);
        message_clear(&exchange.request);
        if (tf.GetCode(exchange.status) != TF_OK ||
            !message_can_be_sent(&exchange.reply, exchange.status)) {
            const char *text = tf.Message(exchange.status);
            message_clear(&exchange.reply);
            exchange.reply.kind = tf.GetCode(exchange.status);
            message_add_field(&exchange.reply, text, strlen(text));
        }
        is_open = channel_send(channel, &exchange.reply);
    }
    tf.DeleteStatus(exchange.status);
}
