"""Tools that hook into Python's imports work with the index of bytecode."""

from support.additions import AdditionCase

FAILING = "def test_sum():\n    total = 1 + 1\n    assert total == 3\n"


class Tools(AdditionCase):
    def test_pytest_coverage_and_ipython(self):
        self.make(conda=["python=3.11"], pip=["pytest", "pytest-cov", "toolz==0.12.1", "ipython"])
        (self.home / "test_mine.py").write_text(FAILING)
        self.assertIn("assert 2 == 3", self.shell("pytest test_mine.py", status=1).stdout)
        said = self.shell("pytest --pyargs toolz.tests.test_recipes --cov toolz.recipes").stdout
        self.assertRegex(said, r"toolz/recipes.py +\d+ +0 +100%")
        said = self.shell("ipython -c $'import toolz\\n%psource toolz.first'").stdout
        self.assertIn("first element in a sequence", said)
