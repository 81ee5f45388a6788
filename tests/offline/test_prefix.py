"""conda's programs and their prefix, a bundle's own variables, and the site's nvcc."""

import json
import os
import re

from support import packages
from support.case import Case, run, variables_of
from support.packages import PLACEHOLDER, Link, Program, conda

PYTHON = packages.python_double()


def script(text):
    return Program(f"#!/bin/sh\n{text}\n")


def reader(name, data):
    """A package whose program prints its data, through a helper that is not on PATH."""
    files = {f"bin/{name}": script(f'{PLACEHOLDER}/bin/helper; "$@"'), "share/data": data}
    helper = {"bin/helper": script(f"cat {PLACEHOLDER}/share/data")}
    return (
        conda(name, files, prefixed={f"bin/{name}": "text"}),
        conda("dependency", helper, prefixed={"bin/helper": "text"}),
    )


class MovedCase(Case):
    def make(self, *offered, place="moved here", **keys):
        self.recipe(*offered, **{"format": 2, **keys})
        self.said = self.build().stderr
        self.root = self.bundle.rename(self.folder / place)
        return self.root

    def shell(self, text, **options):
        return run("bash", "-c", text, self.root, **options)

    def activated(self, text, **options):
        return self.shell('. "$0/bin/activate"; ' + text, **options)


class Descriptor(MovedCase):
    def setUp(self):
        super().setUp()
        self.make(*reader("show", "one "), conda=["show"])

    def test_a_program_finds_its_data_however_it_is_started(self):
        (self.folder / "mine").symlink_to(self.root / "bin/show")
        for path in (self.root / "bin/show", self.root / "libexec/show", self.folder / "mine"):
            self.assertEqual("one ", run(path).stdout)
        self.assertEqual("one ", self.activated("show; ! command -v helper").stdout)

    def test_a_helper_on_path_finds_it_after_its_parent_closed_the_descriptor(self):
        run("cp", "-rL", self.root, self.folder / "without links")
        for root in (self.root, self.folder / "without links"):
            said = run(root / "bin/show", "bash", "-c", "exec 987<&-; helper")
            self.assertEqual("one one ", said.stdout)

    def test_each_of_two_bundles_in_one_process_tree_has_its_own(self):
        first = self.root
        second = self.make(*reader("other", "two "), conda=["other"], place="second")
        inner = f"{second}/bin/other; cat /proc/self/fd/987/share/data"
        self.assertEqual("one two one ", run(first / "bin/show", "sh", "-c", inner).stdout)

    def test_a_low_limit_is_kept_and_a_low_hard_limit_is_named(self):
        said = self.shell('ulimit -Sn 64; "$0/bin/show" sh -c "ulimit -n"')
        self.assertEqual("one 64\n", said.stdout)
        self.assertIn("ulimit -Hn", self.shell('ulimit -n 64; "$0/bin/show"').stderr)

    def test_a_taken_descriptor_is_never_lost(self):
        (self.folder / "theirs").write_text("theirs")
        start = f"exec 987<{self.folder}/theirs; "
        said = self.shell(start + '"$0/bin/show" ls -l /proc/self/fd')
        self.assertRegex(said.stdout, "^one ")
        moved = re.search(r"/theirs is now open as (\d+) instead", said.stderr)[1]
        self.assertIn(f" {moved} -> {self.folder}/theirs", said.stdout)
        said = self.shell(start + "PMI_FD=987 \"$0/bin/show\" sh -c 'cat /proc/self/fd/$PMI_FD'")
        self.assertEqual(("one theirs", ""), (said.stdout, said.stderr))


class Programs(MovedCase):
    def test_only_named_packages_and_exposed_programs_are_on_path(self):
        named = conda("a", {"bin/a": script("echo a"), "bin/openssl": script("echo ours")})
        other = conda("b", {"bin/b": script("echo b"), "bin/c": Link("b")})
        self.make(named, other, conda=["a>=1"], expose=["c"])
        self.assertIn("its openssl stays in libexec/", self.said)
        self.assertEqual(
            {"a", "c"}, {"a", "b", "c", "openssl"} & set(os.listdir(self.root / "bin"))
        )
        said = self.activated('a; c; "$0/libexec/b"; "$0/libexec/openssl"')
        self.assertEqual(["a", "b", "b", "ours"], said.stdout.split())

    def test_only_expose_hides_the_hosts_own(self):
        self.make(conda("openssh", {"bin/ssh": script("echo ours")}), expose=["ssh"])
        self.assertEqual("ours\n", self.activated("ssh").stdout)
        self.recipe(PYTHON, packages.wheel("p", {"p-1.0.data/scripts/srun": "#!python\n"}))
        self.refuse("would hide the host's srun")

    def test_a_program_may_have_the_name_of_a_folder_in_libexec(self):
        files = {"bin/gettext": script("echo program"), "libexec/gettext/part": "part"}
        self.make(conda("gettext-tools", files), conda=["gettext"])
        self.assertEqual("program\n", run(self.root / "bin/gettext").stdout)
        self.assertEqual("part", (self.root / "libexec/gettext/part").read_text())

    def test_a_link_into_bin_is_kept(self):
        files = {
            "bin/a": script("echo a"),
            "sbin/a": Link("../bin/a"),
            "lib/x/bin": Link("../../bin"),
        }
        self.make(conda("a", files))
        for path in ("sbin/a", "lib/x/bin/a"):
            self.assertEqual("a\n", run(self.root / path).stdout)

    def test_a_script_and_an_entry_point_may_share_a_name(self):
        link = json.dumps({"noarch": {"type": "python", "entry_points": ["go = a:main"]}})
        files = {"python-scripts/go": f"#!{PLACEHOLDER}/bin/python\n", "info/link.json": link}
        self.make(PYTHON, conda("a", files, prefixed={"python-scripts/go": "text"}))
        self.assertIn(f"argument={self.root}/bin/go\n", run(self.root / "bin/go").stdout)

    def test_a_shell_script_that_starts_python_is_a_python_command(self):
        text = f"#!/bin/sh\n'''exec' {PLACEHOLDER}/bin/python \"$0\" \"$@\"\n' '''\n"
        self.make(PYTHON, conda("a", {"bin/f2py": Program(text)}, prefixed={"bin/f2py": "text"}))
        self.assertIn("argument=-sB\n", run(self.root / "bin/f2py").stdout)

    def test_what_goes_into_users_files_has_real_paths(self):
        files = {
            "bin/a-config": script(f"echo -I{PLACEHOLDER}/include; exit 3"),
            "lib/pkgconfig/a.pc": f"prefix={PLACEHOLDER}\n",
            "include/a.h": "",
        }
        self.make(conda("a", files, prefixed=dict.fromkeys(list(files)[:2], "text")), conda=["a"])
        folder = run(self.root / "bin/a-config", status=3).stdout.strip()[2:]
        self.assertEqual(str(self.root / "include"), os.path.realpath(folder))
        self.assertNotIn("/proc/", folder)
        text = (self.root / "lib/pkgconfig/a.pc").read_text()
        self.assertEqual("prefix=${pcfiledir}/../..\n", text)


class Variables(MovedCase):
    def test_they_follow_a_move_stay_text_and_are_undone(self):
        condas = json.dumps({"THEIRS": f"{PLACEHOLDER}/share", "MINE": "overruled"})
        path = "etc/conda/env_vars.d/a.json"
        variables = {"MINE": "${TFBUNDLE_ROOT}/x $(exit) 'a'", "OLD": "new"}
        self.make(PYTHON, conda("a", {path: condas}, prefixed={path: "text"}), variables=variables)
        for said in (self.activated("env"), run(self.root / "bin/python")):
            found = variables_of(said.stdout)
            self.assertEqual(f"{self.root}/x $(exit) 'a'", found["MINE"])
            self.assertEqual(f"{self.root}/prefix/share", found["THEIRS"])
        said = self.activated("echo $OLD; deactivate; echo $OLD ${MINE-gone}", env={"OLD": "old"})
        self.assertEqual(["new", "old", "gone"], said.stdout.split())
        self.assertIn("\nOLD=job\n", self.activated("OLD=job python").stdout)

    def test_a_bad_name_or_value_is_refused(self):
        for variables in ({"A B": "x"}, {"PATH": "/bin"}, {"A": "x\ny"}, {"A": 1}):
            (self.folder / "lab.json").write_text(json.dumps({"format": 2, "variables": variables}))
            self.assertSays(self.tfbundle("show", "lab.json", status=1).stderr, "lab.json:1:")


class SiteNvcc(MovedCase):
    def toolkit(self, release):
        nvcc = self.folder / release / "bin/nvcc"
        nvcc.parent.mkdir(parents=True)
        nvcc.write_text(f"#!/bin/sh\necho 'Cuda compilation tools, release {release}, V1'\n")
        nvcc.chmod(0o755)
        return str(nvcc.parents[1])

    def test_only_a_matching_one_stays_and_the_bundle_keeps_the_rest(self):
        self.make(conda("a", {"nvvm/libdevice/libdevice.10.bc": "x"}), cuda="11.2")
        good, other = self.toolkit("11.8"), self.toolkit("12.1")
        for env, expected in (
            ({"CUDA_HOME": good}, good),
            ({"PATH": f"{other}/bin:{good}/bin:/usr/bin:/bin"}, good),
            ({"CUDA_HOME": other}, str(self.root)),
            ({}, str(self.root)),
        ):
            found = variables_of(self.activated("env", env=env).stdout)
            self.assertEqual(expected, found["CUDA_HOME"])
            self.assertTrue(found["LD_LIBRARY_PATH"].startswith(f"{self.root}/lib"))
            self.assertEqual(str(self.root), found["CUDA_PATH"])
            after = variables_of(self.activated("deactivate; env", env=env).stdout)
            self.assertEqual(env.get("CUDA_HOME"), after.get("CUDA_HOME"))

    def test_a_toolkit_with_headers_is_judged_without_starting_its_nvcc(self):
        self.make(conda("a", {"nvvm/libdevice/libdevice.10.bc": "x"}), cuda="10.1")
        for version, fits in (("10010", True), ("10020", False)):
            toolkit = self.folder / version
            self.toolkit(version)
            (toolkit / "bin/nvcc").write_text(f"#!/bin/sh\n: >{self.folder}/started\n")
            (toolkit / "include").mkdir()
            header = f"/* a comment */\n#define CUDART_VERSION  {version}\n"
            (toolkit / "include/cuda_runtime_api.h").write_text(header)
            found = variables_of(self.activated("env", env={"CUDA_HOME": str(toolkit)}).stdout)
            self.assertEqual(str(toolkit if fits else self.root), found["CUDA_HOME"])
        self.assertFalse((self.folder / "started").exists())
