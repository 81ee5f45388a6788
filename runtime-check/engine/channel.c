#include "engine/channel.h"

#include <string.h>

#include "engine/fatal.h"

enum head_word {
    KIND,
    NUMBER,
    FIELDS,
    TENSORS,
    WORDS,
    HEAD_WORDS
};

enum tensor_word {
    TYPE,
    SIZE,
    OFFSET,
    RANK,
    DIMENSIONS
};

struct channel *channel_open(int fd)
{
    struct channel *channel = allocate(1, sizeof(*channel));
    channel->link.fd = fd;
    return channel;
}

void channel_close(struct channel *channel)
{
    close(channel->link.fd);
    segment_release(channel->segment);
    free(channel);
}

static void free_strings(void *data, size_t size, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < size / sizeof(struct tf_string); i++)
        tf.StringDealloc((struct tf_string *)data + i);
    free(data);
}

static struct tf_tensor *make_strings(const int64_t *words, const int64_t *lengths)
{
    size_t count = 1;
    for (int64_t i = 0; i < words[RANK]; i++)
        count *= (size_t)words[DIMENSIONS + i];
    struct tf_string *strings = allocate(count, sizeof(*strings));
    const char *text = (const char *)(lengths + count);
    for (size_t i = 0; i < count; text += lengths[i++]) {
        tf.StringInit(&strings[i]);
        tf.StringCopy(&strings[i], text, (size_t)lengths[i]);
    }
    return tf.NewTensor(TF_STRING, words + DIMENSIONS, (int)words[RANK], strings,
                        count * sizeof(*strings), free_strings, NULL);
}

static bool read_tensor(struct channel *channel, const int64_t *words, struct tf_tensor **tensor)
{
    int type = (int)words[TYPE], rank = (int)words[RANK];
    /* TF_Run() takes a resource handle as a scalar that holds its serialized bytes. */
    if (type == TF_RESOURCE)
        rank = 0;
    size_t size = (size_t)words[SIZE];
    if (words[OFFSET]) {
        *tensor = segment_lend(channel->segment, (size_t)words[OFFSET], size, type,
                               words + DIMENSIONS, rank);
        return true;
    }
    if (type != TF_STRING) {
        *tensor = must_have(tf.AllocateTensor(type, words + DIMENSIONS, rank, size));
        return size == 0 || link_read(&channel->link, must_have(tf.TensorData(*tensor)), size);
    }
    void *data = allocate(size, 1);
    bool is_whole = link_read(&channel->link, data, size);
    if (is_whole)
        *tensor = make_strings(words, data);
    free(data);
    return is_whole;
}

bool channel_receive(struct channel *channel, struct message *message)
{
    int64_t head[HEAD_WORDS];
    if (!link_read(&channel->link, head, sizeof(head)) || head[FIELDS] > FIELD_LIMIT)
        return false;
    *message = (struct message){ head[KIND], head[NUMBER], (int)head[FIELDS], (int)head[TENSORS],
                                 .tensors = allocate((size_t)head[TENSORS], sizeof(void *)) };
    int64_t *words = allocate((size_t)head[WORDS], sizeof(*words)), *at = words;
    bool is_whole = link_read(&channel->link, words, (size_t)head[WORDS] * sizeof(*words));
    for (int i = 0; is_whole && i < message->field_count; i++, at++) {
        message->fields[i] = (struct field){ allocate((size_t)*at, 1), (size_t)*at };
        is_whole = link_read(&channel->link, message->fields[i].data, (size_t)*at);
    }
    for (int i = 0; is_whole && i < message->tensor_count; i++, at += DIMENSIONS + at[RANK])
        is_whole = read_tensor(channel, at, &message->tensors[i]);
    free(words);
    if (!is_whole)
        message_clear(message);
    return is_whole;
}

static void write_word(struct channel *channel, int64_t word)
{
    link_write(&channel->link, &word, sizeof(word));
}

static size_t size_when_sent(const struct tf_tensor *tensor)
{
    size_t count = (size_t)tf.TensorElementCount(tensor), size = count * sizeof(int64_t);
    if (tf.TensorType(tensor) != TF_STRING)
        return count ? tf.TensorByteSize(tensor) : 0;
    for (size_t i = 0; i < count; i++)
        size += tf.StringGetSize((const struct tf_string *)tf.TensorData(tensor) + i);
    return size;
}

static void write_content(struct channel *channel, const struct tf_tensor *tensor)
{
    size_t count = (size_t)tf.TensorElementCount(tensor);
    if (count == 0)
        return;
    if (tf.TensorType(tensor) != TF_STRING) {
        link_write(&channel->link, tf.TensorData(tensor), tf.TensorByteSize(tensor));
        return;
    }
    const struct tf_string *strings = tf.TensorData(tensor);
    for (size_t i = 0; i < count; i++)
        write_word(channel, (int64_t)tf.StringGetSize(&strings[i]));
    for (size_t i = 0; i < count; i++)
        link_write(&channel->link, tf.StringGetDataPointer(&strings[i]),
                   tf.StringGetSize(&strings[i]));
}

bool channel_send(struct channel *channel, struct message *message)
{
    int64_t head[HEAD_WORDS] = { message->kind, message->number, message->field_count,
                                 message->tensor_count, message->field_count };
    for (int i = 0; i < message->tensor_count; i++)
        head[WORDS] += DIMENSIONS + tf.NumDims(message->tensors[i]);
    link_write(&channel->link, head, sizeof(head));
    for (int i = 0; i < message->field_count; i++)
        write_word(channel, (int64_t)message->fields[i].size);
    for (int i = 0; i < message->tensor_count; i++) {
        const struct tf_tensor *tensor = message->tensors[i];
        int64_t words[DIMENSIONS] = { tf.TensorType(tensor), (int64_t)size_when_sent(tensor), 0,
                                      tf.NumDims(tensor) };
        link_write(&channel->link, words, sizeof(words));
        for (int axis = 0; axis < words[RANK]; axis++)
            write_word(channel, tf.Dim(tensor, axis));
    }
    for (int i = 0; i < message->field_count; i++)
        link_write(&channel->link, message->fields[i].data, message->fields[i].size);
    for (int i = 0; i < message->tensor_count; i++)
        write_content(channel, message->tensors[i]);
    /* A result may be a feed in shared memory, which should be free before Python goes on. */
    message_clear(message);
    return link_flush(&channel->link);
}

void message_add_field(struct message *message, const void *data, size_t size)
{
    char *copy = allocate(size, 1);
    if (size)
        memcpy(copy, data, size);
    message->fields[message->field_count++] = (struct field){ copy, size };
}

bool message_can_be_sent(const struct message *message, struct tf_status *status)
{
    for (int i = 0; i < message->tensor_count; i++) {
        int type = tf.TensorType(message->tensors[i]);
        if (type == TF_RESOURCE || type == TF_VARIANT) {
            tf.SetStatus(status, TF_INTERNAL, "a resource or a variant cannot become an ndarray");
            return false;
        }
    }
    return true;
}

void message_clear(struct message *message)
{
    for (int i = 0; i < message->field_count; i++)
        free(message->fields[i].data);
    for (int i = 0; i < message->tensor_count; i++)
        tf.DeleteTensor(message->tensors[i]);
    free(message->tensors);
    *message = (struct message){ 0 };
}
