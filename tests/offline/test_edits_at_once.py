"""`add` and `remove` lose no edit that is saved while they work."""

import json
from concurrent.futures import ThreadPoolExecutor

from support import faults

from offline.test_projects import ProjectCase

RECIPE = '{"format": 1, "conda": ["python"], "pip": ["alpha"]}\n'


class Edits(ProjectCase):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "lab.json"
        self.path.write_text(RECIPE)

    def test_what_is_saved_during_the_solve_stays_and_is_locked(self):
        def save_and_answer(handler):
            self.path.write_text("// Mine.\n" + RECIPE.replace("alpha", "alpha<2"))
            handler.index_page("beta")

        self.server.faults["beta"] = [save_and_answer]
        self.assertIn("saved meanwhile", self.tfbundle("add", "lab.json", "beta").stderr)
        self.assertSays(self.path.read_text(), "// Mine.", '"alpha<2"', '"beta"')
        self.assertSays((self.folder / "lab.lock.json").read_text(), "alpha-1.0", "beta-2.0")

    def test_commands_at_once_all_count(self):
        names = [f"package{number}" for number in range(8)]
        with ThreadPoolExecutor(len(names)) as pool:
            list(pool.map(lambda name: self.tfbundle("add", "lab.json", name, "--no-lock"), names))
        self.assertEqual(["alpha", *names], sorted(json.loads(self.path.read_text())["pip"]))
        self.assertEqual([], faults.hidden_in(self.folder))

    def test_a_link_is_written_through_and_the_mode_stays(self):
        self.path.chmod(0o640)
        (self.folder / "link.json").symlink_to("lab.json")
        self.tfbundle("remove", "link.json", "alpha", "--no-lock")
        self.assertNotIn("alpha", self.path.read_text())
        self.assertEqual(0o640, self.path.stat().st_mode & 0o777)
