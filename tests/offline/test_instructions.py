"""Lists of packages under any name, and the instructions of projects that have none."""

from support.machine import SUBDIR
from support.packages import conda, wheel

from offline.test_imports import ImportsCase, notebook


class Lists(ImportsCase):
    def setUp(self):
        super().setUp()
        self.write({"train.py": ""})

    def test_a_list_is_known_by_its_content(self):
        environment = "name: x\ndependencies:\n  - python=3.8\n  - pip:\n    - alpha==1.0\n"
        for name, text in {
            "packages": "alpha==1.0\n",
            "mine.txt": "alpha==1.0\n",
            "seals_env.yml": environment,
            "setup/linux/conda.txt": environment,
            "requirements/base.txt": "alpha==1.0\n",
            "environment.yml": f"# platform: {SUBDIR}\nalpha=1.0=pypi_0\n",
        }.items():
            with self.subTest(name):
                self.assertEqual(["alpha==1.0"], self.added({name: text}))
                self.assertIn(f"paper/{name} is read", self.said.stderr)
                (self.project / name).unlink()

    def test_labels_and_other_tools_files_are_no_lists(self):
        files = {
            "classes.txt": "person\nbicycle\nray\ncar\n",
            "Chart.yaml": "dependencies:\n- name: a",
        }
        self.assertEqual([], self.added(files))

    def test_parts_are_read_together_and_variants_are_not(self):
        names = ("runtime", "torch", "dev", "docs", "cpu")
        files = {f"requirements/{name}.txt": f"for-{name}==1.0" for name in names}
        self.assertEqual(["for-runtime==1.0", "for-torch==1.0"], self.added(files))
        self.assertEqual(["main==1.0"], self.added({"requirements/requirements.txt": "main==1.0"}))

    def test_the_readme_says_which_list_is_meant(self):
        files = {"environment.yml": "dependencies: [sphinx]", "requirements.txt": "alpha"}
        files["README.md"] = "Run `pip install -r requirements.txt`."
        self.assertEqual(["alpha"], self.added(files))

    def test_projects_side_by_side_are_named_and_a_single_one_is_taken(self):
        (self.project / "train.py").unlink()
        self.assertEqual(
            ["alpha", "six"], self.added({"v1/requirements.txt": "alpha\nsix", "v1/a.py": ""})
        )
        self.write({"v2/setup.py": "", "v2/b.py": ""})
        self.assertSays(self.draft(status=1), "several projects", "paper/v1/", "paper/v2/")

    def test_an_extra_or_an_unread_list_gives_the_version_of_an_import(self):
        project = '[project]\nname = "p"\nversion = "1"\ndependencies = ["alpha"]\n'
        project += '[project.optional-dependencies]\nall = ["timm<0.5", "private", "h5py"]\n'
        files = {"pyproject.toml": project, "requirements/more.txt": "mmcv-full<1.7\nlmdb"}
        files["train.py"] = "import timm, mmcv, private"
        self.assertEqual(["alpha", "mmcv-full<1.7", "timm<0.5"], self.added(files))
        self.assertIn("--extra all", self.said.stderr)

    def test_more_forms_of_an_environment(self):
        text = (
            "category: main\ndependencies:\n- sel(linux): a\n- sel(win): b\n- c[version='>=1,<2']"
        )
        self.added({"environment.yml": text})
        self.assertEqual(["a", "c>=1,<2"], self.recipe["conda"][-2:])

    def test_pixis_default_environment_is_read_with_its_locks_versions(self):
        manifest = """[dependencies]\npython = "3.8.*"\ntool = ">=1"
            [pypi-dependencies]\nalpha = "*"
            [target.win-64.dependencies]\nwindows = "*"\n[activation.env]\nMODE = "egl"
            [feature.gpu.pypi-dependencies]\nbeta = "<2"\n[feature.dev.dependencies]\nlint = "*"
            [environments]\ndefault = ["gpu"]"""
        lock = f"environments:\n  default:\n    packages:\n      {SUBDIR}:\n"
        lock += f"      - conda: https://h.invalid/{SUBDIR}/tool-1.0-0.conda\n"
        lock += "      - pypi: https://h.invalid/alpha-1.0-py3-none-any.whl\npackages:\n"
        self.offer(conda("tool", {}, "1.0"), conda("tool", {}, "2.0"))
        self.write({"pixi.toml": manifest, "pixi.lock": lock})
        self.assertEqual({"tool": "1.0", "alpha": "1.0", "beta": "1.0"}, self.pins())
        self.assertEqual({"MODE": "egl"}, self.locked["recipe"]["variables"])
        self.assertIn("lint", self.draft("--group", "dev")["conda"])


class Instructions(ImportsCase):
    def test_each_kind_of_file_gives_its_packages_and_is_named(self):
        for name, text in {
            "README.md": "```sh\n$ pip install -U 'alpha>=1' \\\n  beta  # ours\n```",
            "README.rst": "Install::\n\n    python -m pip install alpha>=1 beta > log\n",
            "INSTALL.md": "1. Run `pip3 install --timeout 60 alpha>=1 beta && make`.",
            "install.sh": 'echo pip install gamma\npip install "alpha>=1"; uv pip install beta',
            "Dockerfile": "ARG V=1\nRUN pip install alpha>=${V} \\\n # why\n beta $OTHER",
            "cog.yaml": "build:\n  python_packages: ['alpha>=1']\n  run: [pip install beta]",
            "demo.ipynb": notebook("!pip install -q alpha>=1\n%pip install beta"),
        }.items():
            for saved in (
                text,
                "\ufeff" + text.replace("\n", "\r\n") if "ipy" not in name else text,
            ):
                with self.subTest(name):
                    self.assertEqual(["alpha>=1", "beta"], self.added({name: saved}))
                    self.assertIn(f"they come from paper/{name}", self.said.stderr)
            (self.project / name).unlink()

    def test_prose_placeholders_and_the_projects_own_name_bring_nothing(self):
        text = """You can pip install whatever you like.
pip install the rest by hand.
```
pip install paper seals <package> ; pip install your_package ./folder
pip install wandb  # optional
```"""
        self.assertEqual([], self.added({"README.md": text, "seals/__init__.py": ""}))

    def test_a_url_is_named_and_not_used_and_its_package_is_not_taken_from_pypi(self):
        text = f"```\npip install secret six -i {self.server.url}/own\n"
        text += "pip install git+https://u:token@h.invalid/x/tool.git\n```"
        self.assertEqual(["six"], self.added({"README.md": text, "a.py": "import secret, tool"}))
        self.assertFalse({"indexes", "files"} & set(self.recipe))
        self.assertSays(self.said.stderr, "/own", "h.invalid/x/tool.git", "--with 'secret --extra")
        self.assertNotIn("token", self.said.stderr)

    def test_beside_a_list_an_instruction_counts_only_for_an_import(self):
        files = {"requirements.txt": "alpha", "README.md": "`pip install beta==1.0 gamma`"}
        self.assertEqual(["alpha", "beta==1.0"], self.added({**files, "a.py": "import beta"}))

    def test_a_version_that_the_code_asserts_outranks_an_instruction(self):
        files = {"README.md": "`pip install timm==0.4.5`"}
        files["a.py"] = 'import timm\nassert timm.__version__ == "0.3.2"  # check'
        self.assertEqual(["timm==0.3.2"], self.added(files))

    def test_the_framework_and_python_follow_an_instruction_where_the_nodes_allow(self):
        for text, wanted in {
            "FROM pytorch/pytorch:1.9.0-cuda11.1-cudnn8-runtime": "torch==1.9.0",
            "FROM python:3.7\nRUN conda install -y pytorch=1.9 -c pytorch": "python=3.7",
        }.items():
            self.added({"Dockerfile": text}, "--torch")
            self.assertIn(wanted, self.recipe["pip"] + self.recipe["conda"])
        self.added({"Dockerfile": "RUN pip install torch==1.4.0"}, "--torch", "--gpu", "8.0")
        self.assertIn("PyTorch 2.", self.recipe["summary"])
        self.assertIn("no such release fits the nodes", self.said.stderr)

    def test_an_instruction_that_has_rotted_gives_way(self):
        self.offer(wheel("top", {}, requires=["alpha>=2"]))
        self.write({"README.md": "`pip install top alpha==1.0 gone`"})
        self.assertEqual({"top": "1.0", "alpha": "2.0"}, self.pins())
        self.assertSays(self.said.stderr, "alpha==1.0 loses its version", "gone is needed here")
