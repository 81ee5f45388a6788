"""Gives pytest the Makefile's ONLY= and SKIPS=, and the last line, "N passed, N failed"."""

import os
import signal
from pathlib import Path

import pytest
from support.machine import IS_ARM, IS_EMULATED

# A shell starts a background job with SIGINT ignored, and tfbundle would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("SKIPS") == "fail":
        report.outcome = "failed"
        report.longrepr = f"SKIPS=fail allows no skip. {report.longrepr[-1]}"


def name_of(item):
    return item.nodeid.replace(".py::", ".").replace("::", ".").replace("/", ".")


def skip_listed(items, file):
    """In the file, each reason is a comment above the starts of the names that it holds for."""
    reason = None
    for line in filter(None, Path(__file__).with_name(file).read_text().splitlines()):
        reason = line[2:] if line.startswith("# ") else reason
        for item in items:
            if f".{line}" in name_of(item):
                item.add_marker(pytest.mark.skip(reason))


def pytest_collection_modifyitems(items):
    """ONLY holds parts of tests' dotted names. A part that starts with - leaves tests out."""
    words = os.environ.get("ONLY", "").split()
    wanted = [word for word in words if not word.startswith("-")] or [""]
    unwanted = [word[1:] for word in words if word.startswith("-")]

    def is_chosen(item):
        name = name_of(item)
        return any(word in name for word in wanted) and not any(word in name for word in unwanted)

    items[:] = filter(is_chosen, items)
    if IS_ARM:
        skip_listed(items, "not_on_arm.txt")
    if IS_EMULATED:
        skip_listed(items, "not_under_emulation.txt")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if not reporter or hasattr(config, "workerinput"):
        return

    def tests_that(*outcomes):
        return {report.nodeid for outcome in outcomes for report in reporter.stats.get(outcome, [])}

    failed, skipped = tests_that("failed", "error"), tests_that("skipped")
    line = f"{len(tests_that('passed') - failed)} passed, {len(failed)} failed"
    print(line + (f", {len(skipped)} skipped" if skipped else ""))
