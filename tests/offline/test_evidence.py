"""How `new` tells a project's framework and its time, with no network."""

from offline.test_new import NewCase


class Evidence(NewCase):
    def read(self, text, *arguments, name="r.txt", **options):
        (self.files / name).write_text(text)
        return self.new("-r", f"files/{name}", *arguments, **options)

    def stack(self, *arguments, **options):
        found = self.read(*arguments, **options)
        return f"{found['framework']} {found['framework_version']}"

    def test_a_companion_a_marker_or_a_release_candidate_chooses_the_release(self):
        for text, wanted in {
            "peft\ntorchtext==0.18.0": "torch 2.3.1",
            "torchvision==0.3.0": "torch 1.1.0",
            "jax\njaxlib==0.4.23": "jax 0.4.23",
            "tensorflow>=1.12\nkeras==2.2.4": "tensorflow 1.15.5",
            "tensorflow\ntensorflow-addons==0.15.0": "tensorflow 2.7.4",
            "tensorflow-gpu==2.1.0rc1": "tensorflow 2.1.0",
            "torch==1.9; (os_name=='nt')or(python_version<'3')\ntorch==1.8.0": "torch 1.8.0",
        }.items():
            with self.subTest(text):
                self.assertEqual(wanted, self.stack(text))

    def test_a_cuda_pin_the_code_and_the_date_follow_in_that_order(self):
        pinned = "dependencies: [pytorch, pytorch-cuda=11.8]"
        self.assertEqual("torch 2.0.1", self.stack(pinned, "--as-of", "2025-01-01", name="e.yml"))
        self.assertEqual("torch 1.5.1", self.stack("torch", "--as-of", "2020-06-30"))
        self.assertEqual("tensorflow 2.2.3", self.stack("tensorflow", "--as-of", "2020-06-30"))
        (self.files / "model.py").write_text("import tensorflow as tf\ntf.contrib.rnn\n")
        self.assertEqual("tensorflow 1.15.5", self.stack("tensorflow", "--as-of", "2020-06-30"))
        self.assertEqual("tensorflow 1.15.5", self.stack("tensorflow", "--gpu", "8.0"))
        self.new("--as-of", "2020-02-30", status=2)

    def test_a_guess_and_a_doubtful_time_get_warnings(self):
        self.assertIn("PyTorch is a guess", self.read("peft")["warnings"][0])
        self.assertNotIn("cuda", self.read("tqdm"))
        self.assertSays(self.read("tensorflow>=1.11")["warnings"][0], "--as-of", "--tensorflow 1")
        self.assertEqual([], self.read("tensorflow==2.10.1")["warnings"])
        self.assertIn(
            "not checked", self.tfbundle("new", "x", "--offline", "-r", "files/r.txt").stderr
        )
        self.assertNotIn("cuda", self.read("tqdm", "--no-framework"))

    def test_of_two_frameworks_it_says_which_gets_the_gpu(self):
        found = self.read("jax\nflax\ntensorflow")
        self.assertEqual(("jax", True), (found["framework"], "tensorflow-cpu" in found["pip"]))
        self.assertIn("JAX gets the GPU, and TensorFlow computes on the CPU", found["warnings"][0])
        self.assertEqual(
            "tensorflow", self.read("jax\nflax\ntensorflow", "--tensorflow")["framework"]
        )

    def test_a_build_for_another_cuda_brings_its_index_and_its_driver(self):
        found = self.read("torch==2.4.1+cu118", "--driver", "470.82")
        self.assertEqual(("11.8", 2), (found["cuda"], self.written()["format"]))
        self.assertIn("torch==2.4.1+cu118", found["pip"])
        self.assertTrue(found["indexes"][0].endswith("/cu118"))

    def test_an_option_overrules_a_pin_aloud(self):
        found = self.read("tensorflow==2.10.1", "--tensorflow", "2.12")
        self.assertEqual("2.12.0", found["framework_version"])
        self.assertSays(found["changed"][0], "r.txt:1", "--tensorflow decides")

    def test_condas_explicit_list_and_a_pin_of_setuptools(self):
        files = ("linux-64/python-3.8.5-h1_0.conda#0a", "noarch/my-tool-1.0-py_0.tar.bz2")
        lines = "".join(f"https://h.invalid/c/{file}\n" for file in files)
        found = self.read(f"@EXPLICIT\n{lines}")
        self.assertEqual(("3.8", True), (found["python"], "my-tool=1.0" in found["conda"]))
        self.assertIn("setuptools==59.5.0", self.read("torch\nsetuptools==59.5.0")["pip"])
