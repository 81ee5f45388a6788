"""What NVIDIA's container hooks need of an image. tests/cluster/test_cdi.py runs the real hook."""

from support.case import needs, run
from support.packages import tar_bytes
from support.shipping import SYSTEM

from offline.test_export import ExportCase


@needs("unsquashfs")
class LoaderCache(ExportCase):
    def test_each_format_has_a_cache_that_ldconfig_reads(self):
        bundle = self.version()
        self.export(bundle, "a.def")
        for image in (self.export(bundle, "a.sif"), *self.folder.glob("base-*.sif")):
            cache = self.unsquash(image, "-o", 32768) / "etc/ld.so.cache"
            self.assertIn("0 libs found", run("/sbin/ldconfig", "-p", "-C", cache).stdout)
        _, layers = self.read_oci(self.export(bundle, "a.oci.tar"))
        self.assertIn("etc/ld.so.cache", layers[0][1])

    def test_a_bases_own_cache_stays(self):
        self.base.write_bytes(tar_bytes({**SYSTEM, "etc/ld.so.cache": "the base's"}))
        root = self.unsquash(self.export(self.version(), "a.sif"), "-o", 32768)
        self.assertEqual("the base's", (root / "etc/ld.so.cache").read_text())
