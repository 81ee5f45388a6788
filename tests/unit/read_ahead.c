/* A stream read ahead gives what it would have given, whenever helpers come and go. */
#include "parallel/read_ahead.h"

#include "groups.h"

enum {
    SOURCE_BYTES = 6000001,
    PIECE_BYTES = 70001
};

struct registry_setting {
    size_t position, helped_bytes;
    bool fails;
    pthread_t owner;
};

static unsigned char byte_at(size_t position)
{
    return (unsigned char)(position % 251);
}

static ssize_t read_source(void *context, void *data, size_t size, struct error *err)
{
    struct registry_setting *source = context;
    if (source->position == SOURCE_BYTES && source->fails)
        return error_set(err, "damaged");
    size_t count = 0;
    while (count < size && source->position < SOURCE_BYTES)
        ((unsigned char *)data)[count++] = byte_at(source->position++);
    source->helped_bytes += pthread_equal(pthread_self(), source->owner) ? 0 : count;
    return (ssize_t)count;
}

/* The one idle thread is wanted back for 20 pieces in every 40. Returns the last read's result. */
static ssize_t read_up_to(struct registry_setting *source, size_t limit, size_t *total,
                          struct error *err)
{
    static unsigned char piece[PIECE_BYTES];
    struct spare_threads spare = { 1 };
    source->owner = pthread_self();
    struct read_ahead *ahead = read_ahead_open((struct stream){ read_source, source }, &spare);
    struct stream stream = read_ahead_stream(ahead);
    bool is_lent = true;
    ssize_t got = 1;
    for (size_t round = 1; got > 0 && *total < limit; round++) {
        got = stream.read(stream.context, piece, sizeof(piece), err);
        for (ssize_t i = 0; i < got; i++)
            assert_true(piece[i] == byte_at((*total)++));
        if (round % 20 == 0) {
            (is_lent ? spare_threads_reclaim : spare_threads_release)(&spare);
            is_lent = !is_lent;
        }
    }
    read_ahead_close(&ahead);
    assert_int_equal(spare.idle, is_lent);
    assert_true(source->helped_bytes > 0);
    return got;
}

static void test_every_byte_comes_in_order(void **state)
{
    (void)state;
    auto_error struct error err = { 0 };
    size_t total = 0;
    assert_int_equal(read_up_to(&(struct registry_setting){ 0 }, SIZE_MAX, &total, &err), 0);
    assert_int_equal(total, SOURCE_BYTES);
}

static void test_a_failure_at_the_end_is_passed_on(void **state)
{
    (void)state;
    auto_error struct error err = { 0 };
    size_t total = 0;
    assert_int_equal(
        read_up_to(&(struct registry_setting){ .fails = true }, SIZE_MAX, &total, &err), -1);
    assert_string_equal(err.message, "damaged");
}

static void test_closing_early_stops_the_helper(void **state)
{
    (void)state;
    auto_error struct error err = { 0 };
    struct registry_setting source = { 0 };
    size_t total = 0;
    assert_true(read_up_to(&source, 1, &total, &err) > 0);
    assert_true(source.position < SOURCE_BYTES);
}

int group_read_ahead(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_byte_comes_in_order),
        cmocka_unit_test(test_a_failure_at_the_end_is_passed_on),
        cmocka_unit_test(test_closing_early_stops_the_helper),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
