"""Images on the default base, under the real runc and NVIDIA's own CDI hook."""

import json
import shutil

from support import cluster, real
from support.case import needs, run
from support.driver import Gpu, driver_folder
from support.probing import ProbeCase

# CDI keeps the host's paths. The base's loader does not search this one, which is Debian's.
HOST_FOLDER = "/usr/lib/x86_64-linux-gnu"


@needs("nvidia-cdi-hook")
class Hook(ProbeCase):
    def export(self, name):
        self.make()
        real.download("base")
        self.tfbundle("export", self.bundle, "-o", name, "--offline", "--from", real.DOWNLOADS)

    def assertFindsTheDriver(self, box):
        config = json.loads((box / "config.json").read_text())
        config["root"]["readonly"] = False
        config["process"].update(terminal=False, args=["/tfbundle/bin/tfbundle-check"], rlimits=[])
        config["process"]["env"].append(f"DOUBLE_GPUS={Gpu()}")
        config["linux"].pop("resources", None)
        name = f"libcuda.so.{cluster.DRIVER}"
        source = str(driver_folder(cluster.DRIVER) / name)
        config["mounts"].append(
            {"source": source, "destination": f"{HOST_FOLDER}/{name}", "options": ["ro", "bind"]}
        )
        hook = shutil.which("nvidia-cdi-hook")
        words = [hook, "update-ldcache", "--folder", HOST_FOLDER]
        config["hooks"] = {"createContainer": [{"path": hook, "args": words}]}
        (box / "config.json").write_text(json.dumps(config))
        command = ["runc", "--root", self.folder / "state", "run", "-b", box, self.folder.name]
        said = run(*command, env={"PATH": cluster.PATH}).stdout
        self.assertSays(said, f"{HOST_FOLDER}/libcuda.so", "Yes")

    def test_the_oci_image(self):
        self.export("a.oci.tar")
        run("skopeo", "copy", "oci-archive:a.oci.tar", "oci:layout:a", cwd=self.folder)
        run("umoci", "unpack", "--image", "layout:a", "box", cwd=self.folder)
        self.assertFindsTheDriver(self.folder / "box")

    def test_the_root_of_the_sif(self):
        self.export("a.sif")
        image, box = self.folder / "a.sif", self.folder / "box"
        box.mkdir()
        run("unsquashfs", "-o", image.read_bytes().index(b"hsqs"), "-d", box / "rootfs", image)
        run("runc", "spec", cwd=box, env={"PATH": cluster.PATH})
        self.assertFindsTheDriver(box)
