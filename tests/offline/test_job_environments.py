"""Limits, paths and volumes that jobs and login nodes have."""

import json
import os
import subprocess
import unittest

from support import faults, packages
from support.case import SANITIZERS, TFBUNDLE, manifest_of, needs_mounts, run, variables_of
from support.shipping import ShippingCase, tree_of
from support.users import as_root, group_folder, tfbundle_as

IS_SANITIZED = b"san_init" in TFBUNDLE.read_bytes()


class Starting(ShippingCase):
    def seen_by_python(self, *before, **env):
        return variables_of(run(*before, self.bundle / "bin/python", env=env).stdout)

    def test_an_old_python_gets_utf_8_where_the_job_has_no_locale(self):
        self.recipe(packages.python_double("3.6.15"))
        self.build()
        for env in ({}, {"LANG": "C"}, {"LANG": "xx_XX.UTF-8"}, {"LC_ALL": "POSIX"}):
            seen = self.seen_by_python(**env)
            self.assertEqual(("C.UTF-8", None), (seen["LC_CTYPE"], seen.get("LC_ALL")))
        for env in ({"LANG": "C.UTF-8"}, {"PYTHONCOERCECLOCALE": "0"}):
            self.assertNotIn("LC_CTYPE", self.seen_by_python(**env))

    @as_root
    def test_thread_pools_fit_a_low_limit_on_processes(self):
        self.version(where=self.bundle)
        low = ["prlimit", "--nproc=7"]
        self.assertEqual("1", self.seen_by_python(*low)["OMP_NUM_THREADS"])
        self.assertEqual("3", self.seen_by_python(*low, OMP_NUM_THREADS=3)["OMP_NUM_THREADS"])
        self.assertNotIn("OMP_NUM_THREADS", self.seen_by_python())

    def test_a_path_that_the_loader_would_rewrite_is_refused(self):
        bundle = self.version(where=self.folder / "$LIBRARY")
        for name in ("$LIB", "a${ORIGIN}b", "$PLATFORM.d/x"):
            for command in (["build", "lab.json", "-o"], ["ship", bundle], ["overlay", bundle]):
                self.assertIn("dynamic loader", self.tfbundle(*command, name, status=1).stderr)
        run(bundle / "bin/tfbundle-run", "python")
        bundle = bundle.rename(self.folder / "$LIB")
        for command in ([bundle / "bin/python"], [bundle / "bin/tfbundle-run", "true"]):
            self.assertIn("move the bundle", run(*command, status=1).stderr)

    def test_a_semicolon_stays_off_the_library_path(self):
        bundle = self.version(where=self.folder / "a;b")
        result = run(bundle / "bin/tfbundle-run", "python", env={"LD_LIBRARY_PATH": "/site"})
        self.assertEqual("/site", variables_of(result.stdout)["LD_LIBRARY_PATH"])
        self.assertIn("semicolon", result.stderr)
        self.assertNotIn("LD_LIBRARY_PATH", self.tfbundle("emit", "modulefile", bundle).stdout)


class Volumes(ShippingCase):
    def test_without_symbolic_links_export_is_the_remedy(self):
        bundle = self.version()
        for command in (
            ["build", "lab.json", "-o", "new"],
            ["ship", bundle, "site"],
            ["overlay", bundle, "own"],
        ):
            said = self.tfbundle(*command, env=faults.lacking("symlink"), status=1).stderr
            self.assertSays(said, "no symbolic links", "tfbundle export")
        self.tfbundle("export", bundle, "-o", "a.tar", env=faults.lacking("symlink"))

    def test_where_every_file_is_executable_a_bundle_is_still_whole(self):
        bundle = self.version()
        run("chmod", "-R", "755", bundle)
        self.tfbundle("verify", bundle)
        (bundle / "share/tool").chmod(0o644)
        self.assertIn("changed: share/tool", self.tfbundle("verify", bundle, status=1).stdout)

    def on_tmpfs(self, options, *arguments, **more):
        script = 'mkdir -p volume; mount -t tmpfs -o "$0" none volume; exec "$@"'
        command = ["unshare", "-rm", "sh", "-ec", script, options, TFBUNDLE, *arguments]
        return run(*command, env=self.env, cwd=self.folder, **more).stderr

    @needs_mounts
    def test_noexec_gets_a_warning(self):
        self.assertIn("noexec", self.on_tmpfs("noexec", "ship", self.version(), "volume/site"))

    @needs_mounts
    def test_a_build_counts_inodes_before_it_downloads(self):
        self.recipe(
            *(packages.conda(f"p{number}", {f"share/{number}": ""}) for number in range(20))
        )
        said = self.on_tmpfs("nr_inodes=12", "build", "lab.json", "-o", "volume/b", status=1)
        self.assertIn("not enough inodes", said)
        self.assertEqual([], self.server.requests)


class Processes(ShippingCase):
    @as_root
    @unittest.skipIf(IS_SANITIZED, "a sanitizer needs threads of its own")
    def test_build_ship_and_export_need_no_second_thread(self):
        wanted, work = tree_of(self.version()), group_folder(self.folder / "work")
        for command in (
            ["build", "lab.json", "-o", work / "b", "--no-bytecode", "--offline"],
            ["ship", work / "b", work / "site"],
            ["export", work / "b", "-o", work / "a.tar.zst"],
        ):
            tfbundle_as(self, 5003, *command, "-j8", before=["prlimit", "--nproc=1"])
        run("tar", "-xf", "a.tar.zst", cwd=work)
        self.assertEqual(wanted, tree_of(work / "lab"))
        command = ["build", "lab.json", "-o", work / "c", "--offline"]
        self.recipe(packages.python_double(), packages.wheel("a", {"a.py": ""}))
        said = tfbundle_as(
            self, 5003, *command, "--from", self.files, before=["prlimit", "--nproc=1"], status=1
        )
        self.assertIn("ulimit -u", said.stderr)

    @unittest.skipIf(IS_SANITIZED, "a sanitizer reserves terabytes of addresses")
    def test_running_out_of_addresses_says_so_and_leaves_nothing(self):
        self.recipe(
            packages.conda("a", {f"share/{'a' * 200}{number}": "" for number in range(8000)})
        )
        command = ["build", "lab.json", "-o", self.bundle, "--offline", "--from", self.files]
        said = ""
        for mib in range(16, 400, 2):
            limit = ["prlimit", f"--as={mib << 20}"]
            result = tfbundle_as(self, None, *command, "-j1", before=limit, status=None)
            self.assertEqual([], faults.hidden_in(self.folder), result.stderr)
            said += result.stderr * ("Installing" in result.stderr)
            if result.returncode == 0 or "out of memory" in said:
                break
        self.assertIn("ulimit -v", said)

    def test_a_closed_pipe_does_not_stop_a_build(self):
        self.recipe(packages.conda("a", {"share/a": "a"}))
        reader, writer = os.pipe()
        os.close(reader)
        command = [TFBUNDLE, "build", "lab.json", "-o", self.bundle]
        subprocess.run(
            command, env={**self.env, **SANITIZERS}, cwd=self.folder, stdout=writer, stderr=writer
        )
        os.close(writer)
        self.tfbundle("verify", self.bundle)
        self.assertEqual([], faults.hidden_in(self.folder))

    def test_a_killed_build_that_is_still_a_zombie_counts_as_ended(self):
        self.recipe(packages.conda("a", {"share/a": "a"}))
        command = ["build", "lab.json", "-o", self.bundle, "-j1"]
        step = faults.calls_of(self, *command).index("write", 12)
        env = {name: str(value) for name, value in {**self.env, **faults.failing(step, 0)}.items()}
        with subprocess.Popen(
            [TFBUNDLE, *command, "--force"], env=env, cwd=self.folder, stderr=subprocess.DEVNULL
        ) as killed:
            os.waitid(os.P_PID, killed.pid, os.WEXITED | os.WNOWAIT)
            self.assertNotEqual([], faults.hidden_in(self.folder))
            self.tfbundle(*command, "--force")
        self.assertEqual([], faults.hidden_in(self.folder))


class Rebuilding(ShippingCase):
    def test_a_bundle_with_a_local_wheel_is_built_again_from_itself_alone(self):
        wheel, python = packages.wheel("mine", {"mine.py": ""}), packages.python_double()
        (self.folder / wheel.file).write_bytes(wheel.data)
        self.recipe(python, files=[{"name": "mine", "version": "1.0", "path": wheel.file}])
        lock = json.loads((self.folder / "lab.lock.json").read_text())
        lock["files"].append(wheel.lock_entry(kind="local"))
        (self.folder / "lab.lock.json").write_text(json.dumps(lock))
        self.build()
        (self.folder / wheel.file).unlink()
        self.tfbundle(
            "build",
            "out/share/tfbundle/recipe.json",
            "-o",
            "again",
            "--no-bytecode",
            "--cache",
            "empty",
        )
        self.assertEqual(manifest_of(self.bundle), manifest_of(self.folder / "again"))

    def test_names_and_entry_points_that_pip_accepts(self):
        files = {"a/./b.py": "", "a//c.py": "", "a/../a/d.py": "", "a/Icon\r": ""}
        self.recipe(
            packages.python_double(),
            packages.wheel("a", files, entry_points="[console_scripts]\nx = a:main()\n"),
        )
        self.build()
        self.assertEqual(
            {"b.py", "c.py", "d.py"}, set(os.listdir(self.bundle / "lib/python3.9/site-packages/a"))
        )
        self.assertNotIn("main()()", (self.bundle / "bin/x").read_text())
