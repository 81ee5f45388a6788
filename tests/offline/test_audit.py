"""The audit, and the run paths that it relies on."""

import json
import re
import shutil
import sys

from support import packages
from support.case import Case, manifest_of, run
from support.packages import conda, library, wheel

PYTHON = packages.python_double()
SITE = "lib/python3.9/site-packages"


def cublas(*symbols, versioned=True):
    return library("libcublas.so.9.0", ("cublasCreate_v2", *symbols), versioned=versioned)


def framework(against):
    module = library("_tf.so", calls=("cublasCreate_v2", "cublasSetMathMode"), links=(against,))
    return wheel("tensorflow-gpu", {"tensorflow/_tf.so": module})


def run_path(text, tag="enable"):
    return (f"-Wl,--{tag}-new-dtags", "-Xlinker", "-rpath", "-Xlinker", text)


class Audit(Case):
    def test_a_missing_symbol_names_file_library_symbol_and_packages(self):
        for versioned in (True, False):
            old = conda("toolkit", {"lib/libcublas.so.9.0": cublas(versioned=versioned)})
            self.recipe(PYTHON, old, framework(cublas("cublasSetMathMode", versioned=versioned)))
            message = self.refuse(
                "tensorflow/_tf.so",
                "libcublas.so.9.0",
                "cublasSetMathMode",
                "tensorflow-gpu",
                "toolkit",
            )
            self.assertNotIn("cublasCreate_v2", message)

    def test_a_symbol_under_another_version_does_not_count(self):
        relabelled = cublas("cublasSetMathMode", versioned="libcublas.so.9.2")
        self.recipe(
            PYTHON,
            conda("toolkit", {"lib/libcublas.so.9.0": relabelled}),
            framework(cublas("cublasSetMathMode")),
        )
        self.refuse("version libcublas.so.9.0", "lacks that version")

    def test_a_file_without_section_headers_is_audited_too(self):
        def stripped(data):
            return data[:40] + bytes(8) + data[48:60] + bytes(4) + data[64:]

        module = library("a.so", calls=("cublasSetMathMode",), links=(cublas("cublasSetMathMode"),))
        user = wheel("user", {"a.so": stripped(module)})
        self.recipe(PYTHON, conda("toolkit", {"lib/libcublas.so.9.0": stripped(cublas())}), user)
        self.refuse("cublasSetMathMode")
        self.recipe(
            PYTHON,
            conda("toolkit", {"lib/libcublas.so.9.0": stripped(cublas("cublasSetMathMode"))}),
            user,
        )
        self.build()

    def test_a_library_off_the_search_path_or_only_on_the_host_is_missing(self):
        helper = library("libz.so.1", ("deflate",))
        module = library("a.so", calls=("deflate",), links=(helper,))
        self.recipe(PYTHON, wheel("p", {"p/a.so": module, "p/libs/libz.so.1": helper}))
        self.refuse("p/a.so (package p)", "needs libz.so.1")

    def test_run_paths_are_inherited(self):
        inner = library("libinner.so", ("inner",))
        outer = library("libouter.so", calls=("inner",), links=(inner,))
        module = library("a.so", links=(outer,), flags=run_path("$ORIGIN/libs"))
        self.recipe(
            PYTHON,
            wheel(
                "p", {"p/a.so": module, "p/libs/libouter.so": outer, "p/libs/libinner.so": inner}
            ),
        )
        self.build()
        self.assertEqual([], manifest_of(self.bundle)["gaps"])
        run(
            sys.executable,
            "-c",
            "import ctypes, sys; ctypes.CDLL(sys.argv[1])",
            self.bundle / SITE / "p/a.so",
        )

    def test_opened_libraries_and_libdevice_must_be_there(self):
        self.recipe(
            conda("a", {"lib/libdevice.10.bc": "x"}),
            cuda="10.2",
            opens=["libcudnn.so.7", "libcuda.so.1"],
        )
        self.assertNotIn("libdevice", self.refuse("1 unresolved reference", "libcudnn.so.7"))
        self.recipe(conda("a", {"share/a": "x"}), cuda="10.2")
        self.refuse("nvvm/libdevice", "XLA")

    def test_a_driver_library_may_be_linked_but_not_bundled(self):
        driver = library("libcuda.so.1", ("cuInit",))
        user = conda("user", {"lib/a.so": library("a.so", calls=("cuInit",), links=(driver,))})
        self.recipe(user, conda("stubs", {"lib/libcuda.so.1": driver}))
        self.refuse("lib/libcuda.so.1 (package stubs)", "hide the host's")
        self.recipe(user)
        self.build()

    def test_optional_gaps_are_recorded_with_their_reason(self):
        self.recipe(
            PYTHON, framework(cublas("cublasSetMathMode")), optional={"*/_tf.so": "a plug-in"}
        )
        self.build()
        (gap,) = manifest_of(self.bundle)["gaps"]
        self.assertEqual(("libcublas.so.9.0", "a plug-in"), (gap["library"], gap["reason"]))

    def test_plug_ins_may_use_only_their_own_packages_global_library(self):
        core = library("_core.so", ("registry",))
        plug_in = library("op.so", calls=("registry",))
        own = wheel("old", {"old/_core.so": core, "old/op.so": plug_in})
        keys = {"global": ["*/old/_core.so"]}
        self.recipe(PYTHON, own)
        self.build()
        (gap,) = manifest_of(self.bundle)["gaps"]
        self.assertSays(json.dumps(gap), "old/op.so", "registry")
        shutil.rmtree(self.bundle)
        self.recipe(PYTHON, own, wheel("other", {"other/op.so": plug_in}), **keys)
        self.assertNotIn("old/op.so", self.refuse("other/op.so"))
        self.recipe(PYTHON, own, **keys)
        self.build()
        self.assertEqual([], manifest_of(self.bundle)["gaps"])

    def test_a_wheels_program_gets_the_bundles_cxx_runtime_or_else_the_hosts(self):
        runtime = library("libstdc++.so.6")
        (self.files / "runtime.so").write_bytes(runtime)
        (self.files / "a.c").write_text("int main(void) { return 0; }")

        def program(*flags):
            command = ["cc", "a.c", "-Wl,--no-as-needed", "./runtime.so", *flags]
            run(*command, cwd=self.files)
            return packages.Program((self.files / "a.out").read_bytes())

        files = {"t/bin/helper": program(*run_path("$ORIGIN/../lib")), "t/bin/bare": program()}
        toolchain = conda("libstdcxx", {"lib/libstdc++.so.6": runtime})
        python = conda("python", {"bin/python3.9": files["t/bin/helper"]}, "3.9.1")
        self.recipe(python, toolchain, wheel("t", {**files, "t/lib/data": ""}))
        self.build()
        gaps = [
            (gap["file"], "manylinux" in gap["reason"])
            for gap in manifest_of(self.bundle)["gaps"]
            if "glibc" not in gap["problem"]
        ]
        self.assertEqual([(f"{SITE}/t/bin/bare", True)], gaps)
        self.assertIn(
            f"{self.bundle}/{SITE}/t/bin/../lib/libstdc++",
            run("ldd", self.bundle / SITE / "t/bin/helper").stdout,
        )

    def test_no_library_of_pythons_takes_the_cxx_runtime_from_the_host(self):
        runtime = library("libstdc++.so.6")
        self.recipe(PYTHON, wheel("t", {"t/_t.so": library("_t.so", links=(runtime,))}))
        self.refuse("needs libstdc++.so.6")
        toolkit = conda(
            "toolkit", {"lib/libcufft.so.10": library("libcufft.so.10", links=(runtime,))}
        )
        self.recipe(toolkit)
        self.refuse("needs libstdc++.so.6")
        self.recipe(toolkit, conda("libstdcxx", {"lib/libstdc++.so.6": runtime}))
        self.build()
        self.assertIn("without Python", manifest_of(self.bundle)["gaps"][0]["reason"])

    def test_the_newest_glibc_version_is_recorded(self):
        libc = library("libc.so.6", ("brand_new",), versioned="GLIBC_2.99")
        self.recipe(conda("a", {"lib/a.so": library("a.so", calls=("brand_new",), links=(libc,))}))
        self.assertIn("'lib/a.so' needs glibc 2.99", self.build().stderr)
        self.assertEqual("2.99", manifest_of(self.bundle)["needs"]["glibc"])

    def test_a_cut_library_is_refused(self):
        self.recipe(conda("a", {"lib/a.so": cublas()[:1000]}))
        self.refuse("'lib/a.so' of a", "damaged")


class RunPaths(Case):
    def test_only_entries_inside_the_bundle_stay_and_no_byte_moves(self):
        for tag, before, after in (
            (
                "enable",
                "/usr/local/lib:$ORIGIN/x::../cuda/lib64:${ORIGIN}",
                ["$ORIGIN/x:${ORIGIN}"],
            ),
            ("disable", "$ORIGIN/../../../lib:$ORIGINAL:$ORIGIN/..", ["$ORIGIN/.."]),
            ("enable", "/opt/lib", []),
        ):
            with self.subTest(before):
                data = library("a.so", ("f",), flags=run_path(before, tag))
                self.recipe(conda("a", {"lib/a.so": data}))
                self.build("--force")
                shown = run("readelf", "-d", self.bundle / "lib/a.so").stdout
                self.assertEqual(after, re.findall(r"\(RPATH\).*\[(.*)\]", shown))
                self.assertNotIn("RUNPATH", shown)
                self.assertEqual(len(data), (self.bundle / "lib/a.so").stat().st_size)

    def test_a_decoy_on_the_library_path_loses(self):
        real = library("libcublas.so.9.0", ("f",))
        decoy = library("libcublas.so.9.0", source="int f(void) { return 0; }")
        (self.files / "libcublas.so.9.0").write_bytes(decoy)
        module = library("a.so", calls=("f",), links=(real,), flags=run_path("$ORIGIN"))
        self.recipe(conda("a", {"lib/a.so": module, "lib/libcublas.so.9.0": real}))
        self.build()
        code = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).use_f())"
        result = run(
            sys.executable,
            "-c",
            code,
            self.bundle / "lib/a.so",
            env={"LD_LIBRARY_PATH": self.files},
        )
        self.assertEqual("7\n", result.stdout)


class Unversioned(Case):
    """Libraries that were linked without glibc's version tables, as NVIDIA's NCCL was."""

    def needs_glibc(self, symbol):
        self.recipe(conda("a", {"lib/a.so": library("a.so", calls=(symbol,))}))
        said = self.build("--force").stderr
        return manifest_of(self.bundle)["needs"]["glibc"], said

    def test_a_symbol_that_glibc_keeps_only_for_old_programs_is_no_gap(self):
        self.assertEqual("2.2.5", self.needs_glibc("pthread_yield")[0])

    def test_a_symbol_of_the_loader_is_no_gap(self):
        """CUDA 10.0's CUPTI needs this one."""
        self.assertEqual("2.3", self.needs_glibc("__tls_get_addr")[0])

    def test_a_later_symbol_raises_the_need(self):
        version, said = self.needs_glibc("getrandom")
        self.assertEqual("2.25", version)
        self.assertIn("'lib/a.so' needs glibc 2.25", said)

    def test_a_sites_ptxas_may_take_the_cpp_runtime_from_the_host(self):
        (self.files / "bin").mkdir()
        command = [
            "cc",
            "-xc",
            "-",
            "-o",
            self.files / "bin/ptxas",
            "-Wl,--no-as-needed",
            "-lgcc_s",
        ]
        run(*command, input="int main(void) { return 0; }")
        self.recipe(conda("a", {"share/a": ""}))
        self.build("--cuda-from", self.files)
        self.assertEqual(
            ["libgcc_s.so.1"], [gap["library"] for gap in manifest_of(self.bundle)["gaps"]]
        )
