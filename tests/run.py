"""Runs one suite and ends with "N passed, N failed".

Usage: run.py offline|real|catalogue|table|cluster|dist [PATTERN...]

A pattern is part of a test's dotted name.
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

    def addError(self, test, err):
        super().addError(test, err)
        self.say_why(err)

    def addFailure(self, test, err):
        super().addFailure(test, err)
        self.say_why(err)

    def say_why(self, err):
        """At once, because the long suites print their tracebacks an hour later."""
        self.stream.writeln(f"  {err[0].__name__}: {str(err[1])[-6000:]}")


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
