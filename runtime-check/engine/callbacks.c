#include "engine/callbacks.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>

#include "engine/channel.h"
#include "engine/fatal.h"

static int control_fd;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* It guards `idle`. */
static struct channel *idle;

/* One callback may wait for another, so none may wait for a channel. */
static struct channel *take_channel(void)
{
    int ends[2];
    pthread_mutex_lock(&mutex);
    struct channel *channel = idle;
    if (channel)
        idle = channel->next;
    pthread_mutex_unlock(&mutex);
    if (channel)
        return channel;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        fatal("cannot open a channel", strerror(errno));
    descriptor_send(control_fd, ends[1]);
    close(ends[1]);
    return channel_open(ends[0]);
}

static void give_back(struct channel *channel)
{
    pthread_mutex_lock(&mutex);
    channel->next = idle;
    idle = channel;
    pthread_mutex_unlock(&mutex);
}

/* A kernel's whole state is the token by which Python knows its function. */
static void *read_token(struct tf_construction *construction)
{
    struct tf_status *status = tf.NewStatus();
    int32_t count = 0, size = 0;
    tf.OpKernelConstruction_GetAttrSize(construction, "token", &count, &size, status);
    char *token = allocate((size_t)size, 1);
    tf.OpKernelConstruction_GetAttrString(construction, "token", token, (size_t)size, status);
    if (tf.GetCode(status) != TF_OK)
        tf.OpKernelConstruction_Failure(construction, status);
    tf.DeleteStatus(status);
    return token;
}

/* The fields are the token, and one byte for the type of each result. */
static bool describe_call(const char *token, struct tf_context *context, struct message *call,
                          struct tf_status *status)
{
    int inputs = tf.NumInputs(context), outputs = tf.NumOutputs(context);
    char *types = allocate((size_t)outputs, 1);
    for (int i = 0; i < outputs; i++)
        types[i] = (char)tf.ExpectedOutputDataType(context, i);
    message_add_field(call, token, strlen(token));
    call->fields[call->field_count++] = (struct field){ types, (size_t)outputs };
    call->tensors = allocate((size_t)inputs, sizeof(void *));
    while (call->tensor_count < inputs && tf.GetCode(status) == TF_OK) {
        tf.GetInput(context, call->tensor_count, &call->tensors[call->tensor_count], status);
        call->tensor_count++;
    }
    return tf.GetCode(status) == TF_OK && message_can_be_sent(call, status);
}

/* Replaces the call by its results. */
static void ask_python(struct message *message, struct tf_status *status)
{
    struct channel *channel = take_channel();
    if (!channel_send(channel, message) || !channel_receive(channel, message)) {
        channel_close(channel);
        tf.SetStatus(status, TF_INTERNAL, "Python did not answer a py_func");
        return;
    }
    give_back(channel);
    if (message->kind != TF_OK)
        tf.SetStatus(status, (int)message->kind, message->fields[0].data);
}

static void compute(void *token, struct tf_context *context)
{
    struct tf_status *status = tf.NewStatus();
    struct message message = { 0 };
    if (describe_call(token, context, &message, status))
        ask_python(&message, status);
    for (int i = 0; i < message.tensor_count && tf.GetCode(status) == TF_OK; i++)
        tf.SetOutput(context, i, message.tensors[i], status);
    if (tf.GetCode(status) != TF_OK)
        tf.OpKernelContext_Failure(context, status);
    message_clear(&message);
    tf.DeleteStatus(status);
}

void callbacks_register(int control)
{
    static const char *const operations[] = { "PyFunc", "PyFuncStateless", "EagerPyFunc", NULL };
    struct tf_status *status = tf.NewStatus();
    control_fd = control;
    for (const char *const *name = operations; *name; name++) {
        tf.RegisterKernelBuilder(
            *name, tf.NewKernelBuilder(*name, "CPU", read_token, compute, free), status);
        if (tf.GetCode(status) != TF_OK)
            fatal(*name, tf.Message(status));
    }
    tf.DeleteStatus(status);
}
