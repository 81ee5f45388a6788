"""What makes `current` a module's default. tests/cluster loads these files in the real systems."""

import os

from support.shipping import ShippingCase, id_of


class OddDest(ShippingCase):
    def test_a_link_follows_current_and_no_tcl_file_is_left_for_lmod_to_fail_on(self):
        one, two = (id_of(self.version(word)) for word in "12")
        self.tfbundle("ship", "v1", "plain")
        modules = (self.folder / "plain").rename(self.folder / "my envs") / "modulefiles/lab"
        self.assertIn(".version", os.listdir(modules))
        self.tfbundle("ship", "v2", "my envs")
        self.assertEqual(
            {one, f"{one}.lua", two, f"{two}.lua", "default"}, set(os.listdir(modules))
        )
        self.assertEqual(modules / two, (modules / "default").resolve())
        self.tfbundle("ship", "--rollback", "my envs/lab")
        self.assertEqual(modules / one, (modules / "default").resolve())

    def test_a_sites_own_link_stays(self):
        one = id_of(self.version("1"))
        self.tfbundle("ship", "v1", "josé")
        link = self.folder / "josé/modulefiles/lab/default"
        link.unlink()
        link.symlink_to(one)
        self.tfbundle("ship", self.version("2"), "josé")
        self.assertEqual(one, os.readlink(link))
