"""What TensorFlow 1 code does with its sessions. Runs in a bundle with the engine."""

import multiprocessing
import os
import signal
import socket
import tempfile
import threading
import time
import unittest

import numpy as np
import tensorflow as tf
from tensorflow.python.client import device_lib

RELEASE = int(tf.__version__.split(".")[1])
LARGE = np.arange(1 << 18, dtype="float32").reshape(512, 512)


def add_in_child(answers):
    with tf.Graph().as_default(), tf.Session() as session:
        answers.put(int(session.run(tf.constant(1) + 2)))


class Case(unittest.TestCase):
    def setUp(self):
        tf.reset_default_graph()
        self.session = tf.Session()
        self.addCleanup(self.session.close)
        self.compute = self.session.run
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = folder.name

    def drain(self, dataset):
        item, found = dataset.make_one_shot_iterator().get_next(), []
        with self.assertRaises(tf.errors.OutOfRangeError):
            while True:
                found.append(self.compute(item).tolist())
        return found


class Values(Case):
    def test_each_type_and_layout_comes_back_as_it_went(self):
        values = [LARGE, LARGE.T, LARGE[::2, ::3], np.zeros((0, 3), "int8"), np.array(True)]
        values += [np.arange(4).astype(name) for name in ("float16", "complex128", "uint16")]
        values += [np.array([[b"a\0", b""], [b"\xff" * 200000, b"b"]], object)]
        fed = [tf.placeholder(value.dtype) for value in values]
        found = self.compute([tf.identity(one) for one in fed], dict(zip(fed, values)))
        for value, back in zip(values, found):
            self.assertEqual((value.dtype, value.tolist()), (back.dtype, back.tolist()))

    def test_a_feed_that_a_queue_or_a_variable_keeps_is_not_overwritten(self):
        fed, queue = tf.placeholder("float32", LARGE.shape), tf.FIFOQueue(9, "float32")
        kept = tf.get_variable("kept", initializer=fed, use_resource=True)
        put, take = queue.enqueue(fed), queue.dequeue()
        self.compute(kept.initializer, {fed: LARGE + 7})
        for number in range(3):
            self.compute(put, {fed: LARGE + number})
        self.assertEqual([0, 1, 2], [self.compute(take)[0, 0] for _ in range(3)])
        self.assertEqual(7, self.compute(kept)[0, 0])

    def test_handles(self):
        variable = tf.get_variable("v", initializer=5.0, use_resource=True)
        self.compute(variable.initializer)
        self.assertIn(b"CPU", self.compute(variable.handle).tobytes())
        handle = self.compute(tf.get_session_handle(tf.constant(4.0)))
        fed = tf.placeholder("float32")
        self.assertEqual(8, self.compute(fed * 2, {fed: handle}))

    def test_partial_runs_callables_and_metadata(self):
        first, second = tf.placeholder("int32"), tf.placeholder("int32")
        early = first + 1
        late = early * second
        handle = self.session.partial_run_setup([early, late], [first, second])
        self.assertEqual(3, self.session.partial_run(handle, early, {first: 2}))
        self.assertEqual(15, self.session.partial_run(handle, late, {second: 5}))
        self.assertEqual(9, self.session.make_callable(early, [first])(8))
        metadata, options = tf.RunMetadata(), tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
        self.compute(early, {first: 1}, options, metadata)
        self.assertTrue(metadata.step_stats.dev_stats)

    def test_devices(self):
        self.assertEqual(["/device:CPU:0"], [one.name for one in device_lib.list_local_devices()])
        self.assertEqual((False, True), (tf.test.is_gpu_available(), tf.test.is_built_with_cuda()))
        with tf.Session(config=tf.ConfigProto(device_count={"CPU": 3})) as session:
            self.assertEqual(3, len(session.list_devices()))


class Errors(Case):
    def test_an_error_has_its_class_and_its_operation(self):
        fed = tf.placeholder("float32", name="forgotten")
        with self.assertRaises(tf.errors.InvalidArgumentError) as caught:
            self.compute(fed + 1)
        self.assertIs(fed.op, caught.exception.op)

    def test_a_lacking_operation_is_refused_before_anything_runs(self):
        calls = []
        step = tf.py_func(lambda: calls.append(1), [], [])
        tf.contrib.memory_stats.MaxBytesInUse()
        with self.assertRaisesRegex(tf.errors.NotFoundError, "lacks the operation MaxBytesInUse"):
            self.compute(step)
        self.assertEqual([], calls)

    def test_the_exceptions_of_a_py_func(self):
        def fail(error):
            raise error

        for function, expected, words in (
            (lambda: fail(ValueError("odd")), tf.errors.InvalidArgumentError, "odd"),
            (lambda: fail(StopIteration()), tf.errors.OutOfRangeError, ""),
            (lambda: fail(KeyError("lost")), tf.errors.UnknownError, "lost"),
            (lambda: 1.0, tf.errors.InvalidArgumentError, "float64, but expects float32"),
            (lambda: (1, 2), tf.errors.InvalidArgumentError, "returns 2 values"),
        ):
            with self.assertRaisesRegex(expected, words):
                self.compute(tf.py_func(function, [], tf.float32))


class Input(Case):
    def test_a_generator_with_a_parallel_py_func(self):
        def double(value):
            return tf.py_func(lambda one: one * 2, [value], tf.int64)

        dataset = tf.data.Dataset.from_generator(lambda: iter(range(6)), tf.int64, ())
        dataset = dataset.map(double, num_parallel_calls=3).batch(4).prefetch(1)
        self.assertEqual([[0, 2, 4, 6], [8, 10]], self.drain(dataset))

    @unittest.skipIf(RELEASE < 5, "it came with 1.5")
    def test_records_from_several_files(self):
        paths = [os.path.join(self.folder, name) for name in "ab"]
        for start, path in enumerate(paths):
            with tf.python_io.TFRecordWriter(path) as writer:
                for number in (start, start + 2):
                    writer.write(str(number).encode())
        dataset = tf.data.Dataset.from_tensor_slices(paths)
        dataset = dataset.apply(tf.contrib.data.parallel_interleave(tf.data.TFRecordDataset, 2))
        dataset = dataset.apply(tf.contrib.data.map_and_batch(tf.string_to_number, 2))
        self.assertEqual([[0, 1], [2, 3]], self.drain(dataset))

    def test_queue_runners(self):
        batch = tf.train.batch([tf.train.range_input_producer(6, shuffle=False).dequeue()], 3)
        with tf.train.MonitoredSession() as session:
            self.assertEqual([[0, 1, 2], [3, 4, 5]], [session.run(batch).tolist() for _ in "ab"])

    def test_a_py_func_may_run_a_session(self):
        inner = tf.constant(20)
        outer = tf.py_func(lambda text: self.compute(inner) + len(text), ["ab"], tf.int64)
        with tf.Session(config=tf.ConfigProto(use_per_session_threads=True)) as session:
            self.assertEqual(22, session.run(outer))

    @unittest.skipIf(RELEASE < 13, "it came with 1.13")
    def test_py_function_and_its_gradient(self):
        value = tf.constant(3.0)
        square = tf.py_function(lambda one: one * one, [value], tf.float32)
        self.assertEqual([9, [6]], self.compute([square, tf.gradients(square, value)]))


class Training(Case):
    def test_a_checkpoint_follows_the_working_directory_and_tensorflow_1_reads_it(self):
        variable = tf.Variable([1.5, 2], name="v")
        self.compute(variable.initializer)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        saver = tf.train.Saver()
        path = saver.save(self.session, "./model")
        self.assertEqual([1.5, 2], tf.train.NewCheckpointReader(path).get_tensor("v").tolist())
        with tf.Session() as other:
            saver.restore(other, path)
            self.assertEqual([1.5, 2], other.run(variable).tolist())

    def test_an_estimator_trains_summarises_and_predicts(self):
        def read():
            values = np.linspace(-1, 1, 8, dtype="float32")
            dataset = tf.data.Dataset.from_tensors(({"x": values}, 2 * values + 1)).repeat()
            return dataset.make_one_shot_iterator().get_next()

        columns = [tf.feature_column.numeric_column("x")]
        estimator = tf.estimator.LinearRegressor(columns, self.folder).train(read, steps=300)
        self.assertLess(estimator.evaluate(read, steps=1)["average_loss"], 0.01)
        self.assertAlmostEqual(-1, next(estimator.predict(read))["predictions"][0], 1)
        (events,) = tf.gfile.Glob(self.folder + "/events.*")
        tags = {one.tag for e in tf.train.summary_iterator(events) for one in e.summary.value}
        self.assertIn("loss", tags)

    def test_keras_fits_arrays_and_datasets(self):
        self.addCleanup(tf.keras.backend.clear_session)
        inputs = np.linspace(-1, 1, 32, dtype="float32").reshape(-1, 1)
        model = tf.keras.models.Sequential([tf.keras.layers.Dense(1, input_shape=(1,))])
        model.compile(tf.keras.optimizers.SGD(0.2), "mse")
        model.fit(inputs, 2 * inputs + 1, epochs=60, verbose=0)
        self.assertAlmostEqual(7, model.predict(np.array([[3.0]]))[0, 0], 1)
        if RELEASE >= 12:
            dataset = tf.data.Dataset.from_tensors((inputs, -inputs)).repeat()
            model.fit(dataset, steps_per_epoch=80, verbose=0)
            self.assertAlmostEqual(-3, model.predict(np.array([[3.0]]))[0, 0], 1)


class Threads(Case):
    def test_sessions_have_their_own_variables_and_threads_share_them(self):
        counter = tf.Variable(0)
        step = counter.assign_add(1, use_locking=True)
        with tf.Session() as other:
            for session in (self.session, other):
                session.run(counter.initializer)
            threads = [threading.Thread(target=other.run, args=(step,)) for _ in range(16)]
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
            self.assertEqual((0, 16), (self.compute(counter), other.run(counter)))

    def test_closing_cancels_a_blocked_step(self):
        threading.Timer(0.5, self.session.close).start()
        with self.assertRaises(tf.errors.CancelledError):
            self.compute(tf.FIFOQueue(1, "int32").dequeue())

    def test_closing_does_not_wait_for_a_generator(self):
        go_on = threading.Event()
        self.addCleanup(go_on.set)

        def generate():
            yield 1
            go_on.wait()

        dataset = tf.data.Dataset.from_generator(generate, tf.int64).prefetch(1)
        self.assertEqual(1, self.compute(dataset.make_one_shot_iterator().get_next()))
        self.session.close()

    def test_after_ctrl_c_the_next_step_sees_the_interrupted_one_finished(self):
        def interrupt():
            os.killpg(0, signal.SIGINT)
            time.sleep(0.5)
            return np.int32(1)

        counter = tf.Variable(0)
        step = counter.assign_add(tf.reshape(tf.py_func(interrupt, [], tf.int32), ()))
        self.compute(counter.initializer)
        with self.assertRaises(KeyboardInterrupt):
            self.compute(step)
        self.assertEqual(1, self.compute(counter))

    def test_a_forked_child_gets_an_engine_of_its_own(self):
        value, answers = tf.constant(4), multiprocessing.Queue()
        self.compute(value)
        child = multiprocessing.Process(target=add_in_child, args=(answers,))
        child.start()
        self.assertEqual(3, answers.get(timeout=120))
        child.join()
        self.assertEqual(4, self.compute(value))


if __name__ == "__main__":
    os.setpgid(0, 0)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    socket.setdefaulttimeout(0.01)
    unittest.main()
