"""`tfbundle audit` on environments that tfbundle did not build."""

import json
import subprocess
import sys

from support.case import Case, run
from support.packages import library

from offline.test_audit import cublas, run_path

SITE = "lib/python3.9/site-packages"
GOOD, OLD = cublas("cublasSetMathMode"), cublas()


def module(*flags):
    return library("_tf.so", calls=("cublasSetMathMode",), links=(GOOD,), flags=flags)


class Environment(Case):
    def setUp(self):
        super().setUp()
        self.root = self.folder / "env"
        self.write(self.files, {"libcublas.so.9.0": OLD})

    def write(self, folder, files):
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)

    def interpreter(self, *flags):
        """A program that only opens its argument, so that the real loader can confirm the audit."""
        source = (
            "#include <dlfcn.h>\nint main(int n, char **v) { return !dlopen(v[n - 1], RTLD_NOW); }"
        )
        (self.root / "bin").mkdir(parents=True, exist_ok=True)
        command = ["cc", "-xc", "-", "-o", self.root / "bin/python", *flags, "-ldl"]
        subprocess.run(command, input=source, text=True, check=True)

    def audit(self, status, **env):
        env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
        return json.loads(
            self.tfbundle("audit", self.root, "--json", env=env, status=status).stdout
        )

    def test_a_sites_module_wins_and_lacks_a_symbol(self):
        self.interpreter()
        self.write(self.root, {f"{SITE}/tensorflow/_tf.so": module(), "lib/libcublas.so.9.0": GOOD})
        result = self.tfbundle("audit", self.root, env={"LD_LIBRARY_PATH": self.files}, status=1)
        winner = self.files / "libcublas.so.9.0"
        self.assertSays(
            result.stdout,
            winner,
            "wins through LD_LIBRARY_PATH",
            "hides the environment's own lib/libcublas.so.9.0",
        )
        self.assertSays(
            result.stderr,
            "tensorflow/_tf.so",
            "cublasSetMathMode",
            winner,
            "LD_LIBRARY_PATH",
            "unload the module",
        )
        self.assertEqual("libcublas.so.9.0", self.audit(1)["gaps"][0]["library"])

    def test_the_order_of_search_is_the_real_loaders(self):
        self.write(self.root, {"lib/libcublas.so.9.0": GOOD})
        inherited, decoy = run_path("$ORIGIN/../lib", "disable"), {"LD_LIBRARY_PATH": self.files}
        for program_flags, module_flags, env, status, via in (
            (inherited, (), decoy, 0, "the RPATH of python"),
            (inherited, run_path("$ORIGIN"), decoy, 1, "LD_LIBRARY_PATH"),
            (inherited, run_path("$ORIGIN/../../.."), {}, 0, "the RUNPATH of _tf.so"),
            (run_path("$ORIGIN/../lib"), (), {}, 1, None),
            (inherited, run_path("files", "disable"), {}, 1, "the RPATH of _tf.so"),
            ((), (), {"LD_LIBRARY_PATH": ":env/lib"}, 0, "LD_LIBRARY_PATH"),
            (inherited, (), {"LD_PRELOAD": self.files / "libcublas.so.9.0"}, 1, "LD_PRELOAD"),
        ):
            with self.subTest(via=via, env=env):
                self.interpreter(*program_flags)
                self.write(self.root, {f"{SITE}/tensorflow/_tf.so": module(*module_flags)})
                run(
                    self.root / "bin/python",
                    self.root / SITE / "tensorflow/_tf.so",
                    env=env,
                    cwd=self.folder,
                    status=status,
                )
                found = self.audit(status, **env)["libraries"]
                self.assertEqual([via] if via else [], [row["via"] for row in found])

    def test_what_tensorflow_opens_by_name_counts_too(self):
        self.interpreter(*run_path("$ORIGIN/../lib", "disable"))
        names = [
            "libcudart.so.10.2",
            *(f"libcu{name}.so.10" for name in ("blas", "fft", "rand", "solver", "sparse")),
        ]
        self.write(self.root / "lib", {name: library(name) for name in names})
        info = b"build_info = {'cuda_version': '10.2', 'cudnn_version': '7'}\n"
        self.write(
            self.root / SITE / "tensorflow",
            {"python/platform/build_info.py": info, "libtensorflow_framework.so.2": library("f")},
        )
        self.assertEqual(["libcudnn.so.7"], [gap["library"] for gap in self.audit(1)["gaps"]])
        self.write(self.root, {"lib/libcudnn.so.7": library("libcudnn.so.7")})
        self.assertEqual(7, len(self.audit(0)["libraries"]))

    def test_a_real_virtual_environment(self):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", self.root], check=True)
        (site,) = self.root.glob("lib/python*/site-packages")
        self.write(site, {"p/_tf.so": module()})
        self.assertEqual(["libcublas.so.9.0"], [gap["library"] for gap in self.audit(1)["gaps"]])
        self.write(self.files, {"libcublas.so.9.0": GOOD})
        self.assertEqual(1, self.audit(0, LD_LIBRARY_PATH=self.files)["files"])

    def test_a_folder_that_is_no_environment(self):
        self.assertIn(
            "neither bin/python nor lib/", self.tfbundle("audit", self.files, status=1).stderr
        )
