"""requirements.txt and environment.yml, as users write them."""

from support import packages

from offline.test_new import NewCase

CLEAN = "tensorflow==2.10.1\npandas[excel]>=1.3,<2\ntqdm\n"
ENVIRONMENT = """name: lab
channels:
  - conda-forge
dependencies:
  - python=3.8
  - ffmpeg
  - pip:
    - tensorflow==2.10.1
"""


class Requirements(NewCase):
    def read(self, text, *arguments, **options):
        (self.files / "r.txt").write_bytes(packages.as_bytes(text))
        return self.new("-r", "files/r.txt", *arguments, **options)

    def test_harmless_habits_give_the_clean_result(self):
        clean = self.read(CLEAN)
        self.assertEqual(["pandas[excel]>=1.3,<2", "tqdm"], self.written()["pip"])
        for text in (
            "\ufeff" + CLEAN,
            CLEAN.encode("utf-16"),
            CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", "\r"),
            CLEAN.replace("\n", "\t# a comment\n\n"),
            "# caf\xe9 \\\n".encode("latin-1") + CLEAN.strip().encode(),
            CLEAN.replace("pandas[excel]>=1.3,<2", "  Pandas [ excel ] ( >= 1.3 , < 2 )"),
            CLEAN.replace("tensorflow==", "Tensorflow_GPU == "),
            CLEAN + 'tensorflow-macos==2.9; sys_platform == "darwin"\n--prefer-binary\ntqdm\n',
        ):
            with self.subTest(text):
                self.assertEqual(clean, self.read(text))

    def test_hashes_change_nothing_but_a_note(self):
        hashed = CLEAN.replace(
            "2.10.1", "2.10.1 \\\n --hash=sha256:00 \\\n --hash=sha256:11\n # via"
        )
        found = self.read(hashed)
        self.assertIn("--hash", found["changed"].pop())
        self.assertEqual(self.read(CLEAN), found)

    def test_the_frameworks_line_chooses_the_stack(self):
        for line, wanted in {
            "tensorflow==1.12.0": "tensorflow-gpu==1.12.0",
            "tensorflow-gpu>=1.8,<2": "tensorflow-gpu==1.15.5",
            "tensorflow~=2.4.0": "tensorflow==2.4.4",
            "tensorflow==2.4": "tensorflow==2.4",
            "tensorflow==2.4.*,!=2.4.1": "tensorflow==2.4.4",
            "jax==0.4.8\ntensorflow==2.12.0": "tensorflow==2.12.0",
            "torch==1.13.1+cu117": "torch==1.13.1",
            "jax[cuda12]==0.5.2\njaxlib==0.5.1": "jax[cuda12]==0.5.2",
        }.items():
            with self.subTest(line):
                self.assertIn(wanted, self.read(line)["pip"])

    def test_two_versions_are_not_guessed_between(self):
        self.assertSays(self.read(CLEAN + "tensorflow<2", status=1), "r.txt:1", "r.txt:4")
        self.assertIn("has 2.12.0", self.read(CLEAN, "--like", "tf-2.12-cuda11.8", status=1))

    def test_a_known_pin_survives_unless_the_user_pins_past_it(self):
        self.assertIn("numpy<2", self.read(CLEAN + "numpy")["pip"])
        self.assertLessEqual(
            {"numpy<2", "numpy>=1.22"}, set(self.read(CLEAN + "numpy>=1.22")["pip"])
        )
        found = self.read("tensorflow==1.13.2\nnumpy\nnumpy==1.19.5")
        self.assertEqual(["numpy==1.19.5"], [line for line in found["pip"] if "numpy" in line])
        self.assertIn("replaces numpy<1.17", found["changed"][0])

    def test_includes_constraints_and_source_archives(self):
        (self.files / "sub").mkdir()
        (self.files / "sub/base.txt").write_text("six\n-r ../r.txt\n-c limits.txt\n")
        (self.files / "sub/limits.txt").write_text("scipy<1.10\n")
        found = self.read("-rsub/base.txt\n--no-binary=wrapt\n" + CLEAN)
        self.assertIn("six", found["pip"])
        self.assertEqual((["scipy<1.10"], ["wrapt"]), (found["constraints"], found["sdists"]))

    def test_a_file_address_is_decoded(self):
        wheel = self.files / "my wheels/my_op-1.0+cpu-py3-none-any.whl"
        wheel.parent.mkdir()
        wheel.write_bytes(packages.wheel("my-op", {}).data)
        self.assertIn("my%20wheels/my_op-1.0%2Bcpu", wheel.as_uri())
        [file] = self.read(f"my-op @ {wheel.as_uri()}\n")["files"]
        self.assertEqual(f"files/my wheels/{wheel.name}", file["path"])

    def test_files_by_path_and_by_address(self):
        self.server.offer(packages.wheel("my-op", {}))
        self.server.offer(packages.sdist("my-tool", {}, "2.0"))
        lines = [
            "./my_op-1.0-py3-none-any.whl",
            f"my-tool @ {(self.files / 'my-tool-2.0.tar.gz').as_uri()}",
            f"https://h.invalid/far-3.0%2Bx-py3-none-any.whl#sha256={'0' * 64}",
            "https://h.invalid/archive/main.zip#egg=named",
        ]
        files = self.read("\n".join(lines))["files"]
        self.assertEqual(
            [
                ("my-op", "1.0", "files/my_op-1.0-py3-none-any.whl", None, None),
                ("my-tool", "2.0", "files/my-tool-2.0.tar.gz", "sdist", None),
                ("far", "3.0+x", None, None, "0" * 64),
                ("named", "0", None, "sdist", None),
            ],
            [tuple(map(file.get, ("name", "version", "path", "as", "sha256"))) for file in files],
        )

    def test_what_is_left_out_or_changed_is_said_with_its_line(self):
        lines = [
            "--extra-index-url https://me:secret@h.invalid/simple",
            "-e .",
            "x @ git+https://me:secret@h.invalid/x.git@v1",
            "-f https://h.invalid/whl/cpu",
            "pkg-resources==0.0.0",
            "nvidia-cudnn-cu12==9.1.0.70",
            "certifi @ file:///croot/certifi_16714/work/certifi",
            "opencv-python==4.8.0.76",
            "tensorflow",
        ]
        found = self.read("\n".join(lines))
        numbers = {
            key: [int(note.split(":")[1]) for note in found[key]] for key in ("left_out", "changed")
        }
        self.assertEqual({"left_out": [2, 4, 5, 6], "changed": [1, 3, 7, 8]}, numbers)
        self.assertEqual(["certifi", "opencv-python-headless==4.8.0.76"], self.written()["pip"][:2])
        self.assertNotIn("secret", str(found))

    def test_a_fragment_is_not_called_a_password(self):
        self.assertEqual(
            [], self.read("git+https://h.invalid/lab/long-name#long-name-2")["changed"]
        )

    def test_a_list_too_long_for_a_recipe_is_refused(self):
        lines = "".join(f"a-package-with-a-long-name-{n}==1\n" for n in range(30000))
        self.assertIn("limit of 1 MiB", self.read(lines, status=1))

    def test_a_file_without_packages_is_refused(self):
        self.assertIn("names no package", self.read("# nothing\n", status=1))

    def test_condas_exported_list_is_read_too(self):
        found = self.read(
            "python=3.7.9=h7579374_0\nnumpy=1.18.5=py37h_0\ntensorflow=1.15.4=pypi_0\n"
            "x264=1!157.20191217=h7b6447c_0\n"
        )
        self.assertIn("x264=1!157.20191217", found["conda"])
        self.assertLessEqual({"numpy==1.18.5", "tensorflow-gpu==1.15.4"}, set(found["pip"]))

    def test_mistakes_are_located_and_explained(self):
        for line, hint in {
            "numpy=1.19": "'=='",
            "numpy 1.19": "'=='",
            "numpy pandas": "own line",
            "pip install numpy": "own line",
            "numpy=>1.19": "'=>' is not one of",
            "numpy>1 <2": "comma",
            "numpy==": "not a version",
            "numpy[a": "']'",
            "- numpy": "use -f",
            "--requirment a": "did you mean '--requirement'",
            "-r absent.txt": "does not exist",
            "-r ./absent.txt": "'files/absent.txt' does not exist",
            "./absent-1.0-py3-none-any.whl": "does not exist",
            "-r https://me:secret@h.invalid/r.txt": "download https://***@h.invalid/r.txt",
            "numpy\x01": "control character",
        }.items():
            with self.subTest(line):
                error = self.read(f"six\n{line}\n", status=1)
                self.assertSays(error, "files/r.txt:2", hint)
                self.assertNotIn("secret", error)
        for line, column in {"  numpy=1.19": 8, " --requirment a": 2, "nu\x01mpy": 3}.items():
            self.assertIn(f"files/r.txt:2:{column}: ", self.read(f"six\n{line}\n", status=1))


class Environments(NewCase):
    def read(self, text, *arguments, **options):
        (self.files / "e.yml").write_bytes(packages.as_bytes(text))
        return self.new("-f", "files/e.yml", *arguments, **options)

    def test_harmless_habits_give_the_clean_result(self):
        clean = self.read(ENVIRONMENT)
        self.assertEqual(["python=3.8", "ffmpeg"], self.written()["conda"])
        for text in (
            "\ufeff---\n" + ENVIRONMENT.replace("\n", " # c\r\n"),
            ENVIRONMENT.encode("utf-16"),
            ENVIRONMENT.replace("\n  ", "\n"),
            ENVIRONMENT.replace("python=3.8", '"Python 3.8.*"'),
            ENVIRONMENT.replace("python=3.8", "python=3.8.5=h7579374_1"),
            ENVIRONMENT.replace("python=3.8", "python >=3.7, <3.9"),
            ENVIRONMENT.replace("ffmpeg", "conda-forge::ffmpeg") + "prefix: C:\\envs\\lab\n",
            "dependencies: [python==3.8, ffmpeg, tensorflow-gpu=2.10]",
        ):
            with self.subTest(text):
                self.assertEqual(clean, self.read(text))

    def test_python_3_10_is_not_3_1(self):
        self.assertEqual("3.10", self.read("dependencies:\n- python=3.10\n")["python"])

    def test_an_export_keeps_the_users_packages_and_drops_the_plumbing(self):
        specs = "_libgcc_mutex=0.1=main cudatoolkit=10.1.243=h6bb024c_0 cudnn=7.6.5=cuda10.1_0 "
        specs += "libstdcxx-ng=9.1.0=hdf63c60_0 mkl=2020.2=256 numpy=1.18.5=py37ha1c710e_0 "
        specs += "numpy-base=1.18.5=py37_0 opencv=3.4.2=py37_1 pandas=1.1 python=3.7.9=h7579374_0 "
        specs += (
            "tensorflow-base=2.1.0=gpu_py37_0 tensorflow-gpu=2.1.0=h0d30ee6_0 xarray=0.16.1=py_0"
        )
        (self.files / "more.txt").write_text("tqdm")
        text = "".join(f"- {spec}\n" for spec in specs.split())
        found = self.read(f"channels: [bioconda]\ndependencies:\n{text}- pip:\n  - -r more.txt\n")
        wanted = (
            "tensorflow==2.1.0 numpy==1.18.5 opencv-python-headless==3.4.2.* pandas==1.1.* tqdm"
        )
        self.assertEqual(wanted.split(), self.written()["pip"])
        self.assertEqual(["xarray=0.16.1"], self.written()["conda"])
        self.assertEqual(8, len(found["left_out"]))

    def test_mistakes_are_located_and_explained(self):
        for old, new, *words in (
            ("dependencies", "dependancies", "e.yml:4:1", "did you mean 'dependencies'"),
            ("  - ffmpeg", "\t- ffmpeg", "e.yml:6:1", "a tab"),
            ("- pip:", "- pip", "e.yml:7:5", "needs a colon"),
            ("  - pip:", "pip:", "e.yml:7:1", "belongs in the list"),
            ("python=3.8", "python: 3.8", "e.yml:5:5", "expected a package"),
            ("ffmpeg", "ffmpeg scipy", "e.yml:6:5", "one conda package"),
            ("name: lab", "channels: []", "e.yml:2:1", "repeated"),
            ("name: lab", "name: &a [*a]", "levels"),
            ("name: lab", "name: a\n---", "second document"),
            (ENVIRONMENT, "alpha\nbeta\n", "goes with -r"),
        ):
            with self.subTest(new):
                self.assertSays(self.read(ENVIRONMENT.replace(old, new), status=1), *words)

    def test_condas_name_for_pytorch_chooses_its_stack(self):
        self.assertEqual("torch==2.1.2", self.read("dependencies:\n- pytorch=2.1.2\n")["pip"][0])
