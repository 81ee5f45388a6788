"""Runs one suite and ends with "N passed, N failed".

Usage: run.py offline|real|catalogue|table|cluster|dist [PATTERN...]

A pattern is part of a test's dotted name. One that starts with - leaves tests out.
"""

import json
import os
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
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


def each_test(suite):
    for test in suite:
        yield from each_test(test) if isinstance(test, unittest.TestSuite) else [test]


def run_here(suite, patterns, share):
    loader = unittest.TestLoader()
    unwanted = [pattern[1:] for pattern in patterns if pattern.startswith("-")]
    loader.testNamePatterns = [f"*{word}*" for word in patterns if not word.startswith("-")] or None
    found = each_test(loader.discover(str(HERE / suite), top_level_dir=str(HERE)))
    tests = [test for test in found if not any(word in test.id() for word in unwanted)]
    runner = unittest.TextTestRunner(sys.stdout, verbosity=2, resultclass=Result)
    result = runner.run(unittest.TestSuite(tests[share]))
    failed = {getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors}
    return result.passed, len(failed), len(result.skipped)


def run_in_shares(count):
    """The offline tests share nothing and often wait, so several processes deal them out."""

    def run_share(number):
        env = {**os.environ, "TFBUNDLE_SHARE": f"{number} {count}"}
        output = subprocess.run([sys.executable, "-B", *sys.argv], env=env, stdout=subprocess.PIPE)
        *lines, last = output.stdout.decode(errors="replace").splitlines()
        print("\n".join(lines), flush=True)
        return json.loads(last)

    with ThreadPoolExecutor(count) as pool:
        return [sum(column) for column in zip(*pool.map(run_share, range(count)))]


def main(suite, *patterns):
    if "TFBUNDLE_SHARE" in os.environ:
        number, count = map(int, os.environ["TFBUNDLE_SHARE"].split())
        return print(json.dumps(run_here(suite, patterns, slice(number, None, count))))
    if suite == "offline":
        passed, failed, skipped = run_in_shares(min(8, len(os.sched_getaffinity(0)) + 1))
    else:
        passed, failed, skipped = run_here(suite, patterns, slice(None))
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return bool(failed) or passed == 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
