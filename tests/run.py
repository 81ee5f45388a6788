"""Runs one suite and ends with "N passed, N failed".

Usage: run.py offline|real [PATTERN...]    (a pattern is part of a test's dotted name)
"""

import sys
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent


class Result(unittest.TextTestResult):
    passed = 0

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passed += 1


def main(suite, *patterns):
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{pattern}*" for pattern in patterns] or None
    tests = loader.discover(str(HERE / suite), top_level_dir=str(HERE))
    result = unittest.TextTestRunner(sys.stdout, verbosity=2, resultclass=Result).run(tests)
    failed = {getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors}
    skipped = f", {len(result.skipped)} skipped" if result.skipped else ""
    print(f"{result.passed} passed, {len(failed)} failed{skipped}")
    return bool(failed) or result.passed == 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
