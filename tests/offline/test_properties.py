"""The fuzz targets, on seeded mutations of valid inputs."""

from support import seeds
from support.case import BUILD, Case, run

ROUNDS = 400


class Properties(Case):
    def test_every_parser_keeps_its_properties(self):
        for target, folder in seeds.write(self.folder).items():
            with self.subTest(target):
                files = sorted(folder.iterdir())
                tried = run(BUILD / "seeded-tests", target, ROUNDS, *files).stdout
                self.assertEqual(len(files) * (ROUNDS + 1), int(tried))
