"""One date holds for a project's packages, and no sign of a framework means no framework."""

from support.packages import wheel

from offline.test_choice import ChoiceCase

HUB = {"1.0": "2023-01-01", "2.0": "2024-01-01", "3.0": "2024-08-01", "4.0": "2026-01-01"}


class Dates(ChoiceCase):
    def setUp(self):
        super().setUp()
        self.offer(*(wheel("hub", {}, version) for version in HUB))
        self.offer(wheel("painter", {}, requires=["hub"]), wheel("late", {}))
        self.server.days |= {f"hub-{version}-": day for version, day in HUB.items()}
        self.server.days |= {"painter-": "2023-06-01", "late-": "2024-02-01"}

    def test_without_history_the_newest_pin_or_floor_dates_the_project(self):
        self.assertEqual("1.0", self.choose("painter==1.0")["hub"])
        self.assertIn("as of 2023-06-01, the day of painter 1.0", self.said.stderr)
        self.assertEqual("2.0", self.fresh("painter==1.0\nlate>=1"))
        self.assertEqual("4.0", self.fresh("painter\nlate>=1"))
        self.assertEqual("4.0", self.fresh("painter==1.0", "--as-of", "2026-06-01"))

    def fresh(self, *arguments):
        for path in self.folder.glob("paper-bundle*"):
            path.unlink()
        return self.choose(*arguments)["hub"]

    def test_a_framework_that_is_pinned_or_held_back_dates_the_rest(self):
        self.assertEqual("1.0", self.fresh("torch==2.0.1\nhub"))
        self.assertEqual("1.0", self.fresh("torch<2.1\nhub"))

    def test_a_late_commit_gives_way_to_a_snapshot_and_to_a_pinned_framework(self):
        for lines, hub in {
            "painter==1.0": "1.0",
            "torch==2.0.1\nhub": "2.0",
            "painter==1.0\nalpha\nbeta": "3.0",
        }.items():
            self.write({"requirements.txt": lines})
            self.commit(self.project, day="2025-06-01")
            self.assertEqual(hub, self.fresh(lines), lines)

    def test_a_framework_that_has_to_move_takes_the_date_along(self):
        self.assertEqual("2.0", self.fresh("torch\nhub", "--as-of", "2023-02-01", "--torch", "2.4"))
        self.assertIn("as of 2024-07-24, and not 2023-02-01", self.said.stderr)

    def test_a_pinned_patch_of_the_framework_does_not_take_the_date_of_a_later_one(self):
        for name in ("jax", "nvidia-cudnn-cu12", "scipy"):
            self.offer(wheel(name, {}, "0.4.25"))
        self.server.days |= {"jax-": "2024-02-26"}
        self.choose("jax==0.4.25\nhub")
        self.assertEqual("2024-02-26", self.recipe["as_of"])

    def test_a_pre_release_that_nobody_pinned_is_named(self):
        self.offer(wheel("top", {}, requires=["early"]), wheel("early", {}, "3.0rc2"))
        self.choose("top")
        self.assertIn("early 3.0rc2 is a pre-release", self.said.stderr)


class NoFramework(ChoiceCase):
    def test_a_project_with_no_sign_of_one_gets_none(self):
        self.choose("alpha")
        self.assertNotIn("cuda", self.recipe)
        self.assertIn("framework: none", self.said.stderr)

    def test_one_that_a_package_requires_gets_its_stack(self):
        self.offer(wheel("speech", {}, requires=["torch<2.5"]))
        self.assertEqual("2.4.1", self.choose("speech")["torch"])
        self.assertEqual("12.1", self.recipe["cuda"])

    def test_an_import_brings_one_in_the_version_of_an_extra(self):
        project = '[project]\nname = "p"\nversion = "1"\ndependencies = ["alpha"]\n'
        project += '[project.optional-dependencies]\ncpu = ["torch==2.5.1"]\ngpu = ["torch==2.4.1"]'
        self.write({"pyproject.toml": project, "a.py": "import torch"})
        self.assertEqual("2.4.1", self.choose("")["torch"])
