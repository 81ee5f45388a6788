"""Which gaps stop a build, and what a failure says."""

import json
import shutil

from support import packages
from support.case import Case, manifest_of
from support.packages import Program, conda, library, wheel

PYTHON = packages.python_double()
SOUND = library("libsound.so", ("sound",))


def lacking(name, missing="libabsent.so.1", defines=()):
    return library(name, defines, ("absent",), (library(missing, ("absent",)),))


def module(name, is_whole):
    make = library if is_whole else lacking
    return make(f"{name}.so", defines=(f"PyInit_{name}",))


def for_power(data):
    return data[:18] + b"\x15\0" + data[20:]


class Importance(Case):
    def recorded(self, *offered, **keys):
        self.recipe(*offered, **keys)
        self.said = self.build("--force").stderr
        return {gap["file"].rsplit("/", 1)[1] for gap in manifest_of(self.bundle)["gaps"]}

    def test_a_plug_in_is_recorded_and_a_packages_only_library_is_not_excused(self):
        files = {"lib/libsound.so": SOUND, "lib/a/plug.so": lacking("plug.so")}
        self.assertEqual({"plug.so"}, self.recorded(conda("a", files)))
        self.bundle = self.folder / "second"
        self.recipe(conda("a", {"lib/liba.so": lacking("liba.so")}))
        self.assertIn("libabsent.so.1", self.build(status=1).stderr)

    def test_an_old_conda_package_may_expect_the_hosts_libcrypt(self):
        files = {"lib/liba.so": lacking("liba.so", "libcrypt.so.1")}
        self.assertEqual({"liba.so"}, self.recorded(conda("a", files)))

    def test_a_module_counts_if_its_package_imports_it(self):
        files = {"p/core.so": module("core", True), "p/extra.so": module("extra", False)}
        self.recipe(PYTHON, wheel("p", {**files, "p/__init__.py": "from . import core, extra\n"}))
        self.refuse("p/extra.so", "libabsent.so.1")
        careful = (
            "from . import core\ntry:\n    from . import extra\nexcept ImportError:\n    pass\n"
        )
        found = self.recorded(PYTHON, wheel("p", {**files, "p/__init__.py": careful}))
        self.assertEqual({"extra.so"}, found)
        self.assertIn("optional part 'extra.so' lacks libabsent.so.1", self.said)

    def test_the_import_test_judges_a_module_that_links_a_library_of_its_own_package(self):
        files = {"p/ffi/core.so": lacking("core.so", "libsound.so", ("PyInit_core",))}
        self.recipe(PYTHON, wheel("p", {**files, "p/libsound.so": SOUND}), pip=["p"])
        self.refuse("p/ffi/core.so", arguments=["--no-smoke"])
        self.recipe(
            PYTHON, wheel("p", {**files, "p/libsound.so": SOUND}), pip=["p"], imports=["import p"]
        )
        self.assertIn("optional part 'core.so'", self.build("--no-smoke").stderr)

    def test_a_wheels_only_library_may_lack_a_display_and_nothing_else(self):
        self.recipe(PYTHON, wheel("p", {"p/libp.so": lacking("libp.so")}))
        self.refuse("p/libp.so", "libabsent.so.1")
        files = {"p/libx.so": lacking("libx.so", "libX11.so.6")}
        files["p/libw.so"] = lacking("libw.so", "libwayland-client.so.0")
        self.assertEqual({"libx.so", "libw.so"}, self.recorded(PYTHON, wheel("p", files)))

    def test_with_imports_to_try_only_a_package_that_the_recipe_names_counts(self):
        broken = wheel("p", {"p/libp.so": lacking("libp.so")})
        self.recipe(PYTHON, broken, imports=["import q"])
        self.assertIn("optional part 'libp.so'", self.build("--no-smoke").stderr)
        shutil.rmtree(self.bundle)
        self.recipe(PYTHON, broken, imports=["import q"], pip=["p"])
        self.refuse("p/libp.so", arguments=["--no-smoke"])

    def test_an_extension_of_pytorch_may_open_the_library_beside_it_first(self):
        torch = library("libtorch_python.so")
        core = library("_C.so", links=(torch,), flags=("-Wl,-rpath,$ORIGIN",))
        files = {"p/libp.so": library("libp.so")}
        files["p/_p.so"] = library("_p.so", ("PyInit__p",), links=(files["p/libp.so"], torch))
        owner = wheel("t", {"t/libtorch_python.so": torch, "t/_C.so": core})
        self.assertEqual(set(), self.recorded(PYTHON, owner, wheel("p", files)))

    def test_two_releases_of_fortrans_library_lose_only_their_common_link(self):
        offered = []
        for name in ("libgfortran.so.4", "libgfortran.so.5"):
            files = {f"lib/{name}": library(name), "lib/libgfortran.so": packages.Link(name)}
            offered.append(conda(name.replace(".so.", ""), files))
        self.recorded(*offered)
        self.assertEqual(2, len(list(self.bundle.glob("lib/libgfortran*"))))

    def test_every_part_of_a_framework_counts(self):
        files = {"torch/core.so": module("core", True), "torch/lib/x.so": lacking("x.so")}
        self.recipe(PYTHON, wheel("torch", files))
        self.refuse("torch/lib/x.so")

    def test_the_program_that_a_recipe_names_counts(self):
        files = {"lib/libsound.so": SOUND, "bin/a": Program(lacking("a"))}
        self.recipe(conda("a", files), conda=["a"])
        self.refuse("bin/a", "libabsent.so.1")
        self.assertEqual({"a"}, self.recorded(conda("a", files)))

    def test_a_file_for_another_processor_is_reported(self):
        files = {"lib/libsound.so": SOUND, "lib/libppc.so": for_power(SOUND)}
        self.assertEqual({"libppc.so"}, self.recorded(conda("a", files)))
        self.assertRegex(self.said, "(?i)libppc.so.*POWER")


class Glibc(Case):
    def test_a_symbol_without_a_version_is_dated_by_the_table(self):
        self.recipe(conda("a", {"lib/liba.so": library("liba.so", calls=("getrandom",))}))
        result = self.build(status=None)
        self.assertSays(result.stderr, "liba.so", "2.25")

    def test_packed_relocations_need_2_36(self):
        source = (
            "int puts(const char *); static int a; int *p = &a; int f(void) { return puts(0); }"
        )
        flags = ("-Wl,-z,pack-relative-relocs", "-lc")
        self.recipe(conda("a", {"lib/liba.so": library("liba.so", flags=flags, source=source)}))
        self.assertSays(self.build(status=None).stderr, "liba.so", "2.36")


class Report(Case):
    def test_it_is_short_grouped_and_its_lines_can_be_pasted(self):
        files = {f"torch/lib/{n}.so": lacking(f"{n}.so", "libGL.so.1") for n in range(40)}
        self.recipe(PYTHON, wheel("torch", files))
        message = self.refuse("libGL.so.1: 40 unresolved references", '"libgl"', "and 37 more")
        message = message[message.index("tfbundle: ") :]
        self.assertLess(len(message.splitlines()), 20)
        (line,) = [line for line in message.splitlines() if '"optional":' in line]
        self.recipe(PYTHON, wheel("torch", files), **json.loads("{" + line + "}"))
        self.build()
