/* Which downloads may run, on a clock of the test's own. Three of the five files are large. */
#include "fetch/turns.h"

#include "groups.h"

enum {
    MB = 1000000
};

/* The first transfer takes a second to connect, and then brings 50 MB/s. */
static struct pace *after_first_trial(struct arena *arena)
{
    struct pace *pace = pace_new(arena, 5, 3, 0);
    assert_true(pace_may_start(pace, 0, 0));
    assert_false(pace_may_start(pace, 1, 0.9));
    assert_true(pace_receive(pace, 0, 1, 1.0));
    assert_true(pace_receive(pace, 0, 25UL * MB, 1.5));
    assert_true(pace_may_start(pace, 1, 1.5) && pace_may_start(pace, 4, 1.5));
    return pace;
}

static struct pace *taking_turns(struct arena *arena)
{
    struct pace *pace = after_first_trial(arena);
    assert_true(pace_receive(pace, 1, 12UL * MB, 2.0));
    assert_true(pace_receive(pace, 0, 13UL * MB, 2.5));
    return pace;
}

static void test_a_full_link_gives_turns(void **arena)
{
    struct pace *pace = taking_turns(*arena);
    assert_false(pace_receive(pace, 1, 1, 2.6));
    assert_true(pace_receive(pace, 3, 1, 2.6));
    assert_false(pace_may_start(pace, 4, 2.6));
    pace_finish(pace, 0);
    assert_true(pace_may_start(pace, 1, 2.7));
    assert_false(pace_may_start(pace, 2, 2.7));
    pace_finish(pace, 1);
    pace_finish(pace, 2);
    assert_true(pace_may_start(pace, 4, 2.8));
}

static void test_connections_that_add_speed_stay_however_late_they_connect(void **arena)
{
    struct pace *pace = after_first_trial(*arena);
    assert_true(pace_receive(pace, 0, 150UL * MB, 4.5));
    assert_true(pace_receive(pace, 1, 25UL * MB, 4.5));
    assert_true(pace_receive(pace, 0, 25UL * MB, 5.0));
    assert_true(pace_receive(pace, 1, 1, 5.1) && pace_receive(pace, 2, 1, 5.1));
}

static void test_a_silent_transfer_holds_nobody_up(void **arena)
{
    assert_true(pace_may_start(pace_new(*arena, 5, 3, 0), 1, 2.0));
    struct pace *pace = taking_turns(*arena);
    assert_false(pace_may_start(pace, 2, 4.4));
    assert_true(pace_may_start(pace, 2, 4.5));
}

static void test_one_large_file_needs_no_trial(void **arena)
{
    assert_true(pace_may_start(pace_new(*arena, 5, 1, 0), 4, 0));
}

int group_pace(struct arena *arena)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(test_a_full_link_gives_turns, arena),
        cmocka_unit_test_prestate(test_connections_that_add_speed_stay_however_late_they_connect,
                                  arena),
        cmocka_unit_test_prestate(test_a_silent_transfer_holds_nobody_up, arena),
        cmocka_unit_test_prestate(test_one_large_file_needs_no_trial, arena),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
