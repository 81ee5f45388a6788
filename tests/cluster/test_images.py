"""Images of a real bundle under the real Apptainer, skopeo, umoci, runc, podman and kernel."""

import functools
import json

from support import cluster, debian, packages, real
from support.case import TFBUNDLE, Case, run
from support.driver import driver_folder

NAME = "tf-1.13-cuda10"
SUM = "import tensorflow as tf; print(tf.Session().run(tf.constant(10) + 32))"
BESIDE = "import mine, tensorflow as tf; print(tf.Session().run(tf.constant(10) + mine.NUMBER))"
DERIVED = """Bootstrap: localimage
From: {}

%files
    {} /opt/

%post
    ! pip install --no-index /opt/mine-*.whl
    /tfbundle-overlay/bin/pip install --no-index /opt/mine-*.whl
"""


@functools.cache
def bundle():
    real.download("base")
    return real.build(NAME).path


@functools.cache
def image(name, *arguments):
    path = real.scratch() / "images" / name
    env = real.environment(real.scratch() / "base-store")
    run(TFBUNDLE, "export", bundle(), "-o", path, *arguments, env=env)
    return path


@functools.cache
def debian_oci():
    """Other programs than tfbundle make these."""
    folder = real.scratch()
    run("tar", "-C", debian.root(), "-cf", folder / "debian.tar", ".")
    for command in (
        ["umoci", "init", "--layout", "layout"],
        ["umoci", "new", "--image", "layout:debian"],
        ["umoci", "raw", "add-layer", "--image", "layout:debian", "debian.tar"],
        ["umoci", "config", "--image", "layout:debian", "--config.env", "SITE=it's here"],
        ["skopeo", "copy", "oci:layout:debian", "oci-archive:debian.oci:debian"],
    ):
        run(*command, cwd=folder)
    return folder / "debian.oci"


def tearDownModule():
    real.remove(real.scratch() / "images")


class Images(Case):
    def setUp(self):
        super().setUp()
        self.home = cluster.give_to_user(self.folder / "home")

    def user(self, *command, **options):
        return cluster.as_user(*command, home=self.home, **options)

    def apptainer(self, verb, *arguments, env=None, **options):
        """As root, which alone may open /dev/fuse on some hosts."""
        env = {"PATH": cluster.PATH, "HOME": self.folder, **(env or {})}
        return run("apptainer", verb, "--userns", *arguments, env=env, cwd=self.files, **options)

    def test_exec_run_and_shell_ignore_the_hosts_python(self):
        packages_of_host = self.files / "site-packages"
        packages_of_host.mkdir()
        (packages_of_host / "numpy.py").write_text("raise SystemExit('the wrong numpy')")
        (self.files / "work").mkdir()
        (self.files / "work/sum.py").write_text(SUM)
        host = {"PYTHONPATH": packages_of_host, "PYTHONHOME": "/usr", "CUDA_HOME": "/host"}
        for verb, *words in (("exec", "python", "work/sum.py"), ("run", "work/sum.py")):
            self.assertEqual("42\n", self.apptainer(verb, image("a.sif"), *words, env=host).stdout)
        typed = "echo $CUDA_HOME; python -V; ls /tfbundle | sort | sed 1q | awk 1 | grep ."
        shown = self.apptainer("shell", image("a.sif"), input=typed, env=host).stdout
        self.assertRegex(shown, r"^/tfbundle\nPython 3\.6\.\d+\nbin\n$")
        self.assertIn(NAME, self.user("apptainer", "inspect", image("a.sif")).stdout)

    def test_a_driver_in_the_folder_of_nv_is_found(self):
        library = driver_folder(cluster.DRIVER) / f"libcuda.so.{cluster.DRIVER}"
        bind = ["-B", f"{library}:/.singularity.d/libs/libcuda.so.1"]
        self.assertIn(
            "--nv", self.apptainer("exec", image("a.sif"), "tfbundle-check", status=10).stdout
        )
        listed = self.apptainer(
            "exec", *bind, image("debian.sif", "--base", debian_oci()), "tfbundle-check", status=12
        )
        self.assertIn("/.singularity.d/libs/libcuda.so.1", listed.stdout)

    def test_an_ordinary_user_derives_an_image_on_either_base(self):
        self.server.offer(packages.wheel("mine", {"mine.py": "NUMBER = 32"}))
        for base in (image("a.sif"), image("debian.sif", "--base", debian_oci())):
            (self.home / "my.def").write_text(DERIVED.format(base, *self.files.glob("*.whl")))
            built = self.user("apptainer", "build", "--sandbox", "mine", "my.def")
            self.assertIn("use:\n  /tfbundle-overlay/bin/pip", built.stderr)
            self.assertEqual("42\n", self.user("apptainer", "run", "mine", "-c", BESIDE).stdout)
            site = self.user("apptainer", "exec", "mine", "sh", "-c", "echo $SITE").stdout
            self.assertEqual("it's here\n" if "debian" in base.name else "\n", site)
            run(TFBUNDLE, "verify", self.home / "mine/tfbundle")
            real.remove(self.home / "mine")

    def test_the_oci_image_computes_under_runc_and_converts(self):
        archive = f"oci-archive:{image('a.oci.tar')}"
        self.assertEqual(3, len(json.loads(run("skopeo", "inspect", archive).stdout)["Layers"]))
        self.user("skopeo", "copy", archive, "oci:layout:tf")
        self.user("umoci", "unpack", "--rootless", "--image", "layout:tf", "box")
        config = json.loads((self.home / "box/config.json").read_text())
        config["process"].update(terminal=False, args=["python", "-c", SUM])
        (self.home / "box/config.json").write_text(json.dumps(config))
        self.assertEqual(
            "42\n", self.user("runc", "--root", "state", "run", "-b", "box", "tf").stdout
        )
        real.remove(self.home / "box")
        self.user("apptainer", "build", "--sandbox", "converted", archive)
        self.assertEqual(
            "42\n", self.user("apptainer", "exec", "converted", "python", "-c", SUM).stdout
        )

    def test_podman_loads_it_with_zstd_layers_on_a_folder_base(self):
        path = image("z.oci.tar", "--compression", "zstd", "--base", debian.root())
        podman = ["podman", "--storage-driver=vfs", "--cgroup-manager=cgroupfs", "--runtime=runc"]
        podman += [f"--{name}={self.folder}/{name}" for name in ("root", "runroot", "tmpdir")]
        podman += ["--events-backend=none"]
        env = {"PATH": cluster.PATH}
        name = run(*podman, "load", "-i", path, env=env).stdout.split()[-1]
        self.assertRegex(name, f"^localhost/{NAME}:[0-9a-f]{{12}}$")
        options = [
            "--rm",
            "--pull=never",
            "--network=none",
            "--ulimit=nofile=1024",
            "--ulimit=nproc=1024",
        ]
        self.assertEqual(
            "42\n", run(*podman, "run", *options, name, "python", "-c", SUM, env=env).stdout
        )

    def test_the_definition_builds(self):
        self.user(
            "apptainer", "build", "--sandbox", self.home / "box", "a.def", cwd=image("a.def").parent
        )
        self.assertEqual("42\n", self.user("apptainer", "run", "box", "python", "-c", SUM).stdout)
        run(TFBUNDLE, "verify", self.home / "box/tfbundle")

    def test_the_kernel_mounts_the_squashfs_at_any_place(self):
        (self.files / "a b").mkdir()
        script = 'mount -o loop,ro "$0" "a b"; "$1" verify "a b" >&2; "a b/bin/python" -c "$2"'
        command = ["unshare", "--mount", "sh", "-ec", script, image("a.sqfs"), TFBUNDLE, SUM]
        self.assertEqual("42\n", run(*command, cwd=self.files).stdout)

    def test_the_tar_computes_as_soon_as_it_is_unpacked(self):
        self.user("tar", "-xf", image("a.tar.zst"))
        self.assertEqual("42\n", self.user(f"{NAME}/bin/python", "-c", SUM).stdout)

    def test_a_second_build_gives_the_same_sif(self):
        options = ["--offline", "--from", real.DOWNLOADS, "-j3"]
        self.tfbundle("build", NAME, "-o", self.bundle, "--no-smoke", *options, umask=0o077)
        self.tfbundle("export", self.bundle, "-o", "b.sif", *options, umask=0o077)
        run("cmp", image("a.sif"), self.folder / "b.sif")
